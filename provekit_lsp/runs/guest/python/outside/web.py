"""What a client sends to a web framework, and Flask's request."""

from __future__ import annotations

from typing import Any

from . import choices
from .stand_ins import TEXT, Document, StandIn

REQUEST = "it needs a request"


class Parameters(dict):  # type: ignore[type-arg]
    """A query, a form or headers. The client may leave out whatever the code asks for politely."""

    def __init__(self, name: str) -> None:
        self._name = name

    def get(self, key: object, default: Any = None, type: Any = str) -> Any:
        if super().__contains__(key):
            return self[key]
        return default if self._lacks(key) else type(self[key])

    def getlist(self, key: object, *_: object, **__: object) -> list[Any]:
        return [] if self._lacks(key) else [self[key]]

    def copy(self) -> Parameters:
        return Parameters(self._name)

    def __getattr__(self, name: str) -> object:
        return attached(self._name)(self, name)

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or not self._lacks(key)

    def __missing__(self, key: object) -> str:
        choices.guess(REQUEST)
        return "a@example.com" if "mail" in str(key).lower() else "1"

    def __bool__(self) -> bool:
        return True

    def _lacks(self, key: object) -> bool:
        choices.touch(REQUEST)
        return bool(choices.choose(f"{self._name}.get({key!r})", "'1'", "None"))


def method() -> str:
    methods = ("GET", "POST")
    return methods[choices.choose("request.method", *map(repr, methods), ordinary=False)]


def attached(owner: str, *, reserved: str = "_") -> Any:
    """A `__getattr__` for an object to which middleware adds attributes."""

    def attribute(_: object, name: str) -> object:
        if name.startswith(reserved):
            raise AttributeError(name)
        choices.touch(REQUEST)
        return StandIn(f"{owner}.{name}", REQUEST)

    return attribute


def _setting(_: object, name: str) -> object:
    choices.touch(reason := f"it reads the setting {name}")
    return StandIn(f"current_app.config[{name!r}]", reason)


def prepare_flask(flask: Any) -> None:
    """From now on, code runs as if a request were being served."""
    members: dict[str, object] = {
        name: property(lambda _, name=name: Parameters(f"request.{name}"))  # type: ignore[misc]
        for name in ("args", "form", "values", "cookies")
    }
    members["get_json"] = lambda *_, **__: Document("request.json", REQUEST)
    members["get_data"] = lambda *_, **__: TEXT.encode()
    members["method"] = property(lambda _: method(), lambda *_: None)
    # Extensions keep their state on the application, as middleware does on a request.
    extended = type("Flask", (flask.Flask,), {"__getattr__": attached("current_app")})
    app = extended("provekit", root_path="/nonexistent")
    app.config.__class__ = type("Config", (flask.Config,), {"__missing__": _setting})
    app.secret_key = "a"
    app.request_class = type("Request", (flask.Request,), members)
    shared = app.app_ctx_globals_class
    lookup = attached("g", reserved="__")
    app.app_ctx_globals_class = type("Globals", (shared,), {"__getattr__": lookup})
    # A request that reaches a view has matched a rule.
    app.add_url_rule("/", "index")
    app.test_request_context().push()
