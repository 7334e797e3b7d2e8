"""Small readers of syntax nodes that hide the differences between the three grammars."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend.literals import number_value, string_value

SYNTAX_ERROR = "it has a syntax error"

WORD = r"[\w$\x80-\U0010ffff]+"
"""Wider than an identifier, which may hold combining marks that `\\w` leaves out."""

FUNCTION_DECLARATIONS = frozenset({"function_declaration", "generator_function_declaration"})
FUNCTION_VALUES = frozenset({"function_expression", "generator_function", "arrow_function"})
FUNCTIONS = FUNCTION_DECLARATIONS | FUNCTION_VALUES | {"method_definition"}
CLASS_DECLARATIONS = frozenset({"class_declaration", "abstract_class_declaration"})
CLASSES = CLASS_DECLARATIONS | {"class"}
FIELDS = frozenset({"field_definition", "public_field_definition"})
VARIABLES = frozenset({"lexical_declaration", "variable_declaration", "using_declaration"})
NAMESPACES = frozenset({"internal_module", "module"})
ACCESSES = frozenset({"member_expression", "subscript_expression"})
TRANSPARENT = frozenset(
    {
        "parenthesized_expression",
        "as_expression",
        "satisfies_expression",
        "non_null_expression",
        "type_assertion",
        "instantiation_expression",
    }
)
"""Syntax that does nothing when the program runs."""

_COMMENTS = ("comment", "html_comment")
_UNSPOKEN = frozenset({*_COMMENTS, "type_arguments", "type_annotation"})
_SPACED = re.compile(r"(binary|ternary|assignment)_expression|arrow_function")
_NEEDS_SPACE = re.compile(r"[,:]|[\w$\x80-\U0010ffff][\w$\"'!\x80-\U0010ffff]|\+\+|--")


def field(node: Node, name: str) -> Node:
    """A part that the grammar requires. Only error recovery can leave it out."""
    found = node.child_by_field_name(name)
    if found is None:
        raise Refused(SYNTAX_ERROR)
    return found


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    if node is None:
        return []
    return [child for child in node.named_children if child.type not in _COMMENTS]


def first_part(node: Node) -> Node:
    for child in node.named_children:
        if child.type not in _COMMENTS:
            return child
    raise Refused(SYNTAX_ERROR)


def child_of_type(node: Node, kind: str) -> Node | None:
    return next((child for child in node.children if child.type == kind), None)


def has_token(node: Node, token: str) -> bool:
    return child_of_type(node, token) is not None


def bare(node: Node) -> Node:
    """The expression inside any parentheses and casts."""
    while node.type in TRANSPARENT and (inside := parts(node)):
        node = inside[-1] if node.type == "type_assertion" else inside[0]
    return node


def dotted(node: Node) -> str:
    """`a.b.c` for a chain of names, and "" for anything else."""
    names = []
    node = bare(node)
    while node.type in ("member_expression", "nested_identifier"):
        names.append(text_of(field(node, "property")))
        node = bare(field(node, "object"))
    if node.type not in ("identifier", "this", "shorthand_property_identifier"):
        return ""
    return ".".join([text_of(node), *reversed(names)])


def key_name(key: Node) -> str | None:
    """The name that a property's key spells, unless it is computed."""
    if key.type == "string":
        return string_value(key)
    if key.type == "number":
        value = number_value(text_of(key))
        return str(value) if isinstance(value, int) else None
    return None if key.type == "computed_property_name" else text_of(key)


def member_key(member: Node) -> Node | None:
    """The key of a member of a class, an object or an object type."""
    if member.type in ("shorthand_property_identifier", "property_identifier"):
        return member
    named = member.child_by_field_name
    return named("name") or named("property") or named("key")


def computed_key(key: Node) -> Node:
    """The expression of a key that has no `key_name`: one in brackets, or a number like `0.5`."""
    return key if key.type == "number" else first_part(key)


def member_name(member: Node) -> str | None:
    key = member_key(member)
    return None if key is None else key_name(key)


def is_static(member: Node) -> bool:
    return any(child.type in ("static", "static get") for child in member.children)


def slots(array: Node) -> list[Node | None]:
    """The items of an array or of an array pattern, with None for each hole."""
    found: list[Node | None] = []
    is_filled = False
    for child in array.children:
        if child.type == ",":
            found.extend([] if is_filled else [None])
            is_filled = False
        elif child.is_named and child.type not in _COMMENTS:
            found.append(child)
            is_filled = True
    return found


def arguments_of(call: Node) -> list[Node]:
    found = call.child_by_field_name("arguments")
    return parts(found) if found is not None and found.type == "arguments" else []


def base_of(cls: Node) -> Node | None:
    """The expression after a class's `extends`."""
    heritage = child_of_type(cls, "class_heritage")
    clause = None if heritage is None else first_part(heritage)
    if clause is None or clause.type == "implements_clause":
        return None
    return field(clause, "value") if clause.type == "extends_clause" else clause


def doc_before(node: Node) -> Node | None:
    """The JSDoc comment of a statement or member, past decorators, overloads and line comments."""
    before = node.prev_sibling
    while before is not None:
        if before.type == "comment" and text_of(before).startswith("/**"):
            return before
        if before.type not in ("comment", "decorator", ";") and not _overloads(before, node):
            return None
        before = before.prev_sibling
    return None


def is_signature(statement: Node) -> bool:
    """Whether this is an overload, which belongs to the function after it."""
    if statement.type == "export_statement":
        statement = statement.child_by_field_name("declaration") or statement
    return statement.type in ("function_signature", "method_signature")


def descendants(root: Node, *, skip: frozenset[str] = frozenset()) -> Iterator[Node]:
    """The named nodes under `root` in source order, without entering those of a kind in `skip`."""
    pending = root.named_children[::-1]
    while pending:
        node = pending.pop()
        yield node
        if node.type not in skip:
            pending.extend(reversed(node.named_children))


def spoken(node: Node, *, whole: bool = False) -> str:
    """An expression's text in one standard layout. Unless `whole`, blocks are left out."""
    kind = node.type
    if kind in _UNSPOKEN:
        return ""
    if kind == "statement_block":
        return text_of(node) if whole else "{…}"
    if kind in TRANSPARENT and kind != "parenthesized_expression":
        return spoken(parts(node)[-1 if kind == "type_assertion" else 0], whole=whole)
    if kind in ("string", "template_string", "regex") or not node.child_count:
        return text_of(node)
    words = [word for child in node.children if (word := spoken(child, whole=whole))]
    if _SPACED.search(kind):
        return " ".join(words)
    text = ""
    for word in words:
        text += f" {word}" if text and _NEEDS_SPACE.match(text[-1] + word[0]) else word
    return text


def _overloads(before: Node, node: Node) -> bool:
    return is_signature(before) and _declared_name(before) == _declared_name(node)


def _declared_name(node: Node) -> bytes | None:
    name = (node.child_by_field_name("declaration") or node).child_by_field_name("name")
    return None if name is None else name.text
