"""The cache as the rest of ProveKit sees it: it may forget, but it never fails."""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from provekit_lsp.errors import AnalysisError
from provekit_lsp.results.reports import CacheInfo

if TYPE_CHECKING:
    from provekit_lsp.engine.cache.database import Database

T = TypeVar("T")

_FOLDER = "results-1"
"""Ends in the version of the file's layout, so that releases which differ in it do not meet."""
_MEMORY_BYTES = 24 * 2**20
_BATCH = 200
_SECONDS_AFTER_A_LOCK = 10.0
"""Each try at a locked file costs two seconds, so it is left alone for a while."""

_epochs = count()


class Store:
    """Entries on disk while the disk works, and the recent ones in memory when it does not.

    Only the main process has one. Workers ask it, so they agree with each other even with the
    disk off, and a fault is met and reported in one place. A new `epoch` tells them to forget.
    """

    def __init__(
        self, folder: Path, megabytes: float, *, enabled: bool, warn: Callable[[str], None]
    ) -> None:
        self._folder = folder
        self._limit = int(megabytes * 2**20)
        self._enabled = enabled
        self._warn = warn
        self._lock = threading.RLock()
        self._memory: OrderedDict[str, bytes] = OrderedDict()
        self._memory_bytes = 0
        self._unwritten: dict[str, bytes] = {}
        self._database: Database | None = None
        self._faults = 0
        self._locked_until = 0.0
        self.epoch = next(_epochs)

    def get(self, key: str) -> bytes | None:
        with self._lock:
            if key in self._memory:
                self._memory.move_to_end(key)
                return self._memory[key]
            return self._on_disk(lambda database: database.get(key))

    def put(self, key: str, value: bytes) -> None:
        with self._lock:
            self._memory_bytes += len(value) - len(self._memory.pop(key, b""))
            self._memory[key] = self._unwritten[key] = value
            if len(self._unwritten) >= _BATCH or self._memory_bytes > _MEMORY_BYTES:
                self.flush()
            while self._memory_bytes > _MEMORY_BYTES:
                self._memory_bytes -= len(self._memory.popitem(last=False)[1])

    def flush(self) -> None:
        with self._lock:
            entries, self._unwritten = self._unwritten, {}
            if entries:
                self._on_disk(lambda database: self._write(database, entries))

    def info(self) -> CacheInfo:
        with self._lock:
            self.flush()
            entries, size = self._on_disk(lambda database: database.measure()) or (0, 0)
        return CacheInfo(self._folder, entries, size, self._limit)

    def clear(self) -> None:
        with self._lock:
            self._memory.clear()
            self._unwritten.clear()
            self._memory_bytes = 0
            self.epoch = next(_epochs)
            self._locked_until = 0.0
            self._on_disk(lambda database: database.clear())
            if self._locked_until or self.info().entries or (self._faults and not self._enabled):
                raise AnalysisError(f"The cache in {self._folder} could not be cleared.")

    def close(self) -> None:
        with self._lock:
            self.flush()
            self._enabled = False
            self._disconnect()

    def _write(self, database: Database, entries: dict[str, bytes]) -> None:
        database.put(entries)
        for key in entries:
            self._memory_bytes -= len(self._memory.pop(key, b""))

    def _on_disk(self, action: Callable[[Database], T]) -> T | None:
        if not self._enabled or time.monotonic() < self._locked_until:
            return None
        from provekit_lsp.engine.cache import database  # Not needed to answer `initialize`.

        try:
            if self._database is None:
                self._database = database.Database(self._folder / _FOLDER, self._limit)
            return action(self._database)
        except database.Busy:
            self._locked_until = time.monotonic() + _SECONDS_AFTER_A_LOCK
            self._report(
                "cannot be used for now (it is locked or read-only), and will be tried again."
            )
        except OSError as error:
            self._give_up(error.strerror or str(error))
        except database.Damaged as error:
            self._disconnect()
            with suppress(OSError):
                database.delete_database(self._folder / _FOLDER)
            # Damage that comes back at once will not be mended by a third try.
            self._enabled = not self._faults
            self._report(f"was damaged ({error}), and has been started afresh.")
        return None

    def _give_up(self, cause: str) -> None:
        self._enabled = False
        self._disconnect()
        self._report(
            f"cannot be used ({cause}), so results are not being kept. "
            "Set PROVEKIT_CACHE_DIR to use another folder."
        )

    def _report(self, predicate: str) -> None:
        self._faults += 1
        if self._faults == 1:
            self._warn(f"The cache in {self._folder} {predicate}")

    def _disconnect(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None
