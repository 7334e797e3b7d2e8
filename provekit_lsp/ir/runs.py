"""What came of running a witness. This is evidence: `analysis` decides what is shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, TypeAlias

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Ref, Span
from provekit_lsp.ir.values import Witness


@dataclass(frozen=True, slots=True, order=True)
class Place:
    """A span of a project's file, counted from the start of the file."""

    path: str
    span: Span


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A value as its language prints it, without addresses, and with sets and keys in order.

    `template` has a NUL in the place of each of `numbers`, so that they can be compared loosely.
    """

    template: str
    numbers: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        pieces = self.template.split("\0")
        return "".join(a + b for a, b in zip(pieces, (*self.numbers, ""), strict=False))

    def matches(self, other: "Snapshot", tolerance: float = 1e-9) -> bool:
        pairs = zip(self.numbers, other.numbers, strict=False)
        return self.template == other.template and all(_close(*pair, tolerance) for pair in pairs)


def _close(first: str, second: str, tolerance: float) -> bool:
    if first == second:
        return True
    if first.lstrip("-").isdigit() and second.lstrip("-").isdigit():
        return int(first) == int(second)
    return math.isclose(float(first), float(second), rel_tol=tolerance, abs_tol=tolerance * 1e-3)


@dataclass(frozen=True, slots=True)
class Returned:
    """`arguments` shows the receiver, if there is one, and the arguments, after the call."""

    result: Snapshot
    arguments: Snapshot


@dataclass(frozen=True, slots=True)
class Rejected:
    """The witness is no fair input.

    It breaks the precondition `claim` of the entry or of a step, or else `reason` says why it
    could not be built or does not fit the signature.
    """

    claim: str = ""
    reason: str = ""
    step: int | None = None


@dataclass(frozen=True, slots=True)
class Failed:
    """The run broke a rule, or ended in an exception that no rule covers, when `rule` is None.

    `place` is the innermost operation in the project's own code, and `calls` are the calls that
    lead to it from the entry, outermost first. As in `CheckId`, a precondition's place is the
    call, a postcondition's the claim, and an invariant's or `non-exhaustive`'s the function's
    name. `non-termination` is placed on the loop's header or the recursive call.

    `exception` is the class's name, with its `bases`, and is empty if nothing was raised. It is
    `explicit` if the project raised it with `raise` or `throw`, and then `rule` is None.

    `step` is None when the entry's own call failed. Otherwise the receiver was still being built:
    0 is its constructor, and n is its nth step. `values` pairs source text with its value.

    An endless run `drifts` if its state does not recur, but moves away from the exit for ever.
    """

    rule: Rule | None
    place: Place
    calls: tuple[Place, ...] = ()
    exception: str = ""
    bases: tuple[str, ...] = ()
    message: str = ""
    explicit: bool = False
    claim: str = ""
    step: int | None = None
    values: tuple[tuple[str, str], ...] = ()
    drifts: bool = False


class Cause(StrEnum):
    TIME = "time"
    """It took too many steps or waited in vain, as it would on any machine."""
    CLOCK = "clock"
    """A wall clock cut it short, so another try may go further."""
    MEMORY = "memory"
    EXIT = "exit"
    CRASH = "crash"
    BLOCKED = "blocked"
    DECLINED = "declined"
    """The code needs something that the runner does not have, such as a package."""
    NOT_LOADED = "not-loaded"
    """The entry could not be loaded, so no other input to it will fare better."""
    UNCONFINED = "unconfined"
    """The system cannot confine the run."""


@dataclass(frozen=True, slots=True)
class Stopped:
    """The run proves and refutes nothing. `detail` completes "The run stopped: ..."."""

    cause: Cause
    detail: str


Outcome: TypeAlias = Returned | Rejected | Failed | Stopped


@dataclass(frozen=True, slots=True)
class Question:
    """A call or a read that left the project. The usual answer comes first among `answers`.

    Those of an `ordinary` one all occur in practice, as a query's "no rows" does. The others are
    guesses, made to reach the code beyond.
    """

    call: str
    answers: tuple[str, ...]
    ordinary: bool


@dataclass(frozen=True, slots=True)
class Run:
    """An outcome, and what a search can learn from the way to it.

    `coverage` names the branches taken, by numbers that are the same from run to run. They are
    negative if taken while the inputs were built, before a call that was then made. `operands`
    are numbers and strings that were compared. `falsy` lists the truth tests of a name, field or
    index that saw 0 or false; each place is the tested expression's. `unsteady` says that the run
    read the clock or drew a random number, both of which are pinned. `absorbed` lists the places
    where JavaScript made a NaN or an infinity that was tested for, or that did not escape. A run
    that `guessed` went on with a made-up value, so its failure may be that value's fault.
    """

    outcome: Outcome
    coverage: frozenset[int] = frozenset()
    operands: tuple[int | float | str, ...] = ()
    falsy: tuple[Place, ...] = ()
    unsteady: bool = False
    absorbed: tuple[Place, ...] = ()
    asked: tuple[Question, ...] = ()
    guessed: bool = False


@dataclass(frozen=True, slots=True)
class Options:
    """How to run a batch.

    Each run may take `steps` loop rounds and calls, and `seconds`. The runs of a batch share a
    process, and so the state of modules, unless `fresh` is set: confirm a failure that way. A
    batch that `continues` may also share it with the runner's last one.
    `absent` is one of `Run.falsy`, to be read as a test for None, null or undefined. `seed` moves
    the clock and the random numbers. With `contracts` off, stated claims are not evaluated.
    Without `shows_receiver`, the receiver is left out of `Returned.arguments`. Without
    `stand_ins`, a run stops where it needs the world outside.
    """

    steps: int = 20_000
    seconds: float = 1.0
    fresh: bool = False
    absent: Place | None = None
    seed: int = 0
    contracts: bool = True
    shows_receiver: bool = True
    stand_ins: bool = False
    continues: bool = False


@dataclass(frozen=True, slots=True)
class BrokenExample:
    """Source from a function's documentation, with the result that it states and the real one."""

    source: str
    stated: str
    actual: str


@dataclass(frozen=True, slots=True)
class Script:
    """Statements from outside the project, to run in the scope of the file `path`, if any.

    `result` is an expression to evaluate afterwards. A place in `text` has an empty path.
    """

    path: str
    text: str
    counted: Ref | None = None
    result: str = ""


@dataclass(frozen=True, slots=True)
class ScriptRun:
    """`calls` counts the calls of `Script.counted`, and `data` is `Script.result` as JSON text."""

    outcome: Outcome
    calls: int = 0
    data: str = ""


class Runner(Protocol):
    """Runs the code of one language in one view of a project. It never raises for that code."""

    def run(self, witnesses: Sequence[Witness], options: Options = ...) -> list[Run]:
        """One run for each witness, in order.

        A witness whose function is a class or a constructor constructs, and needs no receiver. A
        getter is read and a setter assigned. After two runs of a batch have overrun `seconds`,
        the rest are stopped without being tried.
        """

    def script(self, script: Script, options: Options = ...) -> ScriptRun:
        """Run a script from fresh state, under the same confinement and limits as a witness."""

    def files(self) -> frozenset[str]:
        """The paths that runs have read or looked for so far, for the key of a cached result."""

    def entered(self) -> frozenset[Place] | None:
        """A place in each function that runs or their loading may have entered, if known."""
