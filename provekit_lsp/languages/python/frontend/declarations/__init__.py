"""The types that typeshed and typed packages declare. They are read, and never imported."""

import ast
from dataclasses import replace
from functools import lru_cache

from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.environment.python_packages import Packages
from provekit_lsp.ir.program import Use
from provekit_lsp.ir.types import Basic, Opaque, Type
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.python.frontend.declarations import overloads
from provekit_lsp.languages.python.frontend.declarations.reading import Reader, lineage
from provekit_lsp.languages.python.frontend.declarations.stubs import Stubs, Symbol

_GETTERS = {"property", "cached_property"}


def create() -> "PythonDeclarations":
    return PythonDeclarations()


class PythonDeclarations:
    def type_of(self, use: Use, project: Project, installed: RunConditions) -> Type | None:
        try:
            return _type_of(_stubs(installed.packages), use)
        except RecursionError:
            return Basic.ANY


@lru_cache(maxsize=4)
def _stubs(packages: Packages | None) -> Stubs:
    return Stubs(packages)


def _type_of(stubs: Stubs, use: Use) -> Type | None:
    if isinstance(use.holder, Opaque):
        return _of_member(stubs, use.holder, use, is_instance=True)
    if use.holder is not None:
        return Basic.ANY
    if symbol := stubs.find(use.name):
        if symbol.is_class and use.arguments is not None:
            return _construction(stubs, symbol, use)
        return _of_symbol(Reader(stubs), symbol, use, is_bound=False)
    if use.arguments is None and stubs.is_lacking(use.name):
        return None
    outer, _, name = use.name.rpartition(".")
    holder = stubs.find(outer)
    if holder and holder.is_class:
        return _of_member(stubs, Opaque(holder.dotted), replace(use, name=name), is_instance=False)
    value = _type_of(stubs, Use(use.path, None, outer)) if outer else None
    is_object = isinstance(value, Opaque)
    return _type_of(stubs, replace(use, holder=value, name=name)) if is_object else Basic.ANY


def _of_member(stubs: Stubs, holder: Opaque, use: Use, *, is_instance: bool) -> Type | None:
    for cls, reader in lineage(stubs, holder):
        if member := cls.member(use.name):
            is_bound = is_instance or "classmethod" in member.decorators
            if member.decorators & _GETTERS:
                is_read = is_instance and use.arguments is None
                getter = member.definitions[0]
                is_plain = is_read and isinstance(getter, ast.FunctionDef)
                return reader.read(member.where, getter.returns) if is_plain else Basic.ANY  # type: ignore[attr-defined]
            is_bound &= "staticmethod" not in member.decorators
            return _of_symbol(reader, member, use, is_bound=is_bound)
    return Basic.ANY


def _of_symbol(reader: Reader, symbol: Symbol, use: Use, *, is_bound: bool) -> Type | None:
    if use.arguments is not None:
        return overloads.result(reader, symbol, use, is_bound=is_bound)
    match symbol.definitions:
        case [ast.AnnAssign(annotation=annotation)]:
            found = reader.read(symbol.where, annotation)
            # In a class, this may be a descriptor, which gives something else.
            is_computed = isinstance(found, Opaque) and any(
                cls.member("__get__") for cls, _ in lineage(reader.stubs, found)
            )
            return Basic.ANY if is_computed else found
    return Basic.ANY


def _construction(stubs: Stubs, symbol: Symbol, use: Use) -> Type | None:
    made = Reader(stubs).instance_of(symbol, ())
    for cls, reader in lineage(stubs, Opaque(symbol.dotted)):
        if maker := cls.member("__new__") or cls.member("__init__"):
            given = overloads.result(reader, maker, use, is_bound=True)
            # `__new__` may give anything at all.
            is_own = maker.name == "__init__" or given == Opaque(symbol.dotted)
            return given if given is None else made if is_own else Basic.ANY
    return made
