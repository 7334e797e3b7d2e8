"""Shows a private helper's check as proven when every call in its file is proven to meet it."""

from collections.abc import Mapping, Sequence

from provekit_lsp.analysis.policy.confidence import SOLVER_ALONE
from provekit_lsp.analysis.policy.examined import Examined
from provekit_lsp.analysis.reports import Confidence, Finding, Replay, Severity
from provekit_lsp.ir import code
from provekit_lsp.ir.program import Program
from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.walk import walk

# A caller's proof may lack these even where they can fail.
_NOT_PASSED_ON = (
    Rule.POSTCONDITION,
    Rule.INVARIANT,
    Rule.SUGGESTED_CLAIM,
    Rule.NON_EXHAUSTIVE,
    Rule.NON_TERMINATION,
    Rule.FALSY_DEFAULT,
)


class Helpers:
    def __init__(
        self,
        program: Program,
        units: Sequence[Examined],
        findings: Mapping[Ref, tuple[Finding, ...]],
    ) -> None:
        self._program = program
        self._units = {each.outline.ref.name: each for each in units}
        self._findings = findings
        every = (finding for unit in findings.values() for finding in unit)
        self._failing = {each.id.node for each in every if each.verdict is Verdict.VIOLATED}

    def settled(self) -> dict[Ref, tuple[Finding, ...]]:
        return {
            ref: tuple(self._settle(self._units[ref.name], finding) for finding in findings)
            for ref, findings in self._findings.items()
        }

    def _settle(self, helper: Examined, finding: Finding) -> Finding:
        is_open = finding.verdict in (Verdict.REQUIRES, Verdict.UNKNOWN)
        if not is_open or finding.severity is not Severity.NONE or finding.id.node in self._failing:
            return finding
        proofs = self._covering(helper, finding, frozenset())
        return finding if proofs is None else _established(finding, proofs)

    def _covering(
        self, helper: Examined, finding: Finding, seen: frozenset[str]
    ) -> list[Finding] | None:
        """The callers' proofs of a helper's check, or None if some call is not covered."""
        outline = helper.outline
        if outline.public or outline.escapes or not outline.callers or outline.ref.name in seen:
            return None
        on_the_way = {node.unit for node in (*finding.id.calls, finding.id.node)}
        proofs: list[Finding] = []
        for caller in map(self._units.get, outline.callers):
            if caller is None or not on_the_way <= set(caller.proof.followed):
                return None
            same = [
                each for each in self._findings[caller.outline.ref] if _continues(each, finding)
            ]
            # The prover leaves out what is plainly true at a call, and also what is caught.
            if self._may_catch(caller) or (not same and finding.id.rule in _NOT_PASSED_ON):
                return None
            for each in same:
                is_proven = each.verdict is Verdict.PROVEN
                found = (
                    [each] if is_proven else self._covering(caller, each, seen | {outline.ref.name})
                )
                if found is None:
                    return None
                proofs += found
        return proofs

    def _may_catch(self, caller: Examined) -> bool:
        unit = self._program.unit(caller.outline.ref)
        if unit is None or unit.function.raises:
            return True
        return any(isinstance(node, code.Handler) for node in walk(unit.function.body))


def _continues(outer: Finding, inner: Finding) -> bool:
    """Whether a caller's check is the helper's, seen through one more call."""
    calls, tail = outer.id.calls, inner.id.calls
    is_same = (outer.id.rule, outer.id.node) == (inner.id.rule, inner.id.node)
    return is_same and len(calls) > len(tail) and calls[len(calls) - len(tail) :] == tail


def _established(finding: Finding, proofs: list[Finding]) -> Finding:
    is_tested = bool(proofs) and all(proof.replay is Replay.AGREES for proof in proofs)
    need = f"its requirement, {finding.requires}" if finding.requires else "what it needs"
    assumption = f"only this file calls the function; each of its calls establishes {need}"
    inherited = (text for proof in proofs for text in proof.assumptions)
    return Finding(
        id=finding.id,
        rule=finding.rule,
        verdict=Verdict.PROVEN,
        severity=Severity.NONE,
        confidence=Confidence.HIGH if is_tested else Confidence.MEDIUM,
        confidence_reason=proofs[0].confidence_reason if is_tested else SOLVER_ALONE,
        message=f"Proven for every call in this file: {finding.goal}.",
        mark=finding.mark,
        trail=finding.trail,
        goal=finding.goal,
        replay=Replay.AGREES if is_tested else Replay.NOT_RUN,
        guards=tuple(dict.fromkeys(guard for proof in proofs for guard in proof.guards)),
        assumptions=tuple(dict.fromkeys((assumption, *inherited))),
        requires=finding.requires,
    )
