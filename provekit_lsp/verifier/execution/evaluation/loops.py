"""Loops: cut at their head for proofs, and unrolled for witnesses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from provekit_lsp.ir import code
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE, Site
from provekit_lsp.ir.terms import FALSE, ONE, TRUE, ZERO, Sort, Term
from provekit_lsp.verifier.execution.evaluation import (
    loop_claims,
    names,
    objects,
    termination,
)
from provekit_lsp.verifier.execution.evaluation.effects import Checkpoint, Effects
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE, Hazard
from provekit_lsp.verifier.execution.operations import awaiting, hazards, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.closures import assigned_names
from provekit_lsp.verifier.execution.state.paths import State, Variable
from provekit_lsp.verifier.execution.state.quantifiers import Skolem
from provekit_lsp.verifier.execution.state.statics import View
from provekit_lsp.verifier.execution.state.store import TooComplex
from provekit_lsp.verifier.execution.state.values import Value

_MOST_PASSES = 8
_LONGEST_PEELED = 5
_FEWEST_UNROLLED, _MOST_UNROLLED, _STEPS_UNROLLED = 2, 8, 250
_ENDS = Hazard(Rule.NON_TERMINATION, "never leaves this loop", goal="the loop ends")


@dataclass(frozen=True, slots=True)
class Cycle:
    """A loop's two halves. `counter` is the variable that counts the rounds of a `for`."""

    guard: Callable[[], Term]
    round: Callable[[], object]
    assigned: tuple[Variable, ...] = ()
    counter: Variable | None = None
    syntax: code.Loop | None = None
    ends_at: Site = NO_SITE
    over: code.ForEach | None = None


@dataclass(frozen=True, slots=True)
class Iteration:
    """The arbitrary round of a cut loop. `start` is the length of the path where its body began."""

    run: Skolem
    start: int
    changes_nothing: bool


def while_loop(m: Machine, loop: code.Loop) -> None:
    def one_round() -> None:
        _body(m, loop.label, loop.body)
        m.execute(loop.step)

    deliberate = isinstance(loop.test, code.Const)
    cycle = Cycle(
        lambda: m.test(loop.test),
        one_round,
        _assigned(m, loop),
        syntax=loop,
        ends_at=NO_SITE if deliberate else loop.site,
    )

    def run() -> None:
        _repeat(m, cycle)
        m.execute(loop.otherwise)

    m.join_states(m.collect_jumps(code.Break(loop.label), run))


def for_each(m: Machine, loop: code.ForEach) -> None:
    view = view_over(m, m.evaluate(loop.iterable), loop.iterable, loop.site)

    def body(item: Value, _: Term) -> None:
        names.assign_local(m, loop.name, item)
        _body(m, loop.label, loop.body)

    def run() -> None:
        iterate(m, view, body, _assigned(m, loop.body), loop)
        m.execute(loop.otherwise)

    m.join_states(m.collect_jumps(code.Break(loop.label), run))


def view_over(m: Machine, value: Value, expr: code.Expr, site: Site) -> View:
    awaiting.check(m, value, expr, "loops over")
    value = hazards.present(m, value, expr, site, "loops over it")
    return sequences.joint_view(m, objects.as_tuple(m, value))


def is_short(m: Machine, view: View) -> bool:
    """Whether a loop over the view is simply written out."""
    size = view.size() if view.finite else None
    return size is not None and size.is_literal and size.value <= _LONGEST_PEELED


def iterate(
    m: Machine,
    view: View,
    body: Callable[[Value, Term], None],
    assigned: tuple[Variable, ...] = (),
    loop: code.ForEach | None = None,
) -> Iteration | None:
    """Run `body` on each item and its index. None if the loop was written out or unrolled."""
    counter = (m.frame.number, f"%round{m.tick()}")
    site = loop.site if loop else NO_SITE
    sizes: list[Term] = []

    def index() -> Term:
        return v.term_of(m.state.variables[counter])

    def guard() -> Term:
        sizes.append(view.size())
        return t.lt(index(), sizes[-1])

    def one_round() -> None:
        here = index()
        m.state.variables[counter] = v.integer(t.add(here, ONE))
        body(m.memory.narrow(view.item(here)), here)

    m.state.variables[counter] = v.integer(ZERO)
    entry, found = m.state.fork(), None
    for _ in range(_LONGEST_PEELED if is_short(m, view) else 0):
        if m.state.dead or m.state.decide(guard()) is not TRUE:
            break
        one_round()
    if not m.state.dead and not (view.finite and m.state.decide(guard()) is FALSE):
        cycle = Cycle(guard, one_round, (counter, *assigned), counter, over=loop)
        found = _repeat(m, cycle)
    if view.finite and len(set(sizes)) == 1:
        with m.aside(entry):
            m.check(TRUE, site, _ENDS)
    elif view.finite and sizes and site != NO_SITE and not m.unroll:
        with m.aside(entry):
            m.unchecked("what the loop runs over does not keep growing", None, assumed=True)
    m.state.variables.pop(counter, None)
    return found


def _body(m: Machine, label: str, body: code.Block) -> None:
    m.join_states(m.collect_jumps(code.Continue(label), lambda: m.execute(body)))


def _assigned(m: Machine, syntax: object) -> tuple[Variable, ...]:
    return tuple(map(m.frame.variable, assigned_names(syntax, into_closures=False)))


def _repeat(m: Machine, cycle: Cycle) -> Iteration | None:
    if not m.unroll:
        return _cut(m, cycle)
    _unroll(m, cycle)
    return None


def _unroll(m: Machine, cycle: Cycle) -> None:
    exits, first_step = [], m.steps
    for count in range(_MOST_UNROLLED + 1):
        head = m.state.fork()
        goes_on = cycle.guard()
        exits.append(m.state.fork(t.not_(goes_on)))
        m.assume(goes_on)
        enough = count >= _FEWEST_UNROLLED and m.steps - first_step > _STEPS_UNROLLED
        if m.state.dead or enough or count == _MOST_UNROLLED:
            break
        cycle.round()
        if cycle.syntax is not None and count < _FEWEST_UNROLLED:
            recurs = termination.recurs(m, cycle.syntax, head)
            m.check(t.not_(recurs), cycle.ends_at, _ENDS)
    m.join_states(exits)


def _cut(m: Machine, cycle: Cycle) -> Iteration | None:
    """Run one arbitrary round from a state that forgets what the rounds change.

    What they change is found by trying: a pass that shows more is undone and made again.
    """
    m.out.cut = True
    entry = m.state
    effects = Effects(m, entry, cycle.assigned)
    for _ in range(_MOST_PASSES):
        checkpoint = Checkpoint(m)
        m.state = entry.fork()
        start = m.tick()
        invariant = m.symbol(Sort.BOOL, "")
        effects.havoc()
        m.assume(invariant)
        index = _count_from(m, cycle, entry)
        head = m.state.fork()
        goes_on = cycle.guard()
        leaves = m.state.fork(t.not_(goes_on))
        m.assume(goes_on)
        began = m.state.fork()
        with loop_claims.entered(m, cycle.syntax or cycle.over, cycle.counter, head, invariant):
            cycle.round()
        if not effects.learn(head, m.state, start, checkpoint):
            break
        checkpoint.undo()
    else:
        raise TooComplex("a loop whose effects keep growing")
    back, run = m.state, Skolem(index, start, m.stamp)
    cut = effects.cut(invariant, head, back, start, checkpoint)
    if cycle.ends_at != NO_SITE and m.purpose is not FOR_VALUE:
        cut = termination.with_measures(m, cut, goes_on, start)
        with m.aside(began):
            m.check(t.or_(*(measure.flag for measure in cut.measures)), cycle.ends_at, _ENDS)
    m.state = leaves
    moments, syntax = (entry, head, back), cycle.syntax or cycle.over
    m.out.loops.append(loop_claims.with_claims(m, cut, moments, cycle.counter, syntax))
    if cycle.counter is None:
        return None
    found = Iteration(run, len(began.path), effects.are_only(cycle.counter))
    if found.changes_nothing and began.heap is head.heap:
        _conclude(m, found, goes_on, entry.variables[cycle.counter], back)
    return found


def _count_from(m: Machine, cycle: Cycle, entry: State) -> Term:
    if cycle.counter is None:
        return ZERO
    index = m.symbol(Sort.INT, "this loop")
    m.state.variables[cycle.counter] = v.integer(index)
    m.assume(t.le(v.term_of(entry.variables[cycle.counter]), index))
    m.quantifiers.indexes[index] = None
    return index


def _conclude(m: Machine, found: Iteration, goes_on: Term, first: Value, back: State) -> None:
    """A search that ran to its end got through its body for every item."""
    index = found.run.index
    finished = m.symbol(Sort.BOOL, "")
    in_range = t.and_(finished, t.le(v.term_of(first), index), goes_on)
    m.quantifiers.for_all(
        finished, found.run, t.implies(in_range, t.and_(*back.path[found.start :]))
    )
    m.assume(finished)
