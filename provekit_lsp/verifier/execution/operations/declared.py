"""Declared types are trusted where a value is read, so they are checked where one is stored."""

from __future__ import annotations

from collections.abc import Iterator

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.terms import FALSE, TRUE, ZERO, Sort, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import AS_PROGRAM, FOR_VALUE, Hazard, literally
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Argument, Arguments
from provekit_lsp.verifier.execution.state.statics import Closure
from provekit_lsp.verifier.execution.state.values import Case, Value

_DEEPEST = 3
_MOST_ITEMS = 8


def check(m: Machine, value: Value, of: Type, what: str, *, contents_only: bool = False) -> None:
    """Nothing fails until the value is read, so there is never a witness. `what` names it."""
    if m.purpose is not AS_PROGRAM or m.state.dead or _admits_anything(of):
        return
    untyped: list[Term] = []
    parts = _lacks(m, value, of, _DEEPEST, untyped, contents_only=contents_only)
    lacks = m.state.decide(t.or_(*parts))
    with m.aside():
        m.state.certain = FALSE
        if lacks is not FALSE:
            text = literally(what)
            goal = f"{text} has every value that its type promises"
            failure = f"leaves {text} without a value"
            hazard = Hazard(Rule.NULL_DEREFERENCE, failure, goal=goal, latent=True)
            m.check(t.not_(lacks), m.site, hazard)
        if untyped:
            m.assume(t.or_(*untyped))
            m.unchecked(f"{what} has its declared type", None, assumed=True)


def check_callable(m: Machine, value: Value, of: Type, what: str) -> None:
    """A closure with no declared result takes the one that is promised for it."""
    promised = [each for each in types.options(of) if isinstance(each, types.Callable)]
    for case in value if len(promised) == 1 and m.purpose is AS_PROGRAM else ():
        closure, wanted = case.shape, promised[0]
        if not isinstance(closure, Closure) or closure.function.result or wanted.is_async:
            continue
        if _admits_anything(wanted.result) or types.is_optional(wanted.result):
            continue
        with m.aside():
            m.assume(case.guard)
            given = tuple(Argument(m.unknown("an argument", each)) for each in wanted.parameters)
            with m.evaluating(FOR_VALUE):
                m.memory.havoc("whatever runs before this function is called")
                result = m.call(case.value, Arguments(given))
            check(m, result, wanted.result, f"what {what} returns")


def check_item(m: Machine, holder: Case, value: Value) -> None:
    """A value goes into a list or a map."""
    match holder.shape:
        case types.Sequence(of) | types.Set(of) | types.Map(_, of):
            check(m, value, of, "the item stored")


def check_items(m: Machine, holder: Case, added: Case) -> None:
    if isinstance(holder.shape, types.Sequence) and not _admits_anything(holder.shape.item):
        source = Case(TRUE, added.shape, added.term)
        check(m, (source,), holder.shape, "the items stored", contents_only=True)


def _admits_anything(of: Type) -> bool:
    return any(option in (Basic.ANY, Basic.GENERIC) for option in types.options(of))


def _lacks(
    m: Machine, value: Value, of: Type, depth: int, untyped: list[Term], contents_only: bool = False
) -> Iterator[Term]:
    options = types.options(of)
    for case in () if _admits_anything(of) else value:
        if case.is_absent and not contents_only and case.shape not in options:
            yield case.guard
        elif case.shape is Basic.ANY or _is_of_another_kind(case, options):
            untyped.append(case.guard)
        elif case.is_object and depth:
            # Only where the type names one kind of object is it clear what this one must hold.
            objects = [each for each in options if not isinstance(each, Basic | types.Exactly)]
            for there, part, wanted in _parts(m, case, objects[0]) if len(objects) == 1 else ():
                inner = t.or_(*_lacks(m, part, wanted, depth - 1, untyped))
                yield t.and_(case.guard, there, inner)


def _is_of_another_kind(case: Case, options: tuple[Type, ...]) -> bool:
    """Where only scalars are promised: a collection, or text for a number, or the reverse."""
    wanted = [each.of if isinstance(each, types.Exactly) else each for each in options]
    if case.is_absent or not wanted or not all(isinstance(each, Basic) for each in wanted):
        return False
    if case.is_scalar:
        return not any((each is Basic.STR) == (case.shape is Basic.STR) for each in wanted)
    return isinstance(case.shape, types.Sequence | types.Map | types.Set)


def _parts(m: Machine, case: Case, wanted: Type) -> Iterator[tuple[Term, Value, Type]]:
    """What an object holds, when it does, and the type that is promised for each."""
    read, shape = m.memory.read, case.shape
    if shape == wanted and not any(each.is_literal for each in v.identities(case.term)):
        return
    match shape, wanted:
        case (types.Sequence() | types.Tuple(), types.Tuple(items)):
            for at, of in enumerate(items):
                own = _item_type(shape, at)
                there = t.lt(t.integer(at), m.memory.size(case))
                yield there, read(Slot.ITEM, case, t.integer(at), own), of
                yield t.not_(there), v.UNDEFINED, of
        case (types.Sequence() | types.Tuple(), types.Sequence(of)):
            size = m.memory.size(case)
            is_short = size.is_literal and size.value <= _MOST_ITEMS
            for index in map(t.integer, range(size.value)) if is_short else [_any(m, Sort.INT)]:
                own = _item_type(shape, index.value if index.is_literal else None)
                yield t.within(ZERO, index, size), read(Slot.ITEM, case, index, own), of
        case (types.Map(_, own, kind), types.Map(_, of)) if kind != "object":
            key = _any(m, Sort.KEY)
            there = v.term_of(read(Slot.HAS, case, key, Basic.BOOL), FALSE)
            yield there, read(Slot.ENTRY, case, key, own), of
        case (types.Map(_, own, kind), types.Record(members)) if kind != "object":
            for member in members:
                key = theory.string_key(t.string(member.name))
                there = v.term_of(read(Slot.HAS, case, key, Basic.BOOL), FALSE)
                yield there, read(Slot.ENTRY, case, key, own), member.type
                if not member.optional:
                    yield t.not_(there), v.UNDEFINED, member.type
        case (types.Set(own), types.Set(of)):
            key = _any(m, Sort.KEY)
            there = v.term_of(read(Slot.HAS, case, key, Basic.BOOL), FALSE)
            yield there, read(Slot.KEY, case, key, own), of
        case (types.Record(()), types.Map(_, of, "object")):
            key = _any(m, Sort.KEY)
            there = v.term_of(read(Slot.HAS_FIELD, case, key, Basic.BOOL), FALSE)
            yield there, read(Slot.FIELD, case, key), of
        case (types.Record(known), types.Record(members)) if m.traits.has_undefined:
            own_types = {each.name: each.type for each in known}
            for member in members:
                key = theory.string_key(t.string(member.name))
                of = types.union((member.type, *[Basic.UNDEFINED] * member.optional))
                if member.name in own_types or case.term.is_literal or not member.optional:
                    own = own_types.get(member.name, Basic.ANY)
                    yield TRUE, read(Slot.FIELD, case, key, own), of


def _item_type(shape: object, at: int | None) -> Type:
    if isinstance(shape, types.Tuple):
        is_known = at is not None and at < len(shape.items)
        return shape.items[at or 0] if is_known else types.union(shape.items)
    return shape.item if isinstance(shape, types.Sequence) else Basic.ANY


def _any(m: Machine, sort: Sort) -> Term:
    return m.symbol(sort, "which item is read")
