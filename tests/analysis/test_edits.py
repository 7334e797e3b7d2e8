"""Sequences of edits: what is solved again, and that the cache never changes an answer."""

import random
from dataclasses import replace

import pytest

from provekit_lsp.engine.settings.user import load_user_settings
from provekit_lsp.engine.workers.host import Host
from provekit_lsp.features.analysis import Analysis
from tests.support.checking import check_folder, write_files

MEAN = "def mean(xs: list[int]) -> float:\n    return sum(xs) / len(xs)\n\n"
SHARE = "def share(total: int, n: int) -> int:\n    return total // size(n)\n\n"
PROJECT = {
    "provekit.toml": "",
    "sizes.py": "LEAST = 1\n\ndef size(n: int) -> int:\n    return max(n, LEAST)\n",
    "app.py": f"from sizes import size\n\n{MEAN}{SHARE}",
    "top.py": "import app\n\ndef top() -> int:\n    return app.share(1, 0)\n",
    "other.py": "def other(n: int) -> int:\n    return n % 2\n",
}


def open_analysis(**settings):
    return Analysis(load_user_settings({"replay": False, "jobs": 1, "trust": True, **settings}))


@pytest.fixture(scope="module")
def analysis():
    with open_analysis() as analysis:
        yield analysis


@pytest.fixture
def project(tmp_path, analysis):
    analysis.clear_cache()
    first = check_folder(analysis, write_files(tmp_path, PROJECT))
    assert first.solved == {"size", "mean", "share", "top", "other"}
    return tmp_path


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("path", "old", "new", "solved"),
    [
        ("app.py", "sum(xs)", "max(xs)", {"mean"}),
        ("app.py", MEAN + SHARE, SHARE + "# Moved.\n\n\n" + MEAN, set()),
        ("app.py", "sum(xs) / len(xs)", "sum( xs )  /  len(xs)  # Laid out anew.", set()),
        ("app.py", MEAN, MEAN + "def added():\n    return 1\n\n", {"added"}),
        ("sizes.py", "LEAST = 1", "LEAST = 0", {"size", "share", "top"}),
        ("sizes.py", "LEAST = 1", "LEAST = 1\nUNUSED = 2", set()),
        ("provekit.toml", "", "rules.division-by-zero = 'error'", set()),
    ],
    ids=["edit", "move", "layout", "add", "constant", "unused", "severity"],
)
def test_an_edit_solves_what_it_touches_and_no_more(analysis, project, path, old, new, solved):
    edit(project / path, old, new)
    assert check_folder(analysis, project).solved == solved


def test_a_restart_solves_nothing_and_starts_no_worker(tmp_path):
    with open_analysis(replay=True) as first:
        cold = check_folder(first, write_files(tmp_path / "here", PROJECT))
    with open_analysis(replay=True) as second:
        warm = check_folder(second, (tmp_path / "here").rename(tmp_path / "moved"))
        assert (warm.solved, second.worker_pids()) == (set(), [])
    assert warm.functions == cold.functions


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "import queue\n\ndef take(n: int):\n    return queue.Queue().get() // n\n"),
        ("a.ts", "export async function f(n) { await new Promise(() => {}); return 1 / n }"),
    ],
    ids=["py", "ts"],
)
def test_runs_that_wait_in_vain_are_not_repeated(tmp_path, path, text):
    with open_analysis(replay=True) as first:
        cold = check_folder(first, write_files(tmp_path, {"provekit.toml": "", path: text}))
    assert "waits for something that never happens" in repr(cold.functions)
    with open_analysis(replay=True) as second:
        check_folder(second, tmp_path)
        assert second.worker_pids() == []


@pytest.mark.parametrize("checked_before", [True, False])
@pytest.mark.parametrize("delete", [True, False])
def test_dependants_are_those_that_use_a_file(analysis, tmp_path, checked_before, delete):
    files = analysis.discover([write_files(tmp_path, PROJECT)])
    if checked_before:
        analysis.check(files).result(60)
    if delete:
        (tmp_path / "sizes.py").unlink()
    found = analysis.dependants([tmp_path / "sizes.py"], files).result(60)
    assert [file.name for file in found] == ["app.py", "top.py"]


def test_a_new_subclass_in_a_new_file_withdraws_a_proof(analysis, tmp_path):
    base = "class Base:\n    def size(self) -> int:\n        return 1\n\n"
    use = "def use(base: Base) -> float:\n    return 1 / base.size()\n"
    empty = "from a import Base\nclass Empty(Base):\n    def size(self) -> int:\n        return 0\n"

    def is_proven():
        (report,) = analysis.check([tmp_path / "a.py"]).result(60)
        return [it.verdict for it in report.checks() if it.rule == "division-by-zero"] == ["proven"]

    write_files(tmp_path, {"a.py": base + use})
    assert is_proven()
    write_files(tmp_path, {"b.py": empty})
    assert analysis.dependants([tmp_path / "b.py"], [tmp_path / "a.py"]).result(60)
    assert not is_proven()


# Each file is a list of parts, and each part a list of versions. None leaves a part out.
PARTS = {
    "sizes.py": [
        ["LEAST = 1", "LEAST = 0", "LEAST = 1\nLEAST -= 1"],
        [
            "def size(n: int) -> int:\n    return max(n, LEAST)",
            "def size(n: int) -> int | None:\n    return n or None",
            'def size(n: int) -> int:\n    """pre: n > 0"""\n    return n',
            "def size(n: int) -> int:\n    return n +* 1",
        ],
        [
            "class Box:\n    def width(self) -> int:\n        return 2",
            "class Box:\n    def width(self) -> int:\n        return 0",
        ],
    ],
    "app.py": [
        ["from sizes import Box, size", "from sizes import Box\nfrom math import floor as size"],
        [MEAN, MEAN.replace("len(xs)", "len(xs)  # provekit: ignore[division-by-zero]"), None],
        [SHARE, SHARE.replace("size(n)", "size(n + 1)"), SHARE.replace("share", "_share")],
        ["def fit(box: Box) -> float:\n    return 1 / box.width()", None],
        ["__all__ = ['fit']", None],
    ],
    "flat.py": [
        [
            "import sizes\nclass Flat(sizes.Box):\n    def width(self) -> int:\n        return 0",
            None,
        ]
    ],
    "user.ts": [
        ["export type User = { name: string };", "export type User = { name?: string };"],
        ["export const STEP = 2;", "export const STEP = 0;", "export let STEP = 2;"],
    ],
    "page.ts": [
        ["import { STEP, type User } from './user';"],
        ["export function size(user: User) { return user.name.length; }", None],
        [
            "export const half = (n: number) => n / STEP;",
            "export const half = (n: number) => 1 / n;",
        ],
    ],
}


def write_version(root, path, rng):
    head, *rest = [rng.choice(versions) for versions in PARTS[path]]
    rng.shuffle(rest)
    text = ("\n" * rng.randint(1, 3)).join(filter(None, [head, *rest]))
    if text and rng.random() > 0.1:
        (root / path).write_text(text + "\n")
    else:
        (root / path).unlink(missing_ok=True)


@pytest.mark.parametrize(("seed", "replay", "edits"), [(1, False, 40), (2, True, 12)])
def test_cached_results_equal_cold_ones(tmp_path, seed, replay, edits):
    rng, solved, seen = random.Random(seed), 0, 0
    for path in PARTS:
        write_version(tmp_path, path, rng)
    with open_analysis(replay=replay) as warm, Analysis(replace(warm.user, cache=False)) as cold:
        for _ in range(edits):
            write_version(tmp_path, rng.choice(list(PARTS)), rng)
            cold.clear_cache()
            cached, fresh = check_folder(warm, tmp_path), check_folder(cold, tmp_path)
            assert cached.reports == fresh.reports
            assert fresh.counts.cached == 0
            solved, seen = solved + cached.counts.checked, seen + fresh.counts.checked
    assert 0 < solved < seen / 2


STACK = """
class Stack:
    def __init__(self) -> None:
        self._items: list[int] = []

    def push(self, item: int) -> None:
        self._items.append(item)

    def mean(self) -> float:
        return sum(self._items) / len(self._items)
"""


@pytest.fixture
def work(monkeypatch):
    """The names of the units that were solved or run."""
    done, begin = set(), Host.begin

    def noting(host, activity):
        done.add(activity.ref.name)
        return begin(host, activity)

    noting.__name__, noting.__qualname__ = begin.__name__, begin.__qualname__
    monkeypatch.setattr(Host, "begin", noting)
    return done


def test_a_new_method_and_an_undo_repeat_no_work_on_the_others(tmp_path, work):
    others = {"Stack.push", "Stack.mean"}
    with open_analysis(replay=True) as analysis:
        check_folder(analysis, write_files(tmp_path, {"provekit.toml": "", "a.py": STACK}))
        assert work >= others

        work.clear()
        added = "\n    def size(self) -> int:\n        return len(self._items)\n"
        check_folder(analysis, write_files(tmp_path, {"a.py": "import zlib\n" + STACK + added}))
        assert "Stack.size" in work and not work & others

        edit(tmp_path / "a.py", "append(item)", "append(item + 1)")
        check_folder(analysis, tmp_path)
        work.clear()
        edit(tmp_path / "a.py", "append(item + 1)", "append(item)")
        edit(tmp_path / "a.py", "import zlib", "# So that the whole file is not cached.")
        check_folder(analysis, tmp_path)
        assert not work & others


METER = """
class Meter:
    def __init__(self):
        self.marks = [1]

    def note(self, label):
        print(label)

    def reset(self):
        self.marks = [1]

    def last(self):
        return 1 // len(self.marks)
"""


@pytest.mark.parametrize(
    ("old", "new", "witnesses"),
    [
        ("print(label)", "print(label, label)", []),
        ("[1]\n\n    def last", "[]\n\n    def last", ["m = Meter(); m.reset(); m.last()"]),
    ],
    ids=["writes nothing", "empties a field"],
)
def test_a_save_tops_up_the_searches_that_an_edited_method_bears_on(tmp_path, old, new, witnesses):
    with open_analysis(replay=True) as analysis:
        write_files(tmp_path, {"provekit.toml": "", "a.py": METER})
        assert not check_folder(analysis, tmp_path).findings
        edit(tmp_path / "a.py", old, new)
        saved = check_folder(analysis, tmp_path, previous=METER.encode())
        whole = check_folder(analysis, tmp_path)
    assert [it.witness_text for it in saved.findings] == witnesses
    assert [it.witness_text for it in whole.findings] == witnesses
