"""An event loop that needs no sockets, and whose clock jumps ahead instead of waiting."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import probes
from .halts import WAITS_IN_VAIN, Stop


def use_virtual_time(
    asyncio: Any, now: Callable[[], float], sleep: Callable[[float], None]
) -> None:
    """Make every new event loop of the given `asyncio` module such a loop."""

    class Selector:
        def select(self, timeout: float | None) -> list[object]:
            if probes.halted or timeout is None:
                raise probes.halt(Stop("time", WAITS_IN_VAIN))
            sleep(timeout)
            return []

    class Loop(asyncio.BaseEventLoop):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self._selector = Selector()
            # The clock counts from 1970, where a float is too coarse for the usual nanosecond.
            self._clock_resolution = 1e-4

        def time(self) -> float:
            return now()

        def _process_events(self, events: list[object]) -> None:
            """There are no sockets, so there are no events."""

        def _write_to_self(self) -> None:
            """There are no other threads, so there is nobody to wake."""

    asyncio.new_event_loop = asyncio.events.new_event_loop = Loop
