"""Decides what is shown for the units of one file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from provekit_lsp.analysis.policy.examined import Examined
from provekit_lsp.analysis.policy.findings import UnitFindings
from provekit_lsp.analysis.policy.helpers import Helpers
from provekit_lsp.analysis.reports import Finding, Replay, Severity
from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.ir.source import Node, Ref
from provekit_lsp.languages.language import Language
from provekit_lsp.languages.protocol import Project

__all__ = ["Examined", "decide"]

Findings: TypeAlias = dict[Ref, tuple[Finding, ...]]

_LOUDEST_FIRST = (Severity.ERROR, Severity.WARNING, Severity.INFORMATION)
_MOST_OTHER_CALLERS = 5


def decide(project: Project, language: Language, units: Sequence[Examined]) -> Findings:
    findings = {
        each.outline.ref: tuple(UnitFindings(project, language, each).all()) for each in units
    }
    return _one_alarm_each(Helpers(project, units, findings).settled())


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
