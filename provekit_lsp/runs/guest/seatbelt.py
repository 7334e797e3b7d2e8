"""Seatbelt, the sandbox of macOS, applied through ctypes to the calling process."""

from __future__ import annotations

import ctypes
import json
import os
import resource
from collections.abc import Iterable

_SYSTEM_FILES = (
    *("/System", "/usr/lib", "/usr/share/zoneinfo", "/private/var/db/timezone"),
    *("/opt/homebrew/Cellar", "/usr/local/Cellar", "/dev/null", "/dev/urandom"),
)


def unavailable() -> str:
    return "" if hasattr(ctypes.CDLL(None), "sandbox_init") else "the system offers no Seatbelt"


def die_with_parent() -> None:
    """There is no such call here. A guest ends with its input, and a run with its timer."""


def confine(readable: Iterable[str], program: str = "") -> None:
    """Allow only computing, forking, reading under `readable`, and starting `program`."""
    error = ctypes.c_char_p()
    text = profile(readable, program).encode()
    if ctypes.CDLL(None).sandbox_init(text, ctypes.c_uint64(0), ctypes.byref(error)):
        raise OSError((error.value or b"").decode(errors="replace"))


def profile(readable: Iterable[str], program: str) -> str:
    # A framework build of Python starts a second program, from under the same prefix.
    prefix = [os.path.dirname(os.path.dirname(program))] if program else []
    rules = [
        "(version 1)",
        "(deny default)",
        "(allow process-fork sysctl-read file-read-metadata)",
        "(allow signal (target self))",
        f'(allow file-read* (literal "/") {_under([*readable, *_SYSTEM_FILES])})',
        *(f"(allow process-exec {_under(prefix)})" for _ in prefix),
    ]
    return "\n".join(rules)


def stop_starting() -> None:
    """A profile cannot be narrowed. What it lets start stays inside it."""


def stop_forking() -> None:
    resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))


def _under(paths: Iterable[str]) -> str:
    quoted = (json.dumps(os.path.realpath(path), ensure_ascii=False) for path in paths)
    return " ".join(f"(subpath {path})" for path in quoted)
