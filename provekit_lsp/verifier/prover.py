"""Everything that the prover says about a procedure.

Proofs come first. Conditions, witnesses and postconditions get what is left of the budget.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import Obligation, Procedure
from provekit_lsp.ir.program import Program
from provekit_lsp.ir.proofs import (
    CheckId,
    CheckResult,
    Counterexample,
    Proof,
    Rule,
    Summary,
    Verdict,
)
from provekit_lsp.ir.terms import FALSE
from provekit_lsp.ir.values import Witness
from provekit_lsp.verifier.execution.state.store import TooComplex
from provekit_lsp.verifier.solver import contracts, inputs
from provekit_lsp.verifier.solver.checks import Check, atoms, checks_of, is_precise
from provekit_lsp.verifier.solver.decide import Decider
from provekit_lsp.verifier.solver.solver import Solver
from provekit_lsp.verifier.solver.witnesses import WitnessFinder

_MOST_SAMPLES = 3
_MOST_EXPLAINED = 12
"""For one unit. The checks after that are left to the search by running."""
_SHARE_FOR_PRECONDITIONS, _SHARE_FOR_A_WITNESS = 0.6, 0.5


class Prover:
    """`execute(unroll)` runs the unit symbolically. The solver only ever sees what that gives."""

    def __init__(
        self, program: Program, execute: Callable[[bool], Procedure], effort: float
    ) -> None:
        procedure = execute(False)
        self._program, self._execute, self._procedure = program, execute, procedure
        self._solver = solver = Solver(procedure.facts, effort)
        self._decider = Decider(solver, procedure)
        self._checks = _without_echoes(checks_of(procedure))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._solver.__exit__()

    def proof(self, *, with_witnesses: bool = True) -> Proof:
        results, preconditions = self._results(self._checks.values(), with_witnesses)
        procedure = self._procedure
        return Proof(
            procedure.unit,
            results,
            contracts.summary_of(self._decider, results, preconditions, whole=True),
            tuple(self._samples(results)) if with_witnesses else (),
            procedure.followed,
            procedure.invariants,
            cacheable=not self._solver.timed_out,
        )

    def summary(self) -> Summary:
        """Every check is tried only where that may show the function to be safe."""
        checks = list(self._checks.values())
        whole = not any(each.hopeless or each.guesses for each in self._procedure.obligations)
        with self._solver.spending(_SHARE_FOR_PRECONDITIONS):
            wanted = checks if whole else filter(_concerns_callers, checks)
            results, preconditions = self._results(wanted, False)
        return contracts.summary_of(self._decider, results, preconditions, whole)

    def proven_suggestions(self) -> list[str]:
        checks = (each for each in self._checks.values() if each.id.rule is Rule.SUGGESTED_CLAIM)
        results = (self._decider.decide(each)[0] for each in checks)
        return [it.id.claim for it in results if it.verdict is Verdict.PROVEN and not it.vacuous]

    def proves_all(self) -> bool:
        checks = (each for each in self._checks.values() if each.id.rule is not Rule.FALSY_DEFAULT)
        return all(self._decider.decide(each)[0].verdict is Verdict.PROVEN for each in checks)

    @property
    def assumptions(self) -> tuple[str, ...]:
        return self._procedure.assumptions

    def counterexamples(self, check: CheckId) -> Iterator[Counterexample]:
        """From the unrolled procedure if there is one, since only those can be sure."""
        procedure, paths = self._procedure, self._checks.get(check, Check(check)).obligations
        may_be_sure = any(obligation.certain is not FALSE for obligation in paths)
        unrolled = self._unrolled if procedure.cut and procedure.is_small and may_be_sure else None
        if unrolled is not None and (deeper := checks_of(unrolled).get(check)):
            found = WitnessFinder(self._solver, unrolled, self._program).counterexamples(
                deeper.obligations
            )
            while True:
                with self._solver.using(unrolled.facts):
                    each = next(found, None)
                if each is None:
                    break
                yield each
        if check.rule is not Rule.NON_TERMINATION:
            yield from WitnessFinder(self._solver, procedure, self._program).counterexamples(paths)

    def query(self, check: CheckId) -> str:
        """The question whose answer `unsat` proves the check."""
        self._decider.infer_invariants()
        return self._solver.standalone([self._checks.get(check, Check(check)).fails])

    @cached_property
    def _unrolled(self) -> Procedure | None:
        try:
            return self._execute(True)
        except TooComplex:
            return None

    def _results(
        self, checks: Iterable[Check], with_witnesses: bool
    ) -> tuple[tuple[CheckResult, ...], list[str]]:
        """Each check's result, and the conditions under which the open ones hold."""
        decided = {check.id: self._decider.decide(check) for check in checks}
        results = {check: result for check, (result, _) in decided.items()}
        open_paths = [
            obligation
            for _, obligation in decided.values()
            if obligation and self._is_up_to_inputs(obligation)
        ]
        preconditions = []
        for obligation in open_paths[:_MOST_EXPLAINED]:
            check = self._checks[obligation.id]
            if need := contracts.precondition_of(self._decider, check, obligation):
                preconditions.append(need)
                results[obligation.id] = replace(
                    results[obligation.id], verdict=Verdict.REQUIRES, requires=need
                )
            if with_witnesses:
                results[obligation.id] = self._with_witness(results[obligation.id], check)
        return tuple(results.values()), preconditions

    def _is_up_to_inputs(self, obligation: Obligation) -> bool:
        may_unroll = (
            self._procedure.cut and obligation.certain is not FALSE and is_precise(obligation.goal)
        )
        return (
            may_unroll
            or obligation.goal is FALSE
            or any(map(inputs.is_input, atoms(obligation.goal)))
        )

    def _with_witness(self, result: CheckResult, check: Check) -> CheckResult:
        with self._solver.spending(_SHARE_FOR_A_WITNESS):
            found = next(self.counterexamples(check.id), None)
        if found is None and check.passes is not FALSE:
            return result
        if found and found.exact:
            result = replace(result, verdict=Verdict.VIOLATED, reason="")
        may_pass = check.id.rule is Rule.NON_TERMINATION or self._decider.is_possible(check.passes)
        premises = self._procedure.premises
        is_avoidable = may_pass or self._decider.is_possible(*premises, t.not_(check.fails))
        examples = (found,) if found else ()
        return replace(
            result, counterexamples=examples, always=not may_pass, inevitable=not is_avoidable
        )

    def _samples(self, results: Sequence[CheckResult]) -> Iterator[Witness]:
        """Inputs that reach the proven checks which took a solver to prove."""
        proven = (
            each.id for each in results if each.verdict is Verdict.PROVEN and not each.vacuous
        )
        found = (obligation for check in proven for obligation in self._checks[check].obligations)
        paths = list(
            dict.fromkeys(obligation.path for obligation in found if not obligation.goal.is_literal)
        )
        samples = map(
            WitnessFinder(self._solver, self._procedure, self._program).sample,
            paths[-_MOST_SAMPLES:],
        )
        yield from dict.fromkeys(witness for witness in samples if witness is not None)


def _without_echoes(checks: dict[CheckId, Check]) -> dict[CheckId, Check]:
    """Where nothing is known of an operand, to say so once is enough."""
    doubted = {
        each.id.node
        for each in checks.values()
        if each.id.rule is not Rule.UNCHECKED and any(it.hopeless for it in each.obligations)
    }
    echoes = {CheckId(Rule.UNCHECKED, node) for node in doubted}
    return {key: each for key, each in checks.items() if key not in echoes}


def _concerns_callers(check: Check) -> bool:
    on_inputs = not any(
        obligation.goal.newest or obligation.hopeless for obligation in check.obligations
    )
    return on_inputs or check.id.rule is Rule.POSTCONDITION
