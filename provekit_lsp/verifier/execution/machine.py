"""The symbolic machine, as operations and evaluation see it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Final

from provekit_lsp.ir import code, printer
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import Condition
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.source import NO_SITE, Ref, Site
from provekit_lsp.ir.terms import FALSE, TRUE, Sort, Term
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution import handlers
from provekit_lsp.verifier.execution.obligations import (
    AS_PROGRAM,
    AsClaim,
    Handover,
    Hazard,
    Ledger,
    Plain,
    Purpose,
    literally,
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
_UNGUARDED_IN_MODELS = (Rule.NULL_DEREFERENCE, Rule.TYPE_ERROR, Rule.CHANGED_WHILE_ITERATING)
"""A model guards its own operations against all else."""
_ANY_ERROR = "Exception"


@dataclass(slots=True)
class Catcher:
    """An open `try`. `raised` gathers the states that leave its body by an exception."""

    handlers: tuple[code.Handler, ...]
    raised: list[tuple[State, str]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class RecursiveCall:
    """`falls` says of each proposed measure that the call lowers it. The prover defines `cut`,
    as it does a loop's invariant, and `ends` holds if one measure falls at every such call."""

    falls: tuple[Term, ...]
    cut: Term
    ends: Term


class Machine(Store):
    """Control flow and checks. `evaluation.executor` supplies the abstract methods.

    `on_handover` is told whenever an exception leaves the entry, or other code is about to run.
    """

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
        self.on_handover: Callable[[Handover], None] | None = None
        self.on_entry: State | None = None
        self.recursion: Final[list[RecursiveCall]] = []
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
        self.pass_on([(self.state, exception)])
        return self.stop()

    def pass_on(self, raised: Iterable[tuple[State, str]]) -> None:
        """Send exceptions to the nearest open `try`, or else out of the entry."""
        for state, exception in (each for each in raised if not each[0].dead):
            if self.catchers:
                self.catchers[-1].raised.append((state, exception))
            elif self.on_handover:
                with self.aside(state):
                    self.hand_over(Handover.RAISE)

    def hand_over(self, how: Handover) -> None:
        watcher, self.on_handover = self.on_handover, None
        if watcher and not self.state.dead:
            watcher(how)
        self.on_handover = watcher

    def note_raise(self, exception: str) -> None:
        """The code raises this on purpose, so it joins the derived contract unless it is caught."""
        is_entrys = self._purpose is AS_PROGRAM and self.frame.callers()[-1] is self.entry
        if is_entrys and not self._is_swallowed(exception):
            name = exception or "an exception"
            self.out.raises.append(Condition(name, t.and_(*self.state.path)))

    def throw_unless(self, condition: Term, exception: str) -> None:
        if self.catchers and not (failing := self.state.fork(t.not_(condition))).dead:
            self.catchers[-1].raised.append((failing, exception))
        self.assume(condition)

    def may_throw(self, exception: str = "", what: str = "", *, assumed: bool = False) -> None:
        """The operation in hand has no model that says when it fails. `what` may name it."""
        self.unchecked(what and f"{what} does not raise", exception, assumed=assumed)
        if not self.catchers:
            self.hand_over(Handover.MAYBE)
        self.may_end(exception)

    def may_end(self, exception: str = "") -> None:
        """Something may be raised here that is accounted for elsewhere."""
        self.state.certain = FALSE
        if self.catchers:
            self.throw_unless(self.symbol(Sort.BOOL, "an exception"), exception)

    def unchecked(
        self, goal: str = "", exception: str | None = "", *, assumed: bool = False
    ) -> None:
        """Keep the entry from its tick. Within a callee, this is said of the entry's call.

        With no `exception`, nothing is raised here, so no handler can excuse it.
        """
        if self._purpose is not AS_PROGRAM or self.state.dead:
            return
        frame = self._users_frame
        if exception is None or not self.is_intended(exception or _ANY_ERROR, frame):
            node = frame.calls[0] if frame.calls else frame.node(frame.site)
            check = CheckId(Rule.UNCHECKED, node)
            goal = goal or f"{self._operation_text} does not fail"
            goal = f"{goal}, in {frame.unit.function.name}" if frame.calls else goal
            reason = "it is not modelled"
            self.ledger.add(self, check, FALSE, (goal, "fails"), reason, assumed=assumed)

    def refuse(self, failure: str, exception: str = "TypeError") -> Value:
        """The operation in hand rejects values of these types."""
        if self.state.guesses:
            # More likely the guess is wrong than the code.
            self.unchecked(exception=exception)
        else:
            goal = f"{self._operation_text} gets values that it accepts"
            failure, goal = map(literally, (failure, goal))
            self.check(
                FALSE, self.site, Hazard(Rule.TYPE_ERROR, failure, (), None, goal, exception)
            )
        return self.throw(exception)

    @property
    def site(self) -> Site:
        """Of the operation in hand. A model has none of its own."""
        return NO_SITE if self.frame.is_model else self.frame.site

    @property
    def _users_frame(self) -> Frame:
        return next((each for each in self.frame.callers() if not each.is_model), self.entry)

    @property
    def _operation_text(self) -> str:
        frame = self._users_frame
        at = getattr(frame.at, "iterable", frame.at)
        if not isinstance(at, code.Expr):
            return "this statement"
        return f"`{printer.show(frame.in_user_terms(at), self.semantics.dialect)}`"

    def unknown_call(
        self,
        reason: str,
        given: Iterable[Value],
        result: Type = Basic.ANY,
        how: Handover = Handover.MAYBE,
    ) -> Value:
        """Code that may raise, and may change everything that it can reach."""
        self.unchecked(f"{reason} does not raise", assumed=True)
        self.run_other_code(reason, given, how)
        return self.outside_value(reason, result)

    def outside_value(self, reason: str, of: Type) -> Value:
        return self.memory.given(self.symbol(Sort.INT, reason), of)

    def run_other_code(self, reason: str, given: Iterable[Value], how: Handover) -> None:
        for value in given:
            self.memory.escape(value)
        self.hand_over(how)
        self.memory.havoc(reason)
        self.may_end()

    def require(self, goal: Term, site: Site, hazard: Hazard, hopeless: str = "") -> None:
        """Check a condition whose failure raises."""
        self.check(goal, site, hazard, hopeless)
        if (
            self.on_handover
            and not self.catchers
            and self.is_intended(hazard.exception, self.frame)
        ):
            self.pass_on([(self.state.fork(t.not_(goal)), hazard.exception)])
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
                self._add(check, goal, hazard, hopeless)

    def _add(self, check: CheckId, goal: Term, hazard: Hazard, hopeless: str) -> None:
        takers = self._handlers_of(hazard.exception) if hazard.exception else []
        certain = self.state.certain
        if not all(map(handlers.always_raises, takers)):
            self.state.certain = FALSE
        words = self._words(hazard)
        latent = hazard.latent or bool(takers)
        self.ledger.add(self, check, goal, words, hopeless, hazard.need, latent=latent)
        self.state.certain = certain

    def _is_reported(self, goal: Term, site: Site, hazard: Hazard) -> bool:
        """Not if it is made up, holds plainly in a callee, or is meant to fail."""
        frame = self.frame
        is_models = frame.is_model and site != NO_SITE
        if is_models and (hazard.rule not in _UNGUARDED_IN_MODELS or goal is TRUE):
            return False
        if frame.node(site).site == NO_SITE:
            return False
        is_plain = goal is TRUE and (
            bool(frame.calls) or (frame.is_model and self._is_constant(hazard.need))
        )
        return not is_plain and not self.is_intended(hazard.exception, frame)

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
        """Whether the code deals with this exception, or documents it."""
        if not exception:
            return False
        documented = (frame.function.raises for frame in where.callers())
        return self._is_swallowed(exception) or any(
            self.semantics.catches(() if "*" in raises else raises, exception)
            for raises in documented
            if raises
        )

    def _is_swallowed(self, exception: str) -> bool:
        return not all(map(handlers.lets_failure_out, self._handlers_of(exception or _ANY_ERROR)))

    def _handlers_of(self, exception: str) -> list[code.Handler]:
        """Of each open `try`, the first handler that is sure to take the exception."""
        catches = self.semantics.catches
        firsts = (
            next((each for each in catcher.handlers if catches(each.catches, exception)), None)
            for catcher in self.catchers
        )
        return [each for each in firsts if each]

    def _is_constant(self, need: code.Expr | None) -> bool:
        nodes = walk(self.frame.in_user_terms(need) if need else ())
        return not any(isinstance(node, code.Local) for node in nodes)
