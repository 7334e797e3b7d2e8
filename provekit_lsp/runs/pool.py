"""The warm guests of this process, each kept for as long as what it has loaded is current."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from provekit_lsp.runs.process import Guest
from provekit_lsp.runs.sandboxes.launch import Launch

_MOST_IDLE = 3
_SECONDS_TO_FORGET = 5.0
_MOST_QUESTIONS = 600
"""A guest that has been asked about more files costs more to check and to fork than to replace."""

_idle: list[Guest] = []
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


@contextmanager
def borrow(launch: Launch, fits: Callable[[Guest], bool], *, was_ousted: bool) -> Iterator[Guest]:
    """A guest for one exchange. If that is interrupted, the guest is ended.

    A runner that `was_ousted` takes turns with another version, so each gets a guest of its own.
    """
    with _lock:
        alike = [each for each in reversed(_idle) if each.launch == launch]
        fitting = next(filter(fits, alike), None)
        guest = fitting or (alike[-1] if len(alike) > was_ousted else None)
        if guest:
            _idle.remove(guest)
    guest = guest or Guest(launch)
    try:
        if not fitting and guest.fingerprints:
            guest.forget(time.monotonic() + _SECONDS_TO_FORGET)
        yield guest
    except BaseException:
        guest.close()
        raise
    with _lock:
        _idle.append(guest)
        while len(_idle) > _MOST_IDLE:
            _idle.pop(0).close()


def is_worn(guest: Guest) -> bool:
    """What its first search needed, such as a framework's models, any new guest would load too."""
    return len(guest.fingerprints) > max(_MOST_QUESTIONS, 2 * guest.first_questions)


def close_all() -> None:
    with _lock:
        while _idle:
            _idle.pop().close()
