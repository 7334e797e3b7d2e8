"""What signals and a language model add to a unit's check. None of it can set a verdict."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from provekit_lsp.ir.proofs import CheckId, Suggestions


@dataclass(frozen=True, slots=True)
class SuggestedClaim:
    """A postcondition that nobody stated. `reason` is a sentence that says where it comes from."""

    text: str
    reason: str
    origin: Literal["signal", "model"]


@dataclass(frozen=True, slots=True)
class Judgement:
    """The judge's note on a check. One that `doubts` the result lowers its confidence."""

    check: CheckId
    note: str
    doubts: bool = False


class HarnessOutcome(StrEnum):
    PASS = "pass"
    ENCODING_GAP = "encoding-gap"
    HARNESS_ERROR = "harness-error"
    TIMEOUT = "timeout"
    UNTESTABLE = "untestable"


@dataclass(frozen=True, slots=True)
class HarnessRun:
    """A model-written test of a proven check. `detail` is a sentence on what came of it."""

    check: CheckId
    outcome: HarnessOutcome
    detail: str
    code: str = ""


@dataclass(frozen=True, slots=True)
class Advice:
    """Each of `assumptions` pairs a callee with a condition on its result."""

    claims: tuple[SuggestedClaim, ...] = ()
    assumptions: tuple[tuple[str, str], ...] = ()
    judgements: tuple[Judgement, ...] = ()
    harnesses: tuple[HarnessRun, ...] = ()

    @property
    def suggestions(self) -> Suggestions:
        return Suggestions(tuple(claim.text for claim in self.claims), self.assumptions)
