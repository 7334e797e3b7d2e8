"""From the results of a file's units to its report."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from provekit_lsp.analysis.checking.ignores import IgnoreComments
from provekit_lsp.analysis.checking.placing import Placer
from provekit_lsp.analysis.checking.request import Reply, Request
from provekit_lsp.analysis.checking.units import UnitResult, check_units
from provekit_lsp.analysis.errors import describe_crash
from provekit_lsp.analysis.policy.decide import decide
from provekit_lsp.analysis.principles.findings import principle_findings
from provekit_lsp.analysis.reports import (
    Confidence,
    Contract,
    FileReport,
    Finding,
    FunctionReport,
    Notice,
    NoticeKind,
    ReportedCheck,
    Severity,
    Stage,
    Status,
)
from provekit_lsp.analysis.workers.messages import Failure
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import CheckId, Rule, Verdict
from provekit_lsp.ir.source import MODULE_UNIT, Node, Ref, Span

if TYPE_CHECKING:
    from provekit_lsp.analysis.context import JobContext

_MERGE_MARKER = re.compile(rb"^<{7} .*$", re.MULTILINE)
_NOTICE_KINDS = {
    Status.SKIPPED: NoticeKind.SKIPPED,
    Status.TIMEOUT: NoticeKind.TIMEOUT,
    Status.ERROR: NoticeKind.INTERNAL_ERROR,
}


def report_file(context: JobContext, request: Request) -> Reply:
    path, project = context.path, context.project
    text = context.sources.read(path) or b""
    outline = project.outline(path)
    results = check_units(context, request)
    findings = _decide(context, results)
    placer = Placer(project, context.sources)
    principles = principle_findings(context, placer)
    ignores = IgnoreComments(path, outline.comments, placer.lines(path))
    severities = dict(context.settings.severities)
    functions = []
    for result in results:
        checks = placer.place(result.outline, findings.get(result.outline.ref, ()))
        checks += principles.checks.get(result.outline.ref, ())
        function = _function(result, tuple(_configured(it, severities) for it in checks), placer)
        functions.append(ignores.apply(function, settled=result.evidence is not None))
    notices = [
        *_syntax_notices(path, text, outline.syntax_errors, placer),
        *_failure_notices(results, outline.syntax_errors, placer),
        *(_lost_notice(ref, reason) for ref, reason in context.derived.lost.items()),
        *principles.notices,
        *ignores.unused(functions, [*(rule.value for rule in Rule), *context.settings.shelf.taken]),
    ]
    report = FileReport(
        root=context.root,
        path=path,
        language=context.language.name,
        text=text,
        stage=request.stage if context.user.replay else Stage.SOLVER,
        final=request.final,
        functions=tuple(functions),
        notices=tuple(notices),
    )
    repeatable = not (context.derived.lost or principles.notices) and all(
        map(_is_repeatable, results)
    )
    has_runs = any(result.evidence is not None for result in results)
    return Reply(report, frozenset(context.sources.reads), repeatable, has_runs)


def _decide(context: JobContext, results: Sequence[UnitResult]) -> dict[Ref, Sequence[Finding]]:
    """The policy weighs a file's units together. If it fails, each is given to it alone."""
    try:
        decided = decide(context.project, context.language, [it.examined() for it in results])
    except Exception as error:
        if len(results) == 1:
            results[0].proof, results[0].failure = (
                None,
                Failure(Status.ERROR, describe_crash(error)),
            )
            return {}
        return {ref: found for it in results for ref, found in _decide(context, [it]).items()}
    return {
        it.outline.ref: (*decided.get(it.outline.ref, ()), *_invalid_contracts(it.unit))
        for it in results
    }


def _invalid_contracts(unit: Unit | None) -> Iterable[Finding]:
    for problem in unit.problems if unit else ():
        assert unit is not None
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
    if not check.is_shown or check.rule not in severities:
        return check
    severity = severities[check.rule]
    silenced = "the project's settings" if severity is Severity.NONE else ""
    return replace(check, severity=severity, silenced=silenced)


def _function(
    result: UnitResult, checks: tuple[ReportedCheck, ...], placer: Placer
) -> FunctionReport:
    outline, failure = result.outline, result.failure
    function = FunctionReport(
        ref=outline.ref,
        location=placer.location(outline.ref.path, outline.span),
        name_location=placer.location(outline.ref.path, outline.name_span),
        public=outline.public,
        checks=checks,
        digest=result.unit.digest if result.unit else "",
    )
    if result.proof is None:
        return (
            replace(function, status=failure.status, reason=failure.reason) if failure else function
        )
    proof, summary = result.proof.value, result.proof.value.summary
    return replace(
        function,
        contract=Contract(summary.requires, summary.ensures, proof.invariants, summary.pure),
        reason=proof.gave_up,
        key=result.proof.stamp,
        cached=True,
        seconds=result.proof.seconds,
    )


def _syntax_notices(path: str, text: bytes, errors: Sequence[Span], placer: Placer) -> list[Notice]:
    conflicts = [Span(*match.span()) for match in _MERGE_MARKER.finditer(text)] if errors else []
    cause = "An unresolved merge conflict" if conflicts else "A syntax error"
    message = f"{cause}: the code around it is not checked."
    locations = (placer.location(path, span) for span in conflicts or errors)
    one_a_line = {location.start.line: location for location in locations}
    return [Notice(NoticeKind.SYNTAX_ERROR, message, location) for location in one_a_line.values()]


def _failure_notices(
    results: Sequence[UnitResult], errors: Sequence[Span], placer: Placer
) -> Iterable[Notice]:
    for result in results:
        outline, failure = result.outline, result.failure
        if failure is None:
            continue
        if failure.status is Status.SKIPPED and any(map(outline.span.contains, errors)):
            continue
        what = "checked" if result.proof is None else "run"
        cause = "ProveKit failed on it: " if failure.status is Status.ERROR else ""
        message = f"{_name(outline.ref)} was not {what}: {cause}{failure.reason}."
        location = placer.location(outline.ref.path, outline.name_span)
        yield Notice(_NOTICE_KINDS[failure.status], message, location)


def _lost_notice(ref: Ref, reason: str) -> Notice:
    message = f"Nothing is assumed about {_name(ref)} in {ref.path}: {reason}."
    return Notice(NoticeKind.INTERNAL_ERROR, message)


def _name(ref: Ref) -> str:
    return "The top-level code" if ref.name == MODULE_UNIT else f"`{ref.name}`"


def _is_repeatable(result: UnitResult) -> bool:
    if result.failure is not None:
        return result.failure.status is Status.SKIPPED
    return result.evidence is None or result.evidence.cacheable
