"""Code actions for a finding or a function: repairs, contracts, a test and an ignore comment."""

from collections.abc import Iterator, Sequence

from provekit_lsp.engine.context import JobContext
from provekit_lsp.features.repairs import Repairer
from provekit_lsp.features.witness_tests import witness_test
from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.editing import (
    Failure,
    FixKind,
    Repair,
    Subject,
    editing_of,
)
from provekit_lsp.languages.mending import proposed
from provekit_lsp.results.reports import (
    FileChange,
    FileReport,
    Fix,
    FunctionReport,
    ReportedCheck,
)

_REASON = "TODO: say why this is safe"
_NOT_FAILURES = (Rule.SUGGESTED_CLAIM, Rule.VACUOUS_PROOF, Rule.ENCODING_GAP, Rule.INVALID_CONTRACT)


def fixes_for(
    context: JobContext,
    report: FileReport,
    check: ReportedCheck,
    proposals: Sequence[tuple[str, str]] = (),
) -> tuple[Fix, ...]:
    """The actions for one check, with the preferred repair first. `proposals` are a model's."""
    function = next((each for each in report.functions if check in each.checks), None)
    if function is None:
        return ()
    offers = _Offers(context, report, function.ref)
    if not check.is_shown:
        return tuple(offers.for_quiet_check(check))
    repairs = tuple(offers.repairs(check, proposals))
    return (
        *repairs,
        *offers.adopt(check),
        *offers.test(check, repairs),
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


class _Offers:
    def __init__(self, context: JobContext, report: FileReport, ref: Ref) -> None:
        self._context = context.with_text(report.path, report.text)
        self._report = report
        self._repairer = Repairer(self._context, report, ref)
        self._editing = editing_of(context.language)
        self._subject = Subject(self._context.project, self._context.sources, ref, report.text)

    def repairs(self, check: ReportedCheck, proposals: Sequence[tuple[str, str]]) -> Iterator[Fix]:
        if check.id.rule in _NOT_FAILURES:
            return
        failure = Failure(check.id.rule, check.location.span, check.requires, check.id.claim)
        guesses = [
            *self._editing.repairs(self._subject, failure),
            *self._precondition(check),
            *proposed(self._subject, proposals),
        ]
        for place, (repair, checked) in enumerate(self._repairer.chosen(check, guesses)):
            yield self._fix(repair, checked, preferred=place == 0)

    def for_quiet_check(self, check: ReportedCheck) -> Iterator[Fix]:
        if check.id.rule is Rule.SUGGESTED_CLAIM and check.verdict is Verdict.PROVEN:
            yield from self.pin(f"Pin the claim {check.id.claim}", (), (check.id.claim,))
        elif check.verdict is Verdict.REQUIRES:
            for repair in self._precondition(check):
                if self._repairer.works(repair.edits):
                    yield self._fix(repair, "verified")

    def adopt(self, check: ReportedCheck) -> Iterator[Fix]:
        """Pinning a refuted suggestion repairs nothing: it says that the code is what is wrong."""
        claim = check.id.claim
        if check.rule == Rule.SUGGESTED_CLAIM and (
            edits := self._editing.contract(self._subject, (), (claim,))
        ):
            title = f"Pin the claim {claim}, which makes this an error"
            yield self._fix(Repair(FixKind.PIN, title, edits))

    def pin(self, title: str, requires: Sequence[str], ensures: Sequence[str]) -> Iterator[Fix]:
        edits = self._editing.contract(self._subject, requires, ensures)
        if edits and self._repairer.works(edits):
            yield self._fix(Repair(FixKind.PIN, title, edits), "verified")

    def test(self, check: ReportedCheck, repairs: Sequence[Fix]) -> tuple[Fix, ...]:
        can_run = self._repairer.can_run
        return witness_test(self._context, self._subject, check, repairs, can_run=can_run)

    def ignore(self, check: ReportedCheck) -> Iterator[Fix]:
        if edits := self._editing.ignore(self._subject, check.location.span, check.rule, _REASON):
            yield self._fix(Repair(FixKind.IGNORE, f"Ignore {check.rule} here", edits))

    def _precondition(self, check: ReportedCheck) -> Iterator[Repair]:
        if check.requires and (
            edits := self._editing.contract(self._subject, [check.requires], ())
        ):
            yield Repair(FixKind.PRECONDITION, f"State the precondition {check.requires}", edits)

    def _fix(self, repair: Repair, checked: str = "", *, preferred: bool = False) -> Fix:
        change = FileChange(self._report.path, self._report.text, repair.edits)
        title = f"{repair.title} ({checked})" if checked else repair.title
        return Fix(repair.kind, title, (change,), bool(checked), preferred)
