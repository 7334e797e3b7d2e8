"""Make instances of the project's classes."""

from __future__ import annotations

from dataclasses import replace

from provekit_lsp.ir import code, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.program import Class, ClassKind
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.terms import TRUE, Sort
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution import stated_invariants
from provekit_lsp.verifier.execution.evaluation import claims, names, objects
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import declared
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments, match
from provekit_lsp.verifier.execution.state.heap import Place
from provekit_lsp.verifier.execution.state.values import Case, Value


def construct(m: Machine, ref: Ref, arguments: Arguments) -> Value:
    cls = m.program.class_(ref)
    arguments = replace(arguments, this=None, construct=False)
    if cls is None or cls.foreign or cls.kind in (ClassKind.ENUM, ClassKind.VALUE_ENUM):
        return claims.call_unknown(m, arguments, types.Instance(ref) if cls else Basic.ANY)
    if cls.abstract:
        m.may_throw("TypeError", f"making a {ref.name}, which is abstract,")
    made = blank(m, ref, exact=True)
    if cls.constructor is not None:
        m.call_unit(cls.constructor, arguments.after(made.value))
    elif not _generated_constructor(m, cls, made, arguments):
        return claims.call_unknown(m, arguments, types.Instance(ref))
    return made.value


def blank(m: Machine, ref: Ref, *, exact: bool) -> Case:
    """An instance that its constructor has yet to fill in."""
    made, stamp = m.memory.allocate(types.Instance(ref)), m.tick()
    if exact:
        m.memory.exact[made.term] = ref
    m.out.reasons[Slot.FIELD.at(stamp)] = "a field that the constructor has not set"
    m.memory.blank.add(made.term)
    cls = m.program.class_(ref)
    fields = {objects.field_key(each.name): each for each in cls.fields} if cls else {}
    # A subclass may have been there first, or may answer with a getter.
    is_unset = TRUE if exact else m.symbol(Sort.BOOL, "a field that the constructor has not set")

    def content(place: Place) -> Value:
        value = m.memory.slot_value(place, stamp)
        is_declared = place.key in fields and not fields[place.key].guessed
        is_undefined = m.traits.has_undefined and is_declared and cls and not cls.foreign
        return v.choose(is_unset, v.UNDEFINED, value) if is_undefined else value

    m.memory.initialize(Slot.FIELD, made, content)
    if not m.traits.has_undefined:
        m.memory.initialize(Slot.HAS_FIELD, made, v.boolean(t.not_(is_unset)))
    return made


def check_inherited_fields(m: Machine, ref: Ref) -> None:
    """Code that knows only the base counts on the fields that the base's constructor sets."""
    cls, fields = m.program.class_(ref), m.memory.fields
    for base in filter(None, map(m.program.class_, cls.ancestors if cls else ())):
        for field in (each for each in base.fields if not fields.may_be_unset(base, each)):
            if cls and fields.may_be_unset(cls, field):
                m.unchecked(f"`{field.name}` has been set", None, assumed=True)


def constructor_parameters(m: Machine, cls: Class) -> tuple[code.Parameter, ...] | None:
    if cls.constructor is None:
        return tuple(field.parameter for field in cls.fields if field.generated)
    unit = m.program.unit(cls.constructor)
    return unit.function.parameters[1:] if unit else None


def _generated_constructor(m: Machine, cls: Class, made: Case, arguments: Arguments) -> bool:
    matched = match(constructor_parameters(m, cls) or (), arguments, m.traits.strict_arity)
    if matched is None:
        return False
    for field in cls.fields:
        if field.name in matched.named:
            given = names.storable(m, matched.named[field.name].value)
            declared.check(m, given, field.type, f"`{field.name}`")
            objects.write_field(m, made, field.name, m.memory.declare(given, field.type))
        elif isinstance(field.default, code.Const):
            objects.write_field(
                m, made, field.name, objects.class_constant(m, cls, field.name, field.default)
            )
    if cls.method("__post_init__") and cls.kind is ClassKind.FROZEN_DATA:
        # It can only set fields behind the class's back, so their values are not to be trusted.
        return False
    objects.call_special(m, made, "__post_init__", arguments.site)
    stated_invariants.check(m, made, cls, m.frame.node(arguments.site), "from the start")
    return True


def construct_base(m: Machine, base: statics.BaseView, arguments: Arguments) -> Value:
    parent = objects.only_parent(m, base)
    if parent is not None and parent.constructor is not None:
        return m.call_unit(parent.constructor, arguments.after(base.receiver))
    if parent is not None and not parent.foreign:
        if m.traits.strict_arity and not arguments.are_plain(0):
            m.may_throw("TypeError")
        return m.semantics.nothing
    return claims.call_unknown(m, arguments, Basic.ANY, base.receiver)
