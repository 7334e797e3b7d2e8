"""Tries a repair on real inputs. Those that worked must give the same, and a mend must mend."""

from dataclasses import dataclass, replace

from provekit_lsp.ir.code import UNDEFINED
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.runs import Failed, Outcome, Returned, Runner, Stopped
from provekit_lsp.ir.values import Collection, Mapping, Witness
from provekit_lsp.results.reports import ReportedCheck
from provekit_lsp.runs.search.anatomy import parts
from provekit_lsp.runs.search.explore import OPTIONS, Budget, Search
from provekit_lsp.runs.search.signatures import Signatures

_BUDGET = Budget(runs=120, patience=120)


@dataclass(frozen=True)
class Trials:
    """What the function did before any repair. `failing` has only inputs with nothing lacking."""

    worked: tuple[tuple[Witness, Returned], ...] = ()
    failing: tuple[Witness, ...] = ()

    @property
    def fails_as_a_rule(self) -> bool:
        """Whether the fault is the code's: no input that lacks nothing gets through."""
        return bool(self.failing) and all(_lacks_something(each) for each, _ in self.worked)

    def for_edit(self, before: bytes, after: bytes) -> "Trials":
        worked = (each for each in self.worked if not is_reworded(each[0], before, after))
        return replace(self, worked=tuple(worked))

    def keeps_results(self, runner: Runner) -> bool:
        runs = runner.run([witness for witness, _ in self.worked], OPTIONS)
        return all(
            _is_kept(before, run.outcome)
            for (_, before), run in zip(self.worked, runs, strict=True)
        )

    def are_mended(self, runner: Runner) -> bool:
        runs = runner.run(self.failing, OPTIONS)
        return bool(runs) and not any(isinstance(run.outcome, Failed) for run in runs)


def trials_of(unit: Unit, check: ReportedCheck, signatures: Signatures, runner: Runner) -> Trials:
    search = Search(unit, signatures, runner, bold=False)
    search.start_from([check.witness] if check.witness else [])
    search.explore(_BUDGET)
    worked, failing = [], []
    causes = {each.returns for each in check.given if not each.usual}
    for trial in list(search.trials):
        outcome = trial.run.outcome
        if not (search.is_trusted(trial) or (trial.run.asked and isinstance(outcome, Returned))):
            continue
        # A stand-in survives anything, even a division by the 0 that the witness is given.
        is_alike = any(each.returns in causes for each in trial.witness.given)
        if is_alike and trial.run.guessed and isinstance(outcome, Returned):
            continue
        # JavaScript may "work" by going on with a NaN.
        if isinstance(outcome, Returned) and not (trial.run.absorbed or trial.run.unsteady):
            worked.append((trial.witness, outcome))
        elif isinstance(outcome, Failed) and is_at(check, outcome):
            failing.append(trial.witness)
    return Trials(tuple(worked), tuple(each for each in failing if not _lacks_something(each)))


def agrees_anew(unit: Unit, signatures: Signatures, edited: Runner, original: Runner) -> bool:
    """Search the edited code, whose new bounds lead to inputs that the old ones did not."""
    search = Search(unit, signatures, edited, bold=True)
    search.start_from([])
    search.explore(_BUDGET)
    trials = [each for each in list(search.trials) if search.is_trusted(each)]
    runs = original.run([each.witness for each in trials], OPTIONS)
    return all(
        _is_kept(run.outcome, trial.run.outcome)
        for trial, run in zip(trials, runs, strict=True)
        if isinstance(run.outcome, Returned)
        and not (
            run.absorbed or run.unsteady or run.asked or isinstance(trial.run.outcome, Stopped)
        )
    )


def is_of_emptiness(witness: Witness) -> bool:
    """Whether a call may fail just because what it is given is empty, as a new object may be."""
    given = (*witness.arguments.positional, *(value for _, value in witness.arguments.keywords))
    is_empty = any(_is_lacking(each) and not isinstance(each, int | float) for each in given)
    return is_empty or witness.receiver is not None or bool(witness.given)


def _is_kept(before: Returned, after: Outcome) -> bool:
    return (
        isinstance(after, Returned)
        and after.result.matches(before.result)
        and after.arguments.matches(before.arguments)
    )


def is_reworded(witness: Witness, before: bytes, after: bytes) -> bool:
    """The outside's answers go by the text of a call, so they miss one that an edit rewrote."""
    calls = (each.call.removesuffix(".length").encode() for each in witness.given)
    return any(each in before and each not in after for each in calls)


def is_at(check: ReportedCheck, failed: Failed) -> bool:
    here, there = check.location.span, failed.place.span
    is_near = here.start < there.end and there.start < here.end
    return failed.rule is not None and failed.place.path == check.location.path and is_near


def _lacks_something(witness: Witness) -> bool:
    """Empty, zero, negative or absent: the inputs for which there may be no answer."""
    given = (witness.arguments, *([] if witness.receiver is None else [witness.receiver]))
    is_unanswered = any(not each.usual for each in witness.given)
    return is_unanswered or any(_is_lacking(part) for each in given for part in parts(each))


def _is_lacking(value: object) -> bool:
    match value:
        case Collection(_, contents) | Mapping(_, contents):
            return not contents
        case bool():
            return False
        case int() | float():
            return value <= 0
    return value in (None, UNDEFINED, "", b"")
