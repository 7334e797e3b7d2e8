"""The parts that several roles' briefs share."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class FunctionText:
    """Each line of `source` starts with its number within the function, so a move changes none.

    `result` is how a claim names the returned value.
    """

    language: str
    name: str
    source: tuple[str, ...]
    result: str


@dataclass(frozen=True, slots=True)
class CheckText:
    """One check as the solver and the runs left it. `reason` is a suggested claim's."""

    id: int
    rule: str
    operation: str
    goal: str
    verdict: str
    reason: str = ""
    witness: str = ""
    runs: tuple[str, ...] = ()
