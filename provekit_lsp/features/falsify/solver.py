"""The solver as a generator: it is asked where two versions differ, or where a check fails."""

import time
from collections.abc import Callable
from dataclasses import replace

from provekit_lsp.features.falsify.hunt import Hunt
from provekit_lsp.features.falsify.results import Attempt, Generator, Verdict
from provekit_lsp.features.falsify.versions import Version
from provekit_lsp.ir import proofs
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Witness
from provekit_lsp.verifier import api as verifier

_MOST_ATTEMPTS = 12

Prove = Callable[[Ref], proofs.Proof]


def solver_attempts(hunt: Hunt, prove: Prove) -> list[Attempt]:
    """One attempt for each input that the solver gives, up to the first kill."""
    started = time.monotonic()
    answers = [_ask(hunt, unit.ref, prove) for unit in hunt.checker.target.units]
    witnesses = {repr(each): each for _, found in answers for each in found}
    solving = time.monotonic() - started
    attempts: list[Attempt] = []
    for number, witness in enumerate(list(witnesses.values())[:_MOST_ATTEMPTS], 1):
        attempt = hunt.given(Generator.SOLVER, number, [witness])
        attempts.append(replace(attempt, seconds=attempt.seconds + solving))
        solving = 0.0
        if hunt.kill:
            return attempts
    nothing = Attempt(Generator.SOLVER, len(attempts) + 1, 0, Verdict.GEN_FAILED, seconds=solving)
    if all(proven for proven, _ in answers):
        return [*attempts, replace(nothing, verdict=Verdict.SURVIVED, proven=True)]
    return attempts or [replace(nothing, detail="the solver found neither an input nor a proof")]


def _ask(hunt: Hunt, ref: Ref, prove: Prove) -> tuple[bool, list[Witness]]:
    """Whether there is provably nothing to find in one function, and else the inputs to try."""
    target, references = hunt.checker.target, hunt.checker.references
    if hunt.is_over():
        return False, []
    return _differences(target, references[0], ref, prove) if references else _failures(prove(ref))


def _differences(
    target: Version, reference: Version, ref: Ref, prove: Prove
) -> tuple[bool, list[Witness]]:
    theirs = (reference.project, reference.counterpart(ref, target))
    comparison = verifier.compare(target.language.semantics(), (target.project, ref), theirs)
    if comparison.equal:
        return True, []
    # An input that breaks one of the target's own checks is likely to show a difference too.
    return False, [*comparison.witnesses, *_failures(prove(ref))[1]]


def _failures(proof: proofs.Proof) -> tuple[bool, list[Witness]]:
    proven = all(
        each.verdict is proofs.Verdict.PROVEN and not each.vacuous for each in proof.checks
    )
    examples = [example for check in proof.checks for example in check.counterexamples]
    examples.sort(key=lambda example: not example.exact)
    return proven and bool(proof.checks) and not proof.gave_up, [each.witness for each in examples]
