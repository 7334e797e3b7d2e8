import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from provekit_lsp import __version__
from provekit_lsp.engine.settings.project import Settings, load_settings
from provekit_lsp.features.baseline import BASELINE_PATH
from tests.support.commands import GUARDED, PROVEKIT, UNGUARDED


def test_init_without_a_terminal_only_writes_settings_that_change_nothing(project):
    said = project.commit({"a.py": UNGUARDED}).provekit("init").stdout
    assert "Run `provekit baseline`" in said
    assert "Run `provekit hook install`" in said
    assert project.git("status", "--porcelain").stdout == "?? provekit.toml\n"
    assert not (project.path / ".git/hooks/pre-commit").exists()
    assert load_settings(project.path) == Settings()


def test_init_in_a_terminal_asks_and_keeps_existing_settings(project):
    project.commit({"a.py": UNGUARDED, "pyproject.toml": "[tool.provekit]\neffort = 2\n"})
    ours, theirs = pty.openpty()
    os.write(ours, b"y\nn\n")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([*PROVEKIT, "init"], cwd=project.path, **streams) as init:
        shown = b""
        while b"git hook?" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert init.returncode == 0
    assert (project.path / BASELINE_PATH).exists()
    assert not (project.path / ".git/hooks/pre-commit").exists()
    assert not (project.path / "provekit.toml").exists()


def test_doctor_tries_each_part(project):
    said = project.provekit("doctor").stdout
    for line in ("✓ Solver", "✓ Python runs", "✓ TypeScript runs", "✓ Cache", "- Model", "- Git"):
        assert line in said


def test_doctor_names_what_is_broken_and_goes_on(project):
    project.write({"provekit.toml": "efort = 2", "a-file": ""})
    said = project.provekit(
        "doctor",
        status=1,
        PROVEKIT_INTERPRETER=str(project.path / "no-python"),
        PROVEKIT_CACHE_DIR=str(project.path / "a-file"),
    ).stdout
    for part in ("✗ Project", "Did you mean `effort`?", "✗ Cache", "✓ Solver", "✗ Python runs"):
        assert part in said


def test_the_cache_is_shown_and_cleared(project):
    project.write({"a.py": GUARDED}).provekit("check")
    assert project.provekit("cache", "path").stdout.startswith(os.environ["PROVEKIT_CACHE_DIR"])
    assert "Entries  0" not in project.provekit("cache").stdout
    project.provekit("cache", "clear")
    assert project.json("check")["summary"]["checked"] == 1


def test_rules_are_listed_and_a_misspelt_one_is_guessed(project):
    assert "A loop can run for ever." in project.provekit("rules").stdout
    assert "retries ?? 3" in project.provekit("rules", "falsy-default").stdout
    assert "Did you mean `missing-key`?" in project.refuses("rules", "mising_key")


def test_help_has_examples_and_the_manual_has_every_command(project):
    assert project.provekit("--version").stdout == f"provekit {__version__}\n"
    check_help = project.provekit("check", "--help").stdout
    assert "provekit check --all src/stats.py" in check_help
    assert "<bool>" not in check_help
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text(encoding="utf-8")
    commands = complete(project, "provekit ")
    assert len(commands) > 10
    assert [name for name in commands if f"`provekit {name}" not in manual] == []


def test_the_shell_completes_commands_and_rules(project):
    assert complete(project, "provekit ba") == ["baseline"]
    assert complete(project, "provekit rules non-") == ["non-exhaustive", "non-termination"]


def complete(project, line):
    request = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    return project.provekit(_PROVEKIT_COMPLETE="complete_bash", **request).stdout.split()


@pytest.mark.parametrize("flags", [[], ["--stdio"]])
def test_lsp_becomes_the_server_without_loading_the_command_line(flags):
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}
    body = json.dumps(request)
    command = [sys.executable, "-X", "importtime", *PROVEKIT[1:], "lsp", *flags]
    done = subprocess.run(
        command,
        input=f"Content-Length: {len(body)}\r\n\r\n{body}",
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "codeLensProvider" in done.stdout
    assert " typer\n" not in done.stderr
