"""Run witnesses and scripts in Python."""

from __future__ import annotations

import ast
import json
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

from .. import timers
from ..link import HostLink, Json, stopped
from . import contracts, failures, probes
from .calls import Call
from .halts import WAITS_IN_VAIN, Endless, Stop
from .instrument import compile_statement
from .loader import Loader
from .sites import Site, Source, number_of
from .snapshots import snapshot
from .world import World


def create(link: HostLink, readable: list[str]) -> PythonEngine:
    return PythonEngine(link, readable)


class PythonEngine:
    def __init__(self, link: HostLink, readable: list[str]) -> None:
        warnings.simplefilter("ignore")
        sys.argv[:] = ["program"]
        self._link = link
        self._world = World(readable)
        self._loader = Loader(link, self._world)
        signal.signal(signal.SIGVTALRM, self._on_overrun)
        signal.signal(signal.SIGALRM, self._on_glance)

    def load(self, needs: list[Json]) -> None:
        self._world.hosts_user_code = True
        for path, name in needs:
            self._loader.load(path, name)
        self._world.hosts_user_code = False
        self._loader.needs.clear()

    def loaded(self) -> list[Json]:
        return self._loader.needs

    def entered(self) -> list[Json]:
        return [probes.sites[number].place for number in probes.entered]

    def files(self, paths: list[str]) -> list[str]:
        return self._loader.files(paths)

    def run(self, job: Json, options: Json) -> Json:
        run: dict[str, Json] = (self._script if "script" in job else self._witness)(job, options)
        outcome = run["outcome"]
        if self._world.blocked and outcome["kind"] != "stopped":
            run["outcome"] = stopped("blocked", f"it tried to {self._world.blocked}")
        run["overran"] = outcome.get("cause") == "clock"
        run["spoilt"] = outcome.get("cause") == "memory"
        run["coverage"] = list(probes.coverage)
        run["operands"] = [each for each in probes.operands if _is_small(each)]
        run["falsy"] = sorted(probes.sites[number].place for number in probes.falsy)
        run["unsteady"] = self._world.was_unsteady()
        return run

    def _witness(self, job: Json, options: Json) -> dict[str, Json]:
        call = Call(self._loader, job)
        result, error = self._attempt(call.make, options)
        if error is None:
            hidden = job["receiver"] is not None and not options["shows_receiver"]
            shown = {"result": snapshot(result), "arguments": snapshot(call.inputs[hidden:])}
            return {"outcome": {"kind": "returned", **shown}}
        if isinstance(error, RecursionError):
            error = self._endless_recursion(job, options, error) or error
        outcome = failures.describe(error, self._loader.claims_at)
        if call.stage == "entry" and outcome["kind"] == "stopped":
            outcome["cause"] = "not-loaded"
        elif call.stage == "arguments" and outcome["kind"] == "failed":
            outcome = {"kind": "rejected", "reason": "an argument could not be built"}
        return {"outcome": outcome | {"step": call.step}}

    def _attempt(
        self, action: Callable[[], object], options: Json, prepare: Callable[[], None] | None = None
    ) -> tuple[Any, BaseException | None]:
        self._world.reset(options["seed"])
        probes.begin(options["steps"])
        if options["absent"]:
            probes.absent = {number_of(options["absent"])}
        contracts.enabled = options["contracts"]
        if prepare:
            prepare()
        self._loader.seconds = options["seconds"]
        timers.arm(options["seconds"])
        try:
            try:
                self._world.hosts_user_code = True
                return action(), probes.halted
            finally:
                self._world.hosts_user_code = False
                timers.disarm()
        except BaseException as error:
            return None, probes.halted or error

    def _endless_recursion(self, job: Json, options: Json, error: BaseException) -> Endless | None:
        """Run the witness again, and sample the calls of the function that filled the stack."""
        frames, _ = failures.trace(error)
        if not frames:
            return None
        code = Counter(each.frame.f_code for each in frames).most_common(1)[0][0]

        def prepare() -> None:
            watch = probes.start_watch()

            def on_call(site: Site, frame: FrameType) -> None:
                if frame.f_code is code:
                    watch.call(site, frame)

            probes.on_call = on_call

        coverage = probes.coverage
        _, again = self._attempt(Call(self._loader, job).make, options, prepare)
        probes.coverage = coverage
        return again if isinstance(again, Endless) else None

    def _script(self, job: Json, options: Json) -> dict[str, Json]:
        calls: list[Site] = []

        def prepare() -> None:
            if job["counted"]:
                path, at, _ = job["counted"]

                def on_call(site: Site, _: FrameType) -> None:
                    if site.source.path == path and site.start <= at < site.end:
                        calls.append(site)

                probes.on_call = on_call

        data, error = self._attempt(lambda: self._execute(job), options, prepare)
        if error is None:
            outcome = {"kind": "returned", "result": snapshot(None), "arguments": snapshot([])}
        else:
            outcome = failures.describe(error, self._loader.claims_at)
        return {"outcome": outcome, "calls": len(calls), "data": data or ""}

    def _execute(self, job: Json) -> str:
        scope = self._loader.module(job["path"] or "/").globals
        source = Source("", job["script"])
        for statement in ast.parse(job["script"]).body:
            exec(compile_statement(statement, source, lambda _: False), scope)
        return json.dumps(eval(job["result"], scope)) if job["result"] else ""

    def _on_overrun(self, *_: object) -> None:
        if self._world.hosts_user_code and not probes.hurry():
            raise probes.halt(Stop("clock", "it ran out of time"))

    def _on_glance(self, *_: object) -> None:
        if self._world.hosts_user_code and not self._link.is_asking and timers.is_blocked():
            raise probes.halt(Stop("time", WAITS_IN_VAIN))


def _is_small(operand: object) -> bool:
    if isinstance(operand, str):
        return len(operand) <= 60
    return isinstance(operand, (int, float)) and abs(operand) < 1e300
