"""Finds the functions that an edit touched, so that their results can go ahead of the rest."""

from collections.abc import Sequence

from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.source import MODULE_UNIT, Span

_FEWEST_UNITS = 10
"""In a shorter file the whole report comes about as soon."""

_MOST_EDITED = 3


def edited_units(units: Sequence[Outline], previous: bytes, text: bytes) -> list[Outline]:
    """None at all if the edit was so wide, or the file is so short, that nothing is gained."""
    if len(units) < _FEWEST_UNITS or previous == text:
        return []
    changed = _changed_span(previous, text)
    edited = [
        unit
        for unit in units
        if unit.span.start <= changed.end and changed.start <= unit.span.end
        if unit.ref.name != MODULE_UNIT
    ]
    return edited if len(edited) <= _MOST_EDITED else []


def _changed_span(old: bytes, new: bytes) -> Span:
    head = _common_length(old, new)
    return Span(head, len(new) - _common_length(old[head:][::-1], new[head:][::-1]))


def _common_length(one: bytes, other: bytes) -> int:
    """By bisection, which leaves the comparing to native code."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low
