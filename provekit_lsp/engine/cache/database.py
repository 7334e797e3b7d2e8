"""The cache's file: diskcache, made to hold only bytes and never to unpickle (CVE-2025-69872)."""

import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import diskcache
from diskcache.core import DBNAME, DEFAULT_SETTINGS, METADATA, MODE_RAW

_LOCK_SECONDS = 2


class Damaged(Exception):
    """The file holds something that ProveKit did not write."""


class Busy(Exception):
    """Another process kept the file locked."""


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """Keeps every value in its row, so a planted row can neither read nor delete another file."""

    def put(self, key: str) -> tuple[str, bool]:
        return key, True

    def get(self, key: object, raw: bool) -> object:
        if not raw:
            raise Damaged("it holds a pickled key")
        return key

    def store(self, value: bytes, read: bool, key: object = None) -> tuple[int, int, None, bytes]:
        return 0, MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: object, read: bool) -> bytes:
        if mode != MODE_RAW or not isinstance(value, bytes):
            raise Damaged("it holds a pickle or another foreign value")
        return value

    def remove(self, file_path: str) -> None:
        """There are no files to remove."""


class Database:
    """Raises `Damaged`, `Busy`, or `OSError` for a file that cannot be used at all."""

    def __init__(self, folder: Path, limit: int) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings = DEFAULT_SETTINGS | {
            "size_limit": limit,
            "cull_limit": 0,
            "sqlite_cache_size": 256,
            "sqlite_mmap_size": 0,
        }
        with _sorted_errors():
            _refuse_foreign_settings(folder / DBNAME)
            self._cache = diskcache.Cache(str(folder), _LOCK_SECONDS, _BytesOnly, **settings)

    def get(self, key: str) -> bytes | None:
        with _sorted_errors():
            packed = self._cache.get(key)
            # The checksum of the compressed form catches damage that SQLite cannot see.
            return None if packed is None else zlib.decompress(packed)

    def put(self, entries: Mapping[str, bytes]) -> None:
        packed = {key: zlib.compress(value, 1) for key, value in entries.items()}
        with _sorted_errors():
            with self._cache.transact():
                for key, value in packed.items():
                    self._cache.set(key, value)
            if self._cache.volume() > self._cache.size_limit:
                self._cache.cull()

    def measure(self) -> tuple[int, int]:
        """The number of entries, and the size in bytes."""
        with _sorted_errors():
            return len(self._cache), self._cache.volume()

    def clear(self) -> None:
        """SQLite keeps deleted rows in free pages and in its log, so both are wiped too."""
        with _sorted_errors():
            self._cache.clear()
            file = Path(self._cache.directory, DBNAME)
            with closing(sqlite3.connect(file, timeout=_LOCK_SECONDS)) as connection:
                connection.execute("VACUUM")
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._cache.close()


def delete_database(folder: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        (folder / (DBNAME + suffix)).unlink(missing_ok=True)


def _refuse_foreign_settings(file: Path) -> None:
    """diskcache turns each stored setting into an attribute or a PRAGMA, without looking."""
    if not file.exists():
        return
    with closing(sqlite3.connect(file, timeout=_LOCK_SECONDS)) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'Settings'").fetchall():
            return
        for key, value in connection.execute("SELECT key, value FROM Settings").fetchall():
            expected = (DEFAULT_SETTINGS | METADATA).get(key)
            if expected is None or type(value) is not type(expected):
                raise Damaged("it holds a foreign setting")


@contextmanager
def _sorted_errors() -> Iterator[None]:
    """Sort the errors of SQLite and diskcache by what can be done about them."""
    try:
        yield
    except (diskcache.Timeout, sqlite3.Error, zlib.error) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if isinstance(error, diskcache.Timeout) or code == sqlite3.SQLITE_BUSY:
            raise Busy from error
        if isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR:
            raise OSError(str(error)) from error
        raise Damaged(str(error)) from error
