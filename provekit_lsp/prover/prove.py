"""Decide every check of a procedure, and derive its contract."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import Condition, Obligation, Procedure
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
from provekit_lsp.prover import inputs, invariants
from provekit_lsp.prover.solver import Answer, Solver, Status
from provekit_lsp.prover.witnesses import WitnessFinder

_MOST_SAMPLES = 3
_MOST_NEEDS = 4
_MOST_WITNESSES = 12
"""For one unit. The checks after that are left to the search by running."""
_NO_NEEDS = (Rule.FALSY_DEFAULT, Rule.SUGGESTED_CLAIM, Rule.INVARIANT)


class Prover:
    """`unroll` gives the same unit with its loops written out, or None if that is too large."""

    def __init__(
        self, solver: Solver, procedure: Procedure, unroll: Callable[[], Procedure | None]
    ) -> None:
        self.solver, self.procedure, self._unroll = solver, procedure, unroll
        self.checks = _by_check(procedure)
        self._has_invariants = not procedure.loops
        self._possible: dict[tuple[Term, ...], bool] = {}
        self._witnesses_left = _MOST_WITNESSES
        self._settle_induction()

    def proof(self, *, with_witnesses: bool = True) -> Proof:
        if not with_witnesses:
            self._witnesses_left = 0
        results = tuple(self._decide(ways) for ways in self.checks.values())
        procedure = self.procedure
        followed = tuple(ref for ref, in_full in procedure.followed.items() if in_full)
        samples = tuple(self._samples(results)) if with_witnesses else ()
        return Proof(procedure.unit, results, self._summary(results), samples, followed)

    def counterexamples(self, check: CheckId) -> Iterator[Counterexample]:
        """From the unrolled procedure if there is one, since only those can be sure."""
        ways = self.checks.get(check, [])
        worth_unrolling = self.procedure.cut and any(way.certain is not FALSE for way in ways)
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
        ways = self.checks.get(check, [])
        return self.solver.standalone(
            [t.or_(*(t.and_(*way.path, t.not_(way.goal)) for way in ways))]
        )

    @cached_property
    def _unrolled(self) -> Procedure | None:
        return self._unroll()

    def _infer_invariants(self) -> bool:
        """Whether anything was learnt."""
        if self._has_invariants:
            return False
        self._has_invariants = True
        invariants.infer(self.solver, self.procedure.loops)
        return True

    def _settle_induction(self) -> None:
        """Recursive calls may assume the postconditions if, assuming them, each is proven."""
        flag = self.procedure.induction
        if flag is None:
            return
        self._infer_invariants()
        posts = [way for way in self.procedure.obligations if way.id.rule is Rule.POSTCONDITION]
        answers = (self.solver.ask([flag, *way.path, t.not_(way.goal)]) for way in posts)
        if all(answer.status is Status.UNSAT for answer in answers):
            self.solver.facts[flag] = [flag]

    def _refute(self, way: Obligation) -> Answer:
        guards = self.procedure.guards
        tracked = [part for part in dict.fromkeys(way.path) if part in guards]
        premises = [*(part for part in way.path if part not in guards), t.not_(way.goal)]
        may_learn = not self._has_invariants and self._is_after_loop(way)
        answer = self.solver.ask(premises, tracked=tracked, deep=False if may_learn else None)
        if may_learn and answer.status is not Status.UNSAT:
            self._infer_invariants()
            answer = self.solver.ask(premises, tracked=tracked)
        return answer

    def _is_after_loop(self, way: Obligation) -> bool:
        first = min(loop.invariant.stamp for loop in self.procedure.loops)
        return any(part.newest >= first for part in way.path)

    def _decide(self, ways: list[Obligation]) -> CheckResult:
        guards: dict[str, None] = {}
        for way in sorted(
            (each for each in ways if each.goal is not TRUE), key=lambda each: not each.hopeless
        ):
            if way.hopeless:
                return self._hopeless(way, ways)
            answer = (
                Answer(Status.UNSAT, {}, (way.goal,)) if way.goal in way.path else self._refute(way)
            )
            if answer.status is not Status.UNSAT:
                return self._unproven(way, ways, answer)
            named = self.procedure.guards
            guards.update({named[part]: None for part in answer.core if part in named})
        return self._proven(ways, tuple(guards))

    def _proven(self, ways: list[Obligation], guards: tuple[str, ...]) -> CheckResult:
        first, guesses = ways[0], _guesses(ways)
        asked = any(way.goal is not TRUE for way in ways)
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
        on_inputs = (
            all(each.goal is TRUE or each.goal is way.goal for each in ways) and not way.goal.newest
        )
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
        result = CheckResult(
            way.id,
            Verdict.UNKNOWN,
            way.goal_text,
            way.failure_text,
            reason=self._reason(way, answer),
            guessed=bool(_guesses(ways)),
        )
        by_flags = way.id.rule is Rule.NON_TERMINATION
        if not (way.goal is FALSE or by_flags or any(map(inputs.is_input, t.subterms([way.goal])))):
            if way.certain is FALSE or not self.procedure.cut:
                return result
        if way.id.rule not in _NO_NEEDS and not by_flags and (need := self._need(way, ways)):
            result = replace(result, verdict=Verdict.REQUIRES, requires=need.text)
        if self._witnesses_left > 0:
            self._witnesses_left -= 1
            found = tuple(islice(self.counterexamples(way.id), 1))
            result = replace(result, counterexamples=found)
            if found and found[0].exact:
                result = replace(result, verdict=Verdict.VIOLATED, reason="")
        always = (
            not by_flags
            and answer.status is Status.SAT
            and result.counterexamples
            and all(
                self.solver.ask([*each.path, each.goal], deep=False).status is Status.UNSAT
                for each in ways
            )
        )
        return replace(result, always=bool(always))

    def _reason(self, way: Obligation, answer: Answer) -> str:
        if answer.status is Status.UNKNOWN:
            return (
                f"an error in the solver: {answer.error}" if answer.error else "the solver's budget"
            )
        reasons = self.procedure.reasons
        for roots in ([way.goal], way.path):
            terms = sorted(t.subterms(roots), key=lambda term: -term.stamp)
            if reason := next(
                (reasons[term.op] for term in terms if term.free and reasons.get(term.op)), ""
            ):
                return reason
        if way.certain is not TRUE:
            return "code on the way that may not return"
        return "no input was found that is sure to fail"

    def _need(self, way: Obligation, ways: list[Obligation]) -> Condition | None:
        """The first proposed condition that proves the check and still lets a run reach it."""
        failure = t.or_(*(t.and_(*each.path, t.not_(each.goal)) for each in ways))
        proposed = [
            each for each in way.needs() if not each.term.is_literal and not each.term.newest
        ]
        excluded = invariants.always_true(
            self.solver, [failure], [t.not_(each.term) for each in proposed]
        )
        reached = (
            t.or_(*(t.and_(*each.path) for each in ways))
            if way.goal is not FALSE
            else t.and_(*self.procedure.premises)
        )
        enough = (each for each in proposed if t.not_(each.term) in excluded)
        return next((each for each in enough if self._is_possible((reached, each.term))), None)

    def _summary(self, results: Sequence[CheckResult]) -> Summary:
        procedure = self.procedure
        needs = dict.fromkeys(
            each.requires
            for each in results
            if each.requires
            and each.verdict is not Verdict.PROVEN
            and each.requires != _guesses(self.checks[each.id])
            and not self.checks[each.id][0].hopeless
        )
        if not self._is_possible(procedure.premises):
            return Summary()
        stated = [
            each.id.claim
            for each in results
            if each.id.rule is Rule.POSTCONDITION and each.verdict is Verdict.PROVEN
        ]
        return Summary(
            tuple(needs)[:_MOST_NEEDS],
            tuple(dict.fromkeys([*stated, *self._promises()])),
            procedure.pure,
        )

    def _promises(self) -> list[str]:
        groups, path = self.procedure.promises, self.procedure.exit
        claims = [each.term for group in groups for each in group]
        if not claims:
            return []
        if any(not claim.is_literal for claim in claims):
            self._infer_invariants()
        proven = invariants.always_true(
            self.solver, path, [each for each in claims if each is not FALSE]
        )
        if proven and not self._is_possible(path):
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


def _guesses(ways: Sequence[Obligation]) -> str:
    return ", ".join(dict.fromkeys(guess for way in ways for guess in way.guesses))
