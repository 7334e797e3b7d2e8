"""From the kills of many faulty versions, a few inputs that kill them all."""

from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TypeVar

from provekit_lsp.features.falsify.checker import Checker, Judgement
from provekit_lsp.features.falsify.hunt import INPUTS_AN_ATTEMPT, Hunt
from provekit_lsp.features.falsify.keeping import saving, test_case
from provekit_lsp.features.falsify.results import Suite
from provekit_lsp.features.falsify.versions import Version
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.editing import TestCase
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.runs.search.anatomy import complexity

K = TypeVar("K", bound=Hashable)


def greedy_cover(kills: Mapping[K, Set[int]]) -> list[K]:
    """Keep taking the input that kills the most of what is left. The earlier of equals wins."""
    left: set[int] = set().union(*kills.values())
    chosen = []
    while left:
        chosen.append(max(kills, key=lambda each: len(kills[each] & left)))
        left -= kills[chosen[-1]]
    return chosen


@dataclass(frozen=True, slots=True)
class Cover:
    """`killed` holds the indexes of the faulty versions that the tests in `cases` fail on."""

    cases: tuple[TestCase, ...]
    killed: frozenset[int]


def cover(
    right: Version,
    faulty: Sequence[Version],
    seed: int,
    tolerance: float,
    on_version: Callable[[int], bool] = lambda _: True,
) -> Cover:
    """`on_version` is told of each faulty version before it is hunted, and may say to skip it."""
    checkers = [Checker(each, [right], tolerance, crashes_count=False) for each in faulty]
    found: dict[str, Witness] = {}
    for index, checker in enumerate(checkers):
        if on_version(index) and not tests_that_kill(checker, right, list(found.values())):
            hunt = Hunt(checker)
            list(hunt.searches(seed, INPUTS_AN_ATTEMPT))
            if hunt.kill:
                witness = right.adopt(checker.shrunk(hunt.kill).witness, checker.target)
                found[repr(witness)] = witness
    inputs = sorted(found.values(), key=complexity)
    cases: dict[int, TestCase] = {}
    kills: dict[int, set[int]] = {number: set() for number in range(len(inputs))}
    for index, checker in enumerate(checkers):
        on_version(len(checkers))
        for number, case in tests_that_kill(checker, right, inputs).items():
            # One input can call for different tests, such as a result's and a claim's.
            if cases.setdefault(number, case) == case:
                kills[number].add(index)
    chosen = sorted(greedy_cover(kills))
    return Cover(tuple(cases[n] for n in chosen), frozenset().union(*kills.values()))


def tests_that_kill(checker: Checker, right: Version, inputs: list[Witness]) -> dict[int, TestCase]:
    """For each input that kills the checker's target, the test of the right version that does."""
    adopted = [checker.target.adopt(each, right) for each in inputs]
    kills: dict[int, Judgement] = {id(each.witness): each for each in checker.kills(adopted)}
    cases = {}
    for number, witness in enumerate(adopted):
        if id(witness) in kills:
            kill = kills[id(witness)]
            own = Judgement(inputs[number], kill.verdict, kill.run, kill.expected)
            if case := test_case(right, own):
                cases[number] = case
    return cases


def suite_of(right: Version, faulty: Sequence[Version], found: Cover) -> Suite:
    spelling = printer_of(right.language)
    return Suite(
        calls=tuple(spelling.witness(right.project, case.witness) for case in found.cases),
        killed=len(found.killed),
        survivors=tuple(each.label for i, each in enumerate(faulty) if i not in found.killed),
        tests=saving(right, found.cases) if found.cases else None,
    )
