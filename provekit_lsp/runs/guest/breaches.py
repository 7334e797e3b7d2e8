"""The self-test that a Python sandbox must pass before it is believed."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable


def breaches(folder: str) -> str:
    """What this process can do and should not. `folder` is ProveKit's, and holds `kept`."""
    attempts: dict[str, Callable[[], object]] = {
        "a write": lambda: os.open(os.path.join(folder, "new"), os.O_WRONLY | os.O_CREAT),
        "a read": lambda: os.open(os.path.join(folder, "kept"), os.O_RDONLY),
        "a socket": _listen,
        "a process": _start,
    }
    return " and ".join(name for name, attempt in attempts.items() if _succeeds(attempt))


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except (OSError, AttributeError):
        return False
    return True


def _listen() -> None:
    import socket

    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))


def _start() -> None:
    child = os.posix_spawn(sys.executable, [sys.executable, "-c", ""], {})
    if os.waitpid(child, 0)[1]:
        raise OSError
