"""Chooses among guesses at a repair. Each is tried on a copy: it must work, and do no harm."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from provekit_lsp.engine.checking.request import Request
from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.jobs import report_file
from provekit_lsp.features.repair_trials import Trials, agrees_anew, is_of_emptiness, trials_of
from provekit_lsp.ir import code, types
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import Failed, Returned
from provekit_lsp.ir.source import MODULE_UNIT, Edit, Ref, apply_edits
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.editing import FixKind, Repair
from provekit_lsp.results.reports import FileReport, NoticeKind, ReportedCheck, Stage, Status
from provekit_lsp.runs.evidence.gather import signatures_for
from provekit_lsp.runs.search.explore import OPTIONS

NOT_RUN = "rechecked, not run"

_TRIES_OF_A_KIND = 3
_TRIES_OF_A_MEND = 8
_CHANGE_RESULTS = (FixKind.AWAIT, FixKind.ABSENCE_TEST)
"""The fault that these repair is a wrong result."""
_FREE_EDITS = (FixKind.MEND, FixKind.GUARD, FixKind.PROPOSED)
_FIRST = (FixKind.PROPOSED, *_CHANGE_RESULTS)
_UNKNOWN_CASES = (
    Rule.MISSING_KEY,
    Rule.NON_EXHAUSTIVE,
    Rule.UNBOUND_VARIABLE,
    Rule.UNPACK_MISMATCH,
)
"""A price of 0 for a zone that the code does not know is worse than the crash."""
_REFUSALS = (FixKind.RAISE, FixKind.RETURN, FixKind.PRECONDITION)


class Repairer:
    """For one function. `context` has the report's text."""

    def __init__(self, context: JobContext, report: FileReport, ref: Ref) -> None:
        self._context = context
        self._report = report
        self._ref = ref
        self._stage = min(report.stage, Stage.RUNS)

    @property
    def can_run(self) -> bool:
        return self._stage >= Stage.RUNS

    def chosen(
        self, check: ReportedCheck, guesses: Sequence[Repair]
    ) -> Iterator[tuple[Repair, str]]:
        """The best of each kind, with what was checked of it. One that mends is the only one."""
        if check.fingerprint not in _shown(self._before):
            return
        trials, guesses = self._trials(check), list(dict.fromkeys(guesses))
        text = self._report.text
        for kinds in ((FixKind.MEND, FixKind.GUARD), *self._kinds(check.id.rule)):
            is_mend = FixKind.MEND in kinds
            alternatives = (each for each in guesses if each.kind in kinds)
            for repair in islice(alternatives, _TRIES_OF_A_MEND if is_mend else _TRIES_OF_A_KIND):
                own = trials.for_edit(text, apply_edits(text, repair.edits))
                if self._passes(repair, check, own) and self._holds_up(repair):
                    yield repair, self._checked(repair, check, own)
                    if is_mend:
                        return
                    break

    def works(self, edits: Sequence[Edit], cleared: ReportedCheck | None = None) -> bool:
        """Whether the edited file is still checked in full, with that finding gone and none new."""
        edited = self._edited(edits)
        after = report_file(edited, Request(self._stage, is_after_edit=True)).report
        if len(after.functions) != len(self._before.functions):
            return False
        known = _shown(self._before) - {cleared and cleared.fingerprint}
        if not (_shown(after) <= known and _gaps(after) <= _gaps(self._before)):
            return False
        if cleared is None or cleared.witness is None or not self.can_run:
            return True
        # The solver does not know an outside value's type, so only a run shows a mismatch.
        (run,) = edited.runner().run([cleared.witness], OPTIONS)
        failure = run.outcome
        if not isinstance(failure, Failed) or failure.explicit:
            return True
        if failure.rule is not None:
            return failure.rule is not Rule.TYPE_ERROR
        # A statement of the repair's own, such as `abort(404)`, raises on purpose.
        span, text = failure.place.span, edited.sources.read(failure.place.path) or b""
        return any(f" {text[span.start : span.end].decode()}\n" in each.text for each in edits)

    def _kinds(self, rule: Rule) -> list[tuple[FixKind]]:
        """A return comes before a raise only where its value says "nothing" and hides no fault."""
        unit = self._context.project.unit(self._ref)
        result = unit.function.result if unit else None
        is_honest = result is not None and (types.is_optional(result) or rule not in _UNKNOWN_CASES)
        own = [FixKind.WIDEN, FixKind.FRAMEWORK, FixKind.RAISE] if unit and _raises(unit) else []
        kinds = [
            *_FIRST, *own, FixKind.SEED, FixKind.WIDEN, FixKind.FRAMEWORK,
            *[FixKind.RETURN] * is_honest, FixKind.HANDLE, *_REFUSALS,
        ]  # fmt: skip
        return [(each,) for each in dict.fromkeys(kinds)]

    def _passes(self, repair: Repair, check: ReportedCheck, trials: Trials) -> bool:
        if repair.kind is FixKind.PROPOSED:
            return self._answers(repair, check, trials)
        if repair.kind is FixKind.MEND and trials.failing:
            return self._mends(repair, check, trials)
        # To refuse every ordinary input only moves the crash.
        if repair.kind in (*_REFUSALS, FixKind.WIDEN, FixKind.GUARD) and trials.fails_as_a_rule:
            return False
        if not self.works(repair.edits, check):
            return False
        if repair.kind in _CHANGE_RESULTS or not trials.worked:
            return True
        return trials.keeps_results(self._edited(repair.edits).runner())

    def _mends(self, repair: Repair, check: ReportedCheck, trials: Trials) -> bool:
        """The operation may still fail on empty input afterwards, which is a finding of its own."""
        edited = self._edited(repair.edits)
        runner = edited.runner()
        if not (trials.are_mended(runner) and trials.keeps_results(runner)):
            return False
        after = report_file(edited, Request(self._stage, is_after_edit=True)).report
        lines = _lines(after) - _lines(self._before)
        left = [
            each.witness
            for each in after.checks()
            if each.is_shown and each.witness and each.id == check.id
        ]
        return not lines and _gaps(after) <= _gaps(self._before) and all(map(is_of_emptiness, left))

    def _holds_up(self, repair: Repair) -> bool:
        """A new guard stops only what would fail, but these edits can turn any input aside."""
        if repair.kind not in _FREE_EDITS or not self.can_run or self._ref.name == MODULE_UNIT:
            return True
        edited = self._edited(repair.edits)
        unit = edited.project.unit(self._ref)
        signatures = signatures_for(edited.project, edited.language, self._ref.path)
        original = self._context.runner()
        return unit is not None and agrees_anew(unit, signatures, edited.runner(), original)

    def _answers(self, repair: Repair, check: ReportedCheck, trials: Trials) -> bool:
        """A model may write anything, so it gets every trial, and no refusal counts."""
        if check.witness is None or not (trials.worked or trials.failing):
            return False
        runner = self._edited(repair.edits).runner()
        runs = runner.run([check.witness, *trials.failing], OPTIONS)
        return (
            all(isinstance(each.outcome, Returned) for each in runs)
            and trials.keeps_results(runner)
            and self.works(repair.edits, check)
        )

    def _checked(self, repair: Repair, check: ReportedCheck, trials: Trials) -> str:
        if check.witness is None or not self.can_run:
            return NOT_RUN + ": refuses those inputs" * (repair.kind in _REFUSALS)
        if repair.kind in _REFUSALS:
            return "verified: refuses those inputs"
        kept = len(trials.worked)
        if repair.kind in (FixKind.MEND, FixKind.PROPOSED) and trials.failing:
            return f"verified: mends {len(trials.failing)} of the inputs tried, and keeps {kept}"
        if repair.kind in _CHANGE_RESULTS or not kept:
            return "verified: clears the finding"
        return f"verified: clears the finding, and keeps {kept} of the inputs tried"

    def _trials(self, check: ReportedCheck) -> Trials:
        context = self._context
        unit = context.project.unit(self._ref)
        if unit is None or not self.can_run or unit.ref.name == MODULE_UNIT:
            return Trials()
        signatures = signatures_for(context.project, context.language, unit.ref.path)
        return trials_of(unit, check, signatures, context.runner())

    def _edited(self, edits: Sequence[Edit]) -> JobContext:
        self._context.progress()
        return self._context.with_text(self._report.path, apply_edits(self._report.text, edits))

    @cached_property
    def _before(self) -> FileReport:
        return report_file(self._context, Request(self._stage)).report


def _raises(unit: Unit) -> bool:
    return any(isinstance(each, code.Raise) for each in walk(unit.function.body))


def _lines(report: FileReport) -> Counter[int]:
    """A mend stays within its line, and changes the text that a fingerprint is made from."""
    return Counter(check.location.start.line for check in report.checks() if check.is_shown)


def _shown(report: FileReport) -> set[str]:
    return {check.fingerprint for check in report.checks() if check.is_shown}


def _gaps(report: FileReport) -> Counter[object]:
    """What was not checked. A finding that disappears into one of these is not repaired."""
    unchecked = (f.ref for f in report.functions if f.status is not Status.CHECKED or f.reason)
    errors = (each.kind for each in report.notices if each.kind is NoticeKind.SYNTAX_ERROR)
    return Counter([*unchecked, *errors])
