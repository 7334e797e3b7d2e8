"""Comprehensions, and the `map` and `filter` of library models: loops that gather a list."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from provekit_lsp.ir import code, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import FALSE, ONE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.evaluation import loops, names
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import folds, maps, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.quantifiers import Skolem
from provekit_lsp.verifier.execution.state.statics import Closure, View
from provekit_lsp.verifier.execution.state.values import Case, Static, Value

_REASON = "the items that a loop gathers"


@dataclass(frozen=True, slots=True)
class Yield:
    """How many items a round gives: exactly one, at most one, or any number."""

    always: bool
    at_most_one: bool = True


def evaluate(m: Machine, node: code.Comprehension) -> Value:
    if node.kind == "generator":
        return _deferred(m, node)
    found = gathered(m, node, partly=False)
    if node.kind == "list" or not found:
        return found
    return distinct(m, found[0], pairs=node.kind == "dict").value


def gathered(m: Machine, node: code.Comprehension, partly: bool) -> Value:
    """The items as a list. If they are read only `partly`, later ones may never be computed."""
    source = m.evaluate(node.iterable)
    view = loops.view_over(m, source, node.iterable, node.site)

    def body(item: Value, index: Term) -> None:
        if partly and index is not ZERO:
            m.state.certain = FALSE
        names.assign_local(m, node.name, item)
        m.execute(node.body)

    nested = any(isinstance(each, code.ForEach) for each in walk(node.body, into_closures=False))
    always = not nested and any(isinstance(each, code.Emit) for each in node.body)
    return gather(m, view, body, Yield(always, not nested), partly).value


def gather(
    m: Machine,
    view: View,
    body: Callable[[Value, Term], None],
    rate: Yield,
    partly: bool = False,
) -> Case:
    outer = m.frame.emit
    if m.unroll or (loops.is_short(m, view) and not partly) or not rate.at_most_one:
        made = sequences.display(m, sequences.LIST, [])
        m.frame.emit = lambda value: sequences.append(m, made, names.storable(m, value))
        if partly and not m.unroll:
            loops.iterate(m, _unbounded(m, view, partly), body)
            made = m.unknown(_REASON, sequences.LIST)[0]
        else:
            loops.iterate(m, view, body)
        m.frame.emit = outer
        return made
    emitted: list[tuple[tuple[Term, ...], Value]] = []
    lengths: list[Term | None] = []

    def record(value: Value) -> None:
        m.memory.escape(value)
        emitted.append((m.state.path, names.storable(m, value)))
        is_list = len(value) == 1 and isinstance(value[0].shape, types.Sequence)
        is_wanted = is_list and sequences.is_sequence(value[0]) and folds.stated_claims(m)
        lengths.append(m.memory.size(value[0]) if is_wanted else None)

    def one_round(item: Value, index: Term) -> None:
        emitted.clear()
        m.frame.emit = record
        body(item, index)

    total = view.size()
    iteration = loops.iterate(m, _unbounded(m, view, partly), one_round)
    m.frame.emit = outer
    if iteration is None or len(emitted) != 1 or not view.finite or view.size() is not total:
        of = types.union(v.type_of(value) for _, value in emitted)
        return sequences.create(
            m, sequences.LIST, sequences.some_size(m, _REASON), sequences.arbitrary(m, _REASON, of)
        )
    path, value = emitted[0]
    kept = t.TRUE if partly and rate.always else t.and_(*path[iteration.start :])
    # No round can have changed a list that an earlier one made.
    length = lengths[-1] if iteration.changes_nothing else None
    return _described(m, iteration, total, kept, value, rate.always, length)


def _unbounded(m: Machine, view: View, partly: bool) -> View:
    """The same view, but never written out. One that is read `partly` may end anywhere."""
    limit = sequences.some_size(m, _REASON)
    size = (lambda: t.min_(view.size(), limit)) if partly else view.size
    return View(size, view.item, view.sources, finite=False)


def _described(
    m: Machine,
    iteration: loops.Iteration,
    total: Term,
    kept: Term,
    value: Value,
    always: bool,
    length: Term | None,
) -> Case:
    """Each item of the result is what some round gave, and that round passed its filters."""
    run, instance = iteration.run, m.quantifiers.instance
    count = total if always else sequences.some_size(m, _REASON)
    origins = sequences.arbitrary(m, _REASON, Basic.INT)
    is_here, version = t.and_(*m.state.path), m.state.heap
    loose = sequences.arbitrary(m, _REASON, v.type_of(value))

    def origin_of(index: Term) -> Term:
        origin = index if always else v.term_of(origins(index))
        if not always:
            m.quantifiers.indexes[origin] = None
            passed = t.and_(t.within(index, origin, total), instance(run, kept, origin))
            m.fact(origin, t.implies(t.and_(is_here, t.within(ZERO, index, count)), passed))
        return origin

    def item(index: Term) -> Value:
        if any(_is_new_each_round(case, run.start) for case in value):
            made = loose(index)
            if length is not None and len(made) == 1:
                origin, size = origin_of(index), m.memory.size(made[0], version)
                in_range = t.and_(is_here, t.within(ZERO, index, count))
                m.fact(size, t.implies(in_range, t.eq(size, instance(run, length, origin))))
            return made
        origin = origin_of(index)
        return tuple(
            Case(instance(run, case.guard, origin), case.shape, instance(run, case.term, origin))
            for case in value
        )

    if not always:
        m.fact(count, t.le(count, t.max_(total, ZERO)))
        m.fact(count, t.implies(t.le(ONE, count), t.le(ZERO, origin_of(ZERO))))
        if iteration.changes_nothing:
            in_range = t.and_(is_here, t.within(ZERO, run.index, total))
            m.quantifiers.for_all(count, run, t.implies(t.and_(in_range, kept), t.le(ONE, count)))
    return sequences.create(m, sequences.LIST, count, item)


def _is_new_each_round(case: Case, start: int) -> bool:
    made = (each.is_literal and each.newest >= start for each in v.identities(case.term))
    return isinstance(case.shape, Static) or any(made)


def _deferred(m: Machine, node: code.Comprehension) -> Value:
    """A generator runs whenever it is read, like a closure that has escaped."""
    source = names.storable(m, m.evaluate(node.iterable))
    held = f"%source{m.tick()}"
    loop = code.ForEach(held, node.name, code.Local(held), node.body, node.site)
    function = code.Function("<generator>", (), (loop,), (), NO_SITE)
    m.frame.captured = True
    m.memory.escape(source)
    m.memory.closures.escape(Closure(function, m.frame), {held: source})
    return m.unknown("a generator expression", sequences.ITERATOR)


def listed(m: Machine, value: Value, *, copy: bool = True) -> Case:
    """The items of a present iterable, as a list. Without `copy`, it may be the value itself."""
    if len(value) == 1 and sequences.is_sequence(value[0]):
        source = value[0]
        return (
            sequences.part(m, source, sequences.LIST, ZERO, m.memory.size(source))
            if copy
            else source
        )
    if not value:
        return sequences.display(m, sequences.LIST, [])
    if all(map(sequences.is_sequence, value)):
        joined = m.dispatch(value, lambda case: listed(m, case.value).value)
        return joined[0] if joined else listed(m, ())

    def body(item: Value, _: Term) -> None:
        assert m.frame.emit is not None
        m.frame.emit(item)

    return gather(m, sequences.joint_view(m, value), body, Yield(always=True))


def distinct(m: Machine, items: Case, *, pairs: bool) -> Case:
    """A set of a list's items, or a dict of its pairs."""
    size = m.memory.size(items)

    def parts(index: Term) -> tuple[Value, Value]:
        found = sequences.item(m, items, index)
        if not pairs:
            return found, v.NONE
        if not all(map(sequences.is_sequence, found)):
            m.may_throw()
            return m.unknown("a pair"), m.unknown("a pair")
        key = m.dispatch(found, lambda pair: sequences.item(m, pair, ZERO))
        return key, m.dispatch(found, lambda pair: sequences.item(m, pair, ONE))

    shape = maps.DICT if pairs else maps.SET
    if size.is_literal and size.value <= 16:
        return maps.display(m, shape, [parts(t.integer(index)) for index in range(size.value)])
    index = m.symbol(Sort.INT, _REASON)
    with m.aside():
        key, value = parts(index)
        m.assume(t.within(ZERO, index, size))
        maps.key_of(m, key)
    key_type, value_type = v.type_of(key), v.type_of(value)
    made = maps.arbitrary(
        m, types.Map(key_type, value_type) if pairs else types.Set(key_type), shape, _REASON
    )
    count = m.memory.size(made)
    m.fact_here(count, t.and_(t.le(count, size), t.implies(t.le(ONE, size), t.le(ONE, count))))
    if key and all(case.is_scalar for case in key):
        run = Skolem(index, index.stamp, index.stamp)
        member = maps.has(m, made, maps.key_of(m, key))
        m.quantifiers.for_all(count, run, t.implies(t.within(ZERO, index, size), member))
    return made
