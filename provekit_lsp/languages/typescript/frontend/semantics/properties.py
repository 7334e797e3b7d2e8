"""Reading and writing properties. A missing one is undefined, and fails only where it is used."""

from __future__ import annotations

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.terms import FALSE, ONE, ZERO, Sort, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.typescript.frontend.semantics import coercions
from provekit_lsp.verifier.execution.evaluation import objects
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import maps, sequences
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.heap import Place, Version
from provekit_lsp.verifier.execution.state.values import Case, Static, Value

OBJECT = types.Record(())
_INHERITED = (
    *("constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable"),
    *("toLocaleString", "toString", "valueOf", "__proto__"),
)
_OWN_KEYS = "computed keys do not name members of Object.prototype"
_UNKNOWN = "a property of a value of unknown type"
_LONGEST_LITERAL = 64


def is_plain(case: Case) -> bool:
    return isinstance(case.shape, types.Record) or getattr(case.shape, "kind", "") == "object"


def _prototype(case: Case) -> str | None:
    shape = case.shape
    if sequences.is_sequence(case):
        return "Array" if getattr(shape, "kind", "list") == "list" else None
    if isinstance(shape, statics.Pattern) or shape == types.Opaque("RegExp"):
        return "RegExp"
    if shape == types.Opaque("Date"):
        return "Date"
    if maps.is_map(case) or isinstance(shape, types.Set):
        return "Set" if isinstance(shape, types.Set) else "Map"
    if case.is_scalar:
        return "String" if shape is Basic.STR else "Boolean" if shape is Basic.BOOL else "Number"
    return "Object" if is_plain(case) else None


def read_named(m: Machine, target: Case, name: str, called: bool) -> Value:
    prototype = _prototype(target)
    if name == "length" and target.shape is Basic.STR:
        return v.integer(theory.length(target.term))
    if (name == "length" and sequences.is_sequence(target)) or (
        name == "size" and prototype in ("Map", "Set")
    ):
        return v.integer(m.memory.size(target))
    if name in ("groups", "index") and target.term in m.memory.group_names:
        return _of_match(m, target, name)
    if prototype == "Object" and (
        name not in _INHERITED or maps.member(target.shape, objects.field_key(name))
    ):
        return _field(m, target, objects.field_key(name))
    if prototype is not None and called and (prototype != "Object" or not target.term.is_literal):
        return v.of(statics.Method(f"{prototype}.prototype.{name}", target.value))
    if prototype is None and name != "length" and not isinstance(target.shape, Static):
        return objects.read_unknown_field(m, target, name)
    return _unknown(m, target, name)


def _of_match(m: Machine, match: Case, name: str) -> Value:
    if name == "index":
        return v.integer(sequences.some_size(m, "the place of a match"))
    groups = m.memory.group_names[match.term].items()
    found = [
        (m.memory.constant(key), sequences.item(m, match, t.integer(at))) for key, at in groups
    ]
    return literal(m, [*found]).value if found else v.UNDEFINED


def _unknown(m: Machine, target: Case, key: object) -> Value:
    m.memory.escape(target.value)
    shape = None if target.is_object else target.shape
    return m.memory.stable((shape, target.term, key), _UNKNOWN)


def read(m: Machine, target: Case, key: Case) -> Value:
    is_name = key.shape is Basic.STR and key.term.is_literal and not key.term.value.isdigit()
    if is_name and objects.class_of(m, target) is None:
        return read_named(m, target, key.term.value, called=False)
    if (
        (target.shape is Basic.STR or sequences.is_sequence(target))
        and key.is_scalar
        and key.shape is not Basic.STR
    ):
        return _item(m, target, key)
    if is_plain(target) and not isinstance(key.shape, Static):
        m.rely_on(_OWN_KEYS)
        return _computed_field(m, target, _key(m, key))
    if objects.class_of(m, target) is not None:
        return m.unknown_call("a computed member of an instance", [target.value, key.value])
    return _unknown(m, target, (None if key.is_object else key.shape, key.term))


def _index(m: Machine, key: Case) -> tuple[Term, Term]:
    """Whether a primitive that is no string is an integer, and which."""
    if key.shape not in (Basic.INT, Basic.FLOAT):
        return FALSE, ZERO
    whole = t.is_whole(key.term)
    m.out.ordinary[whole] = None
    return whole, t.floor(key.term)


def _item(m: Machine, target: Case, key: Case) -> Value:
    is_text = target.shape is Basic.STR
    size = theory.length(target.term) if is_text else m.memory.size(target)
    whole, index = _index(m, key)
    inside = m.state.decide(t.and_(whole, t.within(ZERO, index, size)))
    if not is_text:
        m.rely_on("arrays have no holes, and no properties besides their items")
    if inside is FALSE:
        return v.UNDEFINED
    found = (
        v.text(theory.substring(target.term, index, ONE))
        if is_text
        else sequences.item(m, target, index)
    )
    return v.choose(inside, found, v.UNDEFINED)


def _key(m: Machine, key: Case) -> Term:
    return theory.string_key(coercions.to_text(m, key))


def _has_field(m: Machine, target: Case, key: Term, version: Version | None = None) -> Term:
    member = maps.member(target.shape, key)
    declared = maps.ALWAYS if member and not member.optional else Basic.BOOL
    return v.term_of(m.memory.read(Slot.HAS_FIELD, target, key, declared, version), FALSE)


def _field(m: Machine, target: Case, key: Term, version: Version | None = None) -> Value:
    shape = target.shape
    if isinstance(shape, types.Map):
        found = m.memory.read(Slot.FIELD, target, key, shape.value, version)
        return v.choose(_has_field(m, target, key, version), found, v.UNDEFINED)
    member = maps.member(shape, key)
    declared: Type = member.type if member else Basic.ANY
    found = m.memory.read(Slot.FIELD, target, key, declared, version)
    if member and member.optional and Basic.UNDEFINED not in types.options(declared):
        return v.choose(_has_field(m, target, key, version), found, v.UNDEFINED)
    return found


def _computed_field(m: Machine, target: Case, key: Term, version: Version | None = None) -> Value:
    """A key that names a member of a record has that member's type."""
    result: Value = ()
    matches = []
    members = target.shape.members if isinstance(target.shape, types.Record) else ()
    for member in members if not key.args or not key.args[0].is_literal else ():
        named = objects.field_key(member.name)
        matches.append(t.eq(key, named))
        result = v.choose(matches[-1], _field(m, target, named, version), result)
    return v.choose(t.or_(*matches), result, _field(m, target, key, version))


def has(m: Machine, target: Case, key: Case) -> Term:
    if is_plain(target) and key.is_scalar and key.term.value not in _INHERITED:
        m.rely_on(_OWN_KEYS)
        return _has_field(m, target, _key(m, key))
    m.may_throw()
    return m.symbol(Sort.BOOL, "`in` on a value of unknown type")


def write(m: Machine, target: Case, key: Value, value: Value | None) -> None:
    def store(case: Case) -> Value:
        is_array = _prototype(target) == "Array"
        if is_array and value is not None and case.shape in (Basic.INT, Basic.FLOAT):
            _store_item(m, target, case, value)
        elif (
            is_array
            and case.term.value == "length"
            and value
            and (size := v.sole(value, Basic.INT))
        ):
            _resize(m, target, size)
        elif is_plain(target) or _is_ordinary_member(target, case):
            m.memory.write(
                Slot.HAS_FIELD, target, _key(m, case), v.boolean(t.boolean(value is not None))
            )
            m.memory.write(
                Slot.FIELD, target, _key(m, case), v.UNDEFINED if value is None else value
            )
        else:
            m.unknown_call(
                "a change to a value of unknown type", [target.value, case.value, value or ()]
            )
        return v.NONE

    m.dispatch(key, store)


def _is_ordinary_member(target: Case, key: Case) -> bool:
    """Whether a write to an object of unknown type can change nothing but one named field."""
    named = key.shape is Basic.STR and key.term.is_literal and key.term.value.isidentifier()
    unknown = _prototype(target) is None and not isinstance(target.shape, Static)
    return named and unknown and key.term.value != "length"


def _store_item(m: Machine, target: Case, key: Case, value: Value) -> None:
    whole, index = _index(m, key)
    size = m.memory.size(target)

    def inside() -> Value:
        m.memory.write(Slot.ITEM, target, index, value)
        return v.NONE

    def beyond() -> Value:
        _resize(m, target, index)
        sequences.append(m, target, value)
        return v.NONE

    def at_index() -> Value:
        return m.branch(t.lt(index, size), inside, beyond)

    def as_property() -> Value:
        # A later read of it is taken to give undefined, so no failure after this is certain.
        m.state.certain = FALSE
        return v.NONE

    m.branch(t.and_(whole, t.le(ZERO, index)), at_index, as_property)


def _resize(m: Machine, target: Case, size: Term) -> None:
    before, version = m.memory.size(target), m.state.heap
    m.throw_unless(t.le(ZERO, size), "RangeError")
    if size is not before:
        sequences.replace(
            m,
            target,
            size,
            lambda i: v.choose(t.lt(i, before), sequences.item(m, target, i, version), v.UNDEFINED),
        )


def literal(m: Machine, entries: list[tuple[Value | None, Value]]) -> Case:
    made = m.memory.allocate(OBJECT)
    m.memory.initialize(Slot.HAS_FIELD, made, v.boolean(FALSE))
    m.memory.initialize(Slot.FIELD, made, v.UNDEFINED)
    if len(entries) > _LONGEST_LITERAL:
        entries = [
            (
                None,
                m.unknown_call("a long object literal", [(k or ()) + each for k, each in entries]),
            )
        ]
    for key, value in entries:
        if key is not None:
            write(m, made, key, value)
        else:
            spread(m, made, value)
    return made


def spread(m: Machine, target: Case, source: Value) -> None:
    m.dispatch(source, lambda case: _spread(m, target, case))


def _spread(m: Machine, made: Case, source: Case) -> Value:
    if source.is_scalar and source.shape is not Basic.STR:
        return v.NONE
    version = m.state.heap
    if not is_plain(source):
        m.memory.escape(source.value)
        source = m.unknown("a spread of a value of unknown type", OBJECT)[0]

    def has_either(place: Place) -> Value:
        return v.boolean(
            t.or_(*(_has_field(m, each, place.key, version) for each in (source, made)))
        )

    def field(place: Place) -> Value:
        earlier = _field(m, made, place.key, version)
        return v.choose(
            _has_field(m, source, place.key, version),
            _computed_field(m, source, place.key, version),
            earlier,
        )

    m.memory.write(Slot.HAS_FIELD, made, None, has_either)
    m.memory.write(Slot.FIELD, made, None, field)
    return v.NONE
