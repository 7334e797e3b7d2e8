"""Derive a function's contract from the conditions that the executor proposes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import Obligation
from provekit_lsp.ir.proofs import CheckResult, Rule, Summary, Verdict
from provekit_lsp.ir.terms import FALSE, TRUE, Term
from provekit_lsp.verifier.solver.checks import Check, atoms, is_precise
from provekit_lsp.verifier.solver.decide import Decider
from provekit_lsp.verifier.solver.invariants import always_true

_MOST_PRECONDITIONS = 4
_NO_PRECONDITIONS = (Rule.FALSY_DEFAULT, Rule.SUGGESTED_CLAIM, Rule.INVARIANT, Rule.NON_TERMINATION)


def precondition_of(decider: Decider, check: Check, obligation: Obligation) -> str:
    """The first proposed condition that proves the check and still lets a run reach it."""
    if check.id.rule in _NO_PRECONDITIONS or not is_precise(obligation.goal):
        return ""
    on_inputs = obligation.goal is not FALSE and not obligation.goal.newest
    about = t.subterms(
        [obligation.goal] if on_inputs else [obligation.goal, *obligation.path]
    ).keys()
    proposed = [
        c
        for c in obligation.preconditions
        if not c.term.newest and not about.isdisjoint(atoms(c.term))
    ]
    excluded = always_true(decider.solver, [check.fails], [t.not_(c.term) for c in proposed])
    reached = t.and_(*decider.procedure.premises) if obligation.goal is FALSE else check.reached
    enough = (each for each in proposed if t.not_(each.term) in excluded)
    return next((each.text for each in enough if decider.is_possible(reached, each.term)), "")


def summary_of(
    decider: Decider, results: Sequence[CheckResult], preconditions: Iterable[str], whole: bool
) -> Summary:
    """`whole` says that there is a result for every check."""
    procedure = decider.procedure
    if not decider.is_possible(*procedure.premises):
        return Summary()
    proven = (each.id for each in results if each.verdict is Verdict.PROVEN)
    stated = (each.claim for each in proven if each.rule is Rule.POSTCONDITION)
    postconditions = _postconditions(decider)
    needs = list(dict.fromkeys(preconditions))[:_MOST_PRECONDITIONS]
    return Summary(
        (*needs, *(procedure.postconditions_if if postconditions else ())),
        tuple(dict.fromkeys([*stated, *postconditions])),
        procedure.pure,
        _raises(decider),
        whole and all(_holds_given(each, needs) for each in results),
        tuple(each for each in procedure.assumptions if each not in procedure.stated),
        cacheable=not decider.solver.timed_out,
    )


def _holds_given(result: CheckResult, needs: list[str]) -> bool:
    if result.id.rule in (Rule.FALSY_DEFAULT, Rule.SUGGESTED_CLAIM):
        return True
    return not result.guessed and (result.verdict is Verdict.PROVEN or result.requires in needs)


def _raises(decider: Decider) -> tuple[str, ...]:
    ways: dict[str, list[Term]] = {}
    for each in decider.procedure.raises:
        ways.setdefault(each.text, []).append(each.term)
    return tuple(name for name, paths in ways.items() if decider.is_possible(t.or_(*paths)))


def _postconditions(decider: Decider) -> list[str]:
    groups, path = decider.procedure.postconditions, decider.procedure.exit
    claims = [each.term for group in groups for each in group]
    if decider.depends_on_loops(*claims):
        decider.infer_invariants()
    proven = always_true(decider.solver, path, claims)
    if any(each is not TRUE for each in proven) and not decider.is_possible(*path):
        return []
    kept = ([each.text for each in group if each.term in proven] for group in groups)
    return [texts[0] for texts in kept if texts]
