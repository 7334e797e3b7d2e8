"""Work that the user started, and may cancel."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class LongWork:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    async def unless_cancelled(self, work: Coroutine[Any, Any, T]) -> T | None:
        """None if the user cancels it. A cancelled request gets the protocol's own error."""
        task = asyncio.create_task(work)
        self._running.add(task)
        try:
            return await task
        except asyncio.CancelledError:
            if (request := asyncio.current_task()) and request.cancelling():
                raise
            return None
        finally:
            self._running.discard(task)

    def cancel(self) -> bool:
        """Says whether anything was running."""
        for task in self._running:
            task.cancel()
        return bool(self._running)
