"""Files that the first release wrote, in `v1/`, still open whole. Never write them again."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest

from provekit_lsp.features.baseline import load_baseline
from provekit_lsp.features.tracking.table import read_table
from provekit_lsp.ir.source import Ref
from provekit_lsp.runs.evidence import observations
from tests.support.commands import Folder

V1 = Path(__file__).with_name("v1")
TABLE = "provekit-proofs.csv"

FRESH = "\n\ndef fresh(xs: list[float]) -> float:\n    return mean([x for x in xs if x > 5])\n"


@pytest.fixture
def project(tmp_path):
    return Folder(Path(shutil.copytree(V1 / "project", tmp_path / "shop")))


def test_settings_principles_and_baseline_silence_what_they_did(project):
    report = project.json("check", "--all")
    silenced = {each["fingerprint"] for each in report["results"] if "silenced" in each}
    assert {entry.fingerprint for entry in load_baseline(project.path).entries} <= silenced
    assert "negative-repeat" in {each["rule"] for each in report["results"]}


def test_the_baseline_stops_a_new_way_to_fail_and_pruning_records_the_old_ones(project):
    project.commit().write({"stats.py": project.read("stats.py") + FRESH})
    assert [it["function"] for it in project.json("check", status=1)["results"]] == ["fresh"]
    project.git("stash")
    project.provekit("baseline", "--prune")
    entries = load_baseline(project.path).entries
    assert len(entries) == 5 and all(entry.ways for entry in entries)
    project.provekit("check")


def test_the_table_is_read_and_resumed(project):
    def proofs():
        return {row["Proof"] for row in csv.DictReader(project.read(TABLE).splitlines())}

    before = proofs()
    assert len(read_table(project.path / TABLE).rows) == len(before)
    assert "mean([])" in project.provekit("failed").stdout
    project.provekit("run", "--resume", status=1)
    assert "mean: division-by-zero: sum(xs) / len(xs)" in before & proofs()


def test_observations_are_read(project):
    cache = Path(os.environ["PROVEKIT_CACHE_DIR"])
    observations.remember(cache, project.path, "stats.py", [])
    (file,) = observations.folder(cache, project.path).iterdir()
    shutil.copy(V1 / "stats.py.calls", file)
    (call,) = observations.observed(cache, project.path, Ref("stats.py", "first_word"))
    assert call.arguments.positional[0] == "red green"


def test_the_falsify_log_is_added_to(project):
    log = Path(shutil.copy(V1 / "attempts.jsonl", project.path))
    before = log.read_text()
    project.provekit("falsify", "stats.py::mean", "--log", str(log), status=1)
    old, *_, new = map(json.loads, log.read_text().splitlines())
    assert log.read_text().startswith(before) and old.keys() <= new.keys()


def test_the_hook_is_removed(project):
    hook = project.commit().path / ".git/hooks/pre-commit"
    shutil.copy(V1 / "pre-commit", hook)
    project.provekit("hook", "uninstall")
    assert not hook.exists()
