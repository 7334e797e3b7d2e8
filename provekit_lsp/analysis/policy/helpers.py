"""Shows a private helper's check as proven when every call in its file is proven to meet it."""

from collections.abc import Mapping, Sequence

from provekit_lsp.analysis.policy.examined import Examined
from provekit_lsp.analysis.reports import Finding, Replay, Severity
from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.ir.source import Ref

_OWN_PROMISES = (Rule.POSTCONDITION, Rule.INVARIANT, Rule.SUGGESTED_CLAIM)


def proven_by_callers(
    units: Sequence[Examined], findings: Mapping[Ref, tuple[Finding, ...]]
) -> dict[Ref, tuple[Finding, ...]]:
    by_name = {each.outline.ref.name: each for each in units}
    failing = {
        finding.id.node
        for each in units
        for finding in findings[each.outline.ref]
        if finding.verdict is Verdict.VIOLATED
    }

    def witnesses(helper: Examined, finding: Finding, seen: frozenset[str]) -> list[Finding] | None:
        """The callers' proofs that cover a check, or None if some call is not covered."""
        outline = helper.outline
        if outline.public or outline.escapes or not outline.callers or outline.ref.name in seen:
            return None
        proofs: list[Finding] = []
        for name in outline.callers:
            caller = by_name.get(name)
            if caller is None or outline.ref not in caller.proof.followed:
                return None
            same = [each for each in findings[caller.outline.ref] if _continues(each, finding)]
            if not same:
                return None
            for each in same:
                is_proven = each.verdict is Verdict.PROVEN
                found = [each] if is_proven else witnesses(caller, each, seen | {outline.ref.name})
                if found is None:
                    return None
                proofs += found
        return proofs

    def settled(helper: Examined, finding: Finding) -> Finding:
        is_open = finding.verdict in (Verdict.REQUIRES, Verdict.UNKNOWN)
        is_quiet = finding.severity is Severity.NONE and finding.id.rule not in _OWN_PROMISES
        if is_open and is_quiet and finding.id.node not in failing:
            proofs = witnesses(helper, finding, frozenset())
            return _established(finding, proofs) if proofs else finding
        return finding

    return {
        each.outline.ref: tuple(settled(each, finding) for finding in findings[each.outline.ref])
        for each in units
    }


def _continues(outer: Finding, inner: Finding) -> bool:
    """Whether a caller's check is the helper's, seen through one more call."""
    calls, tail = outer.id.calls, inner.id.calls
    is_same = (outer.id.rule, outer.id.node) == (inner.id.rule, inner.id.node)
    return is_same and len(calls) > len(tail) and calls[len(calls) - len(tail) :] == tail


def _established(finding: Finding, proofs: list[Finding]) -> Finding:
    weakest = min(proofs, key=lambda each: each.replay is Replay.AGREES)
    need = f"its requirement, {finding.requires}" if finding.requires else "what it needs"
    assumption = f"only this file calls the function; each of its calls establishes {need}"
    inherited = (text for proof in proofs for text in proof.assumptions)
    return Finding(
        id=finding.id,
        rule=finding.rule,
        verdict=Verdict.PROVEN,
        severity=Severity.NONE,
        confidence=weakest.confidence,
        confidence_reason=weakest.confidence_reason,
        message=f"Proven for every call in this file: {finding.goal}.",
        mark=finding.mark,
        trail=finding.trail,
        goal=finding.goal,
        replay=weakest.replay,
        guards=tuple(dict.fromkeys(guard for proof in proofs for guard in proof.guards)),
        assumptions=tuple(dict.fromkeys((assumption, *inherited))),
        requires=finding.requires,
    )
