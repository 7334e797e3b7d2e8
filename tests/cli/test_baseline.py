import json
from dataclasses import asdict

import pytest

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.baseline import BASELINE_PATH, Baseline, Entry, load_baseline
from tests.support.commands import BROKEN_GUARD, UNGUARDED, Folder

ENTRY = Entry("src/größe.py", "mean", "division-by-zero", "ab12")
VERSION = '{"version": 1}\n'
LINE = json.dumps(asdict(ENTRY), ensure_ascii=False) + "\n"


def test_only_new_findings_fail_wherever_the_project_is_moved(project, tmp_path):
    project.commit({"src/stats.py": UNGUARDED})
    project.provekit("baseline")
    assert json.loads(project.read(BASELINE_PATH).splitlines()[1])["path"] == "src/stats.py"

    project.write({"src/stats.py": BROKEN_GUARD + "\n" + UNGUARDED})
    moved = Folder(project.path.rename(tmp_path / "elsewhere") / "src")
    assert [each["function"] for each in moved.json("check", status=1)["results"]] == ["share"]
    assert len(moved.json("check", "--no-baseline", status=1)["results"]) == 2


def test_recording_one_path_keeps_the_others_and_pruning_adds_nothing(project):
    project.commit({"a.py": UNGUARDED, "b.py": UNGUARDED, "c.py": UNGUARDED})
    project.provekit("baseline", "a.py")
    project.provekit("baseline", "b.py")
    assert {entry.path for entry in load_baseline(project.path).entries} == {"a.py", "b.py"}

    (project.path / "a.py").unlink()
    assert "No longer applies: a.py: mean" in project.provekit("baseline", "--prune").stdout
    assert {entry.path for entry in load_baseline(project.path).entries} == {"b.py"}


def test_a_function_that_cannot_be_checked_keeps_its_entries(project):
    project.commit({"a.py": UNGUARDED}).provekit("baseline")
    project.write({"a.py": UNGUARDED + "        x = = 1\n"}).provekit("baseline", "--prune")
    assert len(load_baseline(project.path).entries) == 1


def test_two_branches_that_add_entries_merge_without_conflict(project):
    ours, theirs = (Entry(name, "f", "assertion", name) for name in ("x.py", "y.py"))
    Baseline(project.path, [ENTRY]).save()
    project.commit().git("checkout", "-b", "theirs")
    Baseline(project.path, [ENTRY, theirs]).save()
    project.commit().git("checkout", "main")
    Baseline(project.path, [ENTRY, ours]).save()
    project.commit().git("merge", "--no-edit", "theirs")
    assert load_baseline(project.path).entries == {ENTRY, ours, theirs}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_it_reads_as_editors_and_merges_leave_it(project, encoding):
    text = f"{LINE}\n{VERSION}  {LINE}".replace("\n", "\r\n")
    project.write({BASELINE_PATH: text.encode(encoding)})
    assert load_baseline(project.path).entries == {ENTRY}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is missing"),
        ('{"version": 2}\n', ":1: this ProveKit reads version 1, not 2: upgrade"),
        (VERSION + LINE[:30], ":2: the baseline is damaged"),
        (VERSION + "[" * 100_000, ":2: the baseline is damaged"),
        (VERSION + "<<<<<<< HEAD\n", ":2: unresolved merge conflict"),
        (VERSION + '{"path": "a.py"}', ':2: the baseline is damaged: this entry has no "function"'),
        (VERSION + LINE.replace("src", "../src"), "not a path inside the project"),
    ],
    ids=["empty", "newer", "cut", "deep", "conflict", "incomplete", "outside"],
)
def test_damage_is_named_with_its_line(project, text, cause):
    project.write({BASELINE_PATH: text})
    with pytest.raises(AnalysisError, match=cause):
        load_baseline(project.path)


@pytest.mark.parametrize("command", [["check"], ["baseline"], ["init", "--yes"]])
def test_a_damaged_baseline_stops_a_command_and_nothing_is_written(project, command):
    project.write({"a.py": UNGUARDED, BASELINE_PATH: "oops"})
    assert "baseline.jsonl:1" in project.refuses(*command)
    assert project.read(BASELINE_PATH) == "oops"
    assert not (project.path / "provekit.toml").exists()
