"""Decides what is shown for the units of one file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from provekit_lsp.ir.proofs import CheckResult, Rule, Verdict
from provekit_lsp.ir.source import Node, Ref
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.language import Language
from provekit_lsp.results.reports import Confidence, Finding, Replay, Severity
from provekit_lsp.triage.confidence import SOLVER_ALONE
from provekit_lsp.triage.examined import Examined
from provekit_lsp.triage.findings import UnitFindings
from provekit_lsp.verifier.helpers import Helpers

__all__ = ["Examined", "Weighed", "decide"]

Findings: TypeAlias = dict[Ref, tuple[Finding, ...]]

_LOUDEST_FIRST = (Severity.ERROR, Severity.WARNING, Severity.INFORMATION)
_MOST_OTHER_CALLERS = 5


Weighed: TypeAlias = dict[Ref, tuple[Examined, tuple[Finding, ...]]]


def decide(
    project: Project, language: Language, units: Sequence[Examined], known: Weighed | None = None
) -> Findings:
    """`known` keeps each unit's own findings, for later calls on the same project."""
    known = {} if known is None else known
    for each in units:
        if (ref := each.outline.ref) not in known or known[ref][0] != each:
            known[ref] = each, tuple(UnitFindings(project, language, each).all())
    findings = {each.outline.ref: known[each.outline.ref][1] for each in units}
    return _one_alarm_each(_one_verdict_each(_with_helpers(project, units, findings)))


def _one_verdict_each(findings: Findings) -> Findings:
    """Where an operation can fail, a proof that it does not for one call moves to that call."""
    everything = (each for unit in findings.values() for each in unit)
    failing = {(it.mark, it.id.claim) for it in everything if it.verdict is Verdict.VIOLATED}

    def placed(finding: Finding) -> Iterator[Finding]:
        check = finding.id
        if finding.verdict is not Verdict.PROVEN or (finding.mark, check.claim) not in failing:
            yield finding
        elif check.calls and (check.calls[0], check.claim) not in failing:
            yield replace(finding, mark=check.calls[0])

    return {ref: tuple(it for f in unit for it in placed(f)) for ref, unit in findings.items()}


def _with_helpers(project: Project, units: Sequence[Examined], findings: Findings) -> Findings:
    """Show what the verifier proves of private helpers, unless a run has spoken against it."""
    helpers = Helpers(project, ((each.outline, each.proof) for each in units))
    by_id = {(ref, it.id): it for ref, unit in findings.items() for it in reversed(unit)}
    failing = {each.id.node for each in by_id.values() if each.verdict is Verdict.VIOLATED}

    checks = {(unit.outline.ref, it.id): it for unit in units for it in unit.proof.checks}

    def settled(unit: Examined, finding: Finding) -> Finding:
        is_open = finding.verdict in (Verdict.REQUIRES, Verdict.UNKNOWN)
        if not is_open or finding.severity is not Severity.NONE or finding.id.node in failing:
            return finding
        check = checks.get((unit.outline.ref, finding.id))
        found = check and helpers.establish(unit.outline, check, finding.requires)
        proofs = [by_id.get((ref, each.id)) for ref, each in found.by] if found else []
        if not found or not all(each and each.verdict is Verdict.PROVEN for each in proofs):
            return finding
        return _established(finding, found.result, list(filter(None, proofs)))

    return {
        unit.outline.ref: tuple(settled(unit, each) for each in findings[unit.outline.ref])
        for unit in units
    }


def _established(finding: Finding, result: CheckResult, proofs: Sequence[Finding]) -> Finding:
    is_tested = bool(proofs) and all(proof.replay is Replay.AGREES for proof in proofs)
    return Finding(
        id=finding.id,
        rule=finding.rule,
        verdict=result.verdict,
        severity=Severity.NONE,
        confidence=Confidence.HIGH if is_tested else Confidence.MEDIUM,
        confidence_reason=proofs[0].confidence_reason if is_tested else SOLVER_ALONE,
        message=f"Proven for every call in this file: {finding.goal}.",
        mark=finding.mark,
        trail=finding.trail,
        goal=finding.goal,
        replay=Replay.AGREES if is_tested else Replay.NOT_RUN,
        guards=result.guards,
        assumptions=result.assumptions,
        requires=result.requires,
    )


def _one_alarm_each(findings: Findings) -> Findings:
    """Several entries that reach one failing operation share the alarm of the nearest."""
    groups: dict[tuple[str, Node, str], list[Finding]] = defaultdict(list)
    for finding in (each for unit in findings.values() for each in unit):
        if finding.severity is not Severity.NONE:
            groups[_operation(finding)].append(finding)
    changed: dict[int, Finding] = {}
    for group in (each for each in groups.values() if len(each) > 1):
        first, *others = sorted(group, key=_precedence)
        calls = dict.fromkeys(each.id.calls[0] for each in others if each.id.calls)
        known = {first.mark, *(node for node, _ in first.trail)}
        also = [(call, "also fails through this call") for call in calls if call not in known]
        changed[id(first)] = replace(first, trail=(*first.trail, *also[:_MOST_OTHER_CALLERS]))
        changed |= {
            id(each): replace(each, severity=Severity.NONE, withheld=each.severity)
            for each in others
        }
    return {ref: tuple(changed.get(id(f), f) for f in unit) for ref, unit in findings.items()}


def _operation(finding: Finding) -> tuple[str, Node, str]:
    if finding.rule == Rule.VACUOUS_PROOF:
        entry = (*finding.id.calls, finding.id.node)[0].unit
        return finding.rule, Node(entry, 0), ""
    return finding.operation


def _precedence(finding: Finding) -> tuple[int, bool, bool, int, int]:
    return (
        _LOUDEST_FIRST.index(finding.severity),
        finding.verdict is not Verdict.VIOLATED,
        finding.replay is not Replay.REPRODUCED,
        len(finding.id.calls),
        len(finding.witness_text),
    )
