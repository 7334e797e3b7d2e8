"""A worker process. It runs one job at a time, and ends when its parent does."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, NoReturn

from provekit_lsp.analysis.errors import Abandoned, AnalysisError, JobCrashError, describe_crash
from provekit_lsp.analysis.workers import channel

# Lowering and proving recurse once or more for each level of the user's code.
_RECURSION_LIMIT = 20_000
_STACK_BYTES = 192 * 2**20
_PR_SET_PDEATHSIG = 1


def main() -> NoReturn:
    inbox, outbox = _take_standard_streams()
    _die_with_parent()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    # Nearly everything that a worker makes is frozen and acyclic, so collections find little.
    gc.set_threshold(50_000, 20, 50)
    messages: SimpleQueue[bytes] = SimpleQueue()
    threading.stack_size(_STACK_BYTES)
    threading.Thread(target=Link(messages, outbox).serve, daemon=True).start()
    threading.stack_size(0)
    # This thread only listens, so that it sees the parent go even in the middle of a proof.
    with suppress(EOFError, OSError):
        while True:
            messages.put(channel.receive(inbox))
    _exit()


class Link:
    """The worker's end of the pipe. A job uses it to call the methods of its host."""

    def __init__(self, messages: SimpleQueue[bytes], outbox: IO[bytes]) -> None:
        self._messages = messages
        self._outbox = outbox

    def serve(self) -> None:
        try:
            while True:
                self._run(self._messages.get())
                if self._messages.empty():
                    _prepare_next_job()
        finally:
            _exit()

    def ask(self, method: str, *arguments: object) -> Any:
        channel.send(self._outbox, ("ask", method, arguments))
        wanted, answer = channel.unpack(self._messages.get())
        if not wanted:
            raise Abandoned
        return answer

    def tell(self, method: str, *arguments: object) -> None:
        channel.send(self._outbox, ("tell", method, arguments))

    def _run(self, message: bytes) -> None:
        job: Callable[..., object]
        channel.send(self._outbox, "received")
        try:
            job, arguments = channel.unpack(message)
            self._finish("done", job(self, *arguments))
        except Abandoned:
            self._finish("done", None)
        except AnalysisError as error:
            self._finish("failed", AnalysisError(str(error)))
        except Exception as error:
            self._finish("failed", JobCrashError(describe_crash(error)))

    def _finish(self, kind: str, value: object) -> None:
        channel.send(self._outbox, (kind, value, _resident_bytes()))


def _prepare_next_job() -> None:
    """Do now, while nobody waits, what the next proof would otherwise begin with."""
    gc.collect(0)
    if proving := sys.modules.get("provekit_lsp.analysis.proving"):
        proving.prepare()


def _take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes aside, so that a stray print or a child process cannot garble them."""
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return inbox, outbox


def _die_with_parent() -> None:
    """The listening thread needs the interpreter's lock, which native code may never give back."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _resident_bytes() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    # Linux's `ru_maxrss` survives exec, and so would give the parent's size.
    with suppress(OSError), open("/proc/self/statm", "rb") as statm:
        return int(statm.read().split()[1]) * resource.getpagesize()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _exit() -> NoReturn:
    """End at once, and take along the processes that run the user's code."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)
