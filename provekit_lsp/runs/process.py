"""A guest process, as the host sees it: untrusted, and never waited for without a deadline."""

import json
import os
import select
import signal
import subprocess
import time
import weakref
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from provekit_lsp.ir.replayable import Engine
from provekit_lsp.runs.interpreters import Interpreter

_LONGEST_MESSAGE = 16 << 20

# The guest goes by another name, so that it can run a project called `provekit_lsp`.
_BOOTSTRAP = """\
import sys
sys.path[:] = sys.path[1:] + sys.argv[5:]
guest = sys.modules["_provekit_guest"] = type(sys)("_provekit_guest")
guest.__path__ = [sys.argv[1]]
from _provekit_guest.server import main
main(sys.argv[2], sys.argv[3] == "confined", sys.argv[4])
"""
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "LC_ALL": "C",
    "TZ": "UTC",
    "HOME": "/nonexistent",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


class Lost(Exception):
    """The guest has ended, or `overdue`, has said nothing in time."""

    def __init__(self, reason: str = "it ended unexpectedly", *, overdue: bool = False) -> None:
        super().__init__(reason)
        self.overdue = overdue


class Guest:
    """`fingerprints` holds what it has been told, and `needs` what it should load next."""

    def __init__(self, engine: Engine, interpreter: Interpreter, *, confined: bool) -> None:
        self.kind = (engine, interpreter, confined)
        self.fingerprints: dict[str, object] = {}
        self.answers: dict[str, object] = {}
        self.needs: list[object] = []
        folder = str(Path(__file__).with_name("guest"))
        packages = interpreter.packages.folder if interpreter.packages else ""
        arguments = [folder, engine, "confined" * confined, packages, *_engine_path(engine)]
        self._process = subprocess.Popen(
            [interpreter.path, "-s", "-c", _BOOTSTRAP, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd="/",
            env=_ENVIRONMENT,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin.fileno()
        self._output = self._process.stdout.fileno()
        os.set_blocking(self._input, False)
        self._received = bytearray()
        self.close = weakref.finalize(self, _end, self._process, os.getpid())

    def send(self, message: object, deadline: float) -> None:
        data = memoryview(f"{json.dumps(message)}\n".encode())
        while data:
            _wait(self._input, select.POLLOUT, deadline)
            try:
                data = data[os.write(self._input, data) :]
            except BrokenPipeError:
                raise Lost from None

    def receive(self, deadline: float) -> dict[str, Any]:
        while True:
            while (end := self._received.find(b"\n")) >= 0:
                line = self._received[:end]
                del self._received[: end + 1]
                with suppress(ValueError, RecursionError):
                    if line and isinstance(message := json.loads(line), dict):
                        return message
            _wait(self._output, select.POLLIN, deadline)
            chunk = os.read(self._output, 1 << 16)
            self._received += chunk
            if not chunk or len(self._received) > _LONGEST_MESSAGE:
                raise Lost


def _engine_path(engine: Engine) -> list[str]:
    """The guest has no environment and no user site, either of which may be where QuickJS is."""
    spec = find_spec("quickjs") if engine == "javascript" else None
    return [str(Path(spec.origin).parents[1])] if spec and spec.origin else []


def _wait(descriptor: int, event: int, deadline: float) -> None:
    poll = select.poll()
    poll.register(descriptor, event)
    left = deadline - time.monotonic()
    if left <= 0 or not poll.poll(left * 1000):
        raise Lost(overdue=True)


def _end(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        # The guest leads its own group, and has not been reaped, so the number is still its own.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        with process:
            pass
