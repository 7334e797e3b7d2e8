"""The gate must fail whenever the measurement is missing or bad. A script plays the command."""

import json
import shlex
import subprocess
import sys

import pytest

from benchmarks.accuracy import corpus
from benchmarks.accuracy.__main__ import main

SCRIPT = """
import json, pathlib, sys
kind = pathlib.Path("a.py").read_text().strip()
result = {
    "ruleId": "division-by-zero", "kind": kind, "level": "warning" if kind == "fail" else "none",
    "properties": {"verdict": "proven" if kind == "pass" else "violated", "replay": "reproduced"},
    "locations": [
        {"physicalLocation": {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": 1}}}
    ],
}
print(json.dumps({"runs": [{"results": [result]}]}))
sys.exit(kind == "fail")
"""


@pytest.fixture
def gate(tmp_path, monkeypatch):
    def run(before="fail", after="pass", script=SCRIPT, floor=1, command=None, words=()):
        pair = tmp_path / "corpus/python/one"
        for side, kind in (("before", before), ("after", after)):
            (pair / side).mkdir(parents=True, exist_ok=True)
            (pair / side / "a.py").write_text(kind)
        case = {"rule": "division-by-zero", "file": "a.py", "line": 1}
        (pair / "case.json").write_text(json.dumps(case))
        floors = tmp_path / "floors.json"
        floors.write_text(json.dumps({"caught": floor}))
        monkeypatch.setenv("PROVEKIT", command or shlex.join([sys.executable, "-c", script]))
        return main(["corpus", f"--corpus={tmp_path / 'corpus'}", f"--floors={floors}", *words])

    return run


def test_a_caught_bug_with_a_proven_fix_passes(gate, capsys):
    assert gate() == 0
    assert "caught 1/1, reproduced 1/1, fix proven 1/1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ({"after": "fail"}, "FALSE ALARM"),
        ({"before": "pass", "floor": 0}, "FALSE PROOF"),
        ({"before": "open"}, "under the floor of 1"),
        ({"script": "raise SystemExit(3)", "floor": 0}, "exit code 3"),
        ({"script": "1 / 0", "floor": 0}, "malformed report"),
        ({"script": "print('{\"runs\": [{}]}')", "floor": 0}, "malformed report"),
        ({"script": SCRIPT.replace('kind == "fail")', "1)"), "floor": 0}, "does not fit"),
        ({"command": "no-such-command-here", "floor": 0}, "could not start"),
    ],
)
def test_each_fault_fails_loudly(gate, capsys, setting, complaint):
    assert gate(**setting) == 1
    assert complaint in capsys.readouterr().out


def test_a_timeout_is_not_a_clean_file(gate, capsys, monkeypatch):
    monkeypatch.setattr(corpus, "_SECONDS", 0.2)
    assert gate(script="import time; time.sleep(60)", floor=0) == 1
    assert "no report within" in capsys.readouterr().out


@pytest.mark.parametrize("floor", [-1, 0.5, "1"])
def test_a_floor_must_be_a_count(gate, capsys, floor):
    assert gate(floor=floor) == 2
    assert "must be a count" in capsys.readouterr().err


def test_floors_rise_and_never_fall(gate, tmp_path, capsys):
    assert gate(floor=0, words=["--raise-floors"]) == 0
    assert json.loads((tmp_path / "floors.json").read_text()) == {"caught": 1}
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "floors.json"], [*identity, "commit", "-m", "Raise"]):
        subprocess.run(["git", *words], cwd=tmp_path, check=True, capture_output=True)
    assert gate(floor=0) == 2
    assert "floors only rise" in capsys.readouterr().err


def test_every_pair_of_the_corpus_names_a_line_of_its_file():
    for pair in corpus.read_pairs():
        before = (pair.folder / "before" / pair.file).read_text(encoding="utf-8")
        assert pair.lines[-1] <= len(before.splitlines()), pair.name
        assert (pair.folder / "after" / pair.file).is_file(), pair.name
