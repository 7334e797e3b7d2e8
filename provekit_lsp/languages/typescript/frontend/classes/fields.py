"""The fields of a class: those that it declares, and those that its methods assign."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.ir.assignment import surely_set_fields
from provekit_lsp.ir.program import Field, Unit
from provekit_lsp.ir.types import Basic, Type, is_optional, options, union
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.modules.members import access_of, function_of
from provekit_lsp.languages.typescript.frontend.scoping import parameters_of
from provekit_lsp.languages.typescript.frontend.types import algebra
from provekit_lsp.languages.typescript.frontend.types.annotations import TypeReader
from provekit_lsp.languages.typescript.frontend.types.idioms import type_of_value
from provekit_lsp.languages.typescript.frontend.types.values import type_of_form

_ABSENT = (Basic.NONE, Basic.UNDEFINED)
_SET_ELSEWHERE = ("abstract", "declare")


def own_fields(
    members: list[Node], reader: TypeReader, methods: Iterable[Unit | None], is_typed: bool
) -> list[Field]:
    """In TypeScript, a first value declares a type as well as an annotation does."""
    found = {each.name: each for each in _declared(members, reader, is_typed)}
    functions = [unit.function for unit in methods if unit is not None]
    stored: dict[str, list[Type]] = {}
    for function in functions:
        for name, of in _stored(function):
            stored.setdefault(name, []).append(of)
    for name, kinds in stored.items():
        known = found.get(name, Field(name, guessed=True))
        if known.guessed:
            found[name] = Field(name, union(kinds), guessed=True, private=known.private)
        elif cleared := [
            each for each in kinds if each in _ABSENT and each not in options(known.type)
        ]:
            # After `this.x = null!` the declared type is no more than a hint.
            found[name] = replace(known, type=union([known.type, *cleared]), guessed=True)
    for name in _set_late(members, functions):
        if name in found and Basic.UNDEFINED not in options(found[name].type):
            found[name] = replace(found[name], guessed=True)
    return list(found.values())


def _set_late(members: list[Node], functions: list[code.Function]) -> set[str]:
    """The declared fields that may still be undefined after the constructor, as `name!: string`."""
    constructors = (each for each in functions if each.role is code.Role.CONSTRUCTOR)
    surely_set = {name for each in constructors for name in surely_set_fields(each)}
    declared = (each for each in members if each.type in nodes.FIELDS and not nodes.is_static(each))
    own = (it for it in declared if not any(nodes.has_token(it, word) for word in _SET_ELSEWHERE))
    bare = (each for each in own if each.child_by_field_name("value") is None)
    return set(filter(None, map(nodes.member_name, bare))) - surely_set


def _declared(members: list[Node], reader: TypeReader, is_typed: bool) -> Iterator[Field]:
    for member in members:
        name = nodes.member_name(member)
        if name is None or nodes.is_static(member) or member.has_error:
            continue
        if member.type in nodes.FIELDS and function_of(member) is None:
            annotation, value = (
                member.child_by_field_name("type"),
                member.child_by_field_name("value"),
            )
            is_unset = nodes.has_token(member, "?")
            yield _field(member, name, _type(annotation, value, reader, is_typed), is_unset)
        elif member.type == "method_definition" and name == "constructor":
            for each in parameters_of(member):
                if each.is_property:
                    of = _type(each.annotation, each.default, reader, is_typed)
                    yield _field(each.node, text_of(each.pattern), of, each.is_optional)


def _type(
    annotation: Node | None, value: Node | None, reader: TypeReader, is_typed: bool
) -> Type | None:
    if annotation is not None:
        return reader.read(annotation)
    # A cast changes the type that TypeScript gives the field.
    is_plain = is_typed and value is not None and value.type not in nodes.TRANSPARENT
    shown = type_of_form(value, reader) if is_plain else Basic.ANY
    return None if shown is Basic.ANY or is_optional(shown) else shown


def _field(member: Node, name: str, of: Type | None, is_unset: bool) -> Field:
    private = access_of(member) == "private"
    if of is None:
        return Field(name, guessed=True, private=private)
    return Field(name, algebra.optional(of) if is_unset else of, private=private)


def _stored(function: code.Function) -> Iterator[tuple[str, Type]]:
    given = {each.name: each.type for each in function.parameters}
    for node in walk(function.body):
        match node:
            case code.Assign(code.Attribute(code.Local("this"), name), code.Local(source)):
                yield name, given.get(source, Basic.ANY)
            case code.Assign(code.Attribute(code.Local("this"), name), value):
                is_sum = isinstance(value, code.Operator) and value.name == "+"
                if not (is_sum and any(getattr(each, "name", "") == name for each in walk(value))):
                    yield name, type_of_value(value)
