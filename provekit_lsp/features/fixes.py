"""Code actions. A repair is tried on a copy: it must clear its finding, and do no harm."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from provekit_lsp.engine.checking.request import Request
from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.jobs import report_file
from provekit_lsp.features.repair_trials import Trials, trials_of
from provekit_lsp.ir import code, types
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.ir.runs import Failed
from provekit_lsp.ir.source import MODULE_UNIT, Edit, Ref, apply_edits
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.editing import (
    Failure,
    FixKind,
    Repair,
    Subject,
    TestCase,
    editing_of,
)
from provekit_lsp.languages.language import Language
from provekit_lsp.results.reports import (
    FileChange,
    FileReport,
    Fix,
    FunctionReport,
    NoticeKind,
    ReportedCheck,
    Stage,
    Status,
)
from provekit_lsp.runs.evidence.gather import signatures_for
from provekit_lsp.runs.search.explore import OPTIONS

_TRIES_OF_A_KIND = 3
_TRIES_OF_A_MEND = 8
_REPAIRS = (
    FixKind.AWAIT, FixKind.ABSENCE_TEST, FixKind.SEED, FixKind.RETURN, FixKind.HANDLE, FixKind.RAISE
)  # fmt: skip
_UNKNOWN_CASES = (
    Rule.MISSING_KEY,
    Rule.NON_EXHAUSTIVE,
    Rule.UNBOUND_VARIABLE,
    Rule.UNPACK_MISMATCH,
)
"""A price of 0 for a zone that the code does not know is worse than the crash."""
_REFUSALS = (FixKind.RAISE, FixKind.RETURN, FixKind.PRECONDITION)
_CHANGE_RESULTS = (FixKind.ABSENCE_TEST, FixKind.AWAIT)
"""The fault that these repair is a wrong result."""
_REASON = "TODO: say why this is safe"
_NOT_FAILURES = (Rule.SUGGESTED_CLAIM, Rule.VACUOUS_PROOF, Rule.ENCODING_GAP, Rule.INVALID_CONTRACT)
_CLAIMS = (Rule.POSTCONDITION, Rule.SUGGESTED_CLAIM, Rule.INVARIANT)


def fixes_for(context: JobContext, report: FileReport, check: ReportedCheck) -> tuple[Fix, ...]:
    """The actions for one check, with the preferred repair first."""
    function = next((each for each in report.functions if check in each.checks), None)
    if function is None:
        return ()
    offers = _Offers(context, report, function.ref)
    if not check.is_shown:
        return tuple(offers.for_quiet_check(check))
    return (
        *offers.repairs(check),
        *offers.adopt(check),
        *offers.test(check),
        *offers.ignore(check),
    )


def function_fixes(
    context: JobContext, report: FileReport, function: FunctionReport
) -> tuple[Fix, ...]:
    """The actions for a function as a whole: to pin its derived contract."""
    if function.is_module:
        return ()
    contract = function.contract
    offers = _Offers(context, report, function.ref)
    return tuple(offers.pin("Pin the derived contract", contract.requires, contract.ensures))


def test_fixes(context: JobContext, case: TestCase, verb: str) -> tuple[Fix, ...]:
    text = context.sources.read(context.path) or b""
    subject = Subject(context.project, context.sources, case.witness.function, text)
    fix = tests_fix(context.language, subject, [case], verb)
    return (fix,) if fix else ()


def tests_fix(
    language: Language, subject: Subject, cases: Sequence[TestCase], verb: str
) -> Fix | None:
    # A test would reach the real outside, where the run had stand-ins.
    is_plain = not any(case.witness.given for case in cases)
    file = editing_of(language).tests(subject, cases) if is_plain else None
    if file is None:
        return None
    change = FileChange(file.path, subject.sources.read(file.path), file.edits)
    return Fix(FixKind.TEST, f"{verb} as a {file.framework} test in {file.path}", (change,))


class _Offers:
    def __init__(self, context: JobContext, report: FileReport, ref: Ref) -> None:
        self._context = context.with_text(report.path, report.text)
        self._report = report
        self._stage = min(report.stage, Stage.RUNS)
        self._editing = editing_of(context.language)
        self._subject = Subject(self._context.project, self._context.sources, ref, report.text)

    def repairs(self, check: ReportedCheck) -> Iterator[Fix]:
        if check.id.rule in _NOT_FAILURES or check.fingerprint not in _shown(self._before):
            return
        failure = Failure(check.id.rule, check.location.span, check.requires, check.id.claim)
        guesses = [*self._editing.repairs(self._subject, failure), *self._precondition(check)]
        trials = self._trials(check)
        mends = list(dict.fromkeys(each for each in guesses if each.kind is FixKind.MEND))
        mend = next((it for it in mends[:_TRIES_OF_A_MEND] if self._mends(it, check, trials)), None)
        if mend is not None:
            yield self._fix(mend, verified=True, preferred=True, checked=_checked(trials))
            return
        is_first = True
        for kind in _kinds(self._context.project.unit(self._subject.ref), check.id.rule):
            # To refuse every ordinary input only moves the crash.
            if kind in _REFUSALS and trials.fails_as_a_rule:
                continue
            alternatives = list(dict.fromkeys(each for each in guesses if each.kind is kind))
            for repair in alternatives[:_TRIES_OF_A_KIND]:
                if self._works(repair.edits, check) and self._is_harmless(repair, trials):
                    checked = ": refuses those inputs" if kind in _REFUSALS else ""
                    yield self._fix(repair, verified=True, preferred=is_first, checked=checked)
                    is_first = False
                    break

    def _trials(self, check: ReportedCheck) -> Trials:
        context = self._context
        unit = context.project.unit(self._subject.ref)
        if unit is None or self._stage < Stage.RUNS or unit.ref.name == MODULE_UNIT:
            return Trials()
        signatures = signatures_for(context.project, context.language, unit.ref.path)
        return trials_of(unit, check, signatures, context.runner())

    def _edited(self, edits: Sequence[Edit]) -> JobContext:
        self._context.progress()
        return self._context.with_text(self._report.path, apply_edits(self._report.text, edits))

    def _is_harmless(self, repair: Repair, trials: Trials) -> bool:
        if repair.kind in _CHANGE_RESULTS or not trials.worked:
            return True
        return trials.keeps_results(self._edited(repair.edits).runner())

    def _mends(self, repair: Repair, check: ReportedCheck, trials: Trials) -> bool:
        """The operation may still fail on empty input afterwards, which is a finding of its own."""
        if not trials.failing:
            return self._works(repair.edits, check) and self._is_harmless(repair, trials)
        edited = self._edited(repair.edits)
        runner = edited.runner()
        if not (trials.are_mended(runner) and trials.keeps_results(runner)):
            return False
        after = report_file(edited, Request(self._stage)).report
        lines = _lines(after) - _lines(self._before)
        return not lines and _gaps(after) <= _gaps(self._before)

    def for_quiet_check(self, check: ReportedCheck) -> Iterator[Fix]:
        if check.id.rule is Rule.SUGGESTED_CLAIM and check.verdict is Verdict.PROVEN:
            yield from self.pin(f"Pin the claim {check.id.claim}", (), (check.id.claim,))
        elif check.verdict is Verdict.REQUIRES:
            for repair in self._precondition(check):
                if self._works(repair.edits):
                    yield self._fix(repair, verified=True)

    def adopt(self, check: ReportedCheck) -> Iterator[Fix]:
        """Pinning a refuted suggestion repairs nothing: it says that the code is what is wrong."""
        claim = check.id.claim
        if check.rule == Rule.SUGGESTED_CLAIM and (
            edits := self._editing.contract(self._subject, (), (claim,))
        ):
            title = f"Pin the claim {claim}, which makes this an error"
            yield self._fix(Repair(FixKind.PIN, title, edits), verified=False)

    def pin(self, title: str, requires: Sequence[str], ensures: Sequence[str]) -> Iterator[Fix]:
        edits = self._editing.contract(self._subject, requires, ensures)
        if edits and self._works(edits):
            yield self._fix(Repair(FixKind.PIN, title, edits), verified=True)

    def test(self, check: ReportedCheck) -> Iterator[Fix]:
        rule = check.id.rule
        # These give a wrong value or none at all, and nothing says which value is right.
        if check.witness is None or rule in (Rule.FALSY_DEFAULT, Rule.NON_TERMINATION):
            return
        claims = (check.id.claim,) if rule in _CLAIMS else ()
        if rule is Rule.NON_EXHAUSTIVE:
            claims = (self._editing.result_is_present,)
        case = TestCase(check.witness, check.rule.replace("-", " "), claims=claims)
        if fix := tests_fix(self._context.language, self._subject, [case], "Add the witness"):
            yield fix

    def ignore(self, check: ReportedCheck) -> Iterator[Fix]:
        if edits := self._editing.ignore(self._subject, check.location.span, check.rule, _REASON):
            yield self._fix(Repair(FixKind.IGNORE, f"Ignore {check.rule} here", edits))

    def _precondition(self, check: ReportedCheck) -> Iterator[Repair]:
        if check.requires and (
            edits := self._editing.contract(self._subject, [check.requires], ())
        ):
            yield Repair(FixKind.PRECONDITION, f"State the precondition {check.requires}", edits)

    @cached_property
    def _before(self) -> FileReport:
        return report_file(self._context, Request(self._stage)).report

    def _works(self, edits: Sequence[Edit], cleared: ReportedCheck | None = None) -> bool:
        """Whether the edited file is still checked in full, with that finding gone and none new."""
        edited = self._edited(edits)
        after = report_file(edited, Request(self._stage)).report
        if len(after.functions) != len(self._before.functions):
            return False
        known = _shown(self._before) - {cleared and cleared.fingerprint}
        if not (_shown(after) <= known and _gaps(after) <= _gaps(self._before)):
            return False
        if cleared is None or cleared.witness is None or self._stage < Stage.RUNS:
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

    def _fix(
        self, repair: Repair, *, verified: bool = False, preferred: bool = False, checked: str = ""
    ) -> Fix:
        change = FileChange(self._report.path, self._report.text, repair.edits)
        title = f"{repair.title} (verified{checked})" if verified else repair.title
        return Fix(repair.kind, title, (change,), verified, preferred)


def _kinds(unit: Unit | None, rule: Rule) -> list[FixKind]:
    """A return comes before a raise only where its value says "nothing" and hides no fault."""
    result = unit.function.result if unit else None
    raises = unit and any(isinstance(each, code.Raise) for each in walk(unit.function.body))
    is_honest = result is not None and (types.is_optional(result) or rule not in _UNKNOWN_CASES)
    first = [*_CHANGE_RESULTS, FixKind.RAISE] if raises else []
    kinds = [each for each in _REPAIRS if is_honest or each is not FixKind.RETURN]
    return list(dict.fromkeys([*first, *kinds, FixKind.RETURN, FixKind.PRECONDITION]))


def _checked(trials: Trials) -> str:
    if not trials.failing:
        return ""
    return f": mends {len(trials.failing)} of the inputs tried, and keeps {len(trials.worked)}"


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
