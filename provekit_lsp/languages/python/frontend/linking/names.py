"""Follow a name through imports, re-exports and aliases to its definition."""

import ast
import builtins
import sys
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TypeAlias

from provekit_lsp.ir.program import ExternalBinding, ModuleBinding
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.python.frontend.linking.modules import Modules
from provekit_lsp.languages.python.frontend.reading.files import File
from provekit_lsp.languages.python.frontend.reading.parsing import dotted
from provekit_lsp.languages.python.frontend.reading.symbols import (
    Assigned,
    ClassSymbol,
    FunctionSymbol,
    Imported,
    Symbol,
)

_BUILTINS = frozenset(
    name for name in dir(builtins) if not name.startswith("_") or name == "__import__"
) | {"exit", "quit", "help", "WindowsError", "PythonFinalizationError"}
_HIDDEN_BY_STANDARD_MODULES = frozenset(["abs", "compile", "filter", "open", "pow"])
_SAME_AS = {
    "typing_extensions": "typing",
    "_collections_abc": "collections.abc",
    "attrs": "attr",
    "posixpath": "os.path",
}
_SAFE_TO_IMPORT = frozenset([
    "abc", "bisect", "collections", "dataclasses", "datetime", "decimal", "enum", "fractions",
    "functools", "heapq", "itertools", "math", "operator", "os", "os.path", "random", "re", "stat",
    "statistics", "string", "time", "typing",
])  # fmt: skip
"""Standard modules that are imported to learn what `import *` takes from them."""
_MAX_HOPS = 50


@dataclass(frozen=True, slots=True)
class Defined:
    """A name of the project. Without a symbol, it may stand for anything."""

    ref: Ref
    symbol: FunctionSymbol | ClassSymbol | Assigned | None = None


Meaning: TypeAlias = Defined | ModuleBinding | ExternalBinding


class Resolver:
    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self._known: dict[tuple[str, str], Meaning | None] = {}
        self._following: set[tuple[str, str]] = set()

    def resolve(self, path: str, name: str) -> Meaning:
        """`name` is dotted, or is `import:...` with any attributes after a bar."""
        if name.startswith("import:"):
            target, _, rest = name.partition("|")
            meaning = self._imported(path, target)
        else:
            first, _, rest = name.partition(".")
            found = (
                external("builtins") if first == "builtins" and rest else self._global(path, first)
            )
            meaning = found or Defined(Ref(path, first))
        for attribute in rest.split(".") if rest else ():
            meaning = self._attribute(meaning, attribute)
        return meaning

    def external(self, path: str, name: str) -> str:
        meaning = self.resolve(path, name) if name else None
        return meaning.name if isinstance(meaning, ExternalBinding) else ""

    def is_defined(self, path: str, name: str) -> bool:
        return self._global(path, name) is not None

    def despite_stars(self, path: str, name: str) -> Meaning | None:
        """What a name is if the modules that cannot be seen, and are imported with `*`, lack it."""
        file = self.modules.file(path)
        if file is None or not file.symbols.module.stars or name in file.rebound:
            return None
        modules = (self._imported(path, target) for target, _ in file.symbols.module.stars)
        if any(isinstance(it, ModuleBinding) and self._starred(it.path, name) for it in modules):
            return None
        symbols = file.symbols.module.symbols.get(name, ())
        if not symbols:
            return external(f"builtins.{name}") if name in _BUILTINS else None
        return self._meaning(file, name, symbols[0]) if len(symbols) == 1 else None

    def with_starred(self, path: str) -> list[str]:
        """The file, and those of the project whose names it takes with `import *`."""
        paths = [path]
        for each in paths:
            file = self.modules.file(each)
            stars = file.symbols.module.stars if file else ()
            found = (self._imported(each, target) for target, _ in stars)
            paths += [
                it.path for it in found if isinstance(it, ModuleBinding) and it.path not in paths
            ]
        return paths

    def export(self, path: str, name: str) -> Meaning:
        if found := self._own(path, name):
            return found
        module = self.modules.submodule(path, name)
        return ModuleBinding(module) if module else Defined(Ref(path, name))

    def _global(self, path: str, name: str) -> Meaning | None:
        found = self._own(path, name)
        return found or (ExternalBinding(f"builtins.{name}") if name in _BUILTINS else None)

    def _own(self, path: str, name: str) -> Meaning | None:
        key = (path, name)
        if key in self._known:
            return self._known[key]
        file = self.modules.file(path)
        if file is None or key in self._following:
            return None
        if len(self._following) > _MAX_HOPS:
            return Defined(Ref(path, name))
        self._following.add(key)
        try:
            found = self._look_up(file, name)
        finally:
            self._following.remove(key)
        # What is found inside a cycle depends on where the cycle was entered.
        if not self._following:
            self._known[key] = found
        return found

    def _look_up(self, file: File, name: str) -> Meaning | None:
        space = file.symbols.module
        changing = Defined(Ref(file.path, name))
        symbols = space.symbols.get(name)
        if name in file.rebound or (name in space.conditional and name in _BUILTINS):
            return changing
        stars = [target for target, before in space.stars if not symbols or name in before]
        starred = self._from_stars(file.path, name, stars) if stars else None
        if not symbols:
            return starred or (changing if name in space.annotations else None)
        if name not in space.conditional and self._last_definition_wins(file, name, symbols):
            symbols = symbols[-1:]
        meanings = [self._meaning(file, name, each) for each in symbols]
        agreed = all(each == meanings[0] for each in meanings) and starred in (None, meanings[0])
        return meanings[0] if agreed else changing

    def _last_definition_wins(self, file: File, name: str, symbols: list[Symbol]) -> bool:
        """As for overloads, unless the module's own code may use an earlier definition."""
        functions = all(isinstance(each, FunctionSymbol) for each in symbols)
        if not functions or len(symbols) == 1:
            return False
        earlier = [each for each in symbols[:-1] if isinstance(each, FunctionSymbol)]
        overloads = all("overload" in " ".join(file.facts(each).decorators) for each in earlier)
        return overloads or not file.symbols.uses.mentions(name)

    def _meaning(self, file: File, name: str, symbol: Symbol) -> Meaning:
        if isinstance(symbol, Imported):
            return self._imported(file.path, symbol.target)
        if not isinstance(symbol, Assigned):
            return Defined(Ref(file.path, symbol.name), symbol)
        alias = dotted(symbol.value)
        if alias and alias != name and name not in file.symbols.module.annotations:
            meaning = self.resolve(file.path, alias)
            if not isinstance(meaning, Defined) or _is_plain_definition(meaning):
                return meaning
        return Defined(Ref(file.path, name), symbol)

    def _imported(self, path: str, target: str) -> Meaning:
        _, module, *names = target.split(":")
        found = self.modules.find(path, module)
        if found is not None:
            return self.export(found, names[0]) if names else ModuleBinding(found)
        if module.startswith("."):
            return Defined(Ref(path, target))
        return external(".".join([module, *names]))

    def _from_stars(self, path: str, name: str, stars: list[str]) -> Meaning | None:
        foreign: list[str] = []
        for target in reversed(stars):
            module = self._imported(path, target)
            if isinstance(module, ExternalBinding) and module.name in _SAFE_TO_IMPORT:
                if name in _public_names(module.name):
                    return (
                        Defined(Ref(path, name)) if foreign else external(f"{module.name}.{name}")
                    )
            elif not isinstance(module, ModuleBinding):
                foreign.append(module.name if isinstance(module, ExternalBinding) else "")
            elif (found := self._starred(module.path, name)) is not None:
                return Defined(Ref(path, name)) if foreign else found
        standard = all(each.partition(".")[0] in sys.stdlib_module_names for each in foreign)
        harmless = name in _BUILTINS and standard and name not in _HIDDEN_BY_STANDARD_MODULES
        if not foreign or name.startswith("_") or harmless:
            return None
        certain = len(foreign) == 1 and foreign[0] and name not in _BUILTINS
        return external(f"{foreign[0]}.{name}") if certain else Defined(Ref(path, name))

    def _starred(self, path: str, name: str) -> Meaning | None:
        file = self.modules.file(path)
        exported = file.symbols.exported if file else None
        if exported is not None and name in exported:
            return self.export(path, name)
        complete = file is not None and isinstance(
            file.symbols.module.value("__all__"), ast.List | ast.Tuple
        )
        if name.startswith("_") or (exported is not None and complete):
            return None
        return self._own(path, name)

    def _attribute(self, meaning: Meaning, name: str) -> Meaning:
        if isinstance(meaning, ExternalBinding):
            return external(f"{meaning.name}.{name}")
        if isinstance(meaning, ModuleBinding):
            return self.export(meaning.path, name)
        ref = Ref(meaning.ref.path, f"{meaning.ref.name}.{name}")
        member = (
            meaning.symbol.members.only(name) if isinstance(meaning.symbol, ClassSymbol) else None
        )
        return (
            Defined(Ref(ref.path, member.name), member)
            if isinstance(member, ClassSymbol)
            else Defined(ref)
        )


def external(name: str) -> ExternalBinding:
    first, dot, rest = name.partition(".")
    return ExternalBinding(_SAME_AS.get(first, first) + dot + rest)


@cache
def _public_names(module: str) -> frozenset[str]:
    names = vars(import_module(module))
    return frozenset(names.get("__all__") or (name for name in names if not name.startswith("_")))


def _is_plain_definition(meaning: Defined) -> bool:
    return isinstance(meaning.symbol, FunctionSymbol | ClassSymbol)
