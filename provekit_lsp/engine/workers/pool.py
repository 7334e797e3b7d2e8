"""Hands work to workers, the most urgent first."""

import heapq
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from queue import SimpleQueue
from typing import Any, TypeVar

from provekit_lsp.engine.tasks import Priority, Task
from provekit_lsp.engine.workers.process import Worker
from provekit_lsp.errors import Abandoned

T = TypeVar("T")

_MOST_WORKERS = 8
_MOST_EDITOR_WORKERS = 2

_URGENT_SECONDS = 1.0
"""After this nobody is watching for a result, and a newer save matters more."""


@dataclass(order=True)
class _Work:
    priority: Priority
    rank: tuple[int, ...]
    serial: int
    action: Callable[[Worker], Any] = field(compare=False)
    task: Task[Any] = field(compare=False)

    @property
    def urgency(self) -> tuple[int, ...]:
        return (self.priority, *self.rank[:1])


@dataclass
class _Slot:
    """A thread, and the worker that it talks to."""

    worker: Worker
    inbox: SimpleQueue[_Work | None] = field(default_factory=SimpleQueue)
    work: _Work | None = None
    since: float = 0.0
    thread: threading.Thread | None = None


class Pool:
    """Work runs on a thread of the pool, and starts a process only if it calls its worker."""

    def __init__(self, jobs: int) -> None:
        self._lock = threading.RLock()
        self._jobs = jobs
        self.for_editor = False
        """Keeps the first worker from background work, so that a save never waits behind it."""
        self._slots: list[_Slot] = []
        self._waiting: list[_Work] = []
        self._serials = count()
        self._closed = False

    @property
    def size(self) -> int:
        if self.for_editor:
            return max(self._jobs, 2) if self._jobs else _MOST_EDITOR_WORKERS
        return self._jobs or min(_usable_cores(), _MOST_WORKERS)

    def resize(self, jobs: int) -> None:
        with self._lock:
            self._jobs = jobs
            self._dispatch()

    def pids(self) -> list[int]:
        return [pid for slot in self._slots if (pid := slot.worker.pid)]

    def submit(
        self, action: Callable[[Worker], T], priority: Priority, rank: tuple[int, ...] = ()
    ) -> Task[T]:
        """Within a priority, a lower `rank` goes first, and then what came first.

        Only the first number of a rank can make running work give way.
        """
        work = _Work(priority, rank, next(self._serials), action, Task())
        work.task.add_done_callback(lambda _: self._abandon(work))
        with self._lock:
            closed = self._closed
            if not closed:
                heapq.heappush(self._waiting, work)
                self._dispatch()
        if closed:
            work.task.cancel()
        return work.task

    def should_give_way(self, worker: Worker) -> bool:
        """Whether more urgent work waits for a worker. Work that abandons it is queued again."""
        with self._lock:
            index, slot = next(it for it in enumerate(self._slots) if it[1].worker is worker)
            if slot.work is None:
                return False
            if time.monotonic() - slot.since > _URGENT_SECONDS:
                slot.work.priority = max(slot.work.priority, Priority.NORMAL)
            self._dispatch()
            if not self._waiting or index < self._first_slot(self._waiting[0].priority):
                return False
            return self._waiting[0].urgency < slot.work.urgency

    def close(self) -> None:
        with self._lock:
            self._closed = True
            unfinished = [*self._waiting, *(slot.work for slot in self._slots if slot.work)]
            self._waiting.clear()
        for work in unfinished:
            work.task.cancel()
        for slot in self._slots:
            slot.worker.kill()
            slot.inbox.put(None)
        for slot in self._slots:
            if slot.thread and slot.thread is not threading.current_thread():
                slot.thread.join(5)

    def _dispatch(self) -> None:
        while self._waiting:
            work = self._waiting[0]
            if not work.task.done():
                slot = self._idle_slot(work.priority)
                if slot is None:
                    return
                slot.work, slot.since = work, time.monotonic()
                slot.worker.reset()
                slot.inbox.put(work)
            heapq.heappop(self._waiting)

    def _first_slot(self, priority: Priority) -> int:
        return int(self.for_editor and priority >= Priority.BACKGROUND)

    def _idle_slot(self, priority: Priority) -> _Slot | None:
        for index in range(self._first_slot(priority), self.size):
            while len(self._slots) <= index:
                slot = _Slot(Worker())
                slot.thread = threading.Thread(target=self._serve, args=(slot,), daemon=True)
                slot.thread.start()
                self._slots.append(slot)
            if self._slots[index].work is None:
                return self._slots[index]
        return None

    def _serve(self, slot: _Slot) -> None:
        while work := slot.inbox.get():
            _perform(work, slot.worker)
            with self._lock:
                if not work.task.done():
                    heapq.heappush(self._waiting, work)
                slot.work = work = None
                self._dispatch()
        slot.worker.stop()

    def _abandon(self, work: _Work) -> None:
        with self._lock:
            for slot in self._slots:
                if slot.work is work and work.task.cancelled():
                    slot.worker.abandon()


def _perform(work: _Work, worker: Worker) -> None:
    try:
        if not work.task.done():
            work.task.finish(work.action(worker))
    except Abandoned:
        pass
    except Exception as error:
        work.task.fail(error)


def _usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
