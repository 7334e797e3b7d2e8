"""The warm guests of this process, each kept for as long as what it has loaded is current."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from provekit_lsp.ir.replayable import Engine
from provekit_lsp.runs.interpreters import Interpreter
from provekit_lsp.runs.process import Guest

_MOST_IDLE = 3
_MOST_QUESTIONS = 600
"""A guest that has been asked about more files costs more to check and to fork than to replace."""

_idle: list[Guest] = []
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


@contextmanager
def borrow(
    engine: Engine, interpreter: Interpreter, *, confined: bool, fits: Callable[[Guest], bool]
) -> Iterator[Guest]:
    """A guest for one exchange. If that is interrupted, the guest is ended."""
    with _lock:
        kind = (engine, interpreter, confined)
        guest = next((each for each in reversed(_idle) if each.kind == kind and fits(each)), None)
        if guest:
            _idle.remove(guest)
    guest = guest or Guest(engine, interpreter, confined=confined)
    try:
        yield guest
    except BaseException:
        guest.close()
        raise
    with _lock:
        _idle.append(guest)
        while len(_idle) > _MOST_IDLE:
            _idle.pop(0).close()


def is_worn(guest: Guest) -> bool:
    return len(guest.fingerprints) > _MOST_QUESTIONS


def close_all() -> None:
    with _lock:
        while _idle:
            _idle.pop().close()
