"""Write conditions from parts of the source."""

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.editing.document import one_line, rewritten
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.nodes import bare, field

_LOOSE = ("ternary_expression", "assignment_expression", "arrow_function", "yield_expression")
_CHAINED = (*nodes.ACCESSES, "call_expression")
_ARITHMETIC = ("+", "-", "*", "/", "%", "**")
_OPPOSITES = {"===": "!==", "==": "!=", "<": ">=", ">": "<="}
_OPPOSITES |= {after: before for before, after in _OPPOSITES.items()}


def operand(node: Node) -> str:
    """Fit to stand beside a comparison."""
    node = bare(node)
    is_loose = node.type in _LOOSE or node.type == "sequence_expression"
    if node.type == "binary_expression":
        is_loose = field(node, "operator").type not in _ARITHMETIC
    return f"({one_line(node)})" if is_loose else one_line(node)


def atom(node: Node) -> str:
    """Fit to stand before a dot."""
    node = bare(node)
    is_atom = not node.type.endswith(("_expression", "_function")) or node.type in _CHAINED
    return one_line(node) if is_atom else f"({one_line(node)})"


def conjunct(node: Node) -> str:
    """Fit to stand beside `&&`."""
    node = bare(node)
    is_loose = node.type in _LOOSE or _operator(node) in ("||", "??")
    return f"({one_line(node)})" if is_loose else one_line(node)


def negation(node: Node) -> str:
    """Fit to stand beside `&&`. An ordering is turned round, which overlooks only NaN."""
    node = bare(node)
    if _operator(node) == "!":
        return conjunct(field(node, "argument"))
    if node.type == "binary_expression" and (opposite := _OPPOSITES.get(_operator(node))):
        return f"{one_line(field(node, 'left'))} {opposite} {one_line(field(node, 'right'))}"
    return f"!{atom(node)}"


def substituted(condition: Node, values: dict[str, Node]) -> str:
    changes = []
    for each in (condition, *nodes.descendants(condition)):
        if each.type == "identifier" and text_of(each) in values:
            is_compared = each.parent is not None and _operator(each.parent) in _OPPOSITES
            changes.append((each, (operand if is_compared else atom)(values[text_of(each)])))
    return rewritten(condition, changes)


def _operator(node: Node) -> str:
    found = node.child_by_field_name("operator")
    return "" if found is None else found.type
