"""Limits what a model's assumptions can do to a proof."""

from collections.abc import Callable
from dataclasses import replace

from provekit_lsp.ir.proofs import CheckResult, Proof, Rule, Suggestions, Verdict


def prove_assuming(prove: Callable[[Suggestions], Proof], suggestions: Suggestions) -> Proof:
    """Assumptions can turn an unknown into `requires`, and nothing else.

    They do not even that if they contradict the code, and so make some check vacuous.
    """
    plain = prove(replace(suggestions, assumptions=()))
    if not suggestions.assumptions:
        return plain
    assumed = {check.id: check for check in prove(suggestions).checks}
    # An operation may well have a model once the type of its operand is assumed.
    checks = (each for each in plain.checks if each.id.rule is not Rule.UNCHECKED)
    if any(it.id not in assumed or assumed[it.id].vacuous > it.vacuous for it in checks):
        return plain
    refined = (_refined(each, assumed.get(each.id, each)) for each in plain.checks)
    return replace(plain, checks=tuple(refined))


def _refined(plain: CheckResult, assumed: CheckResult) -> CheckResult:
    is_settled = plain.verdict is Verdict.UNKNOWN and assumed.verdict is Verdict.REQUIRES
    return replace(assumed, counterexamples=plain.counterexamples) if is_settled else plain
