"""The built-ins, and the parts of library models, that JavaScript itself cannot express."""

from __future__ import annotations

from collections.abc import Callable

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import types
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.typescript.frontend.semantics import comparisons, properties
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import patterns, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.statics import View
from provekit_lsp.verifier.execution.state.values import Value


def call(m: Machine, name: str, arguments: Arguments) -> Value | None:
    """None if the call is not one of these."""
    native = _BUILT_IN.get(name) or (_FOR_MODELS.get(name) if m.frame.is_model else None)
    is_plain = arguments.positional and arguments.are_plain(len(arguments.positional))
    return native(m, arguments) if native and is_plain and not arguments.construct else None


def _is_array(m: Machine, arguments: Arguments) -> Value:
    return v.boolean(v.holds(arguments[0], lambda case: comparisons.is_array(m, case)))


def _assign(m: Machine, arguments: Arguments) -> Value | None:
    target, *sources = (each.value for each in arguments.positional)
    if len(target) != 1 or not properties.is_plain(target[0]):
        return None
    for source in sources:
        properties.spread(m, target[0], source)
    properties.check_contents(m, target[0])
    return target


def _matches_of(m: Machine, arguments: Arguments) -> Value:
    """`matches_of(regex, text)`: an iterator over the groups of each match."""
    regex, text = arguments[0][0], arguments[1][0]
    count = sequences.some_size(m, "the number of matches")
    is_found = patterns.matches(m, regex, text, "search")
    m.fact(count, t.implies(t.lt(t.ZERO, count), is_found))
    return v.of(View(lambda: count, lambda _: patterns.groups(m, regex, text).value))


def _indexes_of(m: Machine, arguments: Arguments) -> Value:
    """`indexes_of(array)`: an iterator that follows the array's length as it changes."""
    items = sequences.joint_view(m, arguments[0])
    return v.of(View(items.size, v.integer, (arguments[0],)))


def _pairs_of(m: Machine, arguments: Arguments) -> Value:
    """`pairs_of(record)`: any number of names, each with a value of the record's declared type."""
    m.memory.escape(arguments[0])
    held = (
        each.shape.value if isinstance(each.shape, types.Map) else Basic.ANY
        for each in arguments[0]
    )
    pair = types.Tuple((Basic.STR, types.union(held)))
    reason = "the entries of an object"
    size, items = sequences.some_size(m, reason), sequences.arbitrary(m, reason, pair)
    return sequences.create(m, sequences.LIST, size, items).value


_Native = Callable[[Machine, Arguments], Value | None]
_BUILT_IN: dict[str, _Native] = {"Array.isArray": _is_array, "Object.assign": _assign}
_FOR_MODELS: dict[str, _Native] = {
    "indexes_of": _indexes_of,
    "matches_of": _matches_of,
    "pairs_of": _pairs_of,
}
