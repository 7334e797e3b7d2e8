"""Turns the evidence that a value may be missing into a finding, unless more is known."""

from collections.abc import Sequence

from provekit_lsp.ir.doubts import Doubt, Sign
from provekit_lsp.ir.proofs import CheckId, Rule, Verdict
from provekit_lsp.results.reports import Confidence, Finding, Severity
from provekit_lsp.triage import messages

_INTENDED = ("documented", "protocol-refusal")
_WHY = {
    Sign.DECLARED: "Its declaration allows that.",
    Sign.COLUMN: "The column allows that.",
    Sign.DOCUMENTED: "That is an ordinary answer.",
    Sign.POLITE: "It is asked for in a way that allows it to be absent.",
    Sign.RETURNED: "That function can return it.",
    Sign.ONE_BRANCH: "Only one branch before this sets it.",
    Sign.TESTED_BEFORE: "An earlier test allows for that.",
    Sign.CLEARED: "Another method can clear it during the await.",
    Sign.CHAINED: "It is read with ?., which allows for that.",
    Sign.TESTED_ELSEWHERE: "Another part of the function allows for that.",
    Sign.ATTEMPTED: "The try may fail before it sets it.",
    Sign.CAUGHT: "Not every error has it.",
    Sign.OBJECT: 'The typeof of null is "object" too.',
    Sign.SENT: "A client chooses it.",
    Sign.FORM: "Django leaves out a field that is not valid, and cleans the rest all the same.",
    Sign.EMPTY: "Nothing before this rules that out.",
}


def with_doubts(findings: Sequence[Finding], doubts: Sequence[Doubt], name: str) -> list[Finding]:
    """A proof, or a failure that has a witness, says more than a doubt."""
    kept = list(findings)
    for doubt in doubts:
        node, rule = doubt.check.node, doubt.check.rule
        own = [each for each in kept if each.id == doubt.check]
        is_failing = any(
            it.verdict is Verdict.VIOLATED and node in (it.mark, *it.id.calls) for it in kept
        )
        if is_failing or any(it.verdict is Verdict.PROVEN or it.triage in _INTENDED for it in own):
            continue
        if doubt.sign is Sign.EMPTY and any(each.triage for each in own):
            continue  # Mere lack of a test is too weak to overrule a reason for silence.
        echo = CheckId(Rule.UNCHECKED, node)
        kept = [each for each in kept if each.id not in (doubt.check, echo)]
        given = (doubt.given,) if doubt.given else ()
        message = messages.violation(name, doubt.failure, given)
        kept.append(
            Finding(
                id=doubt.check,
                rule=rule,
                verdict=Verdict.VIOLATED,
                severity=Severity.WARNING,
                confidence=Confidence.MEDIUM,
                confidence_reason="it rests on the evidence in the code, and no run reached it",
                message=f"{message} {_WHY.get(doubt.sign, '')}".strip(),
                mark=node,
                trail=doubt.trail,
                goal=next((each.goal for each in own), ""),
                answers=given,
                evidence=doubt.sign,
            )
        )
    return kept
