"""The plugin and the server in a real headless Neovim. The steps are in the Lua files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.server.samples import PYTHON, TYPESCRIPT

pytestmark = pytest.mark.editors

ROOT = Path(__file__).parents[2]
NVIM = os.environ.get("NVIM_PROGRAM", ROOT / ".tools" / "nvim" / "bin" / "nvim")
SCRIPT = {"script.py": "sizes = []\nprint(sizes[0])\n"}


def neovim(tmp_path, files, script, *arguments, search_path):
    """Run a script in a new project, and return what it printed."""
    project = tmp_path / "my project"
    (project / ".git").mkdir(parents=True)
    for name, text in files.items():
        (project / name).write_text(text, encoding="utf-8")
    init = tmp_path / "init.lua"
    plugin = ROOT / "editors" / "nvim"
    init.write_text(f"vim.opt.runtimepath:prepend([[{plugin}]])\nvim.lsp.enable('provekit')\n")
    homes = ("CONFIG", "DATA", "STATE", "CACHE")
    environment = os.environ | {f"XDG_{home}_HOME": str(tmp_path / f"my {home}") for home in homes}
    environment["PATH"] = os.pathsep.join(map(str, search_path))

    steps = Path(__file__).with_name(script)
    command = [NVIM, "--headless", "-n", "-u", init, "-l", steps, *files, *arguments]
    run = subprocess.run(
        command, cwd=project, env=environment, capture_output=True, text=True, timeout=1200
    )
    assert run.returncode == 0, run.stderr
    return run.stderr


@pytest.mark.parametrize("sample", [PYTHON, TYPESCRIPT], ids=lambda sample: sample.language)
def test_from_squiggle_to_proof(tmp_path, sample):
    # Neovim counts columns in UTF-8, which this line makes differ from the other encodings.
    text = sample.text.replace("total / people", "größe / people").replace("total", "größe")
    folders = [Path(sys.executable).parent, *os.get_exec_path()]
    said = neovim(
        tmp_path, {sample.name: text}, "neovim.lua", "größe / people", search_path=folders
    )
    assert "every step passed" in said
    assert "Error" not in said


def test_the_server_is_installed_and_counts_a_top_level_finding(tmp_path):
    folders = [each for each in os.get_exec_path() if not Path(each, "provekit-lsp").exists()]
    said = neovim(tmp_path, SCRIPT, "neovim_install.lua", search_path=folders)
    assert "the server is installed" in said
    assert "ProveKit ✗1" in said


@pytest.mark.parametrize(
    ("python", "message"),
    [
        ("exit 127", "Python 3.11 or later, and none is on PATH"),
        ("echo version 3 9", "python3 is 3.9"),
        ("echo version 3 12; exit 1", "install python3.12-venv"),
        ('echo version 3 12; [ "$2" = -c ]', "could not make an environment"),
        ("echo version 3 12", "pip failed"),
    ],
)
def test_an_installation_that_fails_says_why(tmp_path, python, message):
    (tmp_path / "python3").write_text(f"#!/bin/sh\n{python}\n")
    (tmp_path / "python3").chmod(0o755)
    assert message in neovim(tmp_path, SCRIPT, "neovim_install.lua", search_path=[tmp_path])
