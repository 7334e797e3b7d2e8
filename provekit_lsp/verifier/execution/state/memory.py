"""Objects: allocating them, reading and writing their slots, and what escapes to unknown code."""

from __future__ import annotations

from collections.abc import Iterable

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.program import Class, ClassKind
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.terms import FALSE, TRUE, ZERO, Sort, Term
from provekit_lsp.ir.theory import Kind, Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.assumptions import FINITE
from provekit_lsp.verifier.execution.state.closures import Closures
from provekit_lsp.verifier.execution.state.fields import FieldTypes
from provekit_lsp.verifier.execution.state.heap import Content, Havoc, Heap, Place, Version, Write
from provekit_lsp.verifier.execution.state.statics import Closure, Method, ProjectFunction
from provekit_lsp.verifier.execution.state.store import Store
from provekit_lsp.verifier.execution.state.values import Case, Shape, Static, Value

_ENUMS = (ClassKind.ENUM, ClassKind.VALUE_ENUM)
_FROZEN = (ClassKind.FROZEN_DATA, ClassKind.NAMED_TUPLE)
_MOST_OPTIONS = 40
_MOST_CASES = 8


class Memory:
    """`exact` gives the class of the instances made in this run, and `refinements` the type that
    a handle has when a test of it holds. `blank` has the instances whose constructors ran here.
    `earned` has the values that are there because of what the code did, and not by their type,
    and `used` those that were used while they might be missing. `pending` has the results of async
    calls that were not awaited."""

    def __init__(self, m: Store) -> None:
        self.m = m
        self.closures = Closures(m, self)
        self.fields = FieldTypes(m)
        self.heap = Heap(self.slot_value, m.spend)
        self.allocated: list[Term] = []
        self.non_finite_escapes: list[Term] = []
        self.exact: dict[Term, Ref] = {}
        self.blank: set[Term] = set()
        self.earned: set[Term] = set()
        self.used: set[Term] = set()
        self.pending: set[Term] = set()
        self.refinements: dict[Term, dict[Term, Type]] = {}
        self.constants: dict[object, Value] = {}
        self.facets: dict[tuple[Term, str], Term] = {}
        self.group_names: dict[Term, dict[str, int]] = {}
        self._atoms: dict[object, Term] = {}
        self._stable: dict[tuple[object, ...], Value] = {}

    def unknown(self, reason: str, of: Type = Basic.ANY) -> Value:
        return self.view(self.m.symbol(Sort.INT, reason), of)

    def view(self, handle: Term, of: Type) -> Value:
        """The value that a handle names, if it has this type.

        This is a conversion and not an assumption, so a wrong annotation cannot make a path
        contradictory.
        """
        if isinstance(of, Basic):
            if of in theory.PAYLOADS:
                return v.of(of, theory.payload(handle, of))
            return v.of(of, ZERO if of in theory.KINDS else handle)
        if isinstance(of, types.Exactly):
            return self.constant(of.value)
        if isinstance(of, types.Union):
            if not of.options or len(of.options) > _MOST_OPTIONS:
                return v.of(Basic.ANY, handle)
            selector = t.free(theory.choice_name(of), Sort.INT, handle)
            return _select(selector, [self.view(handle, option) for option in of.options])
        if isinstance(of, types.Instance) and (cls := self.enum(of)):
            members = [v.of(of, self.atom((of.cls, name))) for name, _ in cls.constants]
            return _select(theory.member_index(handle), members)
        return v.of(of, handle)

    def given(self, handle: Term, of: Type) -> Value:
        """The `view` of a value that comes from outside this run."""
        if Basic.FLOAT in types.options(of) and not self.m.ordinarily(FINITE):
            of = types.union((of, Basic.NON_FINITE))
        return self.view(handle, of)

    def earn(self, value: Value) -> Value:
        self.earned.update(case.term for case in value if not case.is_absent)
        return value

    def constant(self, value: bool | int | float | str) -> Value:
        if isinstance(value, str):
            return v.text(t.string(self.m.traits.string_literal(value)))
        if isinstance(value, bool):
            return v.boolean(t.boolean(value))
        if isinstance(value, int):
            return v.integer(t.integer(value))
        if value - value == 0:
            return v.number(t.real(value))
        return v.of(Basic.NON_FINITE, t.integer((value > 0) - (value < 0)))

    def enum(self, shape: Shape) -> Class | None:
        cls = self.m.program.class_(shape.cls) if isinstance(shape, types.Instance) else None
        return cls if cls and cls.kind in _ENUMS and cls.constants and not cls.foreign else None

    def narrow(self, value: Value) -> Value:
        """Drop the cases that the path rules out, and sharpen those that it has tested."""
        state = self.m.state
        if len(value) > 1:
            live = tuple(case for case in value if state.decide(case.guard) is not FALSE)
            if len(live) < len(value):
                if any(case.is_absent for case in value):
                    self.earn(live)
                value = live[0].value if len(live) == 1 else live
        sharpened = [self._sharpen(case) for case in value]
        if not any(sharpened):
            return value
        result: Value = ()
        for case, sharper in zip(reversed(value), reversed(sharpened), strict=True):
            result = v.choose(case.guard, sharper or case.value, result)
        return result

    def _sharpen(self, case: Case) -> Value | None:
        known = self.m.state.known
        if case.shape is Basic.FLOAT:
            whole = self.m.traits.one_number_type and t.is_whole(case.term) in known
            return v.integer(t.floor(case.term)) if whole else None
        if case.term in self.refinements and not case.is_scalar:
            for test, of in reversed(self.refinements[case.term].items()):
                if test in known and of != case.shape:
                    return self.earn(self._retyped(case.term, of))
        return None

    def _retyped(self, handle: Term, of: Type) -> Value:
        """A test of the value for zero, made before its type was known, still counts."""
        typed = self.view(handle, of)
        if of is Basic.INT or of is Basic.FLOAT:
            number = typed[0].term
            agree = t.eq(theory.is_zero(handle), t.eq(number, ZERO))
            self.m.fact_here(number, agree)
        return typed

    def refine(self, handle: Term, test: Term, of: Type) -> Term:
        self.refinements.setdefault(handle, {})[test] = of
        return test

    def declare(self, value: Value, of: Type | None) -> Value:
        """Trust an annotation for what the value leaves open."""
        if of is None or of is Basic.ANY:
            return value
        result: Value = ()
        for case in reversed(value):
            if case.shape is Basic.ANY:
                typed = self._retyped(case.term, of)
            else:
                typed = v.of(_annotated(case.shape, of), case.term)
            result = v.choose(case.guard, typed, result)
        return result

    def limit(self, value: Value) -> Value:
        """Give up on a value with so many cases that each use of it would be costly."""
        if len(value) <= _MOST_CASES or any(case.shape is v.UNBOUND for case in value):
            return value
        self.escape(value)
        return self.present("a value of many types", v.when(value, Basic.NONE, Basic.UNDEFINED))

    def present(self, reason: str, unless: Term = FALSE) -> Value:
        """Any value but None or undefined."""
        handle = self.m.symbol(Sort.INT, reason)
        absent = t.or_(*(theory.has_kind(handle, k) for k in (Kind.NONE, Kind.UNDEFINED)))
        self.m.fact(handle, t.implies(absent, unless))
        return v.of(Basic.ANY, handle)

    def stable(self, key: tuple[object, ...], reason: str, of: Type = Basic.ANY) -> Value:
        """An unknown that gives the same answer to the same question until the heap changes."""
        key = (self.m.state.heap, *key)
        if key not in self._stable:
            self._stable[key] = self.unknown(reason, of)
        return self._stable[key]

    def atom(self, name: object) -> Term:
        """The identity of something that exists once, and that any code may hold."""
        if name not in self._atoms:
            self._atoms[name] = t.integer(-1_000_000 - len(self._atoms))
            self.heap.escaped_at[self._atoms[name]] = 0
        return self._atoms[name]

    def allocate(self, shape: Type) -> Case:
        self.allocated.append(t.identity(self.m.tick()))
        return Case(TRUE, shape, self.allocated[-1])

    def read(
        self,
        slot: Slot,
        target: Case,
        key: Term = ZERO,
        declared: Type = Basic.ANY,
        version: Version | None = None,
    ) -> Value:
        place = Place(slot, target.term, target.shape, key, declared, self._is_immutable(target))
        return self.heap.read(version or self.m.state.heap, place)

    def declared_field(self, target: Case, key: Term) -> Type:
        """The type that a class or a record gives to the field with a constant key."""
        name = key.args[0].value if key.op == "key.string" else None
        shape = target.shape
        if isinstance(shape, types.Record):
            return next((each.type for each in shape.members if each.name == name), Basic.ANY)
        cls = self.m.program.class_(shape.cls) if isinstance(shape, types.Instance) else None
        field = cls.field(name) if cls and name else None
        return self.fields.type_of(cls, field)[0] if cls and field else Basic.ANY

    def size(self, target: Case, version: Version | None = None) -> Term:
        shape = target.shape
        fixed = isinstance(shape, types.Tuple)
        declared = types.exactly(len(shape.items)) if isinstance(shape, types.Tuple) else Basic.INT
        if fixed and self.m.traits.immutable_tuples:
            return v.term_of(self.view(ZERO, declared))
        return v.term_of(self.read(Slot.SIZE, target, ZERO, declared, version))

    def write(
        self,
        slot: Slot,
        target: Case,
        key: Term | None,
        content: Content,
    ) -> None:
        if any(identity in self.heap.frozen for identity in v.identities(target.term)):
            self._thaw(target.term)
        if isinstance(content, tuple):
            self.escape(content)
        state = self.m.state
        state.heap = Write(state.heap, slot, target.term, target.shape, key, content, self.m.tick())

    def initialize(self, slot: Slot, made: Case, content: Content) -> None:
        """Say what an object that was just allocated holds at every key."""
        self.heap.initial[made.term, slot] = content

    def _thaw(self, target: Term) -> None:
        """A constant turns out to change, so nothing is known of it from here on."""
        for identity in v.identities(target):
            if self.heap.frozen.pop(identity, None) is not None:
                self.heap.escaped_at[identity] = 0

    def freeze(self, identities: Iterable[Term]) -> None:
        for identity in identities:
            self.heap.frozen.setdefault(identity, self.m.state.heap)

    def escape(self, value: Value) -> None:
        for case in value:
            if isinstance(case.shape, Closure):
                self.closures.escape(case.shape)
            elif isinstance(case.shape, Static):
                if isinstance(called := case.shape, ProjectFunction):
                    self.m.out.followed[called.ref] = False
                elif isinstance(called, Method) and isinstance(called.target, Ref):
                    self.m.out.followed[called.target] = False
                for held in case.shape.holds():
                    self.escape(held)
            elif case.shape is Basic.NON_FINITE:
                self.non_finite_escapes.append(t.and_(*self.m.state.path, case.guard))
            elif not case.is_scalar:
                for identity in v.identities(case.term):
                    if identity.is_literal and identity not in self.heap.escaped_at:
                        self.heap.escaped_at[identity] = self.m.tick()

    def havoc(self, reason: str) -> None:
        """Unknown code runs here."""
        m = self.m
        m.state.heap = Havoc(m.state.heap, m.tick())
        for slot in Slot:
            m.out.reasons[slot.at(m.stamp)] = reason
        self.closures.havoc_shared(reason)

    def _is_immutable(self, target: Case) -> bool:
        shape = target.shape
        if isinstance(shape, types.Instance):
            cls = self.m.program.class_(shape.cls)
            return cls is not None and cls.kind in _FROZEN
        is_tuple = isinstance(shape, types.Tuple) or (
            isinstance(shape, types.Sequence) and shape.kind == "tuple"
        )
        return is_tuple and self.m.traits.immutable_tuples

    def slot_value(self, place: Place, stamp: int) -> Value:
        """The unconstrained contents that a place has at a stamp."""
        slot, target = place.slot, place.target
        if isinstance(place.declared, types.Exactly):
            return self.view(ZERO, place.declared)
        size = t.free(Slot.SIZE.at(stamp), Sort.INT, target, stamp=stamp)
        if slot is Slot.SIZE:
            self.m.fact(size, t.within(ZERO, size, t.integer(self.m.traits.longest)))
            return v.integer(size)
        if slot in (Slot.HAS, Slot.HAS_FIELD):
            has = t.free(slot.at(stamp), Sort.BOOL, target, place.key, stamp=stamp)
            if slot is Slot.HAS:
                self.m.fact(has, t.implies(has, t.le(t.ONE, size)))
            return v.boolean(has)
        handle = t.free(slot.at(stamp), Sort.INT, target, place.key, stamp=stamp)
        return self.given(handle, place.declared)


def _select(selector: Term, options: list[Value]) -> Value:
    """The option with this number. Any other number means the last."""
    result = options[-1]
    for index in reversed(range(len(options) - 1)):
        result = v.choose(t.eq(selector, t.integer(index)), options[index], result)
    return result


def _annotated(shape: Shape, of: Type) -> Shape:
    """The declared type of a display, which has no item types of its own."""
    match shape:
        case types.Sequence(Basic.ANY, kind):
            fits = [o for o in types.options(of) if isinstance(o, types.Sequence)]
            return types.Sequence(fits[0].item, kind) if len(fits) == 1 else shape
        case types.Map(Basic.ANY, Basic.ANY, map_kind):
            maps = [o for o in types.options(of) if isinstance(o, types.Map)]
            return types.Map(maps[0].key, maps[0].value, map_kind) if len(maps) == 1 else shape
        case types.Set(Basic.ANY) if isinstance(of, types.Set):
            return of
        case types.Record((), "") if isinstance(of, types.Record):
            return of
    return shape
