"""Limits on a run's time. They count processor time, so a busy machine changes no outcome."""

from __future__ import annotations

import resource
import signal
import sys
from collections.abc import Callable

from .confinement import MEMORY_BYTES

_GLANCES_IN_A_LIMIT = 12
_IDLE_GLANCES = 3
_IDLE_SHARE = 0.1


class _Vigil:
    """Tells a process that is blocked from one that is merely kept off the processor."""

    def __init__(self) -> None:
        self.begin(0)

    def begin(self, interval: float) -> None:
        self._interval = interval
        self._usage: resource.struct_rusage | None = None
        self._idle_glances = 0

    def glance(self) -> bool:
        before, now = self._usage, resource.getrusage(resource.RUSAGE_SELF)
        self._usage = now
        self._idle_glances = self._idle_glances + 1 if before and self._slept(before, now) else 0
        return self._idle_glances >= _IDLE_GLANCES

    def _slept(self, before: resource.struct_rusage, now: resource.struct_rusage) -> bool:
        worked = now.ru_utime + now.ru_stime - before.ru_utime - before.ru_stime
        read_the_disk = (now.ru_inblock, now.ru_majflt) != (before.ru_inblock, before.ru_majflt)
        gave_way = now.ru_nvcsw > before.ru_nvcsw
        return gave_way and not read_the_disk and worked < _IDLE_SHARE * self._interval


class SignalTimers:
    def __init__(self) -> None:
        self._vigil = _Vigil()

    def watch(self, on_overrun: Callable[[], None], on_stall: Callable[[str], None]) -> None:
        def glance(*_: object) -> None:
            # A run has no threads or sockets, so nothing would wake one that is blocked.
            if self._vigil.glance():
                on_stall("time")
            elif sys.platform == "darwin" and _peak_bytes() > MEMORY_BYTES:
                on_stall("memory")

        signal.signal(signal.SIGVTALRM, lambda *_: on_overrun())
        signal.signal(signal.SIGALRM, glance)

    def arm(self, seconds: float) -> None:
        interval = seconds / _GLANCES_IN_A_LIMIT
        self._vigil.begin(interval)
        # SIGPROF has no handler, so it ends a process that is stuck where no handler could run.
        signal.setitimer(signal.ITIMER_PROF, 1.6 * seconds + 0.2)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.25 * seconds)
        signal.setitimer(signal.ITIMER_REAL, interval, interval)

    def disarm(self) -> None:
        for timer in (signal.ITIMER_VIRTUAL, signal.ITIMER_REAL, signal.ITIMER_PROF):
            signal.setitimer(timer, 0)


def _peak_bytes() -> int:
    """macOS takes no limit on memory, and counts this in bytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
