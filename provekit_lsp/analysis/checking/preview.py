"""Finds the functions that an edit touched, so that their results can go ahead of the rest."""

from collections.abc import Sequence

from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.source import MODULE_UNIT
from provekit_lsp.languages.syntax.trees import changed_part

_FEWEST_UNITS = 10
"""In a shorter file the whole report comes about as soon."""

_MOST_EDITED = 3


def edited_units(units: Sequence[Outline], previous: bytes, text: bytes) -> list[Outline]:
    """None at all if the edit was so wide, or the file is so short, that nothing is gained."""
    if len(units) < _FEWEST_UNITS or previous == text:
        return []
    start, _, end = changed_part(previous, text)
    edited = [
        unit
        for unit in units
        if unit.span.start <= end and start <= unit.span.end
        if unit.ref.name != MODULE_UNIT
    ]
    return edited if len(edited) <= _MOST_EDITED else []
