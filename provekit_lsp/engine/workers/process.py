"""The main process's end of one worker."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import provekit_lsp
from provekit_lsp.engine.workers import channel
from provekit_lsp.engine.workers.link import Link
from provekit_lsp.errors import Abandoned, JobCrashError, JobTimeoutError
from provekit_lsp.llm.secrets import without_keys

T = TypeVar("T")

_GRACE_SECONDS = 1.0

# `-P` keeps the working directory off the path: a repository could put its own `z3.py` there.
_START = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from provekit_lsp.engine.workers.main import main; main()"
)


class Worker:
    """Starts its process when first needed, and again after a death.

    `call` belongs to one thread, which must outlive the process: Linux ties the signal that ends
    an orphan to the thread that started it. The other methods may be called from anywhere.
    """

    def __init__(self, *, retiring_bytes: int = 220 * 2**20) -> None:
        self.retiring_bytes = retiring_bytes
        """A process that is larger than this after a job is replaced."""
        self._process: subprocess.Popen[bytes] | None = None
        self._changed = threading.Condition()
        self._deadline: float | None = None
        self._overran = False
        self._abandoned = False

    @property
    def pid(self) -> int | None:
        process = self._process
        return None if process is None else process.pid

    def call(self, job: Callable[[Link], T], host: object) -> T:
        """Run a job there, and call on `host` the methods that it asks for."""
        if self._abandoned:
            raise Abandoned
        try:
            kind, value, resident_bytes = self._converse(job, host)
        except _GoneError:
            raise self._explain_death() from None
        except BaseException:
            self.stop()
            raise
        finally:
            self.allow(None)
        if resident_bytes > self.retiring_bytes or self._overran:
            self.stop()
        if self._abandoned:
            raise Abandoned
        if kind == "failed":
            raise value
        return cast(T, value)

    def allow(self, seconds: float | None) -> None:
        """Kill the process unless this is called again in time. None lifts the deadline."""
        with self._changed:
            if self._abandoned and seconds is not None and self._deadline is not None:
                return
            old, self._deadline = self._deadline, seconds and time.monotonic() + seconds
            if self._deadline is not None and (old is None or self._deadline < old):
                self._changed.notify_all()

    def abandon(self) -> None:
        """Refuse the job's next question, and kill it if it does not ask one soon."""
        with self._changed:
            if self._deadline is not None:
                self.allow(min(_GRACE_SECONDS, max(self._deadline - time.monotonic(), 0.001)))
            self._abandoned = True

    def reset(self) -> None:
        with self._changed:
            self._abandoned = False
            self._deadline = None

    def kill(self) -> None:
        with self._changed:
            if self._process is None or self._process.returncode is not None:
                return
            with suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)

    def stop(self) -> int | None:
        """End the process and give its exit status."""
        with self._changed:
            self.kill()
            process, self._process, self._overran = self._process, None, False
            self._changed.notify_all()
        if process is None:
            return None
        for stream in (process.stdin, process.stdout):
            with suppress(OSError):
                cast(IO[bytes], stream).close()
        return process.wait()

    def _hand_over(self, job: object) -> subprocess.Popen[bytes]:
        """A process that died while it was idle is replaced, at no cost to the job."""
        if (process := self._process) is not None:
            try:
                _send(process, job)
                _receive(process)
                return process
            except _GoneError:
                if self._overran or self._abandoned:
                    raise
                self.stop()
        process = self._start()
        _send(process, job)
        _receive(process)
        return process

    def _converse(self, job: object, host: object) -> Any:
        process = self._hand_over(job)
        while True:
            message = _receive(process)
            if message[0] not in ("ask", "tell"):
                return message
            kind, method, arguments = message
            if kind == "tell":
                method(host, *arguments)
            else:
                answer = None if self._abandoned else method(host, *arguments)
                _send(process, (not self._abandoned, answer))

    def _explain_death(self) -> BaseException:
        overran = self._overran
        status = self.stop() or 0
        if self._abandoned:
            return Abandoned()
        if overran:
            return JobTimeoutError("it ran out of time")
        cause = (status < 0 and signal.strsignal(-status)) or f"exit status {status}"
        return JobCrashError(f"its worker process died ({cause.lower()})")

    def _start(self) -> subprocess.Popen[bytes]:
        home = Path(provekit_lsp.__file__).parents[1]
        try:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, str(home)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if os.environ.get("PROVEKIT_DEBUG") else subprocess.DEVNULL,
                # A fixed seed orders sets alike in every worker, so answers repeat.
                env=without_keys(os.environ) | {"PYTHONHASHSEED": "0"},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise JobCrashError(f"a worker process could not be started ({error})") from error
        self._process = process
        threading.Thread(target=self._watch, args=(process,), daemon=True).start()
        return process

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        with self._changed:
            while self._process is process:
                left = None if self._deadline is None else self._deadline - time.monotonic()
                if left is not None and left <= 0:
                    self._overran = True
                    self.kill()
                    return
                self._changed.wait(left)


class _GoneError(Exception):
    """Tells a broken pipe to the worker from an `OSError` of the host's own."""


def _send(process: subprocess.Popen[bytes], message: object) -> None:
    try:
        channel.send(cast(IO[bytes], process.stdin), message)
    except OSError as error:
        raise _GoneError from error


def _receive(process: subprocess.Popen[bytes]) -> Any:
    try:
        body = channel.receive(cast(IO[bytes], process.stdout))
    except (EOFError, OSError) as error:
        raise _GoneError from error
    return channel.unpack(body)
