"""The attributes and methods of the project's instances, classes and modules."""

from __future__ import annotations

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.code import Role
from provekit_lsp.ir.program import Class, ClassKind, Field
from provekit_lsp.ir.source import NO_SITE, Ref, Site
from provekit_lsp.ir.terms import Sort, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution import stated_invariants
from provekit_lsp.verifier.execution.evaluation import claims, names
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import (
    awaiting,
    declared,
    hazards,
    maps,
    outside,
    sequences,
)
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Argument, Arguments
from provekit_lsp.verifier.execution.state.assumptions import NOMINAL
from provekit_lsp.verifier.execution.state.values import Case, Value

_MOST_OVERRIDES = 3
_PLAIN_FIELDS = "attributes of objects from outside the project are plain fields"


def field_key(name: str) -> Term:
    return theory.string_key(t.string(name))


def read_field(m: Machine, target: Case, name: str, of: Type = Basic.ANY) -> Value:
    return m.memory.read(Slot.FIELD, target, field_key(name), of)


def write_field(m: Machine, target: Case, name: str, value: Value) -> None:
    m.memory.write(Slot.FIELD, target, field_key(name), value)


def read_unknown_field(m: Machine, target: Case, name: str, of: Type = Basic.ANY) -> Value:
    m.rely_on(_PLAIN_FIELDS)
    return read_field(m, target, name, of)


def class_of(m: Machine, case: Case) -> Class | None:
    if not isinstance(case.shape, types.Instance):
        return None
    return m.program.class_(m.memory.exact.get(case.term, case.shape.cls))


def attribute(m: Machine, node: code.Attribute, holder: Value, *, called: bool = False) -> Value:
    awaiting.check_member(m, holder, node)
    use = f"calls .{node.name}()" if called else f"reads .{node.name}"
    holder = hazards.present(m, holder, node.target, node.site, use, m.traits.attribute_error)
    return m.memory.narrow(m.dispatch(holder, lambda case: _attribute(m, node, case, called)))


def _attribute(m: Machine, node: code.Attribute, case: Case, called: bool) -> Value:
    match case.shape:
        case statics.ProjectModule(path):
            return names.bound_value(m, m.frame.program.export(path, node.name), m.frame.program)
        case statics.External(name):
            if not called:
                outside.check_exists(m, f"{name}.{node.name}")
            return names.external_value(m, f"{name}.{node.name}")
        case statics.ProjectClass(ref):
            return _class_attribute(m, node, m.program.class_(ref))
        case statics.BaseView() as base:
            return _base_attribute(m, node, base)
        case types.Instance() if cls := class_of(m, case):
            return _instance_attribute(m, node, case, cls, called)
    return m.semantics.attribute(m, node, case, called)


def _class_attribute(m: Machine, node: code.Attribute, cls: Class | None) -> Value:
    name = node.name
    if cls is not None and (expr := dict(cls.constants).get(name)) is not None:
        if m.memory.enum(types.Instance(cls.ref)):
            return v.of(types.Instance(cls.ref), m.memory.atom((cls.ref, name)))
        if cls.kind not in (ClassKind.ENUM, ClassKind.VALUE_ENUM) and not cls.foreign:
            return class_constant(m, cls, name, expr)
    unit = cls and (ref := cls.method(name)) and m.program.unit(ref)
    if cls and unit and unit.function.role is Role.CLASS_METHOD:
        return v.of(statics.Method(unit.ref, v.of(statics.ProjectClass(cls.ref))))
    unbound = (
        (Role.STATIC, Role.METHOD, Role.CONSTRUCTOR) if m.traits.binds_methods else (Role.STATIC,)
    )
    if unit and unit.function.role in unbound:
        return v.of(statics.ProjectFunction(unit.ref))
    is_known = cls and (unit or name in dict(cls.constants) or cls.field(name))
    if not (is_known or m.traits.has_undefined):
        m.may_throw("AttributeError", f"reading `.{name}`", assumed=True)
    return m.memory.stable((cls and cls.ref, name), f"`{m.show(node)}`")


def class_constant(m: Machine, cls: Class, name: str, expr: code.Expr) -> Value:
    owners = (m.program.class_(ref) for ref in reversed(cls.ancestors))
    owner = next((each for each in owners if each and (name, expr) in each.constants), cls)
    return names.constant(
        m, Ref(owner.ref.path, f"{owner.ref.name}.{name}"), expr, Basic.ANY, m.program
    )


def _base_attribute(m: Machine, node: code.Attribute, base: statics.BaseView) -> Value:
    parent = only_parent(m, base)
    unit = parent and (ref := parent.method(node.name)) and m.program.unit(ref)
    is_method = unit and unit.function.role in (Role.METHOD, Role.CONSTRUCTOR)
    if parent and unit and is_method and not _may_come_between(m, base, parent, node.name):
        return v.of(statics.Method(unit.ref, base.receiver))
    return m.unknown_call("a base class from outside the project", [base.receiver])


def _may_come_between(m: Machine, base: statics.BaseView, parent: Class, name: str) -> bool:
    """In a diamond, `super()` leads to a sibling's method before the parent's."""
    exact = (m.memory.exact.get(case.term) == base.owner for case in base.receiver)
    if not m.traits.multiple_inheritance or all(exact):
        return False
    overrides = m.program.overrides(parent.ref, name)
    units = (m.program.unit(ref) for ref in overrides or ())
    classes = (unit and unit.owner and m.program.class_(unit.owner) for unit in units)
    return overrides is None or not all(
        cls and base.owner in (cls.ref, *cls.ancestors) for cls in classes
    )


def only_parent(m: Machine, base: statics.BaseView) -> Class | None:
    """With several bases, what comes next depends on the receiver's class."""
    cls = base.owner and m.program.class_(base.owner)
    parent = cls and cls.ancestors and m.program.class_(cls.ancestors[0])
    if cls and parent and parent.ancestors == cls.ancestors[1:] and parent.foreign == cls.foreign:
        m.rely_on("no class from outside the project comes between a class and its base")
        return parent
    return None


def _instance_attribute(
    m: Machine, node: code.Attribute, case: Case, cls: Class, called: bool
) -> Value:
    name = node.name
    if m.memory.enum(case.shape) and name in ("name", "value") and not cls.method(name):
        return _enum_attribute(m, case, cls, name)
    field = cls.field(name)
    if field is None and cls.method(name) is not None:
        return method(
            m,
            case,
            name,
            Arguments(this=Argument(case.value, node.target), site=node.site, callee=node),
            called,
        )
    if field is None:
        expr = dict(cls.constants).get(name)
        if (
            expr is not None
            and not m.memory.enum(case.shape)
            and _implementations(m, case, cls, name) == ()
        ):
            return class_constant(m, cls, name, expr)
        if not (m.traits.has_undefined or called):
            m.may_throw("AttributeError", f"reading `.{name}`", assumed=bool(cls.foreign))
        if is_computed(m, case, name):
            return m.unknown_call(f"the getter `{name}`", [case.value])
        return read_unknown_field(m, case, name) if cls.foreign else read_field(m, case, name)
    if is_computed(m, case, name):
        return m.unknown_call(f"the getter `{name}`", [case.value], field.type)
    if cls.foreign:
        m.rely_on(_PLAIN_FIELDS)
    _check_is_set(m, node, case, cls, field)
    of, is_guess = m.memory.fields.type_of(cls, field)
    # A guess plays no part if this run set the field.
    is_guess &= Basic.ANY not in types.options(of)
    if is_guess and any(each.is_any for each in read_field(m, case, name)):
        m.guess(claims.describe_guess(m, node, of))
    value = read_field(m, case, name, of)
    if not all(each.is_scalar for each in value):
        stated_invariants.touch(m, case, cls)
    if of is not field.type and (whole := v.sole(value, Basic.INT)) and whole.free:
        # However large, it is a float, so rounding never carries a result past it.
        m.fact(whole, t.eq(theory.rounded(whole, may_underflow=False), whole))
    return value


def is_computed(m: Machine, case: Case, name: str) -> bool:
    """Whether a class of the project may answer for this field of an object with a getter."""
    if case.term.is_literal and (case.term in m.memory.exact or case.term not in m.memory.blank):
        return False
    shape = case.shape
    if m.traits.has_undefined:
        # Any class of the right form passes for an interface, or for another class.
        return bool(m.program.accessors(name, None))
    return isinstance(shape, types.Instance) and bool(m.program.accessors(name, shape.cls))


def _check_is_set(m: Machine, node: code.Attribute, case: Case, cls: Class, field: Field) -> None:
    """Python has no value for a field until it is assigned."""
    if not m.memory.fields.starts_unset(field):
        return
    is_late = m.memory.fields.may_be_unset(cls, field)
    if is_late or case.term in m.memory.blank:
        of = Basic.BOOL if is_late else maps.ALWAYS
        is_set = m.memory.read(Slot.HAS_FIELD, case, field_key(field.name), of)
        with m.aside():
            m.assume(t.not_(v.term_of(is_set)))
            m.unchecked(f"`{m.show(node)}` has been set", "AttributeError", assumed=True)


def _enum_attribute(m: Machine, case: Case, cls: Class, name: str) -> Value:
    result: Value = ()
    for member, expr in reversed(cls.constants):
        value = v.text(t.string(member)) if name == "name" else class_constant(m, cls, member, expr)
        result = v.choose(t.eq(case.term, m.memory.atom((cls.ref, member))), value, result)
    return result


def _implementations(m: Machine, case: Case, cls: Class, name: str) -> tuple[Ref, ...] | None:
    """The methods that may stand in for the class's own."""
    overrides = m.program.overrides(cls.ref, name)
    if overrides is not None and case.term in m.memory.exact:
        return ()
    m.rely_on("no subclass outside the project overrides what is used")
    return overrides


def method(m: Machine, case: Case, name: str, access: Arguments, called: bool = True) -> Value:
    """A method bound to its receiver, or a getter's result, over the project's overrides."""
    cls = class_of(m, case)
    own = cls and cls.method(name)
    unit = own and m.program.unit(own)
    assert cls is not None
    others = _implementations(m, case, cls, name)
    if not unit or others is None or len(others) > _MOST_OVERRIDES or unit.function.wrapped:
        return _unknown_member(m, case, access, unit.function if unit else None)
    refs = [unit.ref, *others] if not (unit.function.stub and others) else list(others)

    def bound(ref: Ref) -> Value:
        chosen = m.program.unit(ref)
        role = chosen.function.role if chosen else Role.METHOD
        shape = (
            types.Instance(chosen.owner) if chosen and chosen.owner and ref != own else case.shape
        )
        receiver = v.of(shape, case.term)
        if role in (Role.GETTER, Role.SETTER):
            return m.call_unit(ref, access.after(receiver))
        if role is Role.STATIC:
            return v.of(statics.ProjectFunction(ref))
        if role is Role.CLASS_METHOD or not (called or m.traits.binds_methods):
            return _unknown_member(m, case, access, chosen.function if chosen else None)
        return v.of(statics.Method(ref, receiver))

    def any_of(remaining: list[Ref]) -> Value:
        if len(remaining) == 1:
            return bound(remaining[0])
        this_one = m.symbol(Sort.BOOL, f"which `{name}` is meant")
        return m.branch(this_one, lambda: bound(remaining[0]), lambda: any_of(remaining[1:]))

    return any_of(refs)


def _unknown_member(m: Machine, case: Case, access: Arguments, like: code.Function | None) -> Value:
    returns = like.result if like and like.result and not like.wrapped else Basic.ANY
    if like is None or like.wrapped or like.role in (Role.GETTER, Role.SETTER):
        return claims.call_unknown(m, access, returns, case.value)
    m.memory.escape(case.value)
    deferred = like.is_async or like.is_generator
    return m.unknown("a method", types.Callable((), Basic.ANY if deferred else returns))


def call_special(m: Machine, case: Case, name: str, site: Site, *given: Value) -> Value | None:
    """Call a method that an operator stands for, if the instance's class has it."""
    cls = class_of(m, case)
    if cls is None or cls.method(name) is None:
        return None
    callee = code.Global(name, NO_SITE)
    arguments = Arguments(tuple(map(Argument, given)), site=site, callee=callee)
    return m.call(method(m, case, name, arguments), arguments)


def may_call_special(m: Machine, case: Case, *names: str) -> None:
    """An operation is taken to be harmless, unless the project's own code gives it its meaning."""
    cls = class_of(m, case)
    for name in names if cls else ():
        if cls and (cls.method(name) or m.program.overrides(cls.ref, name)):
            m.unchecked(f"`{cls.ref.name}.{name}` does not raise", assumed=True)
            return


def assign_attribute(m: Machine, node: code.Attribute, holder: Value, value: Value | None) -> None:
    use = f"sets .{node.name}"
    holder = hazards.present(m, holder, node.target, node.site, use, m.traits.attribute_error)

    def store(case: Case) -> Value:
        cls = class_of(m, case)
        if isinstance(case.shape, statics.ProjectModule):
            names.assign_bound(m, m.program.export(case.shape.path, node.name), value)
        elif cls and value is not None and cls.method(f"{node.name}="):
            this = Argument(case.value, node.target)
            method(
                m,
                case,
                f"{node.name}=",
                Arguments((Argument(value),), this=this, site=node.site, callee=node),
            )
        elif cls and cls.kind in (ClassKind.FROZEN_DATA, ClassKind.NAMED_TUPLE):
            m.refuse(f"sets .{node.name} of a {cls.ref.name}, which is frozen", "AttributeError")
        elif isinstance(case.shape, v.Static) or (
            cls
            and (value is None or _intercepts(cls, node.name) or is_computed(m, case, node.name))
        ):
            m.unknown_call(f"the change to `{m.show(node)}`", [case.value, value or ()])
        elif cls and value is not None:
            _assign_field(m, node, case, cls, value)
        else:
            m.semantics.set_attribute(m, node.name, case, value)
        return v.NONE

    m.dispatch(holder, store)


def _assign_field(m: Machine, node: code.Attribute, case: Case, cls: Class, value: Value) -> None:
    field = cls.field(node.name)
    if field is not None and not field.guessed:
        declared.check(m, value, field.type, f"`{m.show(node)}`")
        declared.check_callable(m, value, field.type, f"`{m.show(node)}`")
    m.memory.fields.note_write(cls, node.name, value)
    write_field(m, case, node.name, value)
    if field and m.memory.fields.starts_unset(field):
        is_watched = case.term in m.memory.blank or m.memory.fields.may_be_unset(cls, field)
        if is_watched:
            m.memory.write(Slot.HAS_FIELD, case, field_key(node.name), v.boolean(t.TRUE))
    stated_invariants.touch(m, case, cls)
    stated_invariants.after_write(m, case, cls)


def _intercepts(cls: Class, name: str) -> bool:
    hooked = any(each.endswith(("__setattr__", "__getattribute__")) for each in cls.foreign)
    return hooked or cls.method(name) is not None


def as_tuple(m: Machine, value: Value) -> Value:
    """Let a named tuple be used as the tuple of its fields."""

    def convert(case: Case) -> Case:
        cls = class_of(m, case)
        if cls is None or cls.kind is not ClassKind.NAMED_TUPLE:
            return case
        items = [read_field(m, case, field.name, field.type) for field in cls.fields]
        made = sequences.display(m, sequences.TUPLE, items)
        return Case(case.guard, made.shape, made.term)

    return tuple(map(convert, value))


def is_instance(m: Machine, case: Case, ref: Ref) -> Term:
    wanted, actual = m.program.class_(ref), class_of(m, case)
    if wanted is None or isinstance(case.shape, v.Static):
        return m.symbol(Sort.BOOL, "a test of a class")
    if actual is not None and ref in (actual.ref, *actual.ancestors):
        # In TypeScript any object of the right form has the type of a class with nothing private.
        is_given = m.traits.has_undefined and not case.term.is_literal
        is_open = is_given and not any(field.private for field in actual.fields)
        if is_open and not m.ordinarily(NOMINAL):
            return m.symbol(Sort.BOOL, "a test of a class")
        return t.TRUE
    nominal = not wanted.foreign and not wanted.abstract
    if nominal and actual is not None and actual.ref not in wanted.ancestors:
        if ClassKind.PLAIN not in (actual.kind, wanted.kind):
            m.rely_on(f"no class inherits from both {actual.ref.name} and {ref.name}")
            return t.FALSE
        # Two unrelated classes can still have a common subclass, which a witness never is.
        m.out.cut = True
        if m.unroll or not m.traits.multiple_inheritance:
            return t.FALSE
    if case.is_absent or (nominal and (case.is_scalar or case.term in m.memory.exact)):
        return t.FALSE
    if case.is_scalar:
        return m.symbol(Sort.BOOL, "a test of a class")
    test = t.free("is_instance", Sort.BOOL, case.term, m.memory.atom(ref))
    if case.is_any:
        m.fact(test, t.implies(test, theory.has_kind(case.term, theory.Kind.OBJECT)))
    return m.memory.refine(case.term, test, types.Instance(ref))
