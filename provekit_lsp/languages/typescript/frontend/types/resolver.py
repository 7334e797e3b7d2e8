"""Expand the names of types, across files and within a budget."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import TypeAlias

from tree_sitter import Node

from provekit_lsp.ir import types
from provekit_lsp.ir.program import ExternalBinding
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Type, union
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.typescript.frontend.modules.constants import enum_members
from provekit_lsp.languages.typescript.frontend.modules.declarations import Declaration, Kind
from provekit_lsp.languages.typescript.frontend.modules.module import Module
from provekit_lsp.languages.typescript.frontend.modules.origins import Declared, Origins
from provekit_lsp.languages.typescript.frontend.nodes import child_of_type, field, parts
from provekit_lsp.languages.typescript.frontend.scoping import parameters_of
from provekit_lsp.languages.typescript.frontend.types import algebra, builtin, prisma, zod
from provekit_lsp.languages.typescript.frontend.types.annotations import TypeReader
from provekit_lsp.languages.typescript.frontend.types.values import inferred_type

_LEVELS = (4, 2, 1, 0)
"""Levels of object types to spell out. The next is tried when a type needs too many names."""

_ZOD = re.compile(r"zod(/v\d)?(\.z)?")
_MAX_NAMES = 300
_MAX_PARTS = 6_000
_MAX_ALIAS_DEPTH = 25

Elsewhere: TypeAlias = Callable[[Ref, tuple[Type, ...], int], Type | None]


class _TooLargeError(Exception):
    pass


@dataclass(slots=True)
class _Budget:
    names: int = _MAX_NAMES


class TypeResolver:
    """Each question is expanded from scratch, so that no answer depends on an earlier one.

    What another file declares is left to `elsewhere`, if there is one, as a question of its own.
    """

    def __init__(self, origins: Origins, elsewhere: Elsewhere | None = None) -> None:
        self._origins = origins
        self._elsewhere = elsewhere

    def declared(self, origin: Declared, arguments: tuple[Type, ...], room: int) -> Type | None:
        """None if it is too large."""
        try:
            return self._names(origin.module, "").declared(origin, arguments, room)
        except (_TooLargeError, RecursionError):
            return None

    def named(self, module: Module, namespace: str, name: str, arguments: tuple[Type, ...]) -> Type:
        for room in _LEVELS:
            try:
                return self._names(module, namespace).named(name, arguments, room)
            except (_TooLargeError, RecursionError):
                continue
            except Refused:
                break
        return Basic.ANY

    def of_value(self, module: Module, namespace: str, name: str) -> Type:
        try:
            return self._names(module, namespace).of_value(name)
        except (_TooLargeError, RecursionError, Refused):
            return Basic.ANY

    def result(self, module: Module, name: str, count: int) -> Type:
        """What a package's function gives for so many arguments, if its overloads agree."""
        try:
            origin = self._origins.installed(module.path, name)
            overloads = self._names(module, "").signatures(origin) if origin else ()
            found = {algebra.returned(it) for node, it in overloads if _takes(node, count)}
        except (_TooLargeError, RecursionError, Refused):
            return Basic.ANY
        return found.pop() if len(found) == 1 else Basic.ANY

    def _names(self, module: Module, namespace: str) -> _Names:
        return _Names(self._origins, module, namespace, _Budget(), self._elsewhere)


@dataclass(frozen=True, slots=True)
class _Names:
    """`open` holds what is being expanded, each with the room that it had."""

    origins: Origins
    module: Module
    namespace: str
    budget: _Budget
    elsewhere: Elsewhere | None
    open: tuple[tuple[Ref, int], ...] = ()

    def named(self, name: str, arguments: tuple[Type, ...], room: int) -> Type:
        found = self._expanded(name, arguments, room)
        if next(islice(_parts(found), _MAX_PARTS, None), None) is not None:
            raise _TooLargeError
        return found

    def _expanded(self, name: str, arguments: tuple[Type, ...], room: int) -> Type:
        qualified = self.module.qualified(name, self.namespace)
        origin = (
            Declared(self.module, qualified)
            if qualified in self.module.types
            else self.origins.of(self.module, qualified)
        )
        if origin == ExternalBinding(name) and name not in self.module.values:
            return builtin.builtin_type(name, arguments)
        if origin is None and "." in name:
            return self._enum_member(qualified)
        if isinstance(origin, ExternalBinding):
            return self._installed(origin.name, arguments, room)
        return (
            self._declared(origin, arguments, room) if isinstance(origin, Declared) else Basic.ANY
        )

    def _installed(self, name: str, arguments: tuple[Type, ...], room: int) -> Type:
        package, _, member = name.partition(".")
        if _ZOD.fullmatch(name.rpartition(".")[0]):
            is_output = name.endswith((".infer", ".output", ".TypeOf"))
            return zod.output(arguments[0]) if is_output and arguments else Basic.ANY
        if package == "@prisma/client":
            schema = self.origins.prisma_schema(self.module.path).decode(errors="replace")
            return prisma.generated_type(schema, member)
        origin = self.origins.installed(self.module.path, name)
        found = self._declared(origin, arguments, room) if origin else Basic.ANY
        return found if algebra.is_data(found) else Basic.ANY

    def signatures(self, origin: Declared) -> Iterator[tuple[Node, types.Callable]]:
        """The overloads of a function that is only declared."""
        for each in origin.module.values.get(origin.name, ()):
            node = each.binder and each.binder.parent
            if node is not None and node.type == "function_signature":
                yield node, self._entering(origin, each, _LEVELS[1]).signature(node)

    def of_value(self, name: str) -> Type:
        origin = self.origins.of(self.module, self.module.qualified(name, self.namespace))
        if isinstance(origin, ExternalBinding) and _ZOD.fullmatch(origin.name):
            return zod.MODULE if name.partition(".")[0] in self.module.values else Basic.ANY
        declared = origin.value if isinstance(origin, Declared) else None
        if not isinstance(origin, Declared) or declared is None or declared.node is None:
            return Basic.ANY
        if declared.kind is Kind.ENUM:
            members = _enum_types(origin).items()
            return types.Record(tuple(types.Member(key, of) for key, of in members))
        reader = self._entering(origin, declared, _LEVELS[1])
        if declared.kind in (Kind.FUNCTION, Kind.CLASS):
            is_plain = declared.definition and not declared.definition.wrapped
            is_typed = is_plain and declared.node.child_by_field_name("return_type")
            return reader.signature(declared.node) if is_typed else builtin.FUNCTION
        if declared.annotation is not None:
            return reader.read(declared.annotation)
        return inferred_type(declared.node, reader)

    def _declared(self, origin: Declared, arguments: tuple[Type, ...], room: int) -> Type:
        if self.elsewhere is None or origin.module.path == self.module.path:
            return self.declared(origin, arguments, room)
        if (found := self.elsewhere(origin.ref, arguments, room)) is None:
            raise _TooLargeError
        return found

    def declared(self, origin: Declared, arguments: tuple[Type, ...], room: int) -> Type:
        ref = origin.ref
        if origin.module.is_class(origin.name):
            return types.Instance(ref)
        if origin.value is not None and origin.value.kind is Kind.ENUM:
            return _enum_type(origin)
        written = [(each, each.node) for each in origin.module.types.get(ref.name, ()) if each.node]
        if not written:
            return Basic.ANY
        declared, node = written[0]
        label = ref.name.rpartition(".")[2]
        value = node.child_by_field_name("value")
        is_object = value is None or value.type == "object_type"
        if any(known == ref and (is_object or had == room) for known, had in self.open):
            return types.Opaque(label) if is_object else Basic.ANY
        reader = self._entering(origin, declared, room)
        if value is not None:
            return algebra.named(reader.within(node, arguments).read(value), label)
        merged = (_interface(each, reader.within(each, arguments)) for _, each in written)
        return algebra.named(reduce(algebra.extended, merged), label)

    def _entering(self, origin: Declared, declared: Declaration, room: int) -> TypeReader:
        self.budget.names -= 1
        if len(self.open) > _MAX_ALIAS_DEPTH or self.budget.names < 0:
            raise _TooLargeError
        entered = (*self.open, (origin.ref, room))
        elsewhere = self.elsewhere if origin.module.path == self.module.path else None
        inner = _Names(
            self.origins, origin.module, declared.namespace, self.budget, elsewhere, entered
        )
        return TypeReader(inner, {}, room)

    def _enum_member(self, name: str) -> Type:
        holder, _, member = name.rpartition(".")
        origin = self.origins.of(self.module, holder)
        return (
            _enum_types(origin).get(member, Basic.ANY)
            if isinstance(origin, Declared)
            else Basic.ANY
        )


def _takes(signature: Node, count: int) -> bool:
    listed = parameters_of(signature)
    needed = sum(not (each.is_optional or each.is_rest) for each in listed)
    return needed <= count and (count <= len(listed) or any(each.is_rest for each in listed))


def _parts(of: Type) -> Iterator[Type]:
    """Each type within, as often as it occurs. Arguments let a short text name a vast type."""
    pending = [of]
    while pending:
        yield (of := pending.pop())
        match of:
            case types.Union(inner) | types.Tuple(inner):
                pending.extend(inner)
            case types.Record(members):
                pending.extend(each.type for each in members)
            case types.Callable(parameters, result):
                pending.extend((*parameters, result))
            case types.Map(key, value):
                pending.extend((key, value))
            case types.Sequence(item) | types.Set(item):
                pending.append(item)


def _interface(node: Node, reader: TypeReader) -> Type:
    bases = [reader.read(base) for base in parts(child_of_type(node, "extends_type_clause"))]
    return reduce(algebra.extended, [*bases, reader.members(field(node, "body"))])


def _enum_types(origin: Declared) -> dict[str, Type]:
    enums = [
        each.node for each in origin.module.values.get(origin.name, ()) if each.kind is Kind.ENUM
    ]
    return {
        name: Basic.FLOAT if value is None else types.exactly(value)
        for node in enums
        if node is not None
        for name, value in enum_members(node).items()
    }


def _enum_type(origin: Declared) -> Type:
    members = list(_enum_types(origin).values())
    values = {each.value for each in members if isinstance(each, types.Exactly)}
    if Basic.FLOAT in members:
        return union(Basic.STR if isinstance(each, str) else Basic.FLOAT for each in (0, *values))
    # Flags are combined into numbers that no member has.
    is_flags = {1, 2, 4} <= values and 5 not in values and 3 not in values
    return Basic.INT if is_flags else union(members or [Basic.ANY])
