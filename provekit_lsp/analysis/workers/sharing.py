"""Spreading the functions of one file over several workers."""

import threading
import time
from collections.abc import Callable
from typing import Any

from provekit_lsp.analysis.workers.host import Host, Session
from provekit_lsp.analysis.workers.messages import Activity, Failure
from provekit_lsp.analysis.workers.pool import Pool
from provekit_lsp.analysis.workers.process import Worker
from provekit_lsp.ir.source import Ref

_SECONDS_BEFORE_HELP = 0.5
"""About what it costs to start a worker, so that a small job never pays for a second one."""

_SECONDS_TO_READ = 60.0
"""For a worker's start and a file's parsing, which are no one function's time."""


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


class SharingHost(Host):
    def __init__(
        self,
        session: Session,
        worker: Worker,
        board: Board,
        on_progress: Callable[[Any], None] | None = None,
        *,
        lead: bool,
    ) -> None:
        super().__init__(session, worker, on_progress)
        self._board = board
        self._lead = lead
        self._has_worked = False

    def begin(self, activity: Activity) -> bool:
        # Between two functions nothing is lost by stopping, as the results so far are cached.
        if (
            not self.activities
            and self._has_worked
            and self._board.pool.should_give_way(self.worker)
        ):
            self.worker.abandon()
            return False
        self._has_worked = True
        shared = activity.kind in ("proof", "runs")
        if shared and not self._board.claim(activity.ref, self.worker, lead=self._lead):
            return False
        if activity.kind == "proof":
            self._board.solved.add(activity.ref)
        return super().begin(activity)

    def end(self) -> None:
        super().end()
        if not self.activities:
            self._board.release(self.worker)

    def wait_for_helpers(self) -> dict[Activity, Failure]:
        """Gives the failures so far, since a helper may have died of a function."""
        self.worker.allow(None)
        self._board.close()
        self.progress(None)
        return dict(self.session.failures)

    def idle_seconds(self) -> float:
        return max(self.session.timeout, _SECONDS_TO_READ)
