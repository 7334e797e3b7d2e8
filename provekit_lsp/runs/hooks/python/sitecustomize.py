"""Records the arguments of a project's functions, for `provekit observe`.

Python imports this on start, since its folder is first on PYTHONPATH. It runs under the project's
interpreter, so it needs only the standard library of Python 3.9.
"""

from __future__ import annotations

import dis
import enum
import importlib.machinery
import importlib.util
import json
import math
import os
import sys
import threading
from collections import deque
from types import CodeType, FrameType
from typing import Any

_MOST_LOOKS = 60
_MOST_CALLS = 8
_MOST_FUNCTIONS = 5000
_MOST_OBJECTS = 20_000
_MOST_NODES = 120
_LONGEST_TEXT = 400
_ENDINGS = frozenset(("RETURN_VALUE", "RETURN_CONST", "YIELD_VALUE", "YIELD_FROM", "RESUME"))
_COLLECTIONS: dict[type, str] = {
    list: "list",
    tuple: "tuple",
    set: "set",
    frozenset: "set",
    deque: "deque",
}


class _Unrecordable(Exception):
    pass


class _Recorder:
    """A call is written down only once it has returned: tests also pass bad input on purpose."""

    def __init__(self, root: str, spool: str) -> None:
        self._root = os.path.join(root, "")
        self._spool = spool
        self._paths: dict[str, str] = {}
        self._looks: dict[CodeType, int] = {}
        self._written: dict[CodeType, set[str]] = {}
        self._running: dict[int, str] = {}
        self._recipes: dict[int, tuple[type, Any]] = {}

    def on_event(self, frame: FrameType, event: str, _: object) -> None:
        try:
            if event == "call":
                self._on_call(frame)
            elif event == "return" and id(frame) in self._running:
                self._on_return(frame, self._running.pop(id(frame)))
        except Exception:
            # Whatever goes wrong here, the user's program must behave as it would have.
            return

    def _on_call(self, frame: FrameType) -> None:
        code = frame.f_code
        if code.co_name == "__init__" and code.co_argcount:
            self._note_construction(frame)
        path = self._path(code.co_filename)
        is_resumed = frame.f_lineno != code.co_firstlineno
        if not path or is_resumed or code.co_name.startswith("<"):
            return
        looks = self._looks.get(code, 0)
        if looks < _MOST_LOOKS and (looks or len(self._looks) < _MOST_FUNCTIONS):
            self._looks[code] = looks + 1
            call = {"path": path, "name": code.co_name, "line": code.co_firstlineno}
            self._running[id(frame)] = json.dumps({**call, "arguments": self._arguments(frame)})

    def _on_return(self, frame: FrameType, line: str) -> None:
        written = self._written.setdefault(frame.f_code, set())
        has_returned = dis.opname[frame.f_code.co_code[frame.f_lasti]] in _ENDINGS
        if has_returned and line not in written and len(written) < _MOST_CALLS:
            written.add(line)
            # Each line is written at once, since a test's worker may end without any clean-up.
            with open(os.path.join(self._spool, f"{os.getpid()}.jsonl"), "a") as file:
                file.write(line + "\n")

    def _path(self, filename: str) -> str:
        """A file's path from the root, if it is the project's own."""
        if filename not in self._paths:
            real = os.path.realpath(filename)
            is_own = real.startswith(self._root) and real.endswith(".py")
            path = real[len(self._root) :].replace(os.sep, "/")
            self._paths[filename] = path if is_own and "site-packages/" not in path else ""
        return self._paths[filename]

    def _class(self, cls: type) -> list[str] | None:
        path = self._path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
        return [path, cls.__qualname__] if path and "<" not in cls.__qualname__ else None

    def _note_construction(self, frame: FrameType) -> None:
        """An object is recorded as the call of its constructor, never by its fields."""
        name = frame.f_code.co_varnames[0]
        made, caller = frame.f_locals[name], frame.f_back
        cls = self._class(type(made))
        is_inner = (
            caller and caller.f_code.co_name == "__init__" and caller.f_locals.get(name) is made
        )
        if cls and not is_inner:
            if len(self._recipes) >= _MOST_OBJECTS:
                self._recipes.clear()
            self._recipes.pop(id(made), None)
            self._recipes[id(made)] = (type(made), ["new", cls, self._arguments(frame)])

    def _arguments(self, frame: FrameType) -> dict[str, Any]:
        """Those that cannot be recorded are left out."""
        code, values, found = frame.f_code, frame.f_locals, {}
        count = code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & 0x04)
        for name in code.co_varnames[:count]:
            try:
                found[name] = self._value(values[name], [_MOST_NODES])
            except _Unrecordable:
                continue
        return found

    def _value(self, value: Any, left: list[int]) -> Any:
        left[0] -= 1
        kind = type(value)
        if left[0] < 0 or (kind in (str, bytes) and len(value) > _LONGEST_TEXT):
            raise _Unrecordable
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind is bytes:
            return ["bytes", value.hex()]
        if kind in _COLLECTIONS:
            return [_COLLECTIONS[kind], [self._value(item, left) for item in value]]
        if kind is dict:
            return [
                "dict",
                [[self._value(k, left), self._value(v, left)] for k, v in value.items()],
            ]
        if issubclass(kind, enum.Enum) and (cls := self._class(kind)):
            return ["enum", cls, value._name_]
        known, recipe = self._recipes.get(id(value), (None, None))
        if known is not kind or len(json.dumps(recipe)) > 4 * _LONGEST_TEXT:
            raise _Unrecordable
        return recipe


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    others = [path for path in sys.path if path != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize" and "PROVEKIT_OBSERVE_SPOOL" in os.environ:
    _run_the_hidden_sitecustomize()
    _recorder = _Recorder(os.environ["PROVEKIT_OBSERVE_ROOT"], os.environ["PROVEKIT_OBSERVE_SPOOL"])
    threading.setprofile(_recorder.on_event)
    sys.setprofile(_recorder.on_event)
