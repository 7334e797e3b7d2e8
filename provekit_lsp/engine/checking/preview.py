"""Which results go ahead of a file's report: those of an edit, and those of a long check so far."""

from collections.abc import Callable, Sequence
from time import monotonic

from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.source import MODULE_UNIT
from provekit_lsp.languages.frontend.trees import changed_part

_FEWEST_UNITS = 10
"""In a shorter file the whole report comes about as soon."""

_MOST_EDITED = 3
_FIRST_SECONDS = 1.0
_GROWTH = 1.5
_MOST_EARLY = 6


class Pace:
    """Says when a long check should show what it has. Each report costs more than the last, so
    they come ever further apart."""

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._started = clock()
        self._next = _FIRST_SECONDS
        self._early_left = _MOST_EARLY

    def is_due(self, done: int, total: int, *, has_finding: bool = False) -> bool:
        """The first findings do not wait for their turn."""
        elapsed = self._clock() - self._started
        if has_finding and self._early_left and _FEWEST_UNITS <= total != done:
            self._early_left -= 1
            return True
        if total < _FEWEST_UNITS or done == total or elapsed < self._next:
            return False
        self._next = max(elapsed * _GROWTH, elapsed + _FIRST_SECONDS)
        return True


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
