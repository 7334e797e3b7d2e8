"""Reading and writing properties. A missing one is undefined, and fails only where it is used."""

from __future__ import annotations

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.terms import FALSE, ONE, ZERO, Sort, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.typescript.frontend.semantics import coercions
from provekit_lsp.languages.typescript.frontend.types import zod
from provekit_lsp.verifier.execution.evaluation import objects
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.operations import declared, maps, sequences
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.assumptions import OWN_KEYS
from provekit_lsp.verifier.execution.state.heap import Place, Version
from provekit_lsp.verifier.execution.state.values import Case, Static, Value

OBJECT = types.Record(())
_INHERITED = (
    *("constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable"),
    *("toLocaleString", "toString", "valueOf", "__proto__"),
)
_UNKNOWN = "a property of a value of unknown type"
_LONGEST_LITERAL = 64
_NEGATIVE_LENGTH = Hazard(
    Rule.DOMAIN_ERROR,
    "gives an array a negative length",
    goal="the new length is 0 or more",
    exception="RangeError",
)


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
        if objects.is_computed(m, target, name):
            member = maps.member(target.shape, objects.field_key(name))
            of = member.type if member and not member.optional else Basic.ANY
            return _getter(m, target, name, of)
        return _field(m, target, objects.field_key(name))
    if prototype is not None and called and (prototype != "Object" or not target.term.is_literal):
        return v.of(statics.Method(f"{prototype}.prototype.{name}", target.value))
    if called and zod.is_schema(v.type_of(target.value)):
        return v.of(statics.OutsideMethod(name, target))
    if prototype is None and name != "length" and not isinstance(target.shape, Static):
        return objects.read_unknown_field(m, target, name)
    return _unknown(m, target, name)


def _getter(m: Machine, target: Case, name: str, of: Type) -> Value:
    """Some class has a getter of this name, so any change at all may change the answer."""
    m.rely_on("a getter that is read through an interface changes nothing, and does not throw")
    return m.memory.stable((target.term, name), f"the getter `{name}`", of)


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
        place = _key(m, key)
        found = _computed_field(m, target, place)
        if not _may_be_inherited(m, key):
            return found
        is_own = t.or_(_has_field(m, target, place), m.symbol(Sort.BOOL, OWN_KEYS))
        return v.choose(is_own, found, m.memory.present(OWN_KEYS))
    if objects.class_of(m, target) is not None:
        return m.unknown_call("a computed member of an instance", [target.value, key.value])
    return _unknown(m, target, (None if key.is_object else key.shape, key.term))


def _may_be_inherited(m: Machine, key: Case) -> bool:
    is_text = key.shape is Basic.STR or not key.is_scalar
    names = (each.value for each in v.identities(key.term) if each.is_literal)
    is_known = key.is_scalar and all(each.is_literal for each in v.identities(key.term))
    if not is_text or (is_known and not any(name in _INHERITED for name in names)):
        return False
    return not m.ordinarily(OWN_KEYS)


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
    return v.choose(inside, m.memory.earn(found), v.UNDEFINED)


def _key(m: Machine, key: Case) -> Term:
    return theory.string_key(coercions.to_text(m, key))


def _has_field(m: Machine, target: Case, key: Term, version: Version | None = None) -> Term:
    member = maps.member(target.shape, key)
    of = maps.ALWAYS if member and not member.optional else Basic.BOOL
    return v.term_of(m.memory.read(Slot.HAS_FIELD, target, key, of, version), FALSE)


def _field(m: Machine, target: Case, key: Term, version: Version | None = None) -> Value:
    shape = target.shape
    if isinstance(shape, types.Map):
        found = m.memory.read(Slot.FIELD, target, key, shape.value, version)
        return v.choose(_has_field(m, target, key, version), m.memory.earn(found), v.UNDEFINED)
    member = maps.member(shape, key)
    of: Type = member.type if member else Basic.ANY
    found = m.memory.read(Slot.FIELD, target, key, of, version)
    if member and member.optional and Basic.UNDEFINED not in types.options(of):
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
        inherited = m.symbol(Sort.BOOL, OWN_KEYS) if _may_be_inherited(m, key) else FALSE
        return t.or_(_has_field(m, target, _key(m, key)), inherited)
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
            _check_stored(m, target, case, value)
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


def _check_stored(m: Machine, target: Case, key: Case, value: Value | None) -> None:
    if target.is_scalar or target.is_any:
        m.may_throw("TypeError")
    elif member := maps.member(target.shape, _key(m, key)):
        of = types.union((member.type, *[Basic.UNDEFINED] * member.optional))
        declared.check(m, value or v.UNDEFINED, of, f"`.{member.name}`")
    elif value is not None:
        declared.check_item(m, target, value)


def check_contents(m: Machine, target: Case) -> None:
    """After a change to any number of an object's properties."""
    for member in target.shape.members if isinstance(target.shape, types.Record) else ():
        found = _field(m, target, objects.field_key(member.name))
        _check_stored(m, target, m.memory.constant(member.name)[0], found)
    if isinstance(target.shape, types.Map):
        key = m.symbol(Sort.KEY, "which item is read")
        with m.aside():
            m.assume(_has_field(m, target, key))
            declared.check_item(
                m, target, m.memory.read(Slot.FIELD, target, key, target.shape.value)
            )


def _is_ordinary_member(target: Case, key: Case) -> bool:
    """Whether a write to an object of unknown type can change nothing but one named field."""
    named = key.shape is Basic.STR and key.term.is_literal and key.term.value.isidentifier()
    unknown = _prototype(target) is None and not isinstance(target.shape, Static)
    return named and unknown and key.term.value != "length"


def _store_item(m: Machine, target: Case, key: Case, value: Value) -> None:
    whole, index = _index(m, key)
    size = m.memory.size(target)

    def inside() -> Value:
        declared.check_item(m, target, value)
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
    if m.state.decide(is_length := t.le(ZERO, size)) is not t.TRUE:
        m.require(is_length, m.site, _NEGATIVE_LENGTH)
    if size is not before:
        with m.aside():
            m.assume(t.lt(before, size))
            declared.check_item(m, target, v.UNDEFINED)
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
