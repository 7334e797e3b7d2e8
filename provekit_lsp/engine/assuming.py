"""Limits what a model's assumptions can do to a proof."""

from collections.abc import Callable
from dataclasses import replace

from provekit_lsp.ir.proofs import CheckResult, Proof, Suggestions, Verdict


def prove_assuming(prove: Callable[[Suggestions], Proof], suggestions: Suggestions) -> Proof:
    """Assumptions can turn an unknown into `requires`, and nothing else.

    They do not even that if they contradict the code, and so make some check vacuous.
    """
    plain = prove(replace(suggestions, assumptions=()))
    if not suggestions.assumptions:
        return plain
    assumed = {check.id: check for check in prove(suggestions).checks}
    if any(it.id not in assumed or assumed[it.id].vacuous > it.vacuous for it in plain.checks):
        return plain
    return replace(plain, checks=tuple(_refined(it, assumed[it.id]) for it in plain.checks))


def _refined(plain: CheckResult, assumed: CheckResult) -> CheckResult:
    is_settled = plain.verdict is Verdict.UNKNOWN and assumed.verdict is Verdict.REQUIRES
    return replace(assumed, counterexamples=plain.counterexamples) if is_settled else plain
