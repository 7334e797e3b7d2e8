"""Dicts, maps and sets."""

from __future__ import annotations

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.terms import FALSE, ONE, TRUE, ZERO, Sort, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import declared
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.heap import Havoc, Version
from provekit_lsp.verifier.execution.state.values import Case, Static, Value

DICT = types.Map(Basic.ANY, Basic.ANY)
SET = types.Set(Basic.ANY)
ALWAYS = types.exactly(True)
_LONGEST_DISPLAY = 64
_EMPTY: dict[Slot, Value] = {
    Slot.SIZE: v.integer(ZERO),
    Slot.HAS: v.boolean(FALSE),
    Slot.KEY: (),
    Slot.ENTRY: (),
}


def is_map(case: Case) -> bool:
    return isinstance(case.shape, types.Map) and case.shape.kind != "object"


def create(m: Machine, shape: Type) -> Case:
    made = m.memory.allocate(shape)
    for slot, content in _EMPTY.items():
        m.memory.initialize(slot, made, content)
    return made


def display(m: Machine, shape: Type, entries: list[tuple[Value, Value]]) -> Case:
    if len(entries) <= _LONGEST_DISPLAY:
        made = create(m, shape)
        for key, value in entries:
            store(m, made, key, value)
        return made
    for key, value in entries:
        m.memory.escape(key + value)
    keys, contents = (types.union(map(v.type_of, side)) for side in zip(*entries, strict=True))
    typed = types.Set(keys) if isinstance(shape, types.Set) else types.Map(keys, contents)
    return arbitrary(m, typed, shape, "a long display")


def arbitrary(m: Machine, contents: Type, shape: Type, reason: str) -> Case:
    """A new map or set, of which only the types of the contents are known."""
    source = m.unknown(reason, contents)[0]
    version = Havoc(None, m.tick())
    m.out.reasons.update({slot.at(m.stamp): reason for slot in Slot})
    return copy(m, source, shape, version)


def clear(m: Machine, target: Case) -> None:
    _check_removable(m, target, None)
    for slot, content in _EMPTY.items():
        m.memory.write(slot, target, None, content)


def copy(m: Machine, source: Case, shape: Type, version: Version | None = None) -> Case:
    made, version = m.memory.allocate(shape), version or m.state.heap
    start = m.memory.initialize
    start(Slot.SIZE, made, v.integer(m.memory.size(source, version)))
    start(Slot.HAS, made, lambda place: v.boolean(has(m, source, place.key, version)))
    start(Slot.KEY, made, lambda place: key_at(m, source, place.key, version))
    start(Slot.ENTRY, made, lambda place: entry(m, source, place.key, version))
    return made


def key_of(m: Machine, value: Value) -> Term:
    """Equal values have equal keys, and unequal ones different keys."""
    if any(case.is_object for case in value):
        m.each_case(value, lambda case: m.semantics.check_key(m, case))
    cases = tuple(Case(case.guard, Basic.ANY, _key(m, case)) for case in value)
    return v.term_of(cases, theory.other_key(ZERO))


def _key(m: Machine, case: Case) -> Term:
    shape, by_value = case.shape, not m.traits.one_number_type
    if shape is Basic.STR:
        return theory.string_key(case.term)
    if shape is Basic.INT or shape is Basic.FLOAT:
        return theory.number_key(case.term)
    if shape is Basic.BOOL:
        if by_value:
            return theory.number_key(t.ite(case.term, ONE, ZERO))
        return theory.other_key(t.ite(case.term, m.memory.atom(True), m.memory.atom(False)))
    if case.is_absent:
        return theory.other_key(m.memory.atom(shape))
    if shape is Basic.NON_FINITE or isinstance(shape, Static):
        return m.symbol(Sort.KEY, "a key of this type")
    if (cls := m.memory.enum(shape)) and cls.kind == "enum":
        return theory.other_key(case.term)
    if case.is_object and not by_value:
        return theory.other_key(case.term)
    return t.free("key_of", Sort.KEY, case.term)


def member(shape: object, key: Term) -> types.Member | None:
    """The member of a record that a constant key names."""
    if isinstance(shape, types.Record) and key.op == "key.string":
        return next((each for each in shape.members if each.name == key.args[0].value), None)
    return None


def has(m: Machine, target: Case, key: Term, version: Version | None = None) -> Term:
    named = member(target.shape, key)
    of = ALWAYS if named and not named.optional else Basic.BOOL
    return v.term_of(m.memory.read(Slot.HAS, target, key, of, version), FALSE)


def entry(m: Machine, target: Case, key: Term, version: Version | None = None) -> Value:
    """The key must be there."""
    shape, named = target.shape, member(target.shape, key)
    of = shape.value if isinstance(shape, types.Map) else named.type if named else Basic.ANY
    return m.memory.read(Slot.ENTRY, target, key, of, version)


def key_at(m: Machine, target: Case, key: Term, version: Version | None = None) -> Value:
    shape = target.shape
    of = shape.key if isinstance(shape, types.Map) else Basic.ANY
    if isinstance(shape, types.Set):
        of = shape.item
    return m.memory.read(Slot.KEY, target, key, of, version)


def store(m: Machine, target: Case, key: Value, value: Value) -> None:
    place = key_of(m, key)
    if named := member(target.shape, place):
        declared.check(m, value, named.type, f"`{named.name}`")
    declared.check_item(m, target, key if isinstance(target.shape, types.Set) else value)
    present = m.state.decide(has(m, target, place))
    if present is not TRUE:
        size = t.add(m.memory.size(target), t.ite(present, ZERO, ONE))
        # A key that is there already stays, although the new one may be of another type.
        kept = key if present is FALSE else v.choose(present, key_at(m, target, place), key)
        m.memory.write(Slot.SIZE, target, None, v.integer(size))
        m.memory.write(Slot.KEY, target, place, kept)
        m.memory.write(Slot.HAS, target, place, v.boolean(TRUE))
    m.memory.write(Slot.ENTRY, target, place, value)


def _check_removable(m: Machine, target: Case, key: Term | None) -> None:
    named = member(target.shape, key) if key else None
    if isinstance(target.shape, types.Record) and not (named and named.optional):
        m.unchecked("it keeps every key that its type promises", None, assumed=True)


def remove(m: Machine, target: Case, key: Term) -> None:
    _check_removable(m, target, key)
    size = t.sub(m.memory.size(target), t.ite(has(m, target, key), ONE, ZERO))
    m.memory.write(Slot.SIZE, target, None, v.integer(size))
    m.memory.write(Slot.HAS, target, key, v.boolean(FALSE))
