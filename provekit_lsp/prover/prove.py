"""Decide every check of a procedure, and derive its contract.

Proofs come first. Conditions, witnesses and promises get what is left of the budget.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import Condition, LoopCut, Obligation, Procedure
from provekit_lsp.ir.proofs import (
    CheckId,
    CheckResult,
    Counterexample,
    Proof,
    Rule,
    Summary,
    Verdict,
)
from provekit_lsp.ir.terms import FALSE, TRUE, Term
from provekit_lsp.ir.values import Witness
from provekit_lsp.prover import inputs, invariants, lemmas
from provekit_lsp.prover.solver import Answer, Solver, Status
from provekit_lsp.prover.witnesses import WitnessFinder

_MOST_SAMPLES = 3
_MOST_NEEDS = 4
_MOST_EXPLAINED = 12
"""For one unit. The checks after that are left to the search by running."""
_NO_NEEDS = (Rule.FALSY_DEFAULT, Rule.SUGGESTED_CLAIM, Rule.INVARIANT, Rule.NON_TERMINATION)
_TYPE_TESTS = ("kind", "option_", "is_", "truthy", "member")


class Prover:
    """`unroll` gives the same unit with its loops written out, or None if that is too large."""

    def __init__(
        self, solver: Solver, procedure: Procedure, unroll: Callable[[], Procedure | None]
    ) -> None:
        self.solver, self.procedure, self._unroll = solver, procedure, unroll
        self.checks = _by_check(procedure)
        self._heads = {q.head for loop in procedure.loops for q in loop.quantities}
        self._has_invariants = not procedure.loops
        self._possible: dict[tuple[Term, ...], bool] = {}
        self._failing: dict[CheckId, Obligation] = {}
        self._settle_induction()

    def proof(self, *, with_witnesses: bool = True) -> Proof:
        results, procedure = self._results(with_witnesses), self.procedure
        return Proof(
            procedure.unit,
            results,
            self._summary(results),
            tuple(self._samples(results)) if with_witnesses else (),
            tuple(ref for ref, in_full in procedure.followed.items() if in_full),
            procedure.invariants,
            cacheable=not self.solver.timed_out,
        )

    def summary(self) -> Summary:
        """Looks only at the checks that a caller can do something about."""
        self.checks = {
            check: ways
            for check, ways in self.checks.items()
            if check.rule is Rule.POSTCONDITION
            or not any(way.goal.newest or way.hopeless for way in ways)
        }
        with self.solver.spending(0.6):
            results = self._results(with_witnesses=False)
        return self._summary(results)

    def _results(self, with_witnesses: bool) -> tuple[CheckResult, ...]:
        decided = {check: self._decide(ways) for check, ways in self.checks.items()}
        for check, way in list(self._failing.items())[:_MOST_EXPLAINED]:
            decided[check] = self._explain(decided[check], way, with_witnesses)
        return tuple(decided.values())

    def counterexamples(self, check: CheckId) -> Iterator[Counterexample]:
        """From the unrolled procedure if there is one, since only those can be sure."""
        ways = self.checks.get(check, [])
        may_be_sure = any(way.certain is not FALSE for way in ways)
        worth_unrolling = self.procedure.cut and self.procedure.is_small and may_be_sure
        unrolled = self._unrolled if worth_unrolling else None
        if unrolled is not None and (deeper := _by_check(unrolled).get(check)):
            found = WitnessFinder(self.solver, unrolled).counterexamples(deeper)
            while True:
                with self.solver.using(unrolled.facts):
                    each = next(found, None)
                if each is None:
                    break
                yield each
        if check.rule is not Rule.NON_TERMINATION:
            yield from WitnessFinder(self.solver, self.procedure).counterexamples(ways)

    def query(self, check: CheckId) -> str:
        """The question whose answer `unsat` proves the check."""
        self._infer_invariants()
        return self.solver.standalone([_failure(self.checks.get(check, []))])

    @cached_property
    def _unrolled(self) -> Procedure | None:
        return self._unroll()

    def _infer_invariants(self) -> None:
        if not self._has_invariants:
            self._has_invariants = True
            with self.solver.spending(0.6):
                invariants.infer(self.solver, self._relevant_loops())

    def _relevant_loops(self) -> list[LoopCut]:
        """The loops, with only the quantities that some check or promise can depend on."""
        procedure = self.procedure
        ways = [way for way in procedure.obligations if way.goal is not TRUE and not way.hopeless]
        roots = [each.term for group in procedure.promises for each in group]
        roots += [each.falls for loop in procedure.loops for each in loop.measures]
        roots += [way.goal for way in ways if self._is_precise(way) or way.goal.newest]
        tests = (part for way in ways for part in way.path)
        roots += [part for part in tests if part in procedure.guards or part.op != "or"]
        used = self.solver.cone(roots)[0]
        for loop in sorted(procedure.loops, key=lambda each: -each.invariant.stamp):
            kept = [q for q in loop.quantities if q.head in used]
            used |= t.subterms(term for q in kept for term in (q.before, q.after))
        return [
            replace(loop, quantities=tuple(q for q in loop.quantities if q.head in used))
            for loop in procedure.loops
        ]

    def _settle_induction(self) -> None:
        """Recursive calls may assume the postconditions if, assuming them, each is proven."""
        flag = self.procedure.induction
        if flag is None:
            return
        self._infer_invariants()
        posts = [way for way in self.procedure.obligations if way.id.rule is Rule.POSTCONDITION]
        if self.solver.ask([flag, _failure(posts)]).status is Status.UNSAT:
            self.solver.facts[flag] = [flag]

    def _decide(self, ways: list[Obligation]) -> CheckResult:
        named, guards = self.procedure.guards, dict[str, None]()
        if hopeless := next((way for way in ways if way.hopeless), None):
            return self._hopeless(hopeless, ways)
        for way in ways:
            if way.goal is TRUE:
                continue
            tested = way.goal in way.path
            answer = Answer(Status.UNSAT, core=(way.goal,)) if tested else self._refute(way)
            if answer.status is not Status.UNSAT:
                return self._unproven(way, ways, answer)
            guards.update({named[part]: None for part in answer.core if part in named})
        return self._proven(ways, tuple(guards))

    def _refute(self, way: Obligation) -> Answer:
        guards = self.procedure.guards
        tracked = [part for part in dict.fromkeys(way.path) if part in guards]
        premises = [*(part for part in way.path if part not in guards), t.not_(way.goal)]
        if not self._has_invariants and self._may_need_invariants(way):
            answer = self.solver.ask(premises, tracked=tracked, deep=False)
            if answer.status is Status.UNSAT:
                return answer
            self._infer_invariants()
        return self.solver.ask(
            premises, tracked=tracked, deep=None if self._is_precise(way) else False
        )

    def _may_need_invariants(self, way: Obligation) -> bool:
        first = min(loop.invariant.stamp for loop in self.procedure.loops)
        after_loop = any(part.newest >= first for part in way.path)
        return after_loop and (
            self._is_precise(way) or not self._heads.isdisjoint(t.subterms([way.goal]))
        )

    def _is_precise(self, way: Obligation) -> bool:
        """Whether more effort may help, as it cannot when all turns on an unknown value's type."""
        atoms = [term for term in _atoms(way.goal) if term.newest]
        return not atoms or not all(term.op.startswith(_TYPE_TESTS) for term in atoms)

    def _proven(self, ways: list[Obligation], guards: tuple[str, ...]) -> CheckResult:
        first, guesses = ways[0], _guesses(ways)
        asked = any(way.goal is not TRUE and way.goal not in way.path for way in ways)
        # Code that cannot be reached proves nothing, unless not being reached is the very claim.
        may_be_dead = asked and not first.id.calls and all(way.goal is not FALSE for way in ways)
        vacuous = not self._is_possible(self.procedure.premises) or (
            may_be_dead and not any(self._is_possible(way.path) for way in ways)
        )
        return CheckResult(
            first.id,
            Verdict.REQUIRES if guesses else Verdict.PROVEN,
            first.goal_text,
            first.failure_text,
            requires=guesses,
            guessed=bool(guesses),
            guards=guards,
            assumptions=tuple(self.procedure.assumptions),
            vacuous=vacuous,
        )

    def _is_possible(self, path: tuple[Term, ...]) -> bool:
        if path and path not in self._possible:
            self._possible[path] = self.solver.ask(path, deep=False).status is not Status.UNSAT
        return self._possible.get(path, True)

    def _hopeless(self, way: Obligation, ways: list[Obligation]) -> CheckResult:
        result = CheckResult(
            way.id, Verdict.UNKNOWN, way.goal_text, way.failure_text, reason=way.hopeless
        )
        on_inputs = not way.goal.newest and all(each.goal in (TRUE, way.goal) for each in ways)
        need = (
            next((each for each in way.needs() if each.term is way.goal), None)
            if on_inputs
            else None
        )
        return (
            replace(result, verdict=Verdict.REQUIRES, requires=need.text, guessed=True)
            if need
            else result
        )

    def _unproven(self, way: Obligation, ways: list[Obligation], answer: Answer) -> CheckResult:
        on_inputs = way.goal is FALSE or any(map(inputs.is_input, _atoms(way.goal)))
        may_unroll = self.procedure.cut and way.certain is not FALSE and self._is_precise(way)
        if on_inputs or may_unroll:
            self._failing[way.id] = way
        reason, guessed = self._reason(way, answer), bool(_guesses(ways))
        return CheckResult(
            way.id, Verdict.UNKNOWN, way.goal_text, way.failure_text, guessed=guessed, reason=reason
        )

    def _explain(self, result: CheckResult, way: Obligation, with_witness: bool) -> CheckResult:
        ways = self.checks[way.id]
        if (
            way.id.rule not in _NO_NEEDS
            and self._is_precise(way)
            and (need := self._need(way, ways))
        ):
            result = replace(result, verdict=Verdict.REQUIRES, requires=need.text)
        with self.solver.spending(0.5):
            found = next(self.counterexamples(way.id), None) if with_witness else None
        if found is None:
            return result
        if found.exact:
            result = replace(result, verdict=Verdict.VIOLATED, reason="")
        passing = t.or_(*(t.and_(*each.path, each.goal) for each in ways))
        always = way.id.rule is not Rule.NON_TERMINATION and not self._is_possible((passing,))
        return replace(result, counterexamples=(found,), always=always)

    def _reason(self, way: Obligation, answer: Answer) -> str:
        if answer.status is Status.UNKNOWN:
            return (
                f"an error in the solver: {answer.error}" if answer.error else "the solver's budget"
            )
        if way.id.rule is Rule.NON_TERMINATION:
            return "no measure was found that each round lowers"
        reasons = self.procedure.reasons
        for roots in ([way.goal], way.path):
            named = (term for term in t.subterms(roots) if term.free and reasons.get(term.op))
            if latest := max(named, key=lambda term: term.stamp, default=None):
                return reasons[latest.op]
        if way.certain is not TRUE:
            return "code on the way that may not return"
        return "no input was found that is sure to fail"

    def _need(self, way: Obligation, ways: list[Obligation]) -> Condition | None:
        """The first proposed condition that proves the check and still lets a run reach it."""
        about = set(
            t.subterms(
                [way.goal]
                if way.goal is not FALSE and not way.goal.newest
                else [way.goal, *way.path]
            )
        )
        proposed = [
            each
            for each in way.needs()
            if not each.term.newest and not about.isdisjoint(_atoms(each.term))
        ]
        excluded = invariants.always_true(
            self.solver, [_failure(ways)], [t.not_(each.term) for each in proposed]
        )
        paths = [self.procedure.premises] if way.goal is FALSE else [each.path for each in ways]
        reached = t.or_(*(t.and_(*path) for path in paths))
        enough = (each for each in proposed if t.not_(each.term) in excluded)
        return next((each for each in enough if self._is_possible((reached, each.term))), None)

    def _summary(self, results: Sequence[CheckResult]) -> Summary:
        if not self._is_possible(self.procedure.premises):
            return Summary()
        needs = dict.fromkeys(
            each.requires for each in results if each.requires and each.id in self._failing
        )
        stated = (
            each.id.claim
            for each in results
            if each.id.rule is Rule.POSTCONDITION and each.verdict is Verdict.PROVEN
        )
        promises = self._promises()
        guesses = self.procedure.promised_if if promises else ()
        ensures = tuple(dict.fromkeys([*stated, *promises]))
        return Summary(
            (*list(needs)[:_MOST_NEEDS], *guesses),
            ensures,
            self.procedure.pure,
            not self.solver.timed_out,
        )

    def _promises(self) -> list[str]:
        groups, path = self.procedure.promises, self.procedure.exit
        claims = [each.term for group in groups for each in group]
        if not self._heads.isdisjoint(t.subterms(claims)):
            self._infer_invariants()
        proven = invariants.always_true(self.solver, path, claims)
        if not proven or (any(each is not TRUE for each in proven) and not self._is_possible(path)):
            return []
        firsts = (
            next((each.text for each in group if each.term in proven), "") for group in groups
        )
        return [text for text in firsts if text]

    def _samples(self, results: Sequence[CheckResult]) -> Iterator[Witness]:
        """Inputs that reach the proven checks which took a solver to prove."""
        proven = (
            self.checks[each.id]
            for each in results
            if each.verdict is Verdict.PROVEN and not each.vacuous
        )
        paths = dict.fromkeys(
            way.path for ways in proven for way in ways if not way.goal.is_literal
        )
        finder = WitnessFinder(self.solver, self.procedure)
        found = (finder.sample(path) for path in list(paths)[-_MOST_SAMPLES:])
        yield from dict.fromkeys(witness for witness in found if witness is not None)


def _by_check(procedure: Procedure) -> dict[CheckId, list[Obligation]]:
    grouped: dict[CheckId, list[Obligation]] = {}
    for obligation in procedure.obligations:
        grouped.setdefault(obligation.id, []).append(obligation)
    return grouped


def _failure(ways: Sequence[Obligation]) -> Term:
    return t.or_(*(t.and_(*way.path, t.not_(way.goal)) for way in ways))


def _guesses(ways: Sequence[Obligation]) -> str:
    return ", ".join(dict.fromkeys(guess for way in ways for guess in way.guesses))


def _atoms(term: Term) -> list[Term]:
    """The values that a term reads, as against the handles and keys that lead to them."""
    found: dict[Term, None] = {}
    pending = [term]
    while pending:
        term = pending.pop()
        if term not in found:
            found[term] = None
            if not term.free or term.op in lemmas.INTERPRETED or term.op == "length":
                pending += term.args
    return [each for each in found if each.free]
