"""Run witnesses and scripts in Python."""

from __future__ import annotations

import ast
import gc
import json
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..link import HostLink, Json, Timers, stopped
from . import contracts, failures, probes
from .calls import Call
from .halts import WAITS_IN_VAIN, Endless, Stop
from .instrument import compile_statement
from .loader import Loader
from .outside import choices
from .sites import Site, Source, number_of
from .snapshots import snapshot
from .world import World

_STAND_INS = re.compile(r"\b(StandIn|Document|Rows|Connection|Absent)\b")
_AT_ITS_LENGTH = re.compile(rb"(\w+)[\w.]*\[len\(\1\)\]")
_SAFE_WITH_MADE_DATA = ("division-by-zero", "empty-sequence")


def add_packages(folder: str) -> None:
    """As a plain entry of the path, so that no `.pth` file is run."""
    if folder:
        installed = (at for at, path in enumerate(sys.path) if path.endswith("-packages"))
        sys.path.insert(next(installed, len(sys.path)), folder)


def described(error: Exception) -> str:
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    file = os.path.basename(entry.tb_frame.f_code.co_filename) if entry else ""
    return f"{type(error).__name__}: {error} ({file}:{entry.tb_lineno if entry else 0})"


class PythonEngine:
    """`resident` names the modules that no file of a project can hide."""

    def __init__(
        self, link: HostLink, timers: Timers, readable: list[str], resident: set[str] | None = None
    ) -> None:
        warnings.simplefilter("ignore")
        # Loading makes syntax trees by the million nodes, and a run is short.
        gc.set_threshold(50_000, 20, 50)
        sys.argv[:] = ["program"]
        self._given: dict[str, str] = {}
        self._link = link
        self._timers = timers
        self._world = World(readable)
        self._loader = Loader(link, timers, self._world, resident or set(sys.modules))
        timers.watch(self._on_overrun, self._on_stall)

    def load(self, needs: list[Json]) -> None:
        """Load what an earlier batch reported, so that later ones start with it."""
        self._world.hosts_user_code = sys.dont_write_bytecode = True
        for path, name in needs:
            self._loader.load(path, name)
        self._world.hosts_user_code = False
        self._loader.needs.clear()

    def libraries(self) -> list[str]:
        return self._loader.libraries()

    def serve(self, request: Json, *, may_stay: bool = False) -> bool:
        """Run a batch, and say whether the process is fit for another."""
        sys.dont_write_bytecode = True
        overruns, run = request["overruns"], {}
        for job in request["jobs"]:
            run = self._run(job, request["options"])
            self._link.post(run=run)
            overruns -= run["overran"]
            if not overruns or run["spoilt"]:
                break
        entered = [probes.sites[number].place for number in probes.entered]
        files = self._loader.files(request["paths"])
        child = may_stay and request.get("stay") and ("leaves" if run.get("spoilt") else "stays")
        self._link.send(done=self._loader.needs, files=files, entered=entered, child=child)
        self._loader.needs.clear()
        return not run.get("spoilt")

    def _run(self, job: Json, options: Json) -> Json:
        self._given = job.get("given", {})
        try:
            run = (self._script if "script" in job else self._witness)(job, options)
        except Exception as error:
            # Even a look at a lazy proxy runs code. To start afresh would reload the project.
            detail = f"its values could not be shown ({described(error)})"
            run = {"outcome": stopped("declined", detail)}
        outcome = run["outcome"]
        if outcome["kind"] != "stopped":
            run["outcome"] = self._obstacle(outcome) or outcome
        chosen = choices.current
        is_shaped = chosen.made_data and not _fails_on_any_data(outcome)
        if is_shaped and "rule" in outcome:
            outcome["rule"] = None
        run["guessed"] = chosen.guessed or is_shaped
        run["asked"] = chosen.asked(_entered_code)
        run["overran"] = outcome.get("cause") == "clock"
        run["spoilt"] = outcome.get("cause") == "memory"
        run["coverage"] = list(probes.coverage)
        run["operands"] = [each for each in probes.operands if _is_small(each)]
        run["falsy"] = sorted(probes.sites[number].place for number in probes.falsy)
        run["unsteady"] = self._world.was_unsteady()
        return run

    def _obstacle(self, outcome: Json) -> Json:
        """What makes an outcome say nothing about the code, if anything does."""
        chosen = choices.current
        if self._world.blocked and chosen.allowed:
            choices.guess(f"it tried to {self._world.blocked}")
        elif self._world.blocked:
            return stopped("blocked", f"it tried to {self._world.blocked}")
        names_one = _STAND_INS.search(outcome.get("message", "") + outcome.get("reason", ""))
        if chosen.touched and (names_one or not chosen.allowed):
            return stopped("declined", chosen.touched)
        return None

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
        choices.current = choices.Choices(self._given, allowed=options["stand_ins"])
        self._loader.frameworks.reset()
        if options["absent"]:
            probes.absent = {number_of(options["absent"])}
        contracts.enabled = options["contracts"]
        if prepare:
            prepare()
        self._loader.seconds = options["seconds"]
        self._timers.arm(options["seconds"])
        try:
            try:
                self._world.hosts_user_code = True
                return action(), probes.halted
            finally:
                self._world.hosts_user_code = False
                self._timers.disarm()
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

    def _on_overrun(self) -> None:
        if self._world.hosts_user_code and not probes.hurry():
            raise probes.halt(Stop("clock", "it ran out of time"))

    def _on_stall(self, cause: str) -> None:
        if self._world.hosts_user_code and not self._link.is_asking:
            detail = WAITS_IN_VAIN if cause == "time" else "it ran out of memory"
            raise probes.halt(Stop(cause, detail))


def _fails_on_any_data(outcome: Json) -> bool:
    """A position that is worked out from the length owes nothing to how many rows were made."""
    if outcome.get("rule") == "index-out-of-range":
        site = next(
            (it for it in probes.sites.values() if it.place[0] == outcome["place"][0]), None
        )
        _, start, end = outcome["place"]
        return site is not None and bool(_AT_ITS_LENGTH.fullmatch(site.source.text, start, end))
    return outcome.get("rule") in _SAFE_WITH_MADE_DATA


def _entered_code() -> str:
    sites = (probes.sites.get(max(number, ~number)) for number in probes.coverage)
    return "".join(site.text for site in sites if site and hasattr(site.node, "decorator_list"))


def _is_small(operand: object) -> bool:
    if isinstance(operand, str):
        return len(operand) <= 60
    return isinstance(operand, (int, float)) and abs(operand) < 1e300
