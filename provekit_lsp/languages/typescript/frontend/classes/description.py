"""Describe a class, with all that it inherits from the project."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from provekit_lsp.ir import code
from provekit_lsp.ir.code import Role
from provekit_lsp.ir.program import Class, Field, Unit
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import union
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.classes.fields import own_fields
from provekit_lsp.languages.typescript.frontend.classes.lineage import (
    Lineage,
    changes_prototype,
    class_node,
    initialised_names,
    members_of,
    method_key,
    methods_of,
)
from provekit_lsp.languages.typescript.frontend.lowering.surroundings import Surroundings
from provekit_lsp.languages.typescript.frontend.lowering.units import (
    lower_constant,
    lower_invariants,
)
from provekit_lsp.languages.typescript.frontend.modules.constants import LITERALS
from provekit_lsp.languages.typescript.frontend.modules.members import access_of, decorator_name
from provekit_lsp.languages.typescript.frontend.modules.module import Entry, Module
from provekit_lsp.languages.typescript.frontend.modules.origins import Declared
from provekit_lsp.languages.typescript.frontend.modules.outlines import public_names
from provekit_lsp.languages.typescript.frontend.modules.uses import Action
from provekit_lsp.languages.typescript.frontend.parsing import dialect_of
from provekit_lsp.languages.typescript.frontend.types.annotations import TypeReader

_Units = Callable[[Ref], Unit | None]


def describe_class(
    lineage: Lineage, around: Callable[[Module, str], Surroundings], unit: _Units
) -> Class:
    cls, *ancestors = lineage.classes
    node = class_node(cls)
    found = Class(
        cls.ref,
        ancestors=tuple(each.ref for each in ancestors),
        foreign=(lineage.foreign,) if lineage.foreign else (),
        public=cls.name in public_names(cls.module),
        abstract=node is not None and node.type == "abstract_class_declaration",
    )
    for each in reversed(lineage.classes):
        found = _extended(found, each, around(each.module, each.namespace), unit)
    return found


def _extended(base: Class, cls: Declared, around: Surroundings, unit: _Units) -> Class:
    path, entries = cls.module.path, methods_of(cls)
    refs = {method_key(each): Ref(path, each.name) for each in entries}
    constructor = refs.pop("constructor", base.constructor)
    units = (unit(Ref(path, each.name)) for each in entries if each.role is not Role.STATIC)
    reader = TypeReader(around, {}).within(class_node(cls))
    own = own_fields(members_of(cls), reader, units, is_typed=dialect_of(path) != "javascript")
    hidden = initialised_names(cls)
    methods = {
        name: ref for name, ref in (*base.methods.items(), *refs.items()) if name not in hidden
    }
    fields = {each.name: each for each in base.fields}
    for each in own:
        if each.name not in methods and f"{each.name}=" not in methods:
            fields[each.name] = _joined(fields.get(each.name), each)
    stated = lower_invariants(cls.value.doc if cls.value else None, around)
    return replace(
        base,
        foreign=(*base.foreign, *_surprises(cls), *_clashes(base, [*hidden, *refs])),
        fields=tuple(fields.values()),
        methods=methods,
        constructor=constructor,
        constants=tuple({**dict(base.constants), **dict(_constants(cls, around))}.items()),
        invariants=(*base.invariants, *((cls.ref, claim) for claim in stated)),
    )


def _joined(inherited: Field | None, own: Field) -> Field:
    if inherited is None or not own.guessed:
        return own
    return replace(own, type=union([inherited.type, own.type])) if inherited.guessed else inherited


def _surprises(cls: Declared) -> Iterator[str]:
    """What may make instances behave otherwise than the class's text says."""
    node, members, entries = class_node(cls), members_of(cls), methods_of(cls)
    for holder in (node, node.parent if node else None, *members):
        if holder is not None and holder.type != "method_definition":
            yield from (
                decorator_name(each) for each in holder.children if each.type == "decorator"
            )
    if (node is not None and node.has_error) or any(each.definition.broken for each in entries):
        yield "a syntax error"
    if any(map(_returns_an_object, entries)):
        yield "a constructor that returns another object"
    if changes_prototype(cls):
        yield "a changed prototype"
    statics = {method_key(each) for each in entries if each.role is Role.STATIC}
    if any(method_key(each) in statics for each in entries if each.role is not Role.STATIC):
        yield "a static method with the name of an instance's"


def _returns_an_object(entry: Entry) -> bool:
    node = entry.definition.node
    if entry.role is not Role.CONSTRUCTOR or node is None:
        return False
    inside = nodes.descendants(node, skip=nodes.FUNCTIONS)
    results = (
        part for each in inside if each.type == "return_statement" for part in nodes.parts(each)
    )
    return any(result.type not in ("this", "undefined") for result in results)


def _clashes(base: Class, names: list[str | None]) -> list[str]:
    """A private name means another property in each class, which one table cannot show."""
    inherited = {each.name for each in base.fields} | base.methods.keys()
    return sorted(f"a second {name}" for name in inherited if name[:1] == "#" and name in names)


def _constants(cls: Declared, around: Surroundings) -> Iterator[tuple[str, code.Expr]]:
    """Static fields with a literal value that others cannot assign to, and the file does not."""
    for member in filter(nodes.is_static, members_of(cls)):
        name, value = nodes.member_name(member), member.child_by_field_name("value")
        if name is None or value is None or LITERALS.depth(value) != 0:
            continue
        is_sealed = nodes.has_token(member, "readonly") or access_of(member) == "private"
        if is_sealed and not any(use.action is Action.WRITE for use in cls.module.uses(name)):
            yield name, lower_constant(value, {}, around)
