"""Runs witnesses in a confined guest process, whatever the language."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from weakref import WeakKeyDictionary

from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.ir.code import Role
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.replayable import Entry, Replayable
from provekit_lsp.ir.runs import (
    Cause,
    Failed,
    Options,
    Place,
    Returned,
    Run,
    Script,
    ScriptRun,
    Stopped,
)
from provekit_lsp.ir.values import Witness
from provekit_lsp.runs import pool, wire
from provekit_lsp.runs.guest import endless
from provekit_lsp.runs.process import Guest, Lost
from provekit_lsp.runs.sandboxes.choice import launch_for
from provekit_lsp.runs.sandboxes.launch import Launch
from provekit_lsp.runs.wire import Json

_DEFAULTS = Options()
_MOST_OVERRUNS = 2
_LOAD_PATIENCE = 45.0
_SECONDS_TO_LEAVE = 5.0
_NOTHING = ("None", "null", "undefined")


_DEATHS = {
    Cause.EXIT: "it exited the program",
    Cause.CLOCK: "it ran out of time",
    Cause.MEMORY: "it ran out of memory",
    Cause.CRASH: "it crashed the interpreter",
}


class _Spent(Exception):
    """The guest has said why its run ended, and has ended with it."""


class ConfinedRunner:
    """A `Runner`."""

    def __init__(self, program: Replayable, conditions: RunConditions) -> None:
        self._program = program
        self._encoder = wire.Encoder(program)
        self._conditions = conditions
        self._checked: WeakKeyDictionary[Guest, tuple[object, int]] = WeakKeyDictionary()
        self._questions: set[str] = set()
        self._entered: set[Place] | None = set()
        self._keeps_warm = True
        self._tenancy = object()

    @cached_property
    def _launch(self) -> Launch | Stopped:
        return launch_for(self._program.engine, self._conditions)

    def run(self, witnesses: Sequence[Witness], options: Options = _DEFAULTS) -> list[Run]:
        entries = [self._entry(witness) for witness in witnesses]
        jobs = [
            self._encoder.job(witness, entry)
            for witness, entry in zip(witnesses, entries, strict=True)
            if isinstance(entry, Entry)
        ]
        runs = iter(self._run_jobs(jobs, options))
        return [
            _exhaustive(next(runs)[0], entry, witness, options)
            if isinstance(entry, Entry)
            else Run(entry)
            for witness, entry in zip(witnesses, entries, strict=True)
        ]

    def script(self, script: Script, options: Options = _DEFAULTS) -> ScriptRun:
        if isinstance(self._launch, Stopped):
            return ScriptRun(self._launch)
        counted = self._encoder.entry(script.counted) if script.counted else None
        self._encoder.paths.add(script.path)
        job = {
            "script": self._program.script(script.text),
            "path": script.path,
            "result": script.result,
            "counted": wire.place(counted.place if counted else None),
        }
        [(run, message)] = self._run_jobs([job], options)
        calls = message.get("calls")
        return ScriptRun(
            run.outcome, calls if type(calls) is int else 0, str(message.get("data", ""))
        )

    def files(self) -> frozenset[str]:
        questions = self._questions | self._encoder.paths
        return frozenset(path for each in questions for path in self._program.files(each))

    def entered(self) -> frozenset[Place] | None:
        return None if self._entered is None else frozenset(self._entered)

    def _entry(self, witness: Witness) -> Entry | Stopped:
        if isinstance(self._launch, Stopped):
            return self._launch
        entry = self._encoder.entry(witness.function)
        if entry is None:
            return Stopped(Cause.NOT_LOADED, f"{witness.function.name} is not defined")
        if entry.role is Role.MODULE:
            return Stopped(Cause.DECLINED, "a module's top-level code is never run")
        return entry

    def _run_jobs(self, jobs: list[Json], options: Options) -> list[tuple[Run, Json]]:
        batch = _Batch(options)
        while len(batch.runs) < len(jobs):
            if batch.overruns >= _MOST_OVERRUNS:
                batch.stop(Cause.CLOCK, "earlier inputs ran out of time")
                continue
            start = len(batch.runs)
            self._attempt(jobs[start : start + 1] if options.fresh else jobs[start:], batch)
        return batch.runs

    def _attempt(self, jobs: list[Json], batch: "_Batch") -> None:
        """Run some of the jobs, or else give up a guest that may be at fault."""
        assert isinstance(self._launch, Launch)
        # A guest that fails to forget has been used too.
        used = True
        try:
            with pool.borrow(self._launch, self._fits, was_ousted=bool(self._checked)) as guest:
                used = bool(guest.fingerprints or guest.libraries)
                try:
                    self._exchange(guest, jobs, batch)
                except (Lost, _Spent):
                    self._lose_track(guest)
                    raise
                self._checked[guest] = guest.fingerprints, len(guest.fingerprints)
                guest.first_questions = guest.first_questions or len(guest.fingerprints)
        except _Spent:
            return
        except OSError as error:
            batch.stop(Cause.NOT_LOADED, f"{self._launch.command[0]} could not be started: {error}")
        except Lost as lost:
            if batch.is_answered and batch.has_advanced:
                return
            if lost.overdue and batch.started:
                batch.stop(Cause.CLOCK, "it ran out of time")
            elif used and self._keeps_warm:
                # Loading in the warm process may be what ended it, so leave that to the children.
                self._keeps_warm = False
            elif used or batch.has_advanced:
                batch.stop(Cause.CRASH, f"the runner failed: {lost}")
            else:
                # A new guest that answers nothing would do the same for every input.
                for _ in jobs:
                    batch.stop(Cause.NOT_LOADED, f"the runner failed: {lost}")

    def _fits(self, guest: Guest) -> bool:
        """Whether all that a guest has been told is true of this view of the project."""
        told, count = self._checked.get(guest, (None, 0))
        if told is not guest.fingerprints and pool.is_worn(guest):
            return False
        unchecked = islice(guest.fingerprints.items(), count * (told is guest.fingerprints), None)
        return all(self._program.fingerprint(question) == seen for question, seen in unchecked)

    def _exchange(self, guest: Guest, jobs: list[Json], batch: "_Batch") -> None:
        stays = batch.options.continues and not batch.options.fresh
        if guest.tenant is not self._tenancy or not stays:
            guest.dismiss_child(time.monotonic() + _SECONDS_TO_LEAVE)
        is_new, guest.tenant = guest.tenant is None, None
        request = {
            "stay": stays,
            "load": guest.needs if self._keeps_warm and is_new else [],
            "libraries": guest.libraries if self._keeps_warm and is_new else [],
            "jobs": jobs,
            "options": wire.options(batch.options),
            "overruns": _MOST_OVERRUNS - batch.overruns,
            "paths": sorted(self._encoder.paths),
        }
        if is_new:
            guest.needs, guest.libraries = [], []
        batch.expect(len(jobs), started=not (request["load"] or request["libraries"]))
        guest.send(request)
        while True:
            message = guest.receive(batch.deadline)
            if "ask" in message:
                batch.allow_loading()
                guest.send({"answer": self._answer(guest, str(message["ask"]))})
                continue
            try:
                if self._hear(guest, message, batch):
                    return
            except (KeyError, TypeError, ValueError, AttributeError):
                raise Lost from None

    def _hear(self, guest: Guest, message: Json, batch: "_Batch") -> bool:
        """Act on a message, and say whether it is the child's last."""
        if "run" in message and not batch.is_answered:
            batch.add(message["run"])
        elif "judge" in message:
            samples, growable, linear = message["judge"]
            verdict = endless.judge([endless.Sample(*each) for each in samples], growable, linear)
            guest.send({"answer": verdict})
        elif "started" in message:
            batch.started = True
        elif "loading" in message:
            batch.allow_loading()
        elif "fault" in message:
            raise Lost(wire.text(message["fault"])[:300])
        elif "done" in message and batch.has_advanced:
            guest.needs += list(message["done"])
            guest.tenant = self._tenancy if message.get("child") == "stays" else None
            if message.get("child") == "leaves":
                guest.receive(time.monotonic() + _SECONDS_TO_LEAVE)
            self._questions.update(map(str, message["files"]))
            if self._entered is not None:
                self._entered.update(map(wire.read_place, message["entered"]))
            return True
        elif "died" in message:
            self._lose_track(guest)
            if not batch.is_answered:
                cause = Cause(message["died"])
                batch.stop(cause, _DEATHS[cause])
            if message.get("ends"):
                raise _Spent
            return True
        return False

    def _lose_track(self, guest: Guest) -> None:
        """A child that has not said what it used may have used anything."""
        self._questions.update(guest.fingerprints)
        self._entered = None

    def _answer(self, guest: Guest, question: str) -> object:
        if question not in guest.fingerprints:
            guest.fingerprints[question] = self._program.fingerprint(question)
            guest.answers[question] = self._program.answer(question)
        return guest.answers[question]


class _Batch:
    """The runs so far, each with the message that it came in."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.runs: list[tuple[Run, Json]] = []
        self.overruns = 0
        self.expect(0, started=False)

    def expect(self, count: int, *, started: bool) -> None:
        """Begin an exchange. It has not `started` while the warm process is still loading."""
        self.started = started
        self._expected = range(len(self.runs), len(self.runs) + count)
        self._renew()
        self.allow_loading()

    @property
    def has_advanced(self) -> bool:
        return len(self.runs) > self._expected.start

    @property
    def is_answered(self) -> bool:
        return len(self.runs) >= self._expected.stop

    def allow_loading(self) -> None:
        self.deadline = self._latest

    def _renew(self) -> None:
        """The guest keeps its own time. This is for one that has been prevented from that."""
        self.deadline = time.monotonic() + 6 * self.options.seconds + 4
        self._latest: float = self.deadline + _LOAD_PATIENCE

    def add(self, message: Json) -> None:
        self._renew()
        self.runs.append((wire.run(message), message))
        self.overruns += bool(message.get("overran"))

    def stop(self, cause: Cause, detail: str) -> None:
        self.runs.append((Run(Stopped(cause, detail)), {}))
        self.overruns += cause is Cause.CLOCK


def _exhaustive(run: Run, entry: Entry, witness: Witness, options: Options) -> Run:
    """Fail a run that returned nothing against its declared type."""
    if not (entry.must_return and options.contracts) or witness.then:
        return run
    if isinstance(run.outcome, Returned) and run.outcome.result.template in _NOTHING:
        message = f"returned {run.outcome.result.template}"
        return replace(run, outcome=Failed(Rule.NON_EXHAUSTIVE, entry.place, message=message))
    return run
