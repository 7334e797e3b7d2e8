"""From the results of a file's units to its report."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from provekit_lsp.engine.checking.ignores import IgnoreComments
from provekit_lsp.engine.checking.notices import failure_notices, lost_notice, syntax_notices
from provekit_lsp.engine.checking.placing import Placer
from provekit_lsp.engine.checking.preview import Pace, edited_units
from provekit_lsp.engine.checking.request import Reply, Request
from provekit_lsp.engine.checking.units import UnitResult, check_units
from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.principles.findings import principle_findings
from provekit_lsp.engine.workers.messages import Failure
from provekit_lsp.errors import describe_crash
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import CheckId, Rule, Verdict
from provekit_lsp.ir.source import Node, Ref
from provekit_lsp.languages.frontend.protocol import Comment
from provekit_lsp.results.reports import (
    Confidence,
    Contract,
    FileReport,
    Finding,
    FunctionReport,
    ReportedCheck,
    Severity,
    Stage,
    Status,
)
from provekit_lsp.triage.decide import decide


def report_file(context: JobContext, request: Request) -> Reply:
    path, derived = context.path, context.derived
    outline = context.project.outline(path)
    assembler = _Assembler(context, outline.comments)
    pace = Pace()

    first: list[UnitResult] = []

    def send_early(done: list[UnitResult]) -> None:
        """Each replaces the one before, so the edited functions are in all of them."""
        latest = {each.outline.ref: each for each in (*done, *first)}
        report = assembler.report(request, assembler.functions([*latest.values()], {}))
        context.progress(replace(report, final=False, partial=True))

    def send_if_due(done: list[UnitResult]) -> None:
        has_finding = done[-1].may_alarm and not request.previous
        if request.gradual and pace.is_due(len(done), len(outline.units), has_finding=has_finding):
            send_early(done)

    if request.previous and (
        edited := edited_units(outline.units, request.previous, assembler.text)
    ):
        first = check_units(context, request, edited)
        send_early([])
        if request.may_run_edited and any(each.needs_a_run for each in first):
            first = check_units(context, replace(request, stage=Stage.RUNS), edited)
            send_early([])
    results = check_units(context, request, outline.units, send_if_due)
    principles = principle_findings(context, assembler.placer)
    functions = assembler.functions(results, principles.checks)
    rules = [*(rule.value for rule in Rule), *context.settings.registry.taken]
    notices = (
        *syntax_notices(path, assembler.text, outline, assembler.placer),
        *failure_notices(results, outline.syntax_errors, assembler.placer),
        *(lost_notice(ref, reason) for ref, reason in derived.lost.items()),
        *principles.notices,
        *assembler.ignores.unused(functions, rules),
    )
    mishap = (
        derived.lost or derived.hurried or context.searches.is_provisional or principles.notices
    )
    return Reply(
        replace(assembler.report(request, functions), notices=notices),
        frozenset(context.sources.reads),
        repeatable=not mishap and all(map(_is_repeatable, results)),
        has_some_runs=len({it.evidence is None for it in results if it.proof}) > 1,
    )


class _Assembler:
    def __init__(self, context: JobContext, comments: Sequence[Comment]) -> None:
        self._context = context
        self._severities = dict(context.settings.severities)
        self.text = context.sources.read(context.path) or b""
        self.placer = Placer(context.project, context.sources)
        self.ignores = IgnoreComments(context.path, comments, self.placer.lines(context.path))

    def functions(
        self, results: Sequence[UnitResult], further: Mapping[Ref, tuple[ReportedCheck, ...]]
    ) -> tuple[FunctionReport, ...]:
        findings, functions = _decide(self._context, results), []
        for result in results:
            ref = result.outline.ref
            checks = self.placer.place(result.outline, findings.get(ref, ())) + further.get(ref, ())
            checks = tuple(_configured(check, self._severities) for check in checks)
            function = _function(result, checks, self.placer)
            functions.append(self.ignores.apply(function, settled=result.evidence is not None))
        return tuple(functions)

    def report(self, request: Request, functions: tuple[FunctionReport, ...]) -> FileReport:
        context = self._context
        return FileReport(
            root=context.root,
            path=context.path,
            language=context.language.name,
            text=self.text,
            stage=request.stage if context.user.replay else Stage.SOLVER,
            final=request.final,
            functions=functions,
        )


def _decide(context: JobContext, results: Sequence[UnitResult]) -> dict[Ref, Sequence[Finding]]:
    """The policy weighs a file's units together. If it fails, each is given to it alone."""
    try:
        examined = [it.examined() for it in results]
        decided = decide(context.project, context.language, examined, context.weighed)
    except Exception as error:
        if len(results) == 1:
            results[0].proof = None
            results[0].failure = Failure(Status.ERROR, describe_crash(error))
            return {}
        return {ref: found for it in results for ref, found in _decide(context, [it]).items()}
    return {
        it.outline.ref: (*decided.get(it.outline.ref, ()), *_invalid_contracts(it.unit))
        for it in results
    }


def _invalid_contracts(unit: Unit | None) -> Iterable[Finding]:
    if unit is None:
        return
    for problem in unit.problems:
        node = Node(unit.ref, problem.site)
        yield Finding(
            id=CheckId(Rule.INVALID_CONTRACT, node),
            rule=Rule.INVALID_CONTRACT.value,
            verdict=Verdict.UNKNOWN,
            severity=Severity.WARNING,
            confidence=Confidence.HIGH,
            confidence_reason="the contract cannot be read",
            message=problem.message,
            reason=problem.message,
            mark=node,
        )


def _configured(check: ReportedCheck, severities: Mapping[str, Severity]) -> ReportedCheck:
    """A setting changes how loud a finding is. It never makes one of a proof or an unknown."""
    severity = severities.get(check.rule)
    if severity is not None and check.withheld is not Severity.NONE:
        return replace(check, withheld=severity)
    if severity is None or not check.is_shown:
        return check
    silenced = "the project's settings" if severity is Severity.NONE else ""
    return replace(check, severity=severity, silenced=silenced)


def _function(
    result: UnitResult, checks: tuple[ReportedCheck, ...], placer: Placer
) -> FunctionReport:
    outline = result.outline
    proof = result.examined().proof
    failure = result.failure if result.proof is None else None
    summary = proof.summary
    return FunctionReport(
        ref=outline.ref,
        location=placer.location(outline.ref.path, outline.span),
        name_location=placer.location(outline.ref.path, outline.name_span),
        public=outline.public,
        checks=checks,
        contract=Contract(
            summary.requires, summary.ensures, proof.invariants, summary.pure, summary.raises
        ),
        status=failure.status if failure else Status.CHECKED,
        reason=proof.gave_up,
        digest=result.unit.digest if result.unit else "",
        key=result.proof.stamp if result.proof else "",
        was_run=result.evidence is not None and not result.evidence.unavailable,
        not_run=result.evidence.obstacle if result.evidence and result.evidence.unavailable else "",
        cached=result.proof is not None,
        seconds=result.proof.seconds if result.proof else 0.0,
    )


def _is_repeatable(result: UnitResult) -> bool:
    return result.failure is None or result.failure.status is Status.SKIPPED
