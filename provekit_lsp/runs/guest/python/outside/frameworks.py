"""Sets up the frameworks that a project imports, and makes the objects that they pass in."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ...link import Json
from ..sites import ROOT
from . import choices, tables, web
from .django_site import DjangoSite
from .guard import Guard
from .sqlalchemy_rows import SqlAlchemyRows
from .stand_ins import Connection, StandIn

_NAMES = ("django", "sqlalchemy", "flask", "pandas", "numpy")
_BY_CUSTOM = (
    ("request|req", "django", "django.HttpRequest"),
    ("session|db|db_session", "sqlalchemy", "sqlalchemy.Session"),
    ("conn|connection|db|cursor|cur", "sqlite3", "sqlite3.Connection"),
    ("df|frame|.*_df|df_.*", "pandas", "pandas.DataFrame"),
)
"""A parameter's name, a package that its file imports, and the type that those suggest."""


class Frameworks:
    """`layout` asks the host for a framework's files, and `load` defines a file's names."""

    def __init__(
        self, guard: Guard, layout: Callable[[str], Json], load: Callable[[str], dict[str, Any]]
    ) -> None:
        self._guard = guard
        self._layout = layout
        self._load = load
        self._prepared: set[str] = set()
        self._django: DjangoSite | None = None
        self._sqlalchemy: SqlAlchemyRows | None = None

    def prepare(self, imports: set[str]) -> None:
        """To be called before any of a module's statements has run."""
        if "rest_framework" in imports:
            imports = {*imports, "django"}
        for name in _NAMES[:3]:
            if name in imports:
                self.on_import(name)

    def on_import(self, name: str) -> None:
        if name not in _NAMES or name in self._prepared or not find_spec(name):
            return
        self._prepared.add(name)
        package, models = import_module(name), self._guard.models
        if name == "django":
            self._django = DjangoSite(self._layout(name), self._load)
            models.update(self._django.models())
        elif name == "sqlalchemy":
            self._sqlalchemy = SqlAlchemyRows()
            models.update(self._sqlalchemy.models())
            for path in self._layout(name)["models"]:
                self._load(path)
        elif name == "flask":
            web.prepare_flask(package)
        else:
            models.update(
                (tables.pandas_models if name == "pandas" else tables.numpy_models)(package)
            )

    def reset(self) -> None:
        for database in (self._django and self._django.rows, self._sqlalchemy):
            if database:
                database.reset()

    def instance(self, cls: type, given: int) -> object:
        """An object that a framework would make, or None if `given` arguments are enough."""
        made = self._django.instance(cls) if self._django else None
        start = getattr(cls.__init__, "__code__", None)  # type: ignore[misc]
        if made is not None or start is None or not start.co_filename.endswith(".py"):
            return made
        needed = start.co_argcount - 1 - len(cls.__init__.__defaults__ or ())  # type: ignore[misc]
        if start.co_filename.startswith(ROOT) or needed <= given:
            return None
        choices.guess("it needs the running application")
        members = {"__init__": lambda _: None, "__getattr__": web.attached("self")}
        return type(cls)(cls.__name__, (cls,), members)()

    def value(self, name: str, of: str, imports: set[str], code: str, library: Any) -> object:
        """An argument of a type from outside, or of none. `code` is its file's text."""
        customs = (
            it for names, by, it in _BY_CUSTOM if by in imports and re.fullmatch(names, name)
        )
        of = of or next(customs, "")
        if not of and "pandas" in imports and re.search(rf"\b{re.escape(name)}\b(\.|\[)", code):
            of = "pandas.Series"
        package, kind = of.partition(".")[0], of.rpartition(".")[2]
        is_data = package in ("pandas", "numpy") and bool(find_spec(package))
        usual = f"{kind}(...)" if kind else "..."
        count = 0 if choices.choose(name, usual, *["[]"] * is_data, ordinary=is_data) else None
        if self._django and package in ("django", "rest_framework") and kind.endswith("Request"):
            return self._django.request()
        if self._sqlalchemy and package == "sqlalchemy" and kind == "Session":
            return self._sqlalchemy.session()
        if is_data:
            if kind == "DataFrame":
                return tables.frame(library("pandas"), code)[:count]
            if kind == "Series":
                return tables.series(library("pandas"))[:count]
            if kind in ("ndarray", "NDArray", "ArrayLike"):
                return library("numpy").array(tables.numbers())[:count]
        reason = f"it needs a value for `{name}`"
        choices.touch(reason)
        is_database = kind in ("Connection", "Cursor", "Session", "AsyncSession")
        return (Connection if is_database else StandIn)(name, reason)


def injected(function: Any, given: int, named: dict[str, Any]) -> dict[str, tuple[Any, str]]:
    """The parameters that FastAPI would fill, each with its default if any, and its annotation."""
    params: Any = sys.modules.get("fastapi.params")
    if params is None or not (inspect.isfunction(function) or inspect.ismethod(function)):
        return {}
    left = list(inspect.signature(function).parameters.values())[given:]
    return {
        each.name: (_default_of(each.default), str(each.annotation))
        for each in left
        if each.name not in named and type(each.default).__module__ == params.__name__
    }


def _default_of(marker: Any) -> object:
    is_required = not hasattr(marker, "is_required") or marker.is_required()
    return ... if is_required else marker.get_default(call_default_factory=True)
