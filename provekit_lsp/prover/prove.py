"""Everything that the prover says about a procedure.

Proofs come first. Conditions, witnesses and promises get what is left of the budget.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from provekit_lsp.ir.procedure import Obligation, Procedure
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
from provekit_lsp.prover import contracts, inputs
from provekit_lsp.prover.checks import Check, atoms, checks_of, is_precise
from provekit_lsp.prover.decide import Decider
from provekit_lsp.prover.solver import Solver
from provekit_lsp.prover.witnesses import WitnessFinder

_MOST_SAMPLES = 3
_MOST_EXPLAINED = 12
"""For one unit. The checks after that are left to the search by running."""
_SHARE_FOR_NEEDS, _SHARE_FOR_A_WITNESS = 0.6, 0.5


class Prover:
    """`unroll` gives the same unit with its loops written out, or None if that is too large."""

    def __init__(
        self, solver: Solver, procedure: Procedure, unroll: Callable[[], Procedure | None]
    ) -> None:
        self._solver, self._procedure, self._unroll = solver, procedure, unroll
        self._decider = Decider(solver, procedure)
        self._checks = checks_of(procedure)

    def proof(self, *, with_witnesses: bool = True) -> Proof:
        results, needs = self._results(self._checks.values(), with_witnesses)
        procedure = self._procedure
        return Proof(
            procedure.unit,
            results,
            contracts.summary_of(self._decider, results, needs),
            tuple(self._samples(results)) if with_witnesses else (),
            tuple(ref for ref, in_full in procedure.followed.items() if in_full),
            procedure.invariants,
            cacheable=not self._solver.timed_out,
        )

    def summary(self) -> Summary:
        with self._solver.spending(_SHARE_FOR_NEEDS):
            results, needs = self._results(filter(_concerns_callers, self._checks.values()), False)
        return contracts.summary_of(self._decider, results, needs)

    def counterexamples(self, check: CheckId) -> Iterator[Counterexample]:
        """From the unrolled procedure if there is one, since only those can be sure."""
        procedure, ways = self._procedure, self._checks.get(check, Check(check)).ways
        may_be_sure = any(way.certain is not FALSE for way in ways)
        unrolled = self._unrolled if procedure.cut and procedure.is_small and may_be_sure else None
        if unrolled is not None and (deeper := checks_of(unrolled).get(check)):
            found = WitnessFinder(self._solver, unrolled).counterexamples(deeper.ways)
            while True:
                with self._solver.using(unrolled.facts):
                    each = next(found, None)
                if each is None:
                    break
                yield each
        if check.rule is not Rule.NON_TERMINATION:
            yield from WitnessFinder(self._solver, procedure).counterexamples(ways)

    def query(self, check: CheckId) -> str:
        """The question whose answer `unsat` proves the check."""
        self._decider.infer_invariants()
        return self._solver.standalone([self._checks.get(check, Check(check)).fails])

    @cached_property
    def _unrolled(self) -> Procedure | None:
        return self._unroll()

    def _results(
        self, checks: Iterable[Check], with_witnesses: bool
    ) -> tuple[tuple[CheckResult, ...], list[str]]:
        """Each check's result, and the conditions under which the open ones hold."""
        decided = {check.id: self._decider.decide(check) for check in checks}
        results = {check: result for check, (result, _) in decided.items()}
        open_ways = [way for _, way in decided.values() if way and self._is_up_to_inputs(way)]
        needs = []
        for way in open_ways[:_MOST_EXPLAINED]:
            check = self._checks[way.id]
            if need := contracts.need_of(self._decider, check, way):
                needs.append(need)
                results[way.id] = replace(results[way.id], verdict=Verdict.REQUIRES, requires=need)
            if with_witnesses:
                results[way.id] = self._with_witness(results[way.id], check)
        return tuple(results.values()), needs

    def _is_up_to_inputs(self, way: Obligation) -> bool:
        may_unroll = self._procedure.cut and way.certain is not FALSE and is_precise(way.goal)
        return may_unroll or way.goal is FALSE or any(map(inputs.is_input, atoms(way.goal)))

    def _with_witness(self, result: CheckResult, check: Check) -> CheckResult:
        with self._solver.spending(_SHARE_FOR_A_WITNESS):
            found = next(self.counterexamples(check.id), None)
        if found is None:
            return result
        if found.exact:
            result = replace(result, verdict=Verdict.VIOLATED, reason="")
        may_pass = check.id.rule is Rule.NON_TERMINATION or self._decider.is_possible(check.passes)
        return replace(result, counterexamples=(found,), always=not may_pass)

    def _samples(self, results: Sequence[CheckResult]) -> Iterator[Witness]:
        """Inputs that reach the proven checks which took a solver to prove."""
        proven = (
            each.id for each in results if each.verdict is Verdict.PROVEN and not each.vacuous
        )
        ways = (way for check in proven for way in self._checks[check].ways)
        paths = list(dict.fromkeys(way.path for way in ways if not way.goal.is_literal))
        found = map(WitnessFinder(self._solver, self._procedure).sample, paths[-_MOST_SAMPLES:])
        yield from dict.fromkeys(witness for witness in found if witness is not None)


def _concerns_callers(check: Check) -> bool:
    on_inputs = not any(way.goal.newest or way.hopeless for way in check.ways)
    return on_inputs or check.id.rule is Rule.POSTCONDITION
