"""Lists, tuples and arrays, and the view of anything that can be iterated."""

from __future__ import annotations

from collections.abc import Callable

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.terms import ONE, ZERO, Sort, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.operations import declared, maps
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.heap import Content, Place, Version
from provekit_lsp.verifier.execution.state.quantifiers import Skolem
from provekit_lsp.verifier.execution.state.statics import View
from provekit_lsp.verifier.execution.state.values import Case, Value

LIST = types.Sequence(Basic.ANY)
TUPLE = types.Sequence(Basic.ANY, "tuple")
ITERATOR = types.Sequence(Basic.ANY, "iterable")
_LONGEST_DISPLAY = 64
_CHANGED = Hazard(
    Rule.CHANGED_WHILE_ITERATING,
    "changes the size of what this loop runs over",
    goal="the loop leaves the size of what it runs over alone",
    exception="RuntimeError",
)


def is_sequence(case: Case) -> bool:
    shape = case.shape
    return isinstance(shape, types.Tuple) or (
        isinstance(shape, types.Sequence) and shape.kind != "iterable"
    )


def create(m: Machine, shape: Type, size: Term, item: Callable[[Term], Value]) -> Case:
    """`item` must not depend on the machine's state, and its objects must have escaped."""
    made = m.memory.allocate(shape)
    m.memory.initialize(Slot.SIZE, made, v.integer(size))
    m.memory.initialize(Slot.ITEM, made, _by_index(item))
    return made


def replace(m: Machine, target: Case, size: Term, item: Callable[[Term], Value]) -> None:
    m.memory.write(Slot.SIZE, target, None, v.integer(size))
    m.memory.write(Slot.ITEM, target, None, _by_index(item))


def _by_index(item: Callable[[Term], Value]) -> Content:
    known: dict[Term, Value] = {}

    def content(place: Place) -> Value:
        if place.key not in known:
            known[place.key] = item(place.key)
        return known[place.key]

    return content


def display(m: Machine, shape: Type, items: list[Value]) -> Case:
    for value in items:
        m.memory.escape(value)
    if shape is TUPLE:
        shape = types.Tuple(tuple(v.type_of(value) for value in items))
    if len(items) > _LONGEST_DISPLAY:
        of = types.union(v.type_of(value) for value in items)
        return create(m, shape, t.integer(len(items)), arbitrary(m, "a long display", of))

    def item(index: Term) -> Value:
        result: Value = ()
        for position in reversed(range(len(items))):
            result = v.choose(t.eq(index, t.integer(position)), items[position], result)
        return result

    return create(m, shape, t.integer(len(items)), item)


def arbitrary(m: Machine, reason: str, of: Type) -> Callable[[Term], Value]:
    """Items of which only the type is known."""
    name = m.symbol(Sort.INT, reason)
    return lambda index: m.memory.view(t.free(name.op, Sort.INT, index, stamp=name.stamp), of)


def some_size(m: Machine, reason: str) -> Term:
    size = m.symbol(Sort.INT, reason)
    m.fact(size, t.within(ZERO, size, t.integer(m.traits.longest)))
    return size


def item(m: Machine, target: Case, index: Term, version: Version | None = None) -> Value:
    """The index must be in range."""
    shape = target.shape
    m.quantifiers.indexes[index] = None
    if not isinstance(shape, types.Tuple):
        of = shape.item if isinstance(shape, types.Sequence) else Basic.ANY
        return m.memory.read(Slot.ITEM, target, index, of, version)
    result: Value = () if m.traits.immutable_tuples else m.memory.read(Slot.ITEM, target, index)
    for position, of in reversed(list(enumerate(shape.items))):
        here = t.integer(position)
        if (hit := t.eq(index, here)) is not t.FALSE:
            result = v.choose(hit, m.memory.read(Slot.ITEM, target, here, of, version), result)
    return result


def splice(m: Machine, target: Case, start: Term, count: Term, added: Case) -> None:
    """Put the items of `added` in place of `count` items from `start`, all within range."""
    declared.check_items(m, target, added)
    before = m.state.heap
    size, extra = m.memory.size(target), m.memory.size(added)

    def moved(index: Term) -> Value:
        offset = t.sub(index, start)
        later = item(m, target, t.add(index, t.sub(count, extra)), before)
        if extra is not ZERO:
            later = v.choose(t.lt(offset, extra), item(m, added, offset, before), later)
        return (
            later
            if start is ZERO
            else v.choose(t.lt(index, start), item(m, target, index, before), later)
        )

    replace(m, target, t.add(t.sub(size, count), extra), moved)


def append(m: Machine, target: Case, value: Value) -> None:
    declared.check_item(m, target, value)
    size = m.memory.size(target)
    m.memory.write(Slot.ITEM, target, size, value)
    m.memory.write(Slot.SIZE, target, None, v.integer(t.add(size, ONE)))


def part(m: Machine, target: Case, shape: Type, start: Term, count: Term) -> Case:
    version = m.state.heap
    return create(m, shape, count, lambda index: item(m, target, t.add(start, index), version))


def like(case: Case) -> Type:
    """The type of a new sequence of the same kind."""
    if isinstance(case.shape, types.Sequence):
        return types.Sequence(Basic.ANY, case.shape.kind)
    return TUPLE


def view_of(m: Machine, case: Case) -> View:
    """How a present value iterates."""
    shape = case.shape
    if isinstance(shape, View):
        return shape
    if is_sequence(case):
        return View(lambda: m.memory.size(case), lambda i: item(m, case, i), (case.value,))
    if shape is Basic.STR:
        return _characters(m, case.term)
    if isinstance(shape, types.Set) or maps.is_map(case):
        pairs = maps.is_map(case) and m.traits.iterates_entries
        return map_view(m, case, "entries" if pairs else "keys")
    return _unknown_view(m, case)


def map_view(m: Machine, target: Case, what: str) -> View:
    """A map's "keys", "values" or "entries", in an unknown order."""
    order, probe = (m.symbol(Sort.KEY, "the order of keys") for _ in range(2))
    size, keys = m.memory.size(target), maps.has(m, target, probe)
    other_size = some_size(m, "a map that changes in its loop")

    def count() -> Term:
        now = m.memory.size(target)
        if now is size and maps.has(m, target, probe) is keys:
            return size
        if not m.traits.maps_grow_in_loops:
            _check_unchanged(m, now, size)
        return other_size

    def nth(index: Term) -> Value:
        key = t.free(order.op, Sort.KEY, index, stamp=order.stamp)
        m.assume(maps.has(m, target, key))
        found = maps.key_at(m, target, key)
        own_key = maps.key_of(m, found)
        m.assume(t.and_(t.eq(own_key, key), maps.has(m, target, own_key)))
        if what == "keys":
            return found
        value = maps.entry(m, target, key)
        return value if what == "values" else display(m, TUPLE, [found, value]).value

    return View(count, nth, (target.value,))


def _check_unchanged(m: Machine, now: Term, size: Term) -> None:
    """Keys that are replaced one for one leave the size alone, and may still end the loop."""
    is_up_to_other_code = now.free and now.stamp > size.newest and now.op == Slot.SIZE.at(now.stamp)
    if now is not size and not is_up_to_other_code:
        m.require(t.eq(now, size), m.site, _CHANGED)
    m.unchecked("the keys stay as they are during the loop", "RuntimeError", assumed=True)


def _characters(m: Machine, text: Term) -> View:
    size = theory.length(text)
    if not m.traits.utf16:
        return View(lambda: size, lambda i: v.text(theory.substring(text, i, ONE)))
    reason = "the code points of a string"
    count, points = some_size(m, reason), arbitrary(m, reason, Basic.STR)
    m.fact_here(count, t.and_(t.le(count, size), t.le(size, t.scale(2, count))))

    def point(index: Term) -> Value:
        found = v.term_of(points(index))
        m.fact(found, t.within(ONE, theory.length(found), t.integer(3)))
        return v.text(found)

    return View(lambda: count, point)


def _unknown_view(m: Machine, case: Case) -> View:
    """An iterator of unknown origin runs unknown code for each item."""
    reason = "an iterable of unknown type"
    of = case.shape.item if isinstance(case.shape, types.Sequence) else Basic.ANY
    passed_in = isinstance(case.shape, types.Sequence) and case.term.newest == 0
    m.memory.escape(case.value)
    count = some_size(m, reason)

    def size() -> Term:
        if passed_in and not case.term.is_literal:
            m.rely_on("iterating over an argument has no side effects, and does not raise")
        else:
            m.unknown_call(reason, ())
        return count

    return View(size, lambda _: m.unknown(reason, of), finite=False)


def joint_view(m: Machine, value: Value) -> View:
    """One view of a value that may have several cases."""
    views = [(case.guard, view_of(m, case)) for case in value]
    if len(views) == 1:
        return views[0][1]

    def each(ask: Callable[[View], Value]) -> Value:
        cases = tuple(Case(guard, view) for guard, view in views)
        return m.dispatch(cases, lambda case: ask(view_of(m, case)))

    return View(
        lambda: v.term_of(each(lambda view: v.integer(view.size()))),
        lambda index: each(lambda view: view.item(index)),
        (value,),
        finite=all(view.finite for _, view in views),
    )


def rearranged(m: Machine, source: Case, shape: Type, count: Term, reason: str) -> Case:
    """A sequence each of whose items is some item of `source`."""
    version, size = m.state.heap, m.memory.size(source)
    origin = arbitrary(m, reason, Basic.INT)

    def picked(index: Term) -> Value:
        place = v.term_of(origin(index))
        m.fact(place, t.implies(t.lt(ZERO, size), t.within(ZERO, place, size)))
        return item(m, source, place, version)

    return create(m, shape, count, picked)


def while_unchanged(m: Machine, found: Case, sources: list[Value]) -> View:
    """An iterator that gives the items `found` in its sources, unless those change meanwhile."""
    probe, cases = m.symbol(Sort.INT, ""), [case for value in sources for case in value]
    views = [(case, view_of(m, case)) for case in cases]

    def marks() -> list[Term]:
        items = (m.memory.read(Slot.ITEM, case, probe) for case in cases if is_sequence(case))
        return [*(view.size() for _, view in views), *(c.term for each in items for c in each)]

    reason, first = "an iterator over items that change", marks()
    size, other_size = m.memory.size(found), some_size(m, reason)

    def nth(index: Term) -> Value:
        return item(m, found, index) if marks() == first else m.unknown(reason)

    return View(lambda: size if marks() == first else other_size, nth, tuple(sources))


def exists(m: Machine, holder: Case, test: Callable[[Value], Term]) -> Term:
    """That some item passes a test which has no effects."""
    size = m.memory.size(holder)
    index = m.symbol(Sort.INT, "")
    passes = t.and_(t.within(ZERO, index, size), test(item(m, holder, index)))
    run = Skolem(index, index.stamp, m.stamp)
    # The index is one that passes, if any does.
    m.quantifiers.for_all(index, run, t.not_(passes), unless=passes)
    return passes
