"""The guest's end of the pipes to the host."""

from __future__ import annotations

import json
import mmap
import os
from time import monotonic

from .link import HostLink, Json, line_of

_OUTBOX_BYTES = 1 << 16
_HEADER = 4
_LONGEST_DELAY = 0.25


class PipeLink(HostLink):
    """Moves the pipes off the standard streams, where the user's code would reach them."""

    def __init__(self) -> None:
        super().__init__()
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.dup(1)
        # Children share this memory, so what one had posted outlives its crash.
        self._outbox = mmap.mmap(-1, _OUTBOX_BYTES)
        self._due = 0.0
        # The host has sent standard error nowhere, and nothing can be opened for writing here.
        os.dup2(2, 1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def receive(self) -> Json:
        line = self._input.readline()
        if not line:
            os._exit(0)
        self._due = monotonic() + _LONGEST_DELAY
        return json.loads(line)

    def send(self, **message: Json) -> None:
        self._write(line_of(message).encode())

    def post(self, **message: Json) -> None:
        """Waking the host costs more than a run does."""
        line = line_of(message).encode()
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
