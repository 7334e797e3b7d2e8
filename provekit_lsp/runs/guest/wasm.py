"""The guest in WebAssembly. Only the modules that are imported here end up in its image."""

from __future__ import annotations

import json
import pkgutil
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from .breaches import breaches
from .link import HostLink, Json, line_of
from .python.engine import PythonEngine, add_packages, described

__all__ = ["WitWorld"]

_PACKAGES = "/packages"
_UNWANTED = frozenset(
    (
        *("antigravity", "this", "idlelib", "tkinter", "turtle", "turtledemo", "ensurepip"),
        *("pydoc_data", "test", "venv", "curses", "__main__", "_pyrepl", "__phello__", "__hello__"),
    )
)

_host: Any = import_module("wit_world")


class _Link(HostLink):
    def receive(self) -> Json:
        return json.loads(_host.receive())

    def send(self, **message: Json) -> None:
        _host.send(line_of(message))


class _Timers:
    def watch(self, on_overrun: Callable[[], None], on_stall: Callable[[str], None]) -> None:
        """There are no signals here, so an overrun ends the instance."""

    def arm(self, seconds: float) -> None:
        _host.arm(seconds)

    def disarm(self) -> None:
        _host.arm(0.0)


class WitWorld(_host.WitWorld):  # type: ignore[misc]
    def serve(self, request: str) -> bool:
        """Whether the instance can serve another request."""
        try:
            return _engine.serve(json.loads(request))
        except Exception as error:
            _link.send(fault=described(error))
            return False

    def breaches(self, folder: str) -> str:
        return breaches(folder)


def _import_all(name: str) -> None:
    if name.rpartition(".")[2] not in _UNWANTED:
        with suppress(Exception):
            for each in pkgutil.iter_modules(getattr(import_module(name), "__path__", [])):
                _import_all(f"{name}.{each.name}")


_resident = set(sys.modules)
for _name in sorted(getattr(sys, "stdlib_module_names", ())):
    _import_all(_name)
_link = _Link()
_engine = PythonEngine(_link, _Timers(), [_PACKAGES], _resident)
sys.path.clear()
add_packages(_PACKAGES)
