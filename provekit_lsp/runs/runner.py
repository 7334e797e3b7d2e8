"""Runs witnesses in a confined guest process, whatever the language."""

import signal
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from weakref import WeakKeyDictionary

from provekit_lsp.environment.python_packages import Packages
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
from provekit_lsp.runs import pool, support, wire
from provekit_lsp.runs.interpreters import Interpreter, for_packages
from provekit_lsp.runs.process import Guest, Lost
from provekit_lsp.runs.wire import Json

_DEFAULTS = Options()
_MOST_OVERRUNS = 2
_LOAD_PATIENCE = 45.0
_NOTHING = ("None", "null", "undefined")


class ConfinedRunner:
    """A `Runner`. Only a trusted project runs under its own interpreter."""

    def __init__(
        self,
        program: Replayable,
        *,
        trusted: bool = False,
        interpreter: str | None = None,
        packages: Packages | None = None,
    ) -> None:
        self._program = program
        self._encoder = wire.Encoder(program)
        self._refusal = _refusal(program)
        self._interpreter = Interpreter()
        if program.engine == "python":
            own = Interpreter(interpreter) if trusted and interpreter else None
            self._interpreter = own or for_packages(packages)
        self._checked: WeakKeyDictionary[Guest, int] = WeakKeyDictionary()
        self._questions: set[str] = set()
        self._entered: set[Place] | None = set()
        self._keeps_warm = True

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
        if self._refusal:
            return ScriptRun(self._refusal)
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
        if self._refusal:
            return self._refusal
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
        used = False
        try:
            confined = not support.confinement()
            with pool.borrow(
                self._program.engine, self._interpreter, confined=confined, fits=self._fits
            ) as guest:
                used = bool(guest.fingerprints)
                try:
                    self._exchange(guest, jobs, batch)
                except Lost:
                    self._lose_track(guest)
                    raise
                self._checked[guest] = len(guest.fingerprints)
        except OSError as error:
            batch.stop(Cause.NOT_LOADED, f"{self._interpreter.path} could not be started: {error}")
        except Lost as lost:
            if batch.is_answered:
                return
            if lost.overdue and batch.started:
                batch.stop(Cause.CLOCK, "it ran out of time")
            elif used and self._keeps_warm:
                # Loading in the warm process may be what ended it, so leave that to the children.
                self._keeps_warm = False
            else:
                batch.stop(Cause.CRASH, f"the runner failed: {lost}")

    def _fits(self, guest: Guest) -> bool:
        """Whether all that a guest has been told is true of this view of the project."""
        if guest not in self._checked and pool.is_worn(guest):
            return False
        unchecked = islice(guest.fingerprints.items(), self._checked.get(guest, 0), None)
        return all(self._program.fingerprint(question) == seen for question, seen in unchecked)

    def _exchange(self, guest: Guest, jobs: list[Json], batch: "_Batch") -> None:
        request = {
            "load": guest.needs if self._keeps_warm else [],
            "jobs": jobs,
            "options": wire.options(batch.options),
            "overruns": _MOST_OVERRUNS - batch.overruns,
            "paths": sorted(self._encoder.paths),
        }
        guest.needs = []
        batch.expect(len(jobs), started=not request["load"])
        guest.send(request, batch.deadline)
        while True:
            message = guest.receive(batch.deadline)
            if "ask" in message:
                batch.allow_loading()
                guest.send({"answer": self._answer(guest, str(message["ask"]))}, batch.deadline)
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
        elif "started" in message:
            batch.started = True
        elif "loading" in message:
            batch.allow_loading()
        elif "fault" in message:
            raise Lost(wire.text(message["fault"])[:300])
        elif "done" in message and batch.has_advanced:
            guest.needs = list(message["done"])
            self._questions.update(map(str, message["files"]))
            if self._entered is not None:
                self._entered.update(map(wire.read_place, message["entered"]))
            return True
        elif "died" in message:
            self._lose_track(guest)
            if not batch.is_answered:
                batch.stop(*_death(int(message["died"])))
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


def _refusal(program: Replayable) -> Stopped | None:
    reason = support.confinement()
    if not support.can_run():
        return Stopped(Cause.NOT_LOADED, reason)
    # QuickJS is given no way to reach the system, so the engine itself confines JavaScript.
    if reason and program.engine == "python":
        return Stopped(Cause.UNCONFINED, f"runs cannot be confined, as {reason}")
    return None


def _death(status: int) -> tuple[Cause, str]:
    if status >= 0:
        return Cause.EXIT, "it exited the program"
    if -status == signal.SIGPROF:
        return Cause.CLOCK, "it ran out of time"
    return Cause.CRASH, "it crashed the interpreter"


def _exhaustive(run: Run, entry: Entry, witness: Witness, options: Options) -> Run:
    """Fail a run that returned nothing against its declared type."""
    if not (entry.must_return and options.contracts) or witness.then:
        return run
    if isinstance(run.outcome, Returned) and run.outcome.result.template in _NOTHING:
        message = f"returned {run.outcome.result.template}"
        return replace(run, outcome=Failed(Rule.NON_EXHAUSTIVE, entry.place, message=message))
    return run
