"""Run witnesses and scripts in QuickJS. The scripts beside this file do most of the work."""

from __future__ import annotations

import json
import os

import quickjs

from .. import endless, timers
from ..link import HostLink, Json, stopped

_SCRIPTS = ("probes", "watch", "values", "host", "modules", "driver")
_MEMORY_BYTES = 256 << 20
_STACK_BYTES = 2 << 20


def create(link: HostLink, readable: list[str]) -> JavaScriptEngine:
    return JavaScriptEngine(link)


class JavaScriptEngine:
    """QuickJS's own time limit forbids calls into Python, so an overrun simply ends the child."""

    def __init__(self, link: HostLink) -> None:
        self._link = link
        self._seconds = 0.0
        self._context = quickjs.Context()
        self._context.set_memory_limit(_MEMORY_BYTES)
        self._context.set_max_stack_size(_STACK_BYTES)
        self._context.add_callable("$$ask", lambda question: json.dumps(link.ask(question)))
        self._context.add_callable("$$judge", _judge)
        self._context.add_callable("$$loading", self._on_loading)
        runtime = "\n".join(map(_read, _SCRIPTS))
        self._command = self._context.eval(
            f'(() => {{ "use strict";\n{runtime}\nreturn command; }})()'
        )

    def load(self, needs: list[Json]) -> None:
        self._tell("load", needs)

    def loaded(self) -> list[Json]:
        return self._tell("loaded")  # type: ignore[no-any-return]

    def entered(self) -> list[Json]:
        return self._tell("entered")  # type: ignore[no-any-return]

    def files(self, paths: list[str]) -> list[str]:
        return self._tell("files", paths)  # type: ignore[no-any-return]

    def run(self, job: Json, options: Json) -> Json:
        self._seconds = options["seconds"]
        timers.arm(self._seconds, handled=False)
        try:
            run = self._tell("start", job, options)
            while run is None:
                while self._context.execute_pending_job():
                    pass
                run = self._tell("advance")
        except quickjs.JSException:
            # Nothing else escapes the driver: it had no room left to describe the failure.
            run = {"outcome": stopped("memory", "it ran out of memory"), "spoilt": True}
        timers.disarm()
        return run

    def _tell(self, *command: Json) -> Json:
        return json.loads(self._command(json.dumps(command)))

    def _on_loading(self, starts: bool) -> None:
        if starts:
            self._link.send(loading=True)
        timers.arm(timers.LOAD_SECONDS if starts else self._seconds, handled=False)
        if not starts and not self._seconds:
            timers.disarm()


def _judge(question: str) -> str:
    samples, growable, linear = json.loads(question)
    return endless.judge([endless.Sample(*each) for each in samples], growable, linear)


def _read(script: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), f"{script}.js"), encoding="utf-8") as file:
        return file.read()
