"""Find the file that a Python import names, for the verifier and the runs alike."""

import sys
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, dirname, join

from provekit_lsp.environment.sources import Sources

_INIT = "__init__.py"


class PythonImports:
    """`looked_at` gathers every path that an answer has depended on."""

    def __init__(self, sources: Sources) -> None:
        self.looked_at: set[str] = set()
        self._sources = sources
        self._texts: dict[str, bytes | None] = {}
        self._found: dict[tuple[str, str], str | None] = {}

    def exists(self, path: str) -> bool:
        return self._text(path) is not None

    def find(self, importer: str, module: str) -> str | None:
        """The path of a module of the project. That of a namespace package names no real file."""
        key = (dirname(importer), module)
        if key not in self._found:
            self._found[key] = self._search(*key)
        return self._found[key]

    def submodule(self, package: str, name: str) -> str | None:
        return self._under(dirname(package), [name]) if basename(package) == _INIT else None

    def _text(self, path: str) -> bytes | None:
        self.looked_at.add(path)
        if path not in self._texts:
            self._texts[path] = self._sources.read(path)
        return self._texts[path]

    def _search(self, folder: str, module: str) -> str | None:
        name = module.lstrip(".")
        parts = name.split(".") if name else []
        if dots := len(module) - len(name):
            above = list(_ancestors(folder))
            if dots > len(above):
                return None
            return self._under(above[dots - 1], parts) if parts else join(above[dots - 1], _INIT)
        if not parts:
            return None  # A run may import any text.
        home = self._outside_packages(folder)
        if parts[0] in sys.stdlib_module_names:
            return self._shadowing(home, folder, parts)
        for root in dict.fromkeys([home, *_ancestors(home), "src", "lib"]):
            is_plain = root == "" or self._text(join(root, _INIT)) is None
            if is_plain and (found := self._under(root, parts)):
                return found
        roots = self._package_roots.get(parts[0], [])
        return self._under(roots[0], parts) if len(roots) == 1 else None

    def _shadowing(self, home: str, folder: str, parts: list[str]) -> str | None:
        """A module beside the script hides the standard one, unless this is that library itself."""
        inside = (folder + "/").startswith(join(home, parts[0], ""))
        found = self._module(join(home, *parts))
        if found is None or parts[0] in sys.builtin_module_names:
            return None
        is_library = all(self._text(join(home, name)) is not None for name in ("os.py", "abc.py"))
        in_package = self._text(join(home, _INIT)) is not None
        return found if inside or not (is_library or in_package) else None

    def _outside_packages(self, folder: str) -> str:
        return next((f for f in _ancestors(folder) if self._text(join(f, _INIT)) is None), "")

    def _under(self, root: str, parts: list[str]) -> str | None:
        stem = join(root, *parts)
        return self._module(stem) or (join(stem, _INIT) if stem in self._folders else None)

    def _module(self, stem: str) -> str | None:
        candidates = (join(stem, _INIT), stem + ".py")
        return next((path for path in candidates if self._text(path) is not None), None)

    @cached_property
    def _paths(self) -> list[str]:
        return [path for path in self._sources.paths() if path.endswith(".py")]

    @cached_property
    def _folders(self) -> set[str]:
        return {each for folder in set(map(dirname, self._paths)) for each in _ancestors(folder)}

    @cached_property
    def _package_roots(self) -> dict[str, list[str]]:
        """For each top-level package, wherever it is in the tree, the folders that hold one."""
        packages = {dirname(path) for path in self._paths if basename(path) == _INIT}
        roots: dict[str, list[str]] = {}
        for package in sorted(packages):
            if dirname(package) not in packages:
                roots.setdefault(basename(package), []).append(dirname(package))
        return roots


def _ancestors(folder: str) -> Iterator[str]:
    """The folder itself, and then each one above it up to the root."""
    while folder.strip("/"):
        yield folder
        folder = dirname(folder)
    yield ""
