"""Confines this process with the system's sandbox, or a program that it then becomes."""

from __future__ import annotations

import os
import resource
import sys
from contextlib import suppress

from .breaches import breaches

if sys.platform == "darwin":
    from . import seatbelt as system
else:
    from . import landlock as system

MEMORY_BYTES = 768 << 20

_GUEST = os.path.dirname(__file__)
_ADDRESS_BYTES = 3 << 30
"""Libraries such as SciPy map far more than they use."""
_MACHINE_FILES = ("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/sys/fs/cgroup", "/sys/devices")


def confine(readable: list[str], *, is_inherited: bool) -> None:
    if is_inherited:
        system.stop_starting()
    else:
        _limit_resources()
        system.confine([*readable, _GUEST])


def die_with_parent() -> None:
    system.die_with_parent()


def stop_forking() -> None:
    system.stop_forking()


def start_python(command: list[str], packages: str) -> None:
    """Become the project's interpreter, which is confined from its first instruction."""
    assert command
    library = os.path.join(os.path.dirname(os.path.dirname(command[0])), "lib")
    _limit_resources()
    system.die_with_parent()
    system.confine([library, packages, _GUEST], command[0])
    os.execv(command[0], [command[0], "-S", "-B", *command[1:]])


def start_deno(command: list[str], readable: list[str]) -> None:
    from . import landlock

    landlock.restrict_files([*readable, *_MACHINE_FILES], command[0])
    os.execv(command[0], command)


def self_test(folder: str) -> None:
    """Print `confined`, or what is wrong. `folder` is the host's own, and holds a file `kept`."""
    import socket  # noqa: F401 (it cannot be read afterwards)

    try:
        verdict = system.unavailable()
        if not verdict:
            system.confine([])
            breach = breaches(folder)
            verdict = f"the sandbox allowed {breach}" if breach else "confined"
    except OSError as error:
        verdict = f"the sandbox could not be set up: {error}"
    sys.stdout.write(verdict)


def _limit_resources() -> None:
    limits = {
        resource.RLIMIT_DATA: MEMORY_BYTES,
        resource.RLIMIT_AS: _ADDRESS_BYTES,
        resource.RLIMIT_FSIZE: 0,
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_NOFILE: 256,
    }
    with suppress(OSError), open("/proc/loadavg") as load:
        # The limit counts all of the user's threads, so it has to start from those that exist.
        limits[resource.RLIMIT_NPROC] = int(load.read().split()[3].split("/")[1]) + 1024
    for kind, limit in limits.items():
        # The limit may be lower already, and macOS refuses those on memory.
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (limit, limit))
