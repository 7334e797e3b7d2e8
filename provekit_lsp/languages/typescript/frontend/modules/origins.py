"""What the names of a module stand for, with imports followed to their end."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from provekit_lsp.ir.program import ExternalBinding, ModuleBinding
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.typescript.frontend.modules.declarations import (
    DEFAULT,
    MODULE_EXPORTS,
    Declaration,
    Kind,
)
from provekit_lsp.languages.typescript.frontend.modules.files import Modules
from provekit_lsp.languages.typescript.frontend.modules.module import Module
from provekit_lsp.languages.typescript.frontend.nodes import bare

_FIXED_GLOBALS = re.compile(r"(?:Math|Number|Object|Array|String|JSON|Symbol|Reflect)\b")
_MAX_HOPS = 50
_FRAMEWORKS = re.compile(r"(react|express|next|vue|svelte|fastify|koa)\b|@(angular|nestjs|prisma)/")
"""Their declarations are vast, and describe objects that only they can make."""


@dataclass(frozen=True, slots=True)
class Declared:
    """A name in the module that declares it. It may be a type's, a value's or both."""

    module: Module
    name: str

    @property
    def value(self) -> Declaration | None:
        return self.module.declaration(self.name)

    @property
    def ref(self) -> Ref:
        return Ref(self.module.path, self.name)

    @property
    def namespace(self) -> str:
        return "" if self.value is None else self.value.namespace


Origin: TypeAlias = Declared | ModuleBinding | ExternalBinding
_Seen: TypeAlias = tuple[tuple[str, str], ...]


class Origins:
    """Follows a name until it is no import and no alias. What cannot be followed stays as it is."""

    def __init__(self, files: Modules) -> None:
        self._files = files

    def of(self, module: Module, name: str, seen: _Seen = ()) -> Origin | None:
        """`name` may be dotted. None is for a member that is not declared anywhere."""
        declared = module.declaration(name)
        if declared is None:
            if name in module.types:
                return Declared(module, name)
            holder, _, member = name.rpartition(".")
            if name == "exports" and any(each.startswith("exports.") for each in module.values):
                return ModuleBinding(module.path)
            if not holder:
                return ExternalBinding(name)
            return self.member(self.of(module, holder, seen), member, seen)
        here = Declared(module, name)
        if declared.kind not in (Kind.IMPORT, Kind.REQUIRE, Kind.ALIAS):
            return here
        if (module.path, name) in seen or len(seen) > _MAX_HOPS or module.is_rebound(declared):
            return here
        return self._followed(module, declared, (*seen, (module.path, name))) or here

    def exported(self, path: str, name: str, seen: _Seen = ()) -> Origin | None:
        for module in self._with_stars(path, name):
            if name in module.exports:
                return self.of(module, module.exports[name], seen)
            if MODULE_EXPORTS in module.exports and (module.path, name) not in seen:
                whole = self._required(module.path, seen)
                if name == DEFAULT:
                    return whole
                if whole != ModuleBinding(module.path):
                    return self.member(whole, name, (*seen, (module.path, name)))
        has_named_exports = name == DEFAULT and self._is_common_js(path)
        return ModuleBinding(path) if has_named_exports else None

    def installed(self, importer: str, name: str) -> Declared | None:
        """Where a package declares the dotted name of an `ExternalBinding`."""
        parts = name.split(".")
        # The name of a package may have a dot in it.
        for count in () if _FRAMEWORKS.match(name) else (1, 2)[: len(parts)]:
            if path := self._files.declarations(importer, ".".join(parts[:count])):
                found: Origin | None = ModuleBinding(path)
                for member in parts[count:] or [DEFAULT]:
                    found = self.member(found, member)
                return found if isinstance(found, Declared) else None
        return None

    def prisma_schema(self, importer: str) -> bytes:
        return self._files.prisma_schema(importer)

    def member(self, holder: Origin | None, name: str, seen: _Seen = ()) -> Origin | None:
        match holder:
            case ModuleBinding(path):
                return self.exported(path, name, seen)
            case ExternalBinding(outer):
                return ExternalBinding(f"{outer}.{name}")
            case Declared(module, outer):
                inner = f"{outer}.{name}"
                if inner in module.values or inner in module.types:
                    return self.of(module, inner, seen)
        return None

    def _followed(self, module: Module, declared: Declaration, seen: _Seen) -> Origin | None:
        members = declared.members
        found: Origin | None
        if declared.kind is Kind.ALIAS:
            found = self.of(module, module.qualified(declared.source, declared.namespace), seen)
            is_global = found == ExternalBinding(declared.source)
            if is_global and not _FIXED_GLOBALS.match(declared.source):
                return None
        elif (path := self._files.imported(module.path, declared.source)) is None:
            found = ExternalBinding(declared.source.removeprefix("node:"))
            members = members[1:] if members[:1] == (DEFAULT,) else members
        elif declared.kind is Kind.REQUIRE:
            found = self._required(path, seen)
        else:
            found = ModuleBinding(path)
        for member in members:
            if isinstance(found, Declared) and not _is_namespace_like(found):
                return None
            found = self.member(found, member, seen)
        # Unlike an import, a copy does not follow the variable that it was taken from.
        if declared.kind is not Kind.IMPORT and isinstance(found, Declared):
            return None if found.value and found.module.is_rebound(found.value) else found
        return found

    def _required(self, path: str, seen: _Seen) -> Origin | None:
        module = self._files.module(path)
        name = None if module is None else module.exports.get(MODULE_EXPORTS)
        declared = module.declaration(name) if module is not None and name else None
        if module is None or declared is None:
            return ModuleBinding(path)
        is_table = declared.node is not None and bare(declared.node).type == "object"
        if name == MODULE_EXPORTS and is_table and len(module.values[name]) == 1:
            return ModuleBinding(path)
        return self.of(module, declared.name, seen)

    def _with_stars(self, path: str, name: str) -> Iterator[Module]:
        """A module, and then those whose exports it passes on."""
        pending, visited = [path], {path}
        while pending:
            current = pending.pop()
            if current != path and not self._files.may_export(current, name):
                continue
            if (module := self._files.module(current)) is None:
                continue
            yield module
            for specifier in reversed(module.stars if name != DEFAULT else []):
                target = self._files.imported(current, specifier)
                if target is not None and target not in visited:
                    visited.add(target)
                    pending.append(target)

    def _is_common_js(self, path: str) -> bool:
        module = self._files.module(path)
        return module is not None and any("exports" in name for name in module.exports.values())


def _is_namespace_like(holder: Declared) -> bool:
    """An object's members can be replaced through any alias of it, and a namespace's are not."""
    return holder.value is not None and holder.value.kind is not Kind.VARIABLE
