"""What instrumented code calls as it runs. The state is in globals because these calls are hot."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from decimal import Decimal
from types import FrameType
from typing import Any

from ..link import Json
from .halts import Halt, Stop
from .sites import Site
from .watch import Watch

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "In": lambda item, items: item in items,
    "NotIn": lambda item, items: item not in items,
}
_MOST_OPERANDS = 32
_WATCHED_STEPS = 10_000
_SCALARS = frozenset((int, float, str))
_TABLES = frozenset((dict, set, frozenset, tuple))
_ZEROES = frozenset((int, float, bool, Decimal))

sites: dict[int, Site] = {}
"""The sites that probes name, by number."""

entered: set[int] = set()
"""The functions that have ever been called in this process."""

coverage: set[int] = set()
operands: dict[Any, None] = {}
falsy: set[int] = set()
steps = 0
absent: set[int] = set()
halted: Halt | None = None
watch: Watch | None = None
on_call: Callable[[Site, FrameType], None] | None = None
shared: Callable[[], dict[str, object]] = dict
_lists: dict[int, Any] = {}
_kept: Any = None

_STATE = ("coverage", "operands", "falsy", "steps", "absent", "halted", "watch", "on_call")


def begin(budget: int) -> dict[str, Any]:
    """Start a run, and return the state of the one that it interrupts, for `resume`."""
    global coverage, operands, falsy, steps, absent, halted, watch, on_call
    before = {name: globals()[name] for name in _STATE}
    coverage, operands, falsy, absent = set(), {}, set(), set()
    steps, halted, watch, on_call = budget, None, None, None
    return before


def resume(state: dict[str, Any]) -> None:
    globals().update(state)


def halt(reason: Halt) -> Halt:
    """Make every later step raise `reason` too, in case a bare `except` swallows it."""
    global halted, steps
    halted, steps = halted or reason, 0
    return halted


def hurry() -> bool:
    """Go on to the watch at the next step, and say whether that is still to come."""
    global steps
    if watch or halted or steps <= 0:
        return False
    steps = 0
    return True


def start_watch() -> Watch:
    global watch, steps
    watch, steps = Watch(shared), _WATCHED_STEPS
    return watch


def _overrun() -> None:
    if halted or watch:
        raise halt(Stop("time", "it took too many steps"))
    start_watch()


def _watched(method: Callable[..., None], *arguments: object) -> None:
    """Sampling may call the project's code, which must leave no trace."""
    state = begin(_WATCHED_STEPS)
    try:
        method(*arguments)
    except Halt as reason:
        resume(state)
        raise halt(reason) from None
    resume(state)


def call(site: int) -> None:
    global steps
    coverage.add(site)
    entered.add(site)
    steps -= 1
    if steps < 0:
        _overrun()
    if on_call:
        _watched(on_call, sites[site], sys._getframe(1))


def start(site: int) -> None:
    if watch:
        watch.skip(sites[site], sys._getframe(1))


def loop(site: int) -> bool:
    global steps
    steps -= 1
    if steps < 0:
        _overrun()
    if watch:
        _watched(watch.loop, sites[site], sys._getframe(1))
    return True


def over(site: int, items: Any) -> Any:
    _lists[site] = items if type(items) is list and not watch else None
    return items


def item(site: int) -> bool:
    global steps
    coverage.add(site)
    steps -= 1
    if steps < 0:
        _overrun()
    if watch and _lists.get(site):
        _watched(watch.round, sites[site], _lists[site])
    return True


def test(site: int, value: Any) -> bool:
    answer = bool(value)
    coverage.add(site + answer)
    if watch:
        watch.decisions.append([site, answer, value if type(value) in (int, float) else 0, 0])
    return answer


def present(site: int, value: Any) -> bool:
    """The truth test of a name, field or index, which may have been meant as a test for None."""
    answer = bool(value)
    coverage.add(site + answer)
    if watch:
        watch.decisions.append([site, answer, value if type(value) in (int, float) else 0, 0])
    if not answer and type(value) in _ZEROES:
        falsy.add(site)
        return site in absent
    return answer


def keep(value: Any) -> Any:
    """Hold the left side of `and` or `or`, so that it can be tested and then given."""
    global _kept
    _kept = value
    return value


def kept() -> Any:
    return _kept


def compare(name: str, left: Any, right: Any) -> Any:
    if len(operands) < _MOST_OPERANDS:
        _note(left)
        _note(right)
    if watch:
        answer = COMPARISONS[name](left, right)
        watch.decisions.append([name, answer is True, _operand(left), _operand(right)])
        return answer
    return COMPARISONS[name](left, right)


def operand(value: Any) -> Any:
    """One link of a chain of comparisons."""
    if len(operands) < _MOST_OPERANDS:
        _note(value)
    if watch:
        watch.decisions.append(["", True, repr(_operand(value)), 0])
    return value


def _note(value: Any) -> None:
    kind = type(value)
    if kind in _SCALARS:
        operands[value] = None
    elif kind in _TABLES and len(value) <= 12:
        operands.update((each, None) for each in value if type(each) in _SCALARS)


def _operand(value: Any) -> Json:
    if type(value) in _SCALARS:
        return value
    return f"{len(value)} items" if type(value) in (list, *_TABLES) else type(value).__name__


HOOKS = {
    f"__provekit_{hook.__name__}__": hook
    for hook in (call, start, loop, over, item, test, present, keep, kept, compare, operand)
}
