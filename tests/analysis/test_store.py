import pickle
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from provekit_lsp.engine.cache.store import Store


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def open_store(tmp_path, warnings):
    opened = []

    def open_one(megabytes=8):
        opened.append(Store(tmp_path / "cache", megabytes, enabled=True, warn=warnings.append))
        return opened[-1]

    yield open_one
    for store in opened:
        store.close()


@pytest.fixture
def database(open_store, tmp_path):
    """The file of a closed cache with one entry."""
    store = open_store()
    store.put("key", b"value")
    store.close()
    return next((tmp_path / "cache").rglob("cache.db"))


def execute(database, statement, *values):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(statement, values)


class LeavesAMark:
    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return Path.touch, (self.mark,)


def test_entries_outlive_the_process_until_cleared(database, open_store, warnings):
    store = open_store()
    assert (store.get("key"), store.info().entries) == (b"value", 1)
    store.clear()
    assert (store.get("key"), store.info().entries, warnings) == (None, 0, [])


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE Cache SET mode = 4, value = ?",
        "UPDATE Cache SET value = ?",
        "UPDATE Settings SET value = ? WHERE key = 'disk_pickle_protocol'",
        "INSERT INTO Settings VALUES ('_disk', ?)",
    ],
)
def test_a_planted_pickle_is_never_loaded(database, open_store, warnings, tmp_path, statement):
    execute(database, statement, pickle.dumps(LeavesAMark(tmp_path / "mark")))
    assert open_store().get("key") is None
    assert not (tmp_path / "mark").exists()
    assert ["was damaged" in warning for warning in warnings] == [True]


def test_a_planted_row_cannot_delete_another_file(database, open_store, tmp_path):
    (tmp_path / "precious").touch()
    execute(database, "UPDATE Cache SET filename = ?", str(tmp_path / "precious"))
    open_store().clear()
    assert (tmp_path / "precious").exists()


def test_a_corrupt_file_is_started_afresh(database, open_store, warnings):
    database.write_bytes(random.Random(0).randbytes(20_000))
    store = open_store()
    assert store.get("key") is None
    store.put("key", b"new")
    store.flush()
    assert (open_store().get("key"), len(warnings)) == (b"new", 1)


def test_a_folder_that_cannot_be_made_leaves_a_cache_in_memory(tmp_path, open_store, warnings):
    (tmp_path / "cache").write_text("a file in the way")
    store = open_store()
    for key in "abc":
        store.put(key, b"value")
        store.flush()
    assert store.get("a") == b"value"
    assert ["PROVEKIT_CACHE_DIR" in warning for warning in warnings] == [True]


@pytest.mark.parametrize("pragma", ["query_only = 1", "max_page_count = 1"], ids=["ro", "full"])
def test_a_file_that_takes_no_more_gives_one_message(database, open_store, warnings, pragma):
    store = open_store()
    assert store.get("key") == b"value"
    # Permissions do not bind root, so SQLite is made to give the same errors itself.
    store._database._cache._sql(f"PRAGMA {pragma}")
    for key in "abc":
        store.put(key, random.Random(0).randbytes(100_000))
        store.flush()
    assert len(store.get("a")) == 100_000
    assert ["cannot be used" in warning for warning in warnings] == [True]
    assert open_store().get("key") == b"value"


def test_the_size_is_capped_and_the_oldest_go_first(open_store):
    store, noise = open_store(megabytes=1), random.Random(0)
    for number in range(300):
        store.put(str(number), noise.randbytes(10_000))
    store.close()
    store = open_store(megabytes=1)
    assert store.info().size <= 2**20
    assert (store.get("0"), len(store.get("299"))) == (None, 10_000)


WRITER = """
import sys, pathlib
from provekit_lsp.engine.cache.store import Store
store = Store(pathlib.Path(sys.argv[1]), 8, enabled=True, warn=sys.exit)
for number in range(100):
    store.put(f"{sys.argv[2]}{number}", b"value")
    store.flush()
"""


def test_two_processes_share_a_cache(tmp_path, open_store):
    command = [sys.executable, "-c", WRITER, tmp_path / "cache"]
    writers = [subprocess.Popen([*command, name]) for name in "ab"]
    assert [writer.wait(60) for writer in writers] == [0, 0]
    assert open_store().info().entries == 200


def test_a_lock_that_passes_costs_only_its_moment(database, open_store, warnings, monkeypatch):
    monkeypatch.setattr("provekit_lsp.engine.cache.store._SECONDS_AFTER_A_LOCK", 0)
    store = open_store()
    assert store.get("key") == b"value"
    with closing(sqlite3.connect(Path(store._database._cache.directory, "cache.db"))) as other:
        other.execute("BEGIN EXCLUSIVE")
        store.put("during", b"1")
        store.flush()
    store.put("after", b"2")
    store.flush()
    assert (len(warnings), open_store().get("after")) == (1, b"2")
