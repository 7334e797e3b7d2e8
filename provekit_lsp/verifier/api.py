"""The verifier's one door. Each function here depends only on what it asks `program`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

from provekit_lsp.ir import printer, terms
from provekit_lsp.ir.procedure import Procedure
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.proofs import (
    CheckId,
    CheckResult,
    Counterexample,
    Proof,
    Rule,
    Suggestions,
    Summary,
    Verdict,
)
from provekit_lsp.ir.source import Node, Ref
from provekit_lsp.ir.values import Witness
from provekit_lsp.verifier.execution import procedures
from provekit_lsp.verifier.execution.class_invariants import ClassInvariants
from provekit_lsp.verifier.execution.equivalence import compared
from provekit_lsp.verifier.execution.semantics import Semantics
from provekit_lsp.verifier.execution.state.assumptions import ORDINARY
from provekit_lsp.verifier.execution.state.store import Derived, TooComplex
from provekit_lsp.verifier.properties import guessed_properties
from provekit_lsp.verifier.prover import Prover
from provekit_lsp.verifier.solver import invariants
from provekit_lsp.verifier.solver.context import prepare
from provekit_lsp.verifier.solver.solver import Solver

__all__ = [
    "Comparison",
    "Derived",
    "compare",
    "infer_invariants",
    "other_counterexamples",
    "prepare",
    "prove_unit",
    "smt_text",
    "summarize",
]

_NO_SUGGESTIONS = Suggestions()
_MOST_ALTERNATIVES = 3
_SUMMARY_EFFORT = 0.3


@dataclass(frozen=True, slots=True)
class Comparison:
    """`witnesses` are inputs on which the two may differ, and are worth running."""

    equal: bool
    witnesses: tuple[Witness, ...] = ()


def prove_unit(
    program: Program,
    semantics: Semantics,
    ref: Ref,
    derived: Derived,
    *,
    effort: float = 1.0,
    suggestions: Suggestions = _NO_SUGGESTIONS,
) -> Proof:
    unit = program.unit(ref)
    if unit is None or unit.broken or unit.function.stub:
        return Proof(ref, gave_up=unit.broken if unit else "it is no longer there")
    try:
        with _prover(program, semantics, unit, derived, suggestions, effort) as prover:
            proof = prover.proof()
            ordinary = [each for each in prover.assumptions if each in ORDINARY]
    except TooComplex as error:
        return Proof(ref, gave_up=str(error))
    if proven := _proven_properties(program, semantics, unit, derived, effort):
        summary = replace(proof.summary, ensures=(*proven, *proof.summary.ensures))
        proof = replace(proof, summary=summary)
    has_tick = all(each.verdict is Verdict.PROVEN for each in proof.checks)
    if has_tick and ordinary and not _is_safe_anyway(program, semantics, unit, derived, effort):
        check = CheckId(Rule.UNCHECKED, Node(ref, unit.function.site))
        condition = CheckResult(check, Verdict.REQUIRES, "; ".join(ordinary), "fails")
        return replace(proof, checks=(*proof.checks, condition))
    return proof


def _proven_properties(
    program: Program, semantics: Semantics, unit: Unit, derived: Derived, effort: float
) -> list[str]:
    guesses = guessed_properties(unit.function, is_javascript=semantics.traits.has_undefined)
    if not guesses:
        return []
    try:
        with _prover(program, semantics, unit, derived, Suggestions(guesses), effort) as prover:
            return prover.proven_suggestions()
    except TooComplex:
        return []


def _is_safe_anyway(
    program: Program, semantics: Semantics, unit: Unit, derived: Derived, effort: float
) -> bool:
    """With NaN for a float, say, or "toString" for a key."""
    try:
        with _prover(program, semantics, unit, derived, effort=effort, odd=True) as prover:
            return prover.proves_all()
    except TooComplex:
        return False


def summarize(program: Program, semantics: Semantics, ref: Ref) -> Summary:
    """Uses no other summary, so it is the same whichever caller asks first, cycles included."""
    unit = program.unit(ref)
    if unit is None or unit.broken or unit.function.stub:
        return Summary()
    try:
        with _prover(program, semantics, unit, None, effort=_SUMMARY_EFFORT) as prover:
            return prover.summary()
    except TooComplex:
        return Summary()


def infer_invariants(program: Program, semantics: Semantics, cls: Ref) -> tuple[str, ...]:
    """The simple facts about fields that the constructor sets up and every method keeps."""
    try:
        with terms.scope(), Solver({}) as solver:
            inference = ClassInvariants(program, semantics, cls)
            typed = inference.typed_fields()
            candidates = inference.candidates(typed)
            kept = invariants.kept_by_all(solver, inference.methods(candidates), len(candidates))
            return inference.describe(typed, [candidates[at] for at in kept])
    except TooComplex:
        return ()


def smt_text(
    program: Program, semantics: Semantics, ref: Ref, derived: Derived, check: CheckId
) -> str:
    unit = program.unit(ref)
    if unit is None:
        return ""
    lowered = printer.outline(unit.function.body, semantics.dialect, "  ")
    heading = f"{check.rule} in {ref.name}: `unsat` means that it is proven. The code, as lowered:"
    comments = "".join(f"; {line}\n" for line in f"{heading}\n{lowered}".splitlines())
    with _prover(program, semantics, unit, derived) as prover:
        return comments + prover.query(check)


def other_counterexamples(
    program: Program,
    semantics: Semantics,
    ref: Ref,
    derived: Derived,
    check: CheckId,
    blocked: Sequence[Witness],
) -> tuple[Counterexample, ...]:
    unit = program.unit(ref)
    if unit is None:
        return ()
    with _prover(program, semantics, unit, derived) as prover:
        found = islice(prover.counterexamples(check), len(blocked) + _MOST_ALTERNATIVES)
        return tuple(each for each in found if each.witness not in blocked)


def compare(
    semantics: Semantics, first: tuple[Program, Ref], second: tuple[Program, Ref]
) -> Comparison:
    sides = [(program, unit) for program, ref in (first, second) if (unit := program.unit(ref))]
    if len(sides) < 2 or any(unit.broken or unit.function.stub for _, unit in sides):
        return Comparison(equal=False)

    def build(unroll: bool) -> Procedure:
        return compared(semantics, sides[0], sides[1], unroll=unroll)

    try:
        with terms.scope(), Prover(first[0], build, 1.0) as prover:
            (result,) = prover.proof(with_witnesses=False).checks
            if result.verdict is Verdict.PROVEN and not result.vacuous:
                return Comparison(equal=True)
            found = islice(prover.counterexamples(result.id), _MOST_ALTERNATIVES)
            return Comparison(False, tuple(each.witness for each in found))
    except TooComplex:
        return Comparison(equal=False)


@contextmanager
def _prover(
    program: Program,
    semantics: Semantics,
    unit: Unit,
    derived: Derived | None,
    suggestions: Suggestions = _NO_SUGGESTIONS,
    effort: float = 1.0,
    odd: bool = False,
) -> Iterator[Prover]:
    def build(unroll: bool) -> Procedure:
        return procedures.execute_unit(
            program, semantics, unit, derived, suggestions, unroll=unroll, odd=odd
        )

    with terms.scope(), Prover(program, build, effort) as prover:
        yield prover
