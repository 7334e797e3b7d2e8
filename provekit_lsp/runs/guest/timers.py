"""Limits on a run's time. They count processor time, so a busy machine changes no outcome."""

from __future__ import annotations

import resource
import signal

LOAD_SECONDS = 10.0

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


_vigil = _Vigil()


def arm(seconds: float, *, handled: bool = True) -> None:
    """Start counting. If `handled`, SIGVTALRM comes first, and SIGALRM comes all along."""
    # SIGPROF has no handler, so it ends a process that is stuck where no handler could run.
    signal.setitimer(signal.ITIMER_PROF, 1.6 * seconds + 0.2)
    if handled:
        interval = seconds / _GLANCES_IN_A_LIMIT
        _vigil.begin(interval)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.25 * seconds)
        signal.setitimer(signal.ITIMER_REAL, interval, interval)


def disarm() -> None:
    for timer in (signal.ITIMER_VIRTUAL, signal.ITIMER_REAL, signal.ITIMER_PROF):
        signal.setitimer(timer, 0)


def is_blocked() -> bool:
    """To be asked at each SIGALRM. A run has no threads or sockets, so nothing would wake it."""
    return _vigil.glance()
