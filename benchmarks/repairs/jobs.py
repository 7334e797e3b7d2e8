"""What the benchmark runs in a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from provekit_lsp.engine.context import JobContext
from provekit_lsp.features.repair_trials import is_reworded
from provekit_lsp.ir.runs import Failed, Outcome, Returned
from provekit_lsp.ir.values import Witness
from provekit_lsp.runs.evidence.gather import signatures_for
from provekit_lsp.runs.search.explore import OPTIONS, Budget, Search

Texts = Mapping[str, bytes]

# More than three times what a repair is tried on, so that most inputs are new to it.
_BUDGET = Budget(runs=400, patience=400)


@dataclass(frozen=True)
class Comparison:
    """`harmed` has, for each repair, the inputs that worked and that it changes."""

    wanted: str
    got: str
    agrees: bool
    worked: int
    harmed: tuple[tuple[Witness, ...], ...]


def compare(
    context: JobContext, witness: Witness, fix: Texts, repairs: Sequence[Texts]
) -> Comparison:
    fixed = _edited(context, fix)
    repaired = [_edited(context, each) for each in repairs]
    (wanted,) = _outcomes(fixed, [witness])
    got = _outcomes(repaired[0], [witness])[0] if repaired else None
    worked = _worked(context, fixed, witness)
    harmed = tuple(
        tuple(
            each
            for each, outcome in zip(worked, _outcomes(version, list(worked)), strict=True)
            if not _is_same(worked[each], outcome)
            and not is_reworded(each, _text(context), _text(version))
        )
        for version in repaired
    )
    agrees = _is_same(wanted, got) or (_refuses(wanted) and _refuses(got))
    return Comparison(_described(wanted), _described(got), agrees, len(worked), harmed)


def _worked(context: JobContext, fixed: JobContext, witness: Witness) -> dict[Witness, Outcome]:
    """The inputs that give a result, and the same one after the pair's fix."""
    unit = fixed.project.unit(witness.function)
    if unit is None:
        return {}
    signatures = signatures_for(fixed.project, fixed.language, unit.ref.path)
    search = Search(unit, signatures, fixed.runner(), bold=True)
    search.start_from([witness])
    search.explore(_BUDGET)
    trials = [each for each in search.trials if search.is_trusted(each) or each.run.asked]
    before = context.runner().run([each.witness for each in trials], OPTIONS)
    return {
        trial.witness: run.outcome
        for trial, run in zip(trials, before, strict=True)
        if _is_same(run.outcome, trial.run.outcome) and not (run.absorbed or run.unsteady)
    }


def _text(context: JobContext) -> bytes:
    return context.sources.read(context.path) or b""


def _edited(context: JobContext, texts: Texts) -> JobContext:
    for path, text in texts.items():
        context = context.with_text(path, text)
    return context


def _outcomes(context: JobContext, witnesses: Sequence[Witness]) -> list[Outcome]:
    context.progress()
    return [run.outcome for run in context.runner().run(witnesses, OPTIONS)]


def _is_same(one: Outcome, other: Outcome | None) -> bool:
    if not (isinstance(one, Returned) and isinstance(other, Returned)):
        return False
    return one.result.matches(other.result) and one.arguments.matches(other.arguments)


def _refuses(outcome: Outcome | None) -> bool:
    """No rule covers an exception that is raised on purpose, such as a framework's 404."""
    return isinstance(outcome, Failed) and (outcome.explicit or outcome.rule is None)


def _described(outcome: Outcome | None) -> str:
    if isinstance(outcome, Returned):
        return outcome.result.text[:70]
    if isinstance(outcome, Failed):
        return f"raises {outcome.exception}" if _refuses(outcome) else f"fails: {outcome.rule}"
    return "no repair" if outcome is None else "no result"
