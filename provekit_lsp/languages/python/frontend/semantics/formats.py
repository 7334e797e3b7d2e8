"""Whether a format fits its values. Python itself is asked, with a sample of each type."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import prod

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import types
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.assumptions import PRINTABLE
from provekit_lsp.verifier.execution.state.values import Case, Value

_SAMPLES: dict[object, object] = {
    Basic.NONE: None,
    Basic.BOOL: True,
    Basic.INT: 1,
    Basic.FLOAT: 1.5,
    Basic.NON_FINITE: float("nan"),
    Basic.STR: "",
}
_ANY_OBJECT = object()
_DEPENDS_ON_THE_VALUE = re.compile(r"\d{4}|c\}|^[^{%]*c$|%[^a-z%]*[c*]|\{[^}]*[{\[]")
"""A character's code, a width that is itself a value or is vast, or an item of a value."""
_MOST_COMBINATIONS = 16


def of_value(m: Machine, arguments: Arguments) -> Value | None:
    """`format(value, spec)`, and so a field of an f-string."""
    if not arguments.are_plain(2):
        return None
    return _tried(m, arguments[1], [arguments[0]], lambda spec, given: format(given[0], spec))


def of_method(m: Machine, arguments: Arguments) -> Value | None:
    """`template.format(...)`."""
    if arguments.spread or arguments.untracked:
        return None
    template, *given = (each.value for each in arguments.positional)
    named = {name: each.value for name, each in arguments.keywords.items()}

    def fill(text: str, samples: Sequence[object]) -> str:
        return text.format(*samples[: len(given)], **dict(zip(named, samples[len(given) :])))  # noqa: B905

    return _tried(m, template, [*given, *named.values()], fill)


def of_operator(m: Machine, template: Case, right: Case) -> Value:
    """`template % right`. An object of unknown type may be a tuple of any length."""
    if isinstance(shape := right.shape, types.Tuple):
        given = [sequences.item(m, right, t.integer(at)) for at in range(len(shape.items))]
        return _tried(m, template.value, given, lambda text, samples: text % tuple(samples))
    known = template.value if right.is_scalar else ()
    return _tried(m, known, [right.value], lambda text, samples: text % tuple(samples))


def _tried(
    m: Machine, template: Value, given: list[Value], fill: Callable[[str, Sequence[object]], str]
) -> Value:
    text = v.sole(template, Basic.STR)
    is_plain = text is not None and text.is_literal and not _DEPENDS_ON_THE_VALUE.search(text.value)
    for value in given:
        m.memory.escape(value)
    if text is None or not is_plain or prod(map(len, given)) > _MOST_COMBINATIONS:
        m.may_throw()
        return m.unknown("a formatted string", Basic.STR)
    for cases in product(*given):
        if not all(case.is_scalar for case in cases):
            m.rely_on(PRINTABLE)
        try:
            fill(text.value, [_SAMPLES.get(case.shape, _ANY_OBJECT) for case in cases])
        except Exception as error:
            holds = t.and_(*(case.guard for case in cases))
            m.branch(holds, partial(_fail, m, cases, error), lambda: v.NONE)
        else:
            _try_ints(m, cases, partial(fill, text.value))
    return m.unknown("a formatted string", Basic.STR)


def _try_ints(m: Machine, cases: Sequence[Case], fill: Callable[[Sequence[object]], str]) -> None:
    """What is declared a float may be an int."""
    try:
        fill([1 if c.shape is Basic.FLOAT else _SAMPLES.get(c.shape, _ANY_OBJECT) for c in cases])
    except ValueError:
        m.unchecked("the number is no int", "ValueError", assumed=True)


def _fail(m: Machine, cases: Sequence[Case], error: Exception) -> Value:
    name = type(error).__name__
    if isinstance(error, LookupError) or all(case.is_scalar for case in cases):
        return m.refuse(f"uses a format that does not fit its values ({name}: {error})", name)
    m.may_throw()
    return v.NONE
