"""Spreading the functions of one file over several workers."""

import threading
import time
from collections.abc import Callable

from provekit_lsp.engine.workers.pool import Pool
from provekit_lsp.engine.workers.process import Worker
from provekit_lsp.ir.source import Ref

_SECONDS_BEFORE_HELP = 0.5
"""About what it costs to start a worker, so that a small job never pays for a second one."""


class Board:
    """Who works on which function of a file. The lead worker makes the report."""

    def __init__(self, pool: Pool, call_for_help: Callable[[], None]) -> None:
        self.pool = pool
        self._call_for_help: Callable[[], None] | None = call_for_help
        self._changed = threading.Condition()
        self._owners: dict[Ref, Worker] = {}
        self._busy_helpers: set[Worker] = set()
        self._first_claim: float | None = None
        self.is_open = True
        self.solved: set[Ref] = set()

    def claim(self, ref: Ref, worker: Worker, *, lead: bool) -> bool:
        with self._changed:
            if not self.is_open:
                return lead
            if self._owners.setdefault(ref, worker) is not worker:
                return False
            if not lead:
                self._busy_helpers.add(worker)
            self._first_claim = self._first_claim or time.monotonic()
            call, slow = None, time.monotonic() - self._first_claim > _SECONDS_BEFORE_HELP
            if slow:
                call, self._call_for_help = self._call_for_help, None
        if call is not None:
            call()
        return True

    def release(self, worker: Worker) -> None:
        with self._changed:
            self._busy_helpers.discard(worker)
            self._changed.notify_all()

    def close(self) -> None:
        """Hand out nothing more, and wait for what the helpers have begun."""
        with self._changed:
            self.is_open = False
            self._changed.wait_for(lambda: not self._busy_helpers)
