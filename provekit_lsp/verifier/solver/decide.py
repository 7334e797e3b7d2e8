"""Prove a check, or say why that was not possible."""

from __future__ import annotations

from dataclasses import replace

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import LoopCut, Obligation, Procedure
from provekit_lsp.ir.proofs import CheckResult, Rule, Verdict
from provekit_lsp.ir.terms import FALSE, TRUE, Term
from provekit_lsp.verifier.solver import invariants
from provekit_lsp.verifier.solver.checks import Check, is_precise
from provekit_lsp.verifier.solver.solver import Answer, Solver, Status

_SHARE_FOR_INVARIANTS = 0.6


class Decider:
    """Loop invariants are costly, so they are inferred only once something may need them."""

    def __init__(self, solver: Solver, procedure: Procedure) -> None:
        self.solver, self.procedure = solver, procedure
        self._heads = {q.head for loop in procedure.loops for q in loop.quantities}
        self._has_invariants = not procedure.loops
        self._possible: dict[tuple[Term, ...], bool] = {(): True}
        self._settle_induction()

    def decide(self, check: Check) -> tuple[CheckResult, Obligation | None]:
        """The result, and the way on which the solver could not prove the check."""
        if hopeless := next(
            (obligation for obligation in check.obligations if obligation.hopeless), None
        ):
            return _without_asking(check, hopeless), None
        named, guards = self.procedure.guards, dict[str, None]()
        for obligation in check.obligations:
            answer = self._refute(obligation)
            if answer.status is not Status.UNSAT:
                result = _unknown(obligation, self._reason(obligation, answer))
                return replace(result, guessed=bool(check.guesses)), obligation
            guards.update({named[part]: None for part in answer.core if part in named})
        return self._proven(check, tuple(guards)), None

    def is_possible(self, *premises: Term) -> bool:
        if premises not in self._possible:
            answer = self.solver.ask(premises, deep=False)
            self._possible[premises] = answer.status is not Status.UNSAT
        return self._possible[premises]

    def depends_on_loops(self, *terms: Term) -> bool:
        return not self._heads.isdisjoint(t.subterms(terms))

    def infer_invariants(self) -> None:
        if not self._has_invariants:
            self._has_invariants = True
            with self.solver.spending(_SHARE_FOR_INVARIANTS):
                invariants.infer(self.solver, self._relevant_loops())

    def _relevant_loops(self) -> list[LoopCut]:
        """The loops, with only the quantities that some check or promise can depend on."""
        procedure = self.procedure
        paths = [
            obligation
            for obligation in procedure.obligations
            if obligation.goal is not TRUE and not obligation.hopeless
        ]
        tests = (part for obligation in paths for part in obligation.path)
        roots = [
            *(each.term for group in procedure.postconditions for each in group),
            *(each.falls for loop in procedure.loops for each in loop.measures),
            *(obligation.goal for obligation in paths),
            *(part for part in tests if part in procedure.guards or part.op != "or"),
        ]
        used = self.solver.cone(roots)[0]
        for loop in sorted(procedure.loops, key=lambda each: -each.invariant.stamp):
            kept = [q for q in loop.quantities if q.head in used]
            used |= t.subterms(term for q in kept for term in (q.before, q.after))
        return [
            loop
            if loop.thorough
            else replace(loop, quantities=tuple(q for q in loop.quantities if q.head in used))
            for loop in procedure.loops
        ]

    def _settle_induction(self) -> None:
        """Recursive calls may assume the postconditions if, assuming them, each is proven."""
        flag = self.procedure.induction
        if flag is None:
            return
        self.infer_invariants()
        posts = (
            obligation
            for obligation in self.procedure.obligations
            if obligation.id.rule is Rule.POSTCONDITION
        )
        fails = t.or_(*(t.and_(*obligation.path, t.not_(obligation.goal)) for obligation in posts))
        if self.solver.ask([flag, fails]).status is Status.UNSAT:
            self.solver.facts[flag] = [flag]

    def _refute(self, obligation: Obligation) -> Answer:
        if _is_plain(obligation):
            return Answer(Status.UNSAT, core=(obligation.goal,))
        guards, precise = self.procedure.guards, is_precise(obligation.goal)
        tracked = [part for part in dict.fromkeys(obligation.path) if part in guards]
        premises = [
            *(part for part in obligation.path if part not in guards),
            t.not_(obligation.goal),
        ]
        may_learn = not self._has_invariants and self._is_after_loop(obligation)
        has_claims = any(loop.claims for loop in self.procedure.loops)
        if may_learn and (precise or has_claims or self.depends_on_loops(obligation.goal)):
            answer = self.solver.ask(premises, tracked=tracked, deep=False)
            if answer.status is Status.UNSAT:
                return answer
            self.infer_invariants()
        return self.solver.ask(premises, tracked=tracked, deep=None if precise else False)

    def _is_after_loop(self, obligation: Obligation) -> bool:
        first = min(loop.invariant.stamp for loop in self.procedure.loops)
        return any(part.newest >= first for part in obligation.path)

    def _proven(self, check: Check, guards: tuple[str, ...]) -> CheckResult:
        first, guesses = check.obligations[0], check.guesses
        return CheckResult(
            check.id,
            Verdict.REQUIRES if guesses else Verdict.PROVEN,
            first.goal_text,
            first.failure_text,
            requires=guesses,
            guessed=bool(guesses),
            guards=guards,
            assumptions=tuple(self.procedure.assumptions),
            vacuous=self._is_vacuous(check),
        )

    def _is_vacuous(self, check: Check) -> bool:
        """Code that cannot be reached proves nothing, unless not being reached is the claim."""
        if not self.is_possible(*self.procedure.premises):
            return True
        paths = check.obligations
        if (
            check.id.calls
            or all(map(_is_plain, paths))
            or any(obligation.goal is FALSE for obligation in paths)
        ):
            return False
        return not any(self.is_possible(*obligation.path) for obligation in paths)

    def _reason(self, obligation: Obligation, answer: Answer) -> str:
        if answer.error:
            return f"an error in the solver: {answer.error}"
        if answer.status is Status.UNKNOWN:
            return "the solver's budget"
        if obligation.id.rule is Rule.NON_TERMINATION:
            return "no measure was found that each step lowers"
        reasons = self.procedure.reasons
        for roots in ([obligation.goal], obligation.path):
            named = (term for term in t.subterms(roots) if term.free and reasons.get(term.op))
            if latest := max(named, key=lambda term: term.stamp, default=None):
                return reasons[latest.op]
        if obligation.certain is FALSE and obligation.id.rule is Rule.NULL_DEREFERENCE:
            return "it may be missing, though no run is known to fail"
        if obligation.certain is not TRUE:
            return "code on the way that may not return"
        return "no input was found that is sure to fail"


def _is_plain(obligation: Obligation) -> bool:
    return obligation.goal is TRUE or obligation.goal in obligation.path


def _unknown(obligation: Obligation, reason: str) -> CheckResult:
    texts = obligation.goal_text, obligation.failure_text
    return CheckResult(
        obligation.id, Verdict.UNKNOWN, *texts, reason=reason, latent=obligation.latent
    )


def _without_asking(check: Check, obligation: Obligation) -> CheckResult:
    """A goal about an untyped parameter is itself what the function requires."""
    result = _unknown(obligation, obligation.hopeless)
    if check.id.rule is Rule.UNCHECKED:
        doubted = next((each for each in check.obligations if not each.assumed), None)
        if doubted is not None:
            return _unknown(doubted, doubted.hopeless)
        return replace(result, verdict=Verdict.REQUIRES, reason="")
    if obligation.goal.newest or not all(
        each.goal in (TRUE, obligation.goal) for each in check.obligations
    ):
        return result
    for need in obligation.preconditions:
        if need.term is obligation.goal:
            return replace(result, verdict=Verdict.REQUIRES, requires=need.text, guessed=True)
    return result
