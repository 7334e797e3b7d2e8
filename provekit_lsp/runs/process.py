"""A guest process, as the host sees it: untrusted, and never waited for without a deadline."""

import json
import os
import signal
import subprocess
import sys
import time
import weakref
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any

from provekit_lsp.runs.sandboxes.launch import ENVIRONMENT, Launch

_LONGEST_MESSAGE = 16 << 20
_MOST_UNREAD = 10_000


class Lost(Exception):
    """The guest has ended, or `overdue`, has said nothing in time."""

    def __init__(self, reason: str = "it ended unexpectedly", *, overdue: bool = False) -> None:
        super().__init__(reason)
        self.overdue = overdue


class Guest:
    """`fingerprints` holds what it has been told, and `needs` what it should load next.

    `libraries` are those that it should keep from one version of the project to the next.
    `tenant` stands for the runner whose child process is still waiting for batches.
    """

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.fingerprints: dict[str, object] = {}
        self.answers: dict[str, object] = {}
        self.needs: list[object] = []
        self.libraries: list[object] = []
        self.tenant: object = None
        self.first_questions = 0
        process = subprocess.Popen(
            launch.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=os.path.abspath(os.sep),
            env=ENVIRONMENT | dict(launch.environment),
            start_new_session=True,
        )
        # Windows cannot poll a pipe, so threads do the waiting.
        self._to_send: SimpleQueue[bytes] = SimpleQueue()
        self._received: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=_write, args=(process.stdin, self._to_send), daemon=True).start()
        Thread(target=_read, args=(process.stdout, self._received), daemon=True).start()
        self.close = weakref.finalize(self, _end, process, self._to_send, os.getpid())

    def send(self, message: object) -> None:
        self._to_send.put(f"{json.dumps(message)}\n".encode())

    def receive(self, deadline: float) -> dict[str, Any]:
        while (left := deadline - time.monotonic()) > 0:
            try:
                line = self._received.get(timeout=left)
            except Empty:
                break
            if not line:
                self._received.put(line)
                raise Lost
            with suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(line), dict):
                    return message
        raise Lost(overdue=True)

    def dismiss_child(self, deadline: float) -> None:
        if self.tenant is not None:
            self.tenant = None
            self.send({"leave": True})
            if "left" not in self.receive(deadline):
                raise Lost

    def forget(self, deadline: float) -> None:
        """Have it drop the project's code, and keep the packages, which are slow to load."""
        self.dismiss_child(deadline)
        self.send({"forget": True})
        libraries = self.receive(deadline).get("libraries")
        if not isinstance(libraries, list):
            raise Lost
        self.fingerprints, self.answers, self.needs, self.libraries = {}, {}, [], libraries
        self.first_questions = 0


def _write(pipe: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    with suppress(OSError), pipe:
        while line := lines.get():
            pipe.write(line)
            pipe.flush()


def _read(pipe: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    with suppress(OSError), pipe:
        while (line := pipe.readline(_LONGEST_MESSAGE)).endswith(b"\n"):
            if lines.qsize() > _MOST_UNREAD:
                break
            if line != b"\n":
                lines.put(line)
    lines.put(b"")


def _end(process: subprocess.Popen[bytes], to_send: SimpleQueue[bytes], owner: int) -> None:
    if os.getpid() != owner:
        return
    to_send.put(b"")
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            # The guest leads its own group, and has not been reaped, so the number is its own.
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
