"""Holds suggested claims against runs, without letting them disturb the search for real bugs."""

from collections.abc import Callable
from dataclasses import replace

from provekit_lsp.ir.proofs import Proof, Rule
from provekit_lsp.runs.evidence.facts import Evidence


def gather_apart(proof: Proof, gather: Callable[[Proof, tuple[str, ...]], Evidence]) -> Evidence:
    """Search without the suggestions, and then once for each as if it were the only contract.

    `gather` takes the claims that its runs are to evaluate. A broken one ends its run, so in the
    first search it would hide other failures.
    """
    suggested = [each for each in proof.checks if each.id.rule is Rule.SUGGESTED_CLAIM]
    others = tuple(each for each in proof.checks if each.id.rule is not Rule.SUGGESTED_CLAIM)
    evidence = gather(replace(proof, checks=others), ())
    for check in suggested:
        stated = replace(check, id=replace(check.id, rule=Rule.POSTCONDITION))
        found = gather(replace(proof, checks=(stated,)), (check.id.claim,))
        failures = (replace(it, id=check.id) for it in found.failures if it.id == stated.id)
        evidence = replace(
            evidence,
            failures=(*evidence.failures, *failures),
            attempts=(*evidence.attempts, *(replace(it, id=check.id) for it in found.attempts)),
            passed=evidence.passed or found.passed,
            cacheable=evidence.cacheable and found.cacheable,
        )
    return evidence
