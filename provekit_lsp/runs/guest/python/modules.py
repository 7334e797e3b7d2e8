"""A module of the project whose names are defined when they are first needed."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from ..link import Json
from . import contracts, failures, probes
from .halts import Stop
from .instrument import compile_statement
from .outside import choices
from .outside.stand_ins import StandIn, optional
from .plan import ANY_NAME, Plan, is_main_block
from .sites import Source

if TYPE_CHECKING:
    from .loader import Loader

_CONTRACT_PACKAGES = ("icontract", "deal")
_WORD = re.compile(rb"[A-Za-z_]\w*")


class Module:
    """A name that is not among the globals is looked for in the built-ins, which define it."""

    def __init__(self, loader: Loader, path: str, name: str, image: Json) -> None:
        self.path = path
        self.source = Source(path, image["text"])
        self.claims: list[Json] = image["contracts"]
        self.questions = {path}
        self.defined: list[tuple[int, int, object]] = []
        self._loader = loader
        tree = _parse(image["text"], path, loader)
        self.plan = Plan(tree)
        self.is_script = any(is_main_block(each) for each in tree.body)
        self.packages = {name.partition(".")[0] for name in self.plan.imports.values()}
        self._started: set[int] = set()
        self._running: list[int] = []
        self._errors: dict[str, BaseException] = {}
        self._wanted: set[int] = set()
        self._changing: set[str] = set()
        self.object = self._module_object(name, ast.get_docstring(tree, clean=False))
        self.globals: dict[str, Any] = vars(self.object)
        self.globals.update(probes.HOOKS, __builtins__=self._builtins())
        self.globals.update(__provekit_defined__=self._record, __provekit_checked__=self._check)
        self.globals.update(__provekit_via__=loader.guard.via, __provekit_text__=_unread_text)
        self.globals.update(__provekit_base__=_base, __provekit_lenient__=_lenient)
        self.globals.update(__provekit_optional__=optional)

    def _module_object(self, name: str, documentation: str | None) -> ModuleType:
        module = self

        class OnDemand(ModuleType):
            def __getattr__(self, name: str) -> object:
                return module.attribute(name)

        made = OnDemand(name, documentation)
        made.__file__ = self.source.filename
        made.__package__ = name.rpartition(".")[0]
        if self.path.endswith("__init__.py"):
            made.__package__, made.__path__ = name, []
        return made

    def _builtins(self) -> dict[str, object]:
        module = self

        class OnDemand(dict):  # type: ignore[type-arg]
            def __missing__(self, name: str) -> object:
                return module.lookup(name)

        names = {**vars(builtins), "__import__": self._import, "globals": self._all_globals}
        return OnDemand({k: v for k, v in names.items() if k not in self.plan.names})

    def _import(
        self, name: str, _: Any = None, __: Any = None, names: Any = (), level: int = 0
    ) -> Any:
        if not (level or all(map(str.isidentifier, name.split(".")))):
            return __import__(name)  # It is no file of the project, and Python says why not.
        return self._loader.import_for(self, name, names or (), level)

    def _all_globals(self) -> dict[str, Any]:
        if not self._running:
            for name in sorted(self.plan.names):
                self.demand(name)
        return self.globals

    def definitions(self) -> dict[str, Any]:
        """Define the classes and the constants, as importing the module would."""
        for name in self.plan.in_order:
            if name not in self.plan.imports and (name.isupper() or self.plan.is_class(name)):
                self.demand(name)
        return self.globals

    def lookup(self, name: str) -> object:
        """The value of a global. A KeyError becomes the caller's NameError."""
        if name not in self.globals and name not in self._errors:
            self.demand(name)
        if name in self._errors:
            return self._loader.in_place_of(name, self._errors[name])
        return self.globals[name]

    def attribute(self, name: str) -> object:
        try:
            if self.plan.needs(name) or not name.startswith("__"):
                return self.lookup(name)
        except KeyError:
            pass
        if not name.startswith("__"):
            if submodule := self._loader.submodule(self, name):
                return submodule.object
            if "__getattr__" in self.plan.names:
                return self.lookup("__getattr__")(name)  # type: ignore[operator]
        raise AttributeError(f"module {self.object.__name__!r} has no attribute {name!r}")

    def exports(self, name: str) -> bool:
        """Whether a star import of this module binds a name."""
        listed: Any = self.lookup("__all__") if "__all__" in self.plan.names else None
        if name.startswith("_") if listed is None else name not in listed:
            return False
        return hasattr(self.object, name)

    def changing(self) -> dict[str, object]:
        """The variables that the functions defined so far may rebind or change."""
        return {name: self.globals[name] for name in self._changing if name in self.globals}

    def demand(self, name: str) -> None:
        """Run what a name needs. Top-level code sees only the statements above it."""
        needs = self.plan.needs(name)
        if not needs and not self.plan.needs(ANY_NAME):
            return
        with self._loader.loading(self.path, name):
            limit = self._running[-1] if self._running else len(self.plan.statements)
            self._wanted.update(needs)
            self._catch_up(limit)
            if not needs:
                self._search_stars(name)
            elif needs[0] not in self._started:
                # A cycle of imports has led back here, to a name that is bound further down.
                self._run(needs[0])
            self._catch_up(limit)

    def _catch_up(self, limit: int) -> None:
        """Run the wanted statements above `limit`, in order."""
        while waiting := [index for index in self._wanted - self._started if index < limit]:
            self._run(min(waiting))

    def _search_stars(self, name: str) -> None:
        for index in reversed(self.plan.needs(ANY_NAME)):
            statement = self.plan.statements[index]
            if isinstance(statement, ast.ImportFrom):
                origin = self._loader.resolve(self, statement.module or "", statement.level)
                if origin is not None:
                    if self._loader.once((index, name, self), origin.exports, name):
                        self.globals[name] = getattr(origin.object, name)
                        return
                    continue
            if index not in self._started:
                self._run(index)
            if name in self.globals:
                return

    def _run(self, index: int) -> None:
        self._started.add(index)
        self._running.append(index)
        bound = self.plan.binds(index)
        self._wanted.update(
            each for name in bound if name != ANY_NAME for each in self.plan.needs(name)
        )
        own = self.plan.names.difference(bound) if ANY_NAME in bound else set()
        kept = {name: self.globals[name] for name in own if name in self.globals}
        self._changing.update(*map(self.plan.changes_of, bound))
        statement = self.plan.statements[index]
        outer, choices.current.guessed = choices.current.guessed, False
        try:
            exec(self._compile(statement), self.globals)
            if choices.current.guessed and not hasattr(statement, "decorator_list"):
                raise Stop("declined", choices.current.touched)
        except BaseException as error:
            self._loader.recover()
            self._spoil(index, error)
        finally:
            choices.current.guessed = outer
            self._running.pop()
        if isinstance(statement, ast.ImportFrom):
            # A star import runs late, and must not replace what the module defines itself.
            for name in own:
                self.globals.pop(name, None)
            self.globals.update(kept)

    def _spoil(self, index: int, error: BaseException) -> None:
        for name in (*self.plan.names, *self.globals):
            if index in self.plan.needs(name):
                self._errors[name] = error
                self.globals.pop(name, None)

    def _compile(self, statement: ast.stmt) -> CodeType:
        if isinstance(statement, ast.ClassDef) and (statement.bases or statement.decorator_list):
            self._define_field_types(statement)
        return compile_statement(statement, self.source, self._is_contract)

    def _define_field_types(self, cls: ast.ClassDef) -> None:
        """Libraries look these up in the module's dictionary, which defines nothing on demand."""
        for field in cls.body:
            start, end = self.source.span(getattr(field, "annotation", field))
            words = _WORD.findall(self.source.text, start, end)
            for name in map(bytes.decode, words if isinstance(field, ast.AnnAssign) else ()):
                needs = self.plan.needs(name)
                if name in self.plan.names and needs[0] < self._running[-1]:
                    self.demand(name)

    def _is_contract(self, decorator: ast.expr) -> bool:
        root = re.split(r"\W", self.source.site(decorator).text, maxsplit=1)[0]
        return self.plan.imports.get(root, "").partition(".")[0] in _CONTRACT_PACKAGES

    def definition(self, name: str, offset: int) -> object:
        """What the `def` at an offset made, even if its name has since been bound again."""
        top = name.partition(".")[0].partition("#")[0]
        if top not in self.globals and top not in self._errors:
            self.demand(top)
        for start, end, value in self.defined:
            if start <= offset < end:
                return value
        if top in self._errors:
            raise failures.why_not_loaded(top, self._errors[top])
        raise Stop("not-loaded", f"loading {self.path} does not define {name}")

    def _record(self, number: int) -> Callable[[object], object]:
        site = probes.sites[number]

        def record(value: object) -> object:
            self.defined.append((site.start, site.end, value))
            return value

        return record

    def _check(self, number: int) -> Callable[[Any], object]:
        site = probes.sites[number]
        for claims in self.claims:
            if site.start <= claims["at"] < site.end:
                return lambda function: contracts.enforce(function, number, claims, self.globals)
        return lambda function: function


def _parse(text: str, path: str, loader: Loader) -> ast.Module:
    try:
        return ast.parse(text, path)
    except SyntaxError:
        return ast.parse(loader.in_older_syntax(path), path)


def _base(plain: object, subscripted: Callable[[], object]) -> object:
    try:
        return subscripted()
    except (TypeError, NameError):
        return plain


def _lenient(decorator: Any) -> Any:
    """Django's admin is not installed here, so a class cannot be registered with it."""
    is_registration = getattr(decorator, "__module__", "") == "django.contrib.admin.decorators"
    return (lambda cls: cls) if is_registration else decorator


def _unread_text(*_: object) -> StandIn:
    reason = "it has a formatted string that this Python cannot read"
    choices.touch(reason)
    return StandIn(choices.here(), reason)
