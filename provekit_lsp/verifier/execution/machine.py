"""The symbolic machine, as operations and evaluation see it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Final

from provekit_lsp.ir import code, printer
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.source import NO_SITE, Ref, Site
from provekit_lsp.ir.terms import FALSE, TRUE, Sort, Term
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.obligations import (
    AS_PROGRAM,
    AsClaim,
    Hazard,
    Ledger,
    Plain,
    Purpose,
)
from provekit_lsp.verifier.execution.semantics import Semantics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.memory import Memory
from provekit_lsp.verifier.execution.state.paths import State, merge
from provekit_lsp.verifier.execution.state.quantifiers import Quantifiers
from provekit_lsp.verifier.execution.state.store import Options, Store
from provekit_lsp.verifier.execution.state.values import Case, Value

_MAKE_NAN = (Rule.DIVISION_BY_ZERO, Rule.DOMAIN_ERROR)


@dataclass(slots=True)
class Catcher:
    """An open `try`. `raised` gathers the states that leave its body by an exception."""

    handlers: tuple[code.Handler, ...]
    raised: list[tuple[State, str]] = field(default_factory=list)


class Machine(Store):
    """Control flow and checks. `evaluation.executor` supplies the abstract methods."""

    def __init__(
        self,
        program: Program,
        semantics: Semantics,
        unit: Unit,
        options: Options,
        purpose: Purpose = AS_PROGRAM,
    ) -> None:
        super().__init__(program, semantics.traits, unit, options)
        self.semantics: Final = semantics
        self.memory: Final = Memory(self)
        self.quantifiers: Final = Quantifiers(self)
        self.ledger: Final = Ledger()
        self.catchers: list[Catcher] = []
        self._purpose = purpose

    @abstractmethod
    def evaluate(self, expr: code.Expr) -> Value: ...

    @abstractmethod
    def test(self, expr: code.Expr) -> Term:
        """Evaluate a condition."""

    @abstractmethod
    def execute(self, block: code.Block) -> Value:
        """Gives a placeholder, so that a block can be an arm of `branch`."""

    @abstractmethod
    def call(self, callee: Value, arguments: Arguments) -> Value: ...

    @abstractmethod
    def call_unit(self, ref: Ref, arguments: Arguments) -> Value: ...

    @property
    def purpose(self) -> Purpose:
        return self._purpose

    def collect_jumps(
        self, jump: code.Break | code.Continue, run: Callable[[], object]
    ) -> list[State]:
        """The states in which `run` makes this jump, and the one in which it ends."""
        jumps = self.frame.jumps
        outer, jumps[jump] = jumps.get(jump), []
        run()
        states = jumps.pop(jump)
        if outer is not None:
            jumps[jump] = outer
        return [*states, self.state]

    def unknown(self, reason: str, of: Type = Basic.ANY) -> Value:
        return self.memory.unknown(reason, of)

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
        self.memory.havoc(reason)
        self.may_throw()
        return self.unknown(reason, result)

    def require(self, goal: Term, site: Site, hazard: Hazard, hopeless: str = "") -> None:
        """Check a condition whose failure raises."""
        self.check(goal, site, hazard, hopeless)
        self.throw_unless(goal, hazard.exception)

    def check(self, goal: Term, site: Site, hazard: Hazard, hopeless: str = "") -> None:
        if self.state.dead:
            return
        match self._purpose:
            case AsClaim(check, texts) if goal is not TRUE:
                self.ledger.add(self, check, goal, texts, hopeless)
            case Plain.AS_PROGRAM if self._is_reported(goal, site, hazard):
                check = CheckId(hazard.rule, self.frame.node(site), self.frame.calls)
                if not hazard.exception and hazard.rule in _MAKE_NAN:
                    self.ledger.silent.add(check)
                self.ledger.add(self, check, goal, self._words(hazard), hopeless, hazard.need)

    def _is_reported(self, goal: Term, site: Site, hazard: Hazard) -> bool:
        """Not if it is made up, holds plainly in a callee, or is meant to fail."""
        frame = self.frame
        is_users = frame.node(site).site != NO_SITE and (site == NO_SITE or not frame.is_model)
        is_plain = goal is TRUE and (
            bool(frame.calls) or (frame.is_model and self._is_constant(hazard.need))
        )
        return is_users and not is_plain and not self.is_intended(hazard.exception, frame)

    def _words(self, hazard: Hazard) -> tuple[str, str]:
        about, need = [self.show(expr) for expr in hazard.about], hazard.need
        goal = hazard.goal.format(*about) if hazard.goal or not need else self.show(need)
        return goal, hazard.failure.format(*about)

    def show(self, expr: code.Expr) -> str:
        text = printer.show(expr, self.semantics.dialect)
        if self.frame.is_model or printer.ELIDED in text:
            return printer.show(self.frame.in_user_terms(expr), self.semantics.dialect)
        return text

    @contextmanager
    def aside(self, state: State | None = None, purpose: Purpose | None = None) -> Iterator[None]:
        """Run on a copy of a state, with no handlers, and then go on as if nothing had happened."""
        saved = self.state, self.frame, self.catchers
        self.state, self.catchers = (state or self.state).fork(), []
        try:
            with self.evaluating(purpose or self._purpose):
                yield
        finally:
            self.state, self.frame, self.catchers = saved

    @contextmanager
    def evaluating(self, purpose: Purpose) -> Iterator[None]:
        outer, self._purpose = self._purpose, purpose
        try:
            yield
        finally:
            self._purpose = outer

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
