"""What running a unit showed, without positions, so that it can be cached."""

from dataclasses import dataclass

from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.runs import BrokenExample
from provekit_lsp.ir.values import Witness


@dataclass(frozen=True, slots=True)
class Failure:
    """A fair, shrunk input that broke a rule again in a fresh process.

    `id` is one of the proof's checks, or else names an operation that the prover did not reach.
    `ending` says what the run did, as in "raised IndexError: pop from empty list". A call sequence
    had `trimmed_from` steps when it was found. A `flaky` failure did not recur with another clock
    and other random numbers.
    """

    id: CheckId
    witness: Witness
    ending: str
    exception: str = ""
    bases: tuple[str, ...] = ()
    values: tuple[tuple[str, str], ...] = ()
    trimmed_from: int | None = None
    flaky: bool = False


@dataclass(frozen=True, slots=True)
class Attempt:
    """A check whose counterexamples were run without breaking it.

    It is `refuted` if the first ran to its end, and `ending` says how. It is `harmless` if the
    operation did go wrong but nothing came of it, as with a NaN that is tested.
    """

    id: CheckId
    refuted: bool
    ending: str
    harmless: bool = False


@dataclass(frozen=True, slots=True)
class Evidence:
    """`passed` counts the fair inputs that returned with no stand-in. `obstacle` says why none ran.

    Evidence that a wall clock cut short would differ on a faster machine, and is not `cacheable`.
    """

    failures: tuple[Failure, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    passed: int = 0
    obstacle: str = ""
    cacheable: bool = True
    unconfined: bool = False
    examples: tuple[BrokenExample, ...] = ()

    @property
    def unavailable(self) -> bool:
        return bool(self.obstacle) and not (self.passed or self.failures)
