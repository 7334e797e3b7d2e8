"""A worker process. It runs one job at a time, and ends when its parent does."""

import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, NoReturn

from provekit_lsp.engine.workers import channel
from provekit_lsp.engine.workers.link import Link
from provekit_lsp.errors import Abandoned, AnalysisError, JobCrashError, describe_crash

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
    threading.Thread(target=_serve, args=(messages, outbox), daemon=True).start()
    threading.stack_size(0)
    # This thread only listens, so that it sees the parent go even in the middle of a proof.
    with suppress(EOFError, OSError):
        while True:
            messages.put(channel.receive(inbox))
    _exit()


def _serve(messages: SimpleQueue[bytes], outbox: IO[bytes]) -> None:
    link = Link(messages, outbox)
    try:
        while True:
            message = messages.get()
            channel.send(outbox, "received")
            try:
                channel.send(outbox, ("done", channel.unpack(message)(link), _resident_bytes()))
            except Abandoned:
                channel.send(outbox, ("done", None, _resident_bytes()))
            except Exception as error:
                channel.send(outbox, ("failed", _portable(error), _resident_bytes()))
            if messages.empty():
                _prepare_next_job()
    finally:
        _exit()


def _portable(error: Exception) -> AnalysisError:
    is_expected = isinstance(error, AnalysisError)
    return AnalysisError(str(error)) if is_expected else JobCrashError(describe_crash(error))


def _prepare_next_job() -> None:
    """Do now, while nobody waits, what the next proof would otherwise begin with."""
    gc.collect(0)
    if proving := sys.modules.get("provekit_lsp.verifier.api"):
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
