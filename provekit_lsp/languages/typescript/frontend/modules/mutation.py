"""Whether a use of an object can change it, or hand it to code that might."""

import math

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.modules.uses import Action, action_of, outside_casts
from provekit_lsp.languages.typescript.frontend.nodes import (
    arguments_of,
    bare,
    dotted,
    field,
    parts,
)
from provekit_lsp.languages.typescript.frontend.scoping import parameters_of

UNBOUNDED = math.inf
"""The depth of a value about which nothing is known."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_QUERIES = _words("includes indexOf lastIndexOf has join toString hasOwnProperty")
_ITEM_READERS = _words("at get slice concat keys values entries flat toReversed toSorted with")
_ITERATORS = _words(
    "map filter find findIndex findLast findLastIndex some every forEach flatMap reduce reduceRight"
)
_INSPECTING_CALLS = _words("Object.keys Object.hasOwn Array.isArray JSON.stringify String")
_COPYING_CALLS = _words("Object.values Object.entries Array.from Set Map")
_REGEX_TAKERS = _words("replace replaceAll match matchAll split search")
_TESTS = _words(
    "unary_expression template_substitution if_statement while_statement expression_statement"
)
_PRIMITIVES = _words(
    "number string template_string true false null undefined unary_expression update_expression"
)


def only_reads(trail: tuple[Node, ...], depth: float) -> bool:
    """`depth` counts the layers of the value that can be changed: 0 for a number, 1 for `[1]`."""
    while depth > 0:
        trail = outside_casts(trail)
        node, parent = trail[0], trail[min(1, len(trail) - 1)]
        if parent.type not in nodes.ACCESSES or field(parent, "object") != node:
            return _is_harmless(trail, depth)
        trail = trail[1:]
        key = parent.child_by_field_name("property")
        name = "" if key is None else text_of(key)
        action = action_of(trail)
        if action is Action.WRITE:
            return False
        if action is Action.CALL:
            return _method_only_reads(name, outside_casts(trail)[1], depth)
        depth = 0 if name in ("length", "size") and depth == UNBOUNDED else depth - 1
    return True


def keeps_regex_state(trail: tuple[Node, ...]) -> bool:
    """Whether a use leaves the `lastIndex` of a regex with the `g` flag at 0."""
    _, parent, *above = (*outside_casts(trail), trail[-1])
    if parent.type == "member_expression":
        return text_of(field(parent, "property")) in ("source", "flags")
    if parent.type != "arguments" or above[0].type != "call_expression":
        return False
    method = bare(field(above[0], "function")).child_by_field_name("property")
    return method is not None and text_of(method) in _REGEX_TAKERS


def is_primitive(value: Node) -> bool:
    """Whether the form of an expression shows that its value is no object."""
    value = bare(value)
    if value.type == "binary_expression":
        return field(value, "operator").type not in ("&&", "||", "??")
    return value.type in _PRIMITIVES


def _is_harmless(trail: tuple[Node, ...], depth: float) -> bool:
    node, parent, *above = (*trail, trail[-1], trail[-1])
    has_plain_items = depth <= 1
    match parent.type:
        case "binary_expression":
            return is_primitive(parent) or only_reads(trail[1:], depth)
        case "ternary_expression":
            return field(parent, "condition") == node or only_reads(trail[1:], depth)
        case "for_in_statement":
            return field(parent, "right") == node and (
                has_plain_items or nodes.has_token(parent, "in")
            )
        case "spread_element":
            return has_plain_items
        case "variable_declarator":
            return has_plain_items and field(parent, "name").type != "identifier"
        case "arguments":
            callee = dotted(parts(above[0])[0])
            return callee in _INSPECTING_CALLS or (has_plain_items and callee in _COPYING_CALLS)
    return parent.type in _TESTS or parent.type == "subscript_expression"


def _method_only_reads(name: str, call: Node, depth: float) -> bool:
    if name in _QUERIES:
        return True
    if depth > 1 or name not in _ITERATORS:
        return depth <= 1 and name in _ITEM_READERS
    # The collection itself is a callback's last argument.
    callback = next(map(bare, arguments_of(call)), call)
    if callback.type != "arrow_function":
        return dotted(callback) in ("String", "Number", "Boolean")
    taken = parameters_of(callback)
    return len(taken) <= 2 + name.startswith("reduce") and not any(each.is_rest for each in taken)
