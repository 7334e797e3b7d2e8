"""Finds what a dotted name is declared as, through any imports."""

import ast
import logging
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from typeshed_client import get_stub_file, get_stub_names
from typeshed_client.finder import SearchContext, find_typeshed
from typeshed_client.parser import ImportedName, NameDict, NameInfo, OverloadedName

from provekit_lsp.environment.python_packages import Packages
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.python.frontend.linking.type_syntax import STANDARD
from provekit_lsp.languages.python.frontend.reading.parsing import callee_of, dotted

_MOST_HOPS = 12
_SYSTEMS = tuple(product(((3, 9), (3, 99)), ("linux", "darwin", "win32")))
# It warns of whatever it cannot read in a package, which a user can do nothing about.
logging.getLogger("typeshed_client").disabled = True
logging.getLogger("typeshed_client.parser").disabled = True


@dataclass(frozen=True)
class Symbol:
    """`where` is its module, and its class if it is a member."""

    where: Ref
    info: NameInfo

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def dotted(self) -> str:
        return ".".join(filter(None, (self.where.path, self.where.name, self.name)))

    @property
    def is_class(self) -> bool:
        return isinstance(self.info.ast, ast.ClassDef)

    @property
    def definitions(self) -> list[object]:
        found = self.info.ast
        return list(found.definitions) if isinstance(found, OverloadedName) else [found]

    @property
    def decorators(self) -> set[str]:
        written = (it for each in self.definitions for it in getattr(each, "decorator_list", ()))
        return {dotted(callee_of(each)).rpartition(".")[2] for each in written}

    def member(self, name: str) -> "Symbol | None":
        info = (self.info.child_nodes or {}).get(name)
        return info and Symbol(Ref(self.where.path, self.name), info)


class Stubs:
    """A package's own source counts only if it says, with `py.typed`, that it is typed."""

    def __init__(self, packages: Packages | None) -> None:
        self._folders = [Path(packages.folder)] if packages else []
        major, minor = ((packages and packages.version.split(".")) or [])[:2] or sys.version_info[
            :2
        ]
        self._context = SearchContext(
            find_typeshed(), self._folders, (int(major), int(minor)), sys.platform
        )
        self._modules: dict[str, NameDict] = {}

    def find(self, name: str) -> Symbol | None:
        module, _, last = self.resolve(name).rpartition(".")
        info = self._names(module).get(last)
        is_defined = info is not None and not isinstance(info.ast, ImportedName)
        return Symbol(Ref(module, ""), info) if info and is_defined else None

    def resolve(self, name: str, hops: int = 0) -> str:
        """The name under which it is defined. The standard forms of typing keep theirs."""
        if STANDARD.fullmatch(name := name.replace("typing_extensions.", "typing.")):
            return name
        outer, _, last = name.rpartition(".")
        if not outer or hops > _MOST_HOPS:
            return name
        outer = self.resolve(outer, hops + 1)
        info = self._names(outer).get(last)
        if info is None or not isinstance(info.ast, ImportedName):
            return f"{outer}.{last}"
        target = _target(info.ast)
        return target if target == f"{outer}.{last}" else self.resolve(target, hops + 1)

    def is_lacking(self, name: str) -> bool:
        """Whether it is a member of a standard module that has none such on any system."""
        module, _, last = name.rpartition(".")
        # Stubs leave out what is private, and the modules that a module imports.
        is_listed = not last.startswith("_") and last not in sys.stdlib_module_names
        if module.partition(".")[0] not in sys.stdlib_module_names or not is_listed:
            return False
        names = self._names(module)
        if not names or {last, "__getattr__"} & names.keys():
            return False
        others = (self._context._replace(version=v, platform=p) for v, p in _SYSTEMS)
        return not any(
            get_stub_file(name, search_context=each)
            or last in (get_stub_names(module, search_context=each) or ())
            for each in others
        )

    def meaning(self, module: str, name: str) -> str:
        """The dotted name that a name stands for in a module."""
        first, dot, rest = name.partition(".")
        info = self._names(module).get(first)
        if info is not None and isinstance(info.ast, ImportedName):
            return self.resolve(_target(info.ast) + dot + rest)
        return self.resolve(f"{module}.{name}") if info else f"builtins.{name}"

    def _names(self, module: str) -> NameDict:
        if module not in self._modules:
            top = module.partition(".")[0]
            is_typed = any((each / top / "py.typed").is_file() for each in self._folders)
            context = self._context._replace(allow_py_files=is_typed)
            try:
                found = get_stub_names(module, search_context=context)
            except Exception:  # A package may hold anything, such as newer syntax.
                found = None
            self._modules[module] = found or {}
        return self._modules[module]


def _target(imported: ImportedName) -> str:
    return ".".join(filter(None, (*imported.module_name, imported.name)))
