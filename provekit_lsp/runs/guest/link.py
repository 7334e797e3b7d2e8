"""The guest's end of the pipes to the host, and what every engine says through it."""

from __future__ import annotations

import json
import mmap
import os
from time import monotonic
from typing import Any, Protocol

Json = Any

_OUTBOX_BYTES = 1 << 16
_HEADER = 4
_LONGEST_DELAY = 0.25


class HostLink:
    """Moves the pipes off the standard streams, where the user's code would reach them."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.dup(1)
        self._answers: dict[str, Json] = {}
        # Children share this memory, so what one had posted outlives its crash.
        self._outbox = mmap.mmap(-1, _OUTBOX_BYTES)
        self._due = 0.0
        self.is_asking = False
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)

    def receive(self) -> Json:
        line = self._input.readline()
        if not line:
            os._exit(0)
        self._due = monotonic() + _LONGEST_DELAY
        return json.loads(line)

    def send(self, **message: Json) -> None:
        self._write(_line(message))

    def post(self, **message: Json) -> None:
        """Send a message with later ones, since waking the host costs more than a run does."""
        line = _line(message)
        start = _HEADER + self._waiting()
        if start + len(line) > _OUTBOX_BYTES or monotonic() > self._due:
            self._write(line)
        else:
            self._outbox[start : start + len(line)] = line
            self._outbox[:_HEADER] = (self._waiting() + len(line)).to_bytes(_HEADER, "little")

    def _waiting(self) -> int:
        return int.from_bytes(self._outbox[:_HEADER], "little")

    def _write(self, line: bytes) -> None:
        data = memoryview(self._outbox[_HEADER : _HEADER + self._waiting()] + line)
        self._outbox[:_HEADER] = bytes(_HEADER)
        while data:
            data = data[os.write(self._output, data) :]
        self._due = monotonic() + _LONGEST_DELAY

    def ask(self, question: str) -> Json:
        """The host's answer about a file of the project, which holds for this process's life."""
        if question not in self._answers:
            self.is_asking = True
            try:
                self.send(ask=question)
                self._answers[question] = self.receive()["answer"]
            finally:
                self.is_asking = False
        return self._answers[question]


class Engine(Protocol):
    """Runs one language. Its methods are called in a forked child, apart from `load`."""

    def load(self, needs: list[Json]) -> None:
        """Load what an earlier child reported by `loaded`, so that later ones start with it."""

    def run(self, job: Json, options: Json) -> Json:
        """Run a witness or a script, and describe what came of it."""

    def loaded(self) -> list[Json]:
        """What this child had to load."""

    def entered(self) -> list[Json]:
        """A place in each function that this child's runs, or any loading, has entered."""

    def files(self, paths: list[str]) -> list[str]:
        """The questions that loading these files has led to."""


def stopped(cause: str, detail: str) -> Json:
    return {"kind": "stopped", "cause": cause, "detail": detail}


def _line(message: Json) -> bytes:
    # The first line feed ends whatever a killed child left half written.
    return f"\n{json.dumps(message)}\n".encode()
