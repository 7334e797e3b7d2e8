"""Which variables can feed the decisions of a loop, or of a function that calls itself."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.nodes import bare, descendants, field, parts
from provekit_lsp.languages.typescript.replay.eraser import bound_names

_NAMES = ("identifier", "this", "shorthand_property_identifier")
_LINEAR_NODES = frozenset(
    (
        *("identifier", "this", "number", "string", "true", "false", "null", "undefined"),
        *("property_identifier", "private_property_identifier"),
        *("member_expression", "subscript_expression", "update_expression"),
        *("parenthesized_expression", "non_null_expression"),
        *("expression_statement", "empty_statement"),
    )
)
_LINEAR_OPERATORS = frozenset(
    (
        *("+", "-", "+=", "-=", "!", "&&", "||", "<", "<=", ">", ">=", "=="),
        *("!=", "===", "!=="),
    )
)
_READERS = (".map", ".slice", ".join", ".concat", ".substring", ".toString")


@dataclass(frozen=True, slots=True)
class Slice:
    """`exposed` names reach a call in a decision. A `linear` slice only adds and compares."""

    names: frozenset[str]
    feeding: frozenset[str]
    exposed: frozenset[str]
    linear: bool


def slice_of(root: Node, own_name: str = "") -> Slice:
    """The slice of a loop, or of the function that calls itself by `own_name`."""
    start = root.child_by_field_name("initializer")
    inside = [root, *(n for part in parts(root) if part != start for n in _with_descendants(part))]
    names = _names([root])
    decisions = [test for node in inside if (test := _decision(node))]
    calls = [
        n for test in decisions for n in _with_descendants(test) if n.type == "call_expression"
    ]
    if any(node.type == "try_statement" for node in inside):
        # Any operation may then decide, by throwing.
        return Slice(names, names, _names(calls), linear=False)
    flows = [flow for node in inside for flow in _flows(node, root, own_name)]
    feeding = _names(decisions)
    while more := _names([value for to, value in flows if to & feeding]) - feeding:
        feeding |= more
    computed = [*decisions, *(value for to, value in flows if to & feeding)]
    linear = all(_is_linear(node) for value in computed for node in _with_descendants(value))
    return Slice(names, feeding, _names(calls), linear)


def root_name(node: Node) -> str:
    """The variable that a chain of properties, indexes and calls starts from."""
    node = bare(node)
    while node.type in (*nodes.ACCESSES, "call_expression"):
        node = bare(node.child_by_field_name("object") or field(node, "function"))
    return text_of(node) if node.type in _NAMES else ""


def _decision(node: Node) -> Node | None:
    if node.type == "binary_expression":
        return field(node, "left") if _operator(node) in ("&&", "||", "??") else None
    if node.type == "for_in_statement":
        return field(node, "right")
    if node.type in ("switch_statement", "switch_case"):
        return field(node, "value")
    return node.child_by_field_name("condition")


def _flows(node: Node, root: Node, own_name: str) -> Iterator[tuple[set[str], Node]]:
    """The names that a node may change, each with the code that their new values come from."""
    if node.type == "variable_declarator" and (value := node.child_by_field_name("value")):
        yield set(bound_names(field(node, "name"))), value
    elif node.type == "assignment_expression":
        target = field(node, "left")
        yield from (({root_name(target), *bound_names(target)}, each) for each in parts(node))
    elif node.type in ("augmented_assignment_expression", "update_expression"):
        yield {root_name(parts(node)[0])}, node
    elif node.type == "call_expression":
        callee, arguments = field(node, "function"), nodes.arguments_of(node)
        name = nodes.dotted(callee)
        if own_name and name in (own_name, f"this.{own_name}"):
            lone = root.child_by_field_name("parameter")
            listed = [lone] if lone else parts(root.child_by_field_name("parameters"))
            yield from ((set(bound_names(p)), a) for p, a in zip(listed, arguments, strict=False))
        elif name.endswith((".push", ".add")):
            yield {root_name(callee)}, node
        elif not name.startswith(("console.", "Math.")) and not name.endswith(_READERS):
            yield {root_name(callee), *map(root_name, arguments)}, node


def _is_linear(node: Node) -> bool:
    return node.type in _LINEAR_NODES or _operator(node) in _LINEAR_OPERATORS


def _operator(node: Node) -> str:
    operator = node.child_by_field_name("operator")
    return operator.type if operator else ""


def _with_descendants(node: Node) -> Iterator[Node]:
    yield node
    yield from descendants(node)


def _names(roots: list[Node]) -> frozenset[str]:
    found = (node for root in roots for node in _with_descendants(root))
    return frozenset(text_of(node) for node in found if node.type in _NAMES) - {"arguments"}
