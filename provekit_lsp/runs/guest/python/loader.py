"""Finds the project's modules through the host, and everything else as Python would."""

from __future__ import annotations

import importlib
import importlib.util
import posixpath
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from typing import Any

from ..link import LOAD_SECONDS, HostLink, Json, Timers
from . import failures, probes
from .halts import Stop
from .modules import Module
from .outside import choices, system
from .outside.frameworks import Frameworks
from .outside.guard import Guard
from .outside.stand_ins import StandIn
from .sites import ROOT
from .world import World

_LOAD_STEPS = 3_000_000
_ALIAS = re.compile(r"^_project\d+_")
_import_module = importlib.import_module


class Loader:
    """`needs` lists what has been loaded, in a form that `load` takes."""

    def __init__(self, link: HostLink, timers: Timers, world: World, resident: set[str]) -> None:
        self.needs: list[Json] = []
        self.guard = Guard(world)
        self.guard.models.update(system.models())
        system.model_environment()
        self.frameworks = Frameworks(self.guard, self._layout, self._names)
        self._timers = timers
        self._layouts: set[str] = set()
        self._broken: dict[str, BaseException] = {}
        self.seconds = 0.0
        self._link = link
        self._world = world
        self._modules: dict[str, Module] = {}
        self._depth = 0
        self._pending: set[object] = set()
        self._resident = frozenset((*resident, *sys.builtin_module_names))
        importlib.import_module = self._import_by_name
        probes.shared = self._changing

    def load(self, path: str, name: str) -> None:
        with suppress(Stop, Exception):
            if not path:
                self._import(name)
            elif name:
                self.module(path).demand(name)
            else:
                self.module(path)

    def module(self, path: str) -> Module:
        """A path that ends in a slash is that of a folder without `__init__.py`."""
        if path not in self._modules:
            with self.loading(path, ""):
                opened = self._modules[path] = self._open(path)
                # A framework that cannot be set up fails again where the code uses it.
                with suppress(Exception):
                    self.frameworks.prepare(opened.packages)
        return self._modules[path]

    def _layout(self, framework: str) -> Json:
        question = f"layout {framework}"
        layout = self._link.ask(question)
        self._layouts.update((question, *layout["settings"], *layout["models"]))
        return layout

    def in_older_syntax(self, path: str) -> str:
        return str(self._link.ask(f"older {path}")["text"])

    def _names(self, path: str) -> dict[str, Any]:
        try:
            return self.module(path).definitions()
        except Stop:
            return {}

    def _open(self, path: str) -> Module:
        image = {"text": "", "contracts": []} if path.endswith("/") else self._link.ask(path)
        if image is None:
            raise Stop("not-loaded", f"{path} cannot be read")
        root = posixpath.dirname(path.rstrip("/"))
        questions = [posixpath.join(root, "__init__.py")]
        while root and self._link.ask(questions[-1]):
            root = posixpath.dirname(root)
            questions.append(posixpath.join(root, "__init__.py"))
        name = re.sub(r"(/?__init__)?\.py$|/$", "", path[len(root) :].lstrip("/")).replace("/", ".")
        if not name or name in sys.modules or PathFinder.find_spec(name.partition(".")[0]):
            name = f"_project{len(self._modules)}_{name}"
        try:
            module = Module(self, path, name, image)
        except (SyntaxError, ValueError, RecursionError) as error:
            raise Stop("not-loaded", f"{path} does not compile: {error}") from None
        module.questions.update(questions)
        sys.modules[name] = module.object
        self.guard.own.add(name)
        return module

    def import_for(self, importer: Module, name: str, names: Sequence[str], level: int) -> Any:
        """What `__import__` gives to a module of the project."""
        found = self.resolve(importer, name, level)
        if found is None and level:
            raise ModuleNotFoundError(f"No module named {'.' * level + name!r}", name=name)
        if found is None:
            self.library(name)
            return __import__(name, fromlist=names)
        if "*" in names:
            for each in sorted(found.plan.names):
                found.demand(each)
        top = found if names else self.resolve(importer, name.partition(".")[0], 0)
        return (top or found).object

    def library(self, name: str) -> Any:
        self._import(name)
        self.frameworks.on_import(name.partition(".")[0])
        return sys.modules[name]

    def _import(self, name: str) -> None:
        if name in self._broken:
            raise self._broken[name]
        if name not in sys.modules:
            with self.loading("", name):
                try:
                    _import_module(name)
                except ImportError as error:
                    # Trying again may take as long, and leaves a package half loaded.
                    self._broken[name] = error
                    raise
                finally:
                    self._world.pin_libraries()

    def libraries(self) -> list[str]:
        """What is loaded of installed packages, and of the standard library."""
        return [
            name
            for name in list(sys.modules)
            if name not in self.guard.own and name not in self._resident
        ]

    def resolve(self, importer: Module, name: str, level: int) -> Module | None:
        """The project's module that an import means, if it means one."""
        if not level and name.partition(".")[0] in self._resident:
            return None
        found = self._ask(importer, "." * level + name)
        if not (found or level) and importer.is_script and not _is_installed(name):
            # A script finds the files beside it, even inside a package.
            found = self._ask(importer, f".{name}")
        # As in Python, an installed package comes before a folder without `__init__.py`.
        is_bare = found and not level and found.endswith("/")
        if not found or (is_bare and _is_installed(name)):
            return None
        return self.module(found)

    def submodule(self, package: Module, name: str) -> Module | None:
        is_package = package.path.endswith(("/", "__init__.py"))
        return self.resolve(package, name, 1) if is_package else None

    def _ask(self, importer: Module, name: str) -> str:
        question = f"import {name} {posixpath.dirname(importer.path)}"
        path = str((self._link.ask(question) or {}).get("path", ""))
        importer.questions.update(filter(None, (question, path)))
        return path

    def _import_by_name(self, name: str, package: str | None = None) -> Any:
        filename = sys._getframe(1).f_code.co_filename
        importer = self._modules.get(filename[len(ROOT) :]) if filename.startswith(ROOT) else None
        if importer is None:
            return _import_module(name, package)
        absolute = _ALIAS.sub("", importlib.util.resolve_name(name, package))
        found = self.resolve(importer, absolute, 0)
        return found.object if found else self.library(absolute)

    @contextmanager
    def loading(self, path: str, name: str) -> Iterator[None]:
        """Loading has limits of its own, and leaves no mark on the run that it interrupts."""
        self._depth += 1
        if self._depth == 1:
            self.needs.append([path, name])
            self._timers.arm(LOAD_SECONDS)
            chosen = choices.current
            choices.current = choices.Choices({}, allowed=True, loading=True)
            run, world = probes.begin(_LOAD_STEPS), self._world.set_aside()
            self._link.send(loading=True)
        try:
            yield
        finally:
            self._depth -= 1
            if not self._depth:
                probes.resume(run)
                self._world.restore(world)
                choices.current = chosen
                self._timers.arm(self.seconds) if self.seconds else self._timers.disarm()

    def recover(self) -> None:
        """Let other statements load after one has failed."""
        probes.begin(_LOAD_STEPS)

    def in_place_of(self, name: str, error: BaseException) -> StandIn:
        """What a name gives whose definition failed."""
        reason = failures.why_not_loaded(name, error)
        is_import = isinstance(error, ImportError)
        if self._depth and is_import and choices.is_trying():
            raise error
        if not choices.current.allowed:
            raise probes.halt(reason)
        choices.touch(reason.detail)
        package = getattr(error, "name", "") if is_import else ""
        return StandIn(name, reason.detail, (package or name).partition(".")[0])

    def once(self, key: object, ask: Callable[[str], bool], name: str) -> bool:
        """Ask a question, unless a cycle of star imports is asking it already."""
        if key in self._pending:
            return False
        self._pending.add(key)
        try:
            return ask(name)
        finally:
            self._pending.discard(key)

    def files(self, paths: list[str]) -> list[str]:
        found = {*paths, *self._layouts}
        pending = list(found)
        while pending:
            if module := self._modules.get(pending.pop()):
                pending.extend(module.questions - found)
                found |= module.questions
        return sorted(found)

    def claims_at(self, path: str) -> list[Json]:
        return self._modules[path].claims if path in self._modules else []

    def _changing(self) -> dict[str, object]:
        return {
            f"{path}:{name}": value
            for path, module in self._modules.items()
            for name, value in module.changing().items()
        }


def _is_installed(name: str) -> bool:
    return PathFinder.find_spec(name.partition(".")[0]) is not None
