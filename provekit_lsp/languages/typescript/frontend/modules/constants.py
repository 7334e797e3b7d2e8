"""Tell the module variables that keep their first value for good."""

import operator
from collections.abc import Callable, Iterable

from tree_sitter import Node

from provekit_lsp.languages.frontend.limits import MAX_CONSTANT_NODES
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.literals import number_value, string_value
from provekit_lsp.languages.typescript.frontend.modules.members import function_of, role_of
from provekit_lsp.languages.typescript.frontend.nodes import (
    arguments_of,
    bare,
    dotted,
    field,
    parts,
)

_SCALARS = frozenset({"number", "string", "true", "false", "null", "undefined"})
_OPERATIONS = frozenset({"unary_expression", "binary_expression", "template_string"})
_TEXT = ("string_fragment", "escape_sequence")
_FOLDED: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "|": operator.or_,
    "&": operator.and_,
    "<<": lambda value, count: value << (count & 31),
}


class Displays:
    """Measures first values. `is_fixed` says whether a dotted name is an unchangeable constant."""

    def __init__(self, is_fixed: Callable[[str], bool], is_unit: Callable[[Node], bool]) -> None:
        self._is_fixed = is_fixed
        self._is_unit = is_unit

    def depth(self, value: Node) -> int | None:
        """How many layers of it can be changed, or None if it is not the same on every run."""
        value = bare(value)
        kind = value.type
        if value.descendant_count > MAX_CONSTANT_NODES * 5 and kind not in nodes.FUNCTIONS:
            return None
        if kind in _SCALARS or (kind == "regex" and not is_stateful_regex(value)):
            return 0
        if kind in nodes.FUNCTIONS:
            return 0 if self._is_unit(value) and not _mentions_this(value) else None
        if name := dotted(value):
            return 0 if self._is_fixed(name) else None
        if kind in _OPERATIONS or kind == "template_substitution":
            operands = [each for each in parts(value) if not each.type.endswith(_TEXT)]
            return 0 if self._deepest(operands) == 0 else None
        if kind in ("array", "object"):
            inner = self._deepest(map(_held_value, parts(value)))
            return None if inner is None else inner + 1
        return self._call_depth(value) if kind in ("call_expression", "new_expression") else None

    def _call_depth(self, call: Node) -> int | None:
        callee, inner = dotted(parts(call)[0]), self._deepest(arguments_of(call))
        if inner is None or not self._is_fixed(callee):
            return None
        if callee == "Object.freeze":
            is_display = [bare(each).type for each in arguments_of(call)] in (["array"], ["object"])
            return 0 if is_display and inner == 1 else inner
        if callee in ("Set", "Map"):
            return max(1, inner - (callee == "Map"))
        return 0 if callee.startswith("Math.") and callee != "Math.random" and inner == 0 else None

    def _deepest(self, values: Iterable[Node]) -> int | None:
        deepest = 0
        for value in values:
            depth = self.depth(value)
            if depth is None:
                return None
            deepest = max(deepest, depth)
        return deepest


LITERALS = Displays(lambda _: False, lambda _: False)
"""Measures values that name nothing."""


def is_stateful_regex(value: Node) -> bool:
    flags = value.child_by_field_name("flags") if value.type == "regex" else None
    return flags is not None and any(flag in text_of(flags) for flag in "gy")


def enum_members(enum: Node) -> dict[str, int | float | str | None]:
    """Each member's value, or None where it is computed when the program runs."""
    found: dict[str, int | float | str | None] = {}
    previous: int | float | str | None = -1
    for member in parts(field(enum, "body")):
        written = member.child_by_field_name("value")
        if written is not None:
            previous = _folded(written, found)
        else:
            previous = previous + 1 if isinstance(previous, int | float) else None
        found[nodes.key_name(member.child_by_field_name("name") or member) or ""] = previous
    return found


def _folded(node: Node, known: dict[str, int | float | str | None]) -> int | float | str | None:
    node = bare(node)
    match node.type:
        case "string":
            return string_value(node)
        case "number":
            return number_value(text_of(node))
        case "identifier":
            return known.get(text_of(node))
        case "unary_expression" if field(node, "operator").type == "-":
            value = _folded(field(node, "argument"), known)
            return -value if isinstance(value, int | float) and value else None
        case "binary_expression" if fold := _FOLDED.get(field(node, "operator").type):
            left, right = _folded(field(node, "left"), known), _folded(field(node, "right"), known)
            if isinstance(left, int) and isinstance(right, int):
                result = fold(left, right)
                return result if max(map(abs, (left, right, result))) < 2**31 else None
    return None


def _held_value(member: Node) -> Node:
    """A spread, an accessor or a key that is not plain gives a node that is never constant."""
    if member.type == "pair":
        key = field(member, "key")
        is_plain = nodes.key_name(key) not in (None, "__proto__")
        return field(member, "value") if is_plain else member
    if member.type == "method_definition" and role_of(member).endswith("etter"):
        return field(member, "body")
    return function_of(member) or member


def _mentions_this(function: Node) -> bool:
    if b"this" not in (function.text or b""):
        return False
    return any(node.type == "this" for node in nodes.descendants(function))
