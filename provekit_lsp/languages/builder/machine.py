"""The symbolic machine: control flow, checks, and the making of unknown values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from provekit_lsp.ir import code, printer
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import Condition, Obligation, Procedure
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.proofs import CheckId, Rule, Suggestions, Summary
from provekit_lsp.ir.source import NO_SITE, Ref, Site
from provekit_lsp.ir.terms import FALSE, TRUE, Sort, Term
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.builder import values as v
from provekit_lsp.languages.builder.closures import Closures
from provekit_lsp.languages.builder.frames import Frame
from provekit_lsp.languages.builder.heap import Forget
from provekit_lsp.languages.builder.memory import Memory
from provekit_lsp.languages.builder.quantifiers import Quantifiers
from provekit_lsp.languages.builder.semantics import Semantics
from provekit_lsp.languages.builder.state import State, merge
from provekit_lsp.languages.builder.values import Case, Value

ASSERTION_ERROR = "AssertionError"

MOST_WORK = 60_000
"""Expressions evaluated and merged reads made for one unit, with all inlining and repetition."""
MOST_TERMS = 100_000
_SHARE_WHEN_UNROLLED = 0.08


class TooComplex(Exception):
    """The unit cannot be modelled. The message says why, as a noun phrase."""


class Derived(Protocol):
    """What has been proven about other code."""

    def summary(self, ref: Ref) -> Summary: ...

    def invariants(self, cls: Ref) -> tuple[str, ...]: ...


@dataclass(slots=True)
class Catcher:
    """An open `try`. `raised` gathers the states that leave its body by an exception."""

    handlers: tuple[code.Handler, ...]
    raised: list[tuple[State, str]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Hazard:
    """How to word a check. `failure` and `goal` have a `{}` for each of `about`.

    `need` is the goal as an expression, and stands in for `goal` when that is empty.
    """

    rule: Rule
    failure: str
    about: tuple[code.Expr, ...] = ()
    need: code.Expr | None = None
    goal: str = ""
    exception: str = ""


class Machine:
    """Holds one run. With `unroll`, loops are cut short and the run is only good for witnesses."""

    def __init__(
        self,
        program: Program,
        semantics: Semantics,
        unit: Unit,
        derived: Derived | None,
        suggestions: Suggestions,
        unroll: bool,
    ) -> None:
        self.program = program
        self.semantics, self.traits = semantics, semantics.traits
        self.derived = derived
        self.suggestions = suggestions
        self.unroll = unroll
        self.allowance = _SHARE_WHEN_UNROLLED if unroll else 1.0
        self.out = Procedure(unit.ref, program.class_, semantics.traits.utf16)
        self.stamp = 0
        self.steps = 0
        self._work, self._terms_elsewhere = 0, t.count()
        self.state = State((), frozenset(), {}, Forget(None, 0))
        self.entry = self.frame = Frame(0, unit.function, unit, program)
        self.memory = Memory(self)
        self.closures = Closures(self)
        self.quantifiers = Quantifiers(self)
        self.catchers: list[Catcher] = []
        self.emit: Callable[[Value], None] | None = None
        self.on_entry: State | None = None
        self.muted = False
        self.interruptible = not unroll
        self.claim: tuple[CheckId, str, str] | None = None
        self.guessed: dict[tuple[int, str], str] = {}
        self.defaulted: dict[Term, CheckId] = {}
        self.trusted_fields: Collection[str] = ()
        self.field_writes: dict[str, bool] | None = None
        self.silent: set[CheckId] = set()
        self.has_guessed = False
        self.excused: set[CheckId] = set()
        self.propose: Callable[[code.Expr | None, Frame], Sequence[Condition]] = lambda *_: ()

    def tick(self) -> int:
        self.stamp += 1
        return self.stamp

    def step(self) -> None:
        self.steps += 1
        self.spend()

    def spend(self) -> None:
        self._work += 1
        if not self.is_thrifty(self.allowance):
            raise TooComplex("the size of this function")

    def is_thrifty(self, share: float) -> bool:
        """Whether less than this share of the limits is used."""
        terms = t.count() - self._terms_elsewhere
        return self._work < share * MOST_WORK and terms < share * MOST_TERMS

    def symbol(self, sort: Sort, reason: str, *args: Term) -> Term:
        stamp = self.tick()
        if reason:
            self.out.reasons[f"u{stamp}"] = reason
        return t.free(f"u{stamp}", sort, *args, stamp=stamp)

    def unknown(self, reason: str, of: Type = Basic.ANY) -> Value:
        return self.memory.view(self.symbol(Sort.INT, reason), of)

    def fact(self, about: Term, fact: Term) -> None:
        if fact is not TRUE and fact not in (facts := self.out.facts.setdefault(about, [])):
            facts.append(fact)

    def fact_here(self, about: Term, fact: Term) -> None:
        """A fact that would say too much about the other terms in it, on other paths."""
        self.fact(about, t.implies(t.and_(*self.state.path), fact))

    def rely_on(self, assumption: str) -> None:
        self.out.assumptions[assumption] = None

    def guess(self, text: str) -> None:
        """From here on, whatever is proven holds only if `text` does."""
        self.has_guessed = True
        if text not in self.state.guesses:
            self.state.guesses += (text,)

    def assume(self, condition: Term) -> None:
        self.state.assume(condition)

    def stop(self) -> Value:
        """No run goes on from here."""
        self.state = self.state.fork(FALSE)
        return ()

    def branch(
        self, test: Term, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        test = self.state.decide(test)
        if test.is_literal:
            return then() if test is TRUE else otherwise()
        start, ends = self.state, []
        for condition, run in ((test, then), (t.not_(test), otherwise)):
            self.state = start.fork(condition)
            value = () if self.state.dead else run()
            ends.append((self.state, value))
        return self.join(ends)

    def dispatch(self, value: Value, run: Callable[[Case], Value]) -> Value:
        """Run once for each case, and merge the results."""
        if not value or self.state.dead:
            return self.stop()
        if len(value) == 1:
            return run(value[0])
        return self.branch(
            value[0].guard, lambda: run(value[0]), lambda: self.dispatch(value[1:], run)
        )

    def each_case(self, value: Value, run: Callable[[Case], None]) -> Value:
        """`dispatch`, for what is done only for its effects."""

        def giving_nothing(case: Case) -> Value:
            run(case)
            return v.NONE

        return self.dispatch(value, giving_nothing)

    def join(self, ends: Iterable[tuple[State, Value]]) -> Value:
        """Go on from all of these states. Later ones are merged first, as they forked last."""
        live = [end for end in ends if not end[0].dead]
        if not live:
            return self.stop()
        state, value = live.pop()
        for other, other_value in reversed(live):
            state, test = merge(other, state)
            value = v.choose(test, other_value, value)
        self.state = state
        return value

    def join_states(self, states: Iterable[State]) -> None:
        self.join((state, ()) for state in states)

    def truth(self, value: Value) -> Term:
        return v.holds(value, lambda case: self.semantics.truth(self, case))

    def throw(self, exception: str) -> Value:
        """Raise an exception of this class, or of an unknown one if the name is empty."""
        if self.catchers and not self.state.dead:
            self.catchers[-1].raised.append((self.state, exception))
        return self.stop()

    def throw_unless(self, condition: Term, exception: str) -> None:
        if self.catchers and not (failing := self.state.fork(t.not_(condition))).dead:
            self.catchers[-1].raised.append((failing, exception))
        self.assume(condition)

    def may_throw(self, exception: str = "") -> None:
        self.state.certain = FALSE
        if self.catchers:
            self.throw_unless(self.symbol(Sort.BOOL, "an exception"), exception)

    def unknown_call(self, reason: str, given: Iterable[Value], result: Type = Basic.ANY) -> Value:
        """Code that may raise, and may change everything that it can reach."""
        for value in given:
            self.memory.escape(value)
        self.memory.forget(reason)
        self.may_throw()
        return self.unknown(reason, result)

    def require(self, goal: Term, site: Site, hazard: Hazard, hopeless: str = "") -> None:
        """Check a condition whose failure raises."""
        self.check(goal, site, hazard, hopeless)
        self.throw_unless(goal, hazard.exception)

    def check(self, goal: Term, site: Site, hazard: Hazard, hopeless: str = "") -> None:
        frame, state = self.frame, self.state
        node = frame.node(site)
        if self.muted or state.dead:
            return
        if self.claim is not None:
            if goal is not TRUE:
                self.oblige(self.claim[0], goal, *self.claim[1:], hopeless=hopeless)
            return
        if node.site == NO_SITE or (frame.is_model and site != NO_SITE):
            return
        if (frame.calls and goal is TRUE) or self.is_intended(hazard.exception, frame):
            return
        if frame.is_model and goal is TRUE and self._is_constant(hazard.need):
            return
        about = [self.show(expr) for expr in hazard.about]
        need = hazard.need
        goal_text = hazard.goal.format(*about) if hazard.goal or not need else self.show(need)
        check = CheckId(hazard.rule, node, frame.calls)
        if not hazard.exception and hazard.rule in (Rule.DIVISION_BY_ZERO, Rule.DOMAIN_ERROR):
            self.silent.add(check)
        self.oblige(
            check,
            goal,
            goal_text,
            hazard.failure.format(*about),
            hopeless=hopeless,
            need=need,
        )

    def oblige(
        self,
        check: CheckId,
        goal: Term,
        goal_text: str,
        failure_text: str,
        hopeless: str = "",
        need: code.Expr | None = None,
    ) -> None:
        state, frame = self.state, self.frame
        self.out.obligations.append(
            Obligation(
                check,
                state.path,
                goal,
                state.certain,
                goal_text,
                failure_text,
                state.guesses,
                hopeless,
                () if goal is TRUE else self._values_in_scope(),
                lambda: self.propose(need, frame),
            )
        )

    def show(self, expr: code.Expr) -> str:
        text = printer.show(expr, self.semantics.dialect)
        if self.frame.is_model or printer.ELIDED in text:
            return printer.show(self.frame.in_user_terms(expr), self.semantics.dialect)
        return text

    @contextmanager
    def aside(self, state: State | None = None) -> Iterator[None]:
        """Run on a copy of a state, with no handlers, and then go on as if nothing had happened."""
        saved = self.state, self.frame, self.catchers, self.muted, self.claim
        self.state, self.catchers = (state or self.state).fork(), []
        try:
            yield
        finally:
            self.state, self.frame, self.catchers, self.muted, self.claim = saved

    def is_intended(self, exception: str, where: Frame) -> bool:
        """Whether the code catches or documents this exception."""
        if not exception:
            return False
        clauses = [handler.catches for catcher in self.catchers for handler in catcher.handlers]
        for frame in where.callers():
            if raises := frame.function.raises:
                clauses.append(() if "*" in raises else raises)
        return any(self.semantics.catches(clause, exception) for clause in clauses)

    def _is_constant(self, need: code.Expr | None) -> bool:
        nodes = walk(self.frame.in_user_terms(need) if need else ())
        return not any(isinstance(node, code.Local) for node in nodes)

    def _values_in_scope(self) -> tuple[Condition, ...]:
        frame = next(frame for frame in self.frame.callers() if not frame.is_model)
        return tuple(
            Condition(name.partition("#")[0], value[0].term)
            for (number, name), value in self.state.variables.items()
            if number == frame.number
            and len(value) == 1
            and value[0].shape in (Basic.INT, Basic.FLOAT, Basic.BOOL)
            and not name.startswith("%")
        )
