"""Tell an endless loop or recursion from a long one, by samples taken at its head.

A sample holds the state that can feed a decision, and the decisions made since the last sample.
A run is endless if, from one period to the next, the same decisions are made on the same operands
and the state is the same. Two kinds of change are allowed, since neither can bring the end nearer:

- A sequence may grow at its end, where no library call in a decision can see that.
- In a loop that only adds and compares, numbers may move by a constant step, if every comparison
  that sees them moves away from the point at which its answer would change.

A state is a tree of JSON. A number is itself, and any other scalar is a string. An object is a
map. A sequence is `[length, first items, digest of all items or None]`. A decision is
`[site, answer, left operand, right operand]`.
"""

from __future__ import annotations

from typing import NamedTuple

from .link import Json

CHECKPOINTS = (7, 19, 49)
"""The numbers of samples at which to look for a period. No more are taken than the last."""

HEAD = 48
"""How many items of a sequence a sample holds."""

RECURS, DRIFTS = "recurs", "drifts"


class Sample(NamedTuple):
    state: dict[str, Json]
    decisions: list[Json]


def judge(samples: list[Sample], growable: list[str], linear: bool) -> str:
    """`RECURS` or `DRIFTS` if the samples show an endless run, and otherwise nothing."""
    for verdict in (RECURS, DRIFTS) if linear else (RECURS,):
        for period in range(1, (len(samples) - 1) // 3 + 1):
            if _is_periodic(samples, period, growable, verdict == DRIFTS):
                return verdict
    return ""


def _is_periodic(samples: list[Sample], period: int, growable: list[str], drift: bool) -> bool:
    recent = samples[-3 * period :]
    for first, second, third in zip(recent, recent[period:], recent[2 * period :]):
        if not len(first.decisions) == len(second.decisions) == len(third.decisions):
            return False
        decisions = zip(first.decisions, second.decisions, third.decisions)
        if not all(a == b == c or (drift and _recedes(a, b, c)) for a, b, c in decisions):
            return False
        if not first.state.keys() == second.state.keys() == third.state.keys():
            return False
        for name, value in first.state.items():
            if not _steady(value, second.state[name], third.state[name], name in growable, drift):
                return False
    return True


def _recedes(*decisions: Json) -> bool:
    if any(each[:2] != decisions[0][:2] or not _are_numbers(*each[2:]) for each in decisions):
        return False
    first, second, third = (left - right for _, _, left, right in decisions)
    step = second - first
    return bool(third - second == step and (step == 0 or step * first > 0))


def _steady(first: Json, second: Json, third: Json, grow: bool, drift: bool) -> bool:
    if _are_numbers(first, second, third):
        return bool(first == second == third or (drift and second - first == third - second))
    if not type(first) is type(second) is type(third):
        return False
    if isinstance(first, dict):
        return first.keys() == second.keys() == third.keys() and all(
            _steady(first[key], second[key], third[key], grow, drift) for key in first
        )
    if not isinstance(first, list):
        return bool(first == second == third)
    if first[0] == second[0] == third[0]:
        whole = first[0] <= HEAD or (first[2] is not None and first[2] == second[2] == third[2])
    else:
        whole = grow and first[0] < second[0] < third[0]
    heads = zip(first[1], second[1], third[1])
    return whole and all(_steady(a, b, c, grow, drift) for a, b, c in heads)


def _are_numbers(*values: Json) -> bool:
    return all(type(value) in (int, float) for value in values)
