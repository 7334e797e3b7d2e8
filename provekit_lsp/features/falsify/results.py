"""What a hunt is asked, and what it answers."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from provekit_lsp.ir.source import Span
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.editing import TestCase
from provekit_lsp.results.reports import Fix

_ENOUGH_INPUTS = 20


class Verdict(StrEnum):
    """Of an input, of an attempt and of a whole hunt."""

    KILL = "kill"
    SURVIVED = "survived"
    INVALID = "invalid"
    GEN_FAILED = "gen_failed"
    UNUSABLE = "unusable"
    INCONCLUSIVE = "inconclusive"


class Generator(StrEnum):
    """In the order in which they are tried."""

    SOLVER = "solver"
    SEARCH = "search"
    MODEL = "model"


@dataclass(frozen=True, slots=True)
class Named:
    """A function, or a class for all of its public methods. `file` is absolute."""

    file: Path
    name: str
    label: str = ""

    def __str__(self) -> str:
        return self.label or f"{self.file.name}::{self.name}"


@dataclass(frozen=True, slots=True)
class Request:
    """The oracle is the target at the git ref `against` and the `references`, or its contracts.

    The search tries up to `inputs` inputs. `log` is where attempts go instead of the cache folder.
    """

    target: Named
    against: str | None = None
    references: tuple[Named, ...] = ()
    generators: tuple[Generator, ...] = tuple(Generator)
    seed: int = 0
    inputs: int = 10_000
    seconds: float = 60.0
    tolerance: float = 1e-9
    black_box: bool = False
    log: Path | None = None


@dataclass(frozen=True, slots=True)
class Progress:
    text: str
    fraction: float


@dataclass(frozen=True, slots=True)
class Attempt:
    """One try of a generator. `call` is its killing input or, if it made just one, that input.

    `counts` has the verdict on each input. A `proven` attempt
    of the solver has shown that there is nothing to find.
    """

    generator: Generator
    number: int
    seed: int
    verdict: Verdict
    counts: Counter[Verdict] = field(default_factory=Counter)
    detail: str = ""
    call: str = ""
    witness: Witness | None = None
    program: str = ""
    proven: bool = False
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Kill:
    """A shrunk input. `outcome` and `expected` each complete "it ...".

    `span` lies in `text`, the target's file: on the failing operation, or else the name.
    """

    witness: Witness
    call: str
    outcome: str
    expected: str
    text: bytes
    span: Span
    case: TestCase | None = None
    test: Fix | None = None


@dataclass(frozen=True, slots=True)
class Result:
    """`oracle` names what the target was held to. `hashes` are of the code that was compared."""

    name: str
    oracle: str
    hashes: tuple[str, ...]
    attempts: tuple[Attempt, ...] = ()
    kill: Kill | None = None

    @property
    def counts(self) -> Counter[Verdict]:
        return sum((attempt.counts for attempt in self.attempts), Counter())

    @property
    def proven(self) -> bool:
        return self.kill is None and any(attempt.proven for attempt in self.attempts)

    @property
    def verdict(self) -> Verdict:
        verdicts = {attempt.verdict for attempt in self.attempts}
        if self.kill:
            return Verdict.KILL
        if self.counts[Verdict.UNUSABLE] and any(map(is_dispute, self.attempts)):
            return Verdict.UNUSABLE
        if self._has_compared_too_little:
            verdicts = set(self.counts) - {Verdict.SURVIVED}
        return next((each for each in STANDING if each in verdicts), Verdict.GEN_FAILED)

    @property
    def _has_compared_too_little(self) -> bool:
        """Strict preconditions turn most inputs away, which is fine if enough are left."""
        counts = self.counts
        compared = counts[Verdict.SURVIVED]
        undecided = counts[Verdict.UNUSABLE] + counts[Verdict.INCONCLUSIVE]
        is_starved = compared < min(_ENOUGH_INPUTS, counts[Verdict.INVALID])
        return bool(compared) and not self.proven and (compared < undecided or is_starved)

    @property
    def message(self) -> str:
        if self.kill:
            expected = f"; {self.oracle} {self.kill.expected}" if self.kill.expected else ""
            return f"{self.kill.call} {self.kill.outcome}{expected}."
        if self.verdict is Verdict.SURVIVED:
            survived = self.counts[Verdict.SURVIVED]
            proof = ", and the solver proved that no input breaks it" if self.proven else ""
            inputs = f"{survived:,} input{'s' * (survived != 1)}"
            return f"{self.name} agreed with {self.oracle} on {inputs}{proof}."
        if self._has_compared_too_little and not any(map(is_dispute, self.attempts)):
            return (
                f"{self.name} could be compared with {self.oracle} on only "
                f"{self.counts[Verdict.SURVIVED]:,} of {self.counts.total():,} inputs."
            )
        decisive = [each for each in self.attempts if each.verdict is self.verdict and each.detail]
        decisive.sort(key=lambda attempt: not is_dispute(attempt))
        return f"{self.name}: {decisive[0].detail if decisive else 'no generator made an input'}."


@dataclass(frozen=True, slots=True)
class Suite:
    """Calls that kill `killed` faulty versions. No test was found for the `survivors`."""

    calls: tuple[str, ...]
    killed: int
    survivors: tuple[str, ...]
    tests: Fix | None


DISPUTE = "the references disagree"

STANDING = (
    Verdict.KILL,
    Verdict.SURVIVED,
    Verdict.UNUSABLE,
    Verdict.INCONCLUSIVE,
    Verdict.INVALID,
    Verdict.GEN_FAILED,
)
"""Several inputs or attempts have the first of these that any of them has, short of a dispute."""


def is_dispute(attempt: Attempt) -> bool:
    return attempt.detail.startswith(DISPUTE)
