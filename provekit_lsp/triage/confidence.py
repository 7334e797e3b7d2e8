"""How far a verdict can be relied on, as one pure function of the evidence."""

from dataclasses import dataclass

from provekit_lsp.results.reports import Confidence, Replay

SOLVER_ALONE = "it rests on the solver alone"


@dataclass(frozen=True, slots=True)
class Support:
    """What speaks for and against a verdict. `passed` counts the runs that agree with a proof."""

    replay: Replay = Replay.NOT_RUN
    passed: int = 0
    is_vacuous: bool = False
    is_doubted: bool = False
    is_contradicted: bool = False
    rests_on_model: bool = False


def confidence(support: Support) -> tuple[Confidence, str]:
    """The level, and the reason for it."""
    if support.replay is Replay.REPRODUCED and not support.is_doubted:
        return Confidence.HIGH, "the failure was reproduced by running the code"
    if support.is_doubted:
        return Confidence.LOW, "the judge doubts this result"
    if support.replay is Replay.NOT_REPRODUCED or support.is_contradicted:
        return Confidence.LOW, "running the code disagrees with the solver"
    if support.rests_on_model:
        return Confidence.LOW, "it rests on a model's assumption"
    if support.is_vacuous:
        return Confidence.LOW, "no input meets the premises of the proof"
    if support.replay is Replay.AGREES:
        runs = (
            "1 sample run agrees" if support.passed == 1 else f"{support.passed} sample runs agree"
        )
        return Confidence.HIGH, f"{runs} with the proof"
    return Confidence.MEDIUM, SOLVER_ALONE
