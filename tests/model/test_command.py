"""The installed command, with and without a model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from provekit_lsp.engine.settings.user import UserSettings
from provekit_lsp.features.analysis import Analysis
from tests.support.checking import check_folder, write_files
from tests.support.model_server import opinion

KEY = "sk-test-0123456789abcdef"
NOTE = "Callers do pass empty lists."
MEAN = {"provekit.toml": "", "a.py": "def mean(xs: list[int]):\n    return sum(xs) / len(xs)\n"}


def provekit(root, environment, *arguments):
    command = [Path(sys.executable).with_name("provekit"), *arguments]
    return subprocess.run(
        command, cwd=root, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )


def test_the_note_is_in_every_format_and_the_key_nowhere(server, tmp_path):
    write_files(tmp_path, MEAN)
    server.script("judge", opinion(NOTE))
    environment = server.environment() | {
        "PROVEKIT_API_KEY": KEY,
        "PROVEKIT_JUDGE_MODEL": "openai/j",
    }
    runs = {
        name: provekit(tmp_path, environment, "check", "--trust", "--format", name)
        for name in ("text", "json", "sarif", "github")
    }
    provekit(tmp_path, environment, "report", "--trust", "--html", "report.html")
    assert [name for name, run in runs.items() if NOTE not in run.stdout] == []
    assert NOTE in (tmp_path / "report.html").read_text(encoding="utf-8")
    (result,) = json.loads(runs["sarif"].stdout)["runs"][0]["results"]
    assert result["properties"]["judgeNote"] == NOTE
    assert "2 calls, 0 from the cache, 240 tokens" in runs["text"].stderr
    assert [(it.role, it.body["model"]) for it in server.received] == [
        ("derive", "scripted"),
        ("judge", "j"),
    ]
    stored = [it for it in Path(os.environ["PROVEKIT_CACHE_DIR"]).rglob("*") if it.is_file()]
    assert stored
    assert not any(KEY.encode() in file.read_bytes() for file in stored)
    assert not any(KEY in run.stdout + run.stderr for run in runs.values())


def test_without_a_model_nothing_is_sent_and_litellm_is_not_imported(server, tmp_path):
    write_files(tmp_path, MEAN)
    environment = {"PROVEKIT_API_BASE": server.api_base, "PYTHONPROFILEIMPORTTIME": "1"}
    run = provekit(tmp_path, environment | {"PROVEKIT_DEBUG": "1"}, "check")
    assert run.returncode == 1
    assert "provekit_lsp.engine.api" in run.stderr
    assert "litellm" not in run.stderr
    assert not server.received


def test_a_project_cannot_turn_a_model_on(server, tmp_path):
    settings = f'[model]\nname = "openai/x"\napi_base = "{server.api_base}"\n'
    dotenv = "".join(f"{name}={value}\n" for name, value in server.environment().items())
    write_files(tmp_path, MEAN | {"provekit.toml": settings, ".env": dotenv})
    run = provekit(tmp_path, {}, "check")
    assert run.returncode == 2
    assert "can only be set by the user" in run.stderr
    assert not server.received


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_workers_do_not_inherit_a_key(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Analysis(UserSettings(cache=False, jobs=1)) as analysis:
        check_folder(analysis, write_files(tmp_path, MEAN))
        environments = [Path(f"/proc/{pid}/environ").read_bytes() for pid in analysis.worker_pids()]
    assert environments
    assert not any(KEY.encode() in each for each in environments)
