"""Limits on a run's time. They count processor time, so a busy machine changes no outcome."""

from __future__ import annotations

import signal

LOAD_SECONDS = 10.0


def arm(seconds: float, *, handled: bool = True) -> None:
    """Start counting. If `handled`, SIGVTALRM and SIGALRM come first, and then come again."""
    # SIGPROF has no handler, so it ends a process that is stuck where no handler could run.
    signal.setitimer(signal.ITIMER_PROF, 1.6 * seconds + 0.2)
    if handled:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.25 * seconds)
        signal.setitimer(signal.ITIMER_REAL, patience(seconds), 0.25 * seconds)


def disarm() -> None:
    for timer in (signal.ITIMER_VIRTUAL, signal.ITIMER_REAL, signal.ITIMER_PROF):
        signal.setitimer(timer, 0)


def patience(seconds: float) -> float:
    """How long by the wall clock a run may take, since one that waits uses no processor time."""
    return 4 * seconds + 1
