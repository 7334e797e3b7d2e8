"""Which names a piece of syntax declares."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend.nodes import (
    CLASS_DECLARATIONS,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    VARIABLES,
    child_of_type,
    field,
    first_part,
    has_token,
    parts,
)

TYPE_DECLARATIONS = frozenset({"interface_declaration", "type_alias_declaration"})

_NAMED_DECLARATIONS = FUNCTION_DECLARATIONS | CLASS_DECLARATIONS | {"enum_declaration"}
_HOLDS_STATEMENTS = frozenset(
    """statement_block if_statement else_clause for_statement for_in_statement while_statement
    do_statement try_statement catch_clause finally_clause switch_statement switch_body switch_case
    switch_default labeled_statement with_statement export_statement""".split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class ParameterSyntax:
    """One parameter. `is_property` marks TypeScript's `constructor(private x)`."""

    node: Node
    pattern: Node
    annotation: Node | None = None
    default: Node | None = None
    is_optional: bool = False
    is_rest: bool = False
    is_property: bool = False


def parameters_of(function: Node) -> list[ParameterSyntax]:
    """The parameters, with TypeScript's `this` among them if it is written."""
    single = function.child_by_field_name("parameter")
    if single is not None:
        return [ParameterSyntax(single, single)]
    return [_parameter(node) for node in parts(function.child_by_field_name("parameters"))]


def bound_by(pattern: Node) -> Iterator[Node]:
    """The identifiers that a pattern binds, in source order."""
    pending = [pattern]
    while pending:
        node = pending.pop()
        match node.type:
            case "identifier" | "shorthand_property_identifier_pattern" | "undefined":
                yield node
            case "object_pattern" | "array_pattern" | "rest_pattern":
                pending.extend(reversed(parts(node)))
            case "pair_pattern":
                pending.append(field(node, "value"))
            case "assignment_pattern" | "object_assignment_pattern":
                pending.append(field(node, "left"))


def names_in(pattern: Node) -> list[str]:
    return [text_of(name) for name in bound_by(pattern)]


def declarators(declaration: Node) -> list[Node]:
    return [node for node in declaration.named_children if node.type == "variable_declarator"]


def lexical_names(statements: Iterable[Node]) -> list[str]:
    """What these statements declare for their own block."""
    names = []
    for node in statements:
        if node.type in _NAMED_DECLARATIONS:
            names.append(text_of(field(node, "name")))
        elif node.type in VARIABLES and node.type != "variable_declaration":
            names.extend(_declared_by(node))
        elif (assignment := resource_in(node)) is not None:
            names.extend(names_in(field(assignment, "left")))
    return names


def resource_in(statement: Node) -> Node | None:
    """TypeScript's grammar reads `using a = b` as an assignment, which this gives."""
    if statement.type != "expression_statement":
        return None
    inner = first_part(statement)
    inner = first_part(inner) if inner.type == "await_expression" else inner
    return inner if inner.type == "assignment_expression" and has_token(inner, "using") else None


def hoisted_names(statements: Iterable[Node]) -> list[str]:
    """What `var` declares anywhere in these statements, outside nested functions."""
    names: list[str] = []
    pending = list(statements)[::-1]
    while pending:
        node = pending.pop()
        if node.type == "variable_declaration":
            names.extend(_declared_by(node))
        elif node.type in _HOLDS_STATEMENTS:
            if node.type == "for_in_statement" and has_token(node, "var"):
                names.extend(names_in(field(node, "left")))
            pending.extend(reversed(node.named_children))
    return list(dict.fromkeys(names))


def switch_statements(body: Node) -> list[Node]:
    return [node for case in parts(body) for node in case.children_by_field_name("body")]


def names_opened_by(node: Node) -> list[str]:
    """The names that hide outer ones within this node, if it opens a scope."""
    if node.type in FUNCTIONS:
        names = [name for each in parameters_of(node) for name in names_in(each.pattern)]
        return names + hoisted_names([field(node, "body")])
    match node.type:
        case "statement_block":
            return lexical_names(node.named_children)
        case "switch_body":
            return lexical_names(switch_statements(node))
        case "for_statement":
            return lexical_names(node.named_children[:1])
        case "for_in_statement" if is_lexical_loop(node):
            return names_in(field(node, "left"))
        case "catch_clause" if caught := node.child_by_field_name("parameter"):
            return names_in(caught)
    return []


def is_lexical_loop(loop: Node) -> bool:
    return any(has_token(loop, keyword) for keyword in ("const", "let", "using"))


def _declared_by(declaration: Node) -> list[str]:
    return [name for each in declarators(declaration) for name in names_in(field(each, "name"))]


def _parameter(node: Node) -> ParameterSyntax:
    pattern, default = node, None
    if node.type in ("required_parameter", "optional_parameter"):
        pattern, default = field(node, "pattern"), node.child_by_field_name("value")
    elif node.type == "assignment_pattern":
        pattern, default = field(node, "left"), field(node, "right")
    is_rest = pattern.type == "rest_pattern"
    modifier = child_of_type(node, "accessibility_modifier") or child_of_type(node, "readonly")
    return ParameterSyntax(
        node,
        parts(pattern)[0] if is_rest else pattern,
        node.child_by_field_name("type"),
        default,
        node.type == "optional_parameter",
        is_rest,
        modifier is not None,
    )
