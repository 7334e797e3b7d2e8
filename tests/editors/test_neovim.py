"""The plugin and the server in a real headless Neovim. The steps are in neovim.lua."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.server.samples import PYTHON, TYPESCRIPT

pytestmark = pytest.mark.editors

ROOT = Path(__file__).parents[2]
NVIM = os.environ.get("NVIM_PROGRAM", ROOT / ".tools" / "nvim" / "bin" / "nvim")


@pytest.mark.parametrize("sample", [PYTHON, TYPESCRIPT], ids=lambda sample: sample.language)
def test_from_squiggle_to_proof(tmp_path, sample):
    project = tmp_path / "my project"
    (project / ".git").mkdir(parents=True)
    # Neovim counts columns in UTF-8, which this line makes differ from the other encodings.
    text = sample.text.replace("total / people", "größe / people").replace("total", "größe")
    (project / sample.name).write_text(text, encoding="utf-8")
    init = tmp_path / "init.lua"
    plugin = ROOT / "editors" / "nvim"
    init.write_text(f"vim.opt.runtimepath:prepend([[{plugin}]])\nvim.lsp.enable('provekit')\n")
    homes = ("CONFIG", "DATA", "STATE", "CACHE")
    environment = os.environ | {f"XDG_{home}_HOME": str(tmp_path / home) for home in homes}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    steps = Path(__file__).with_name("neovim.lua")
    command = [NVIM, "--headless", "-n", "-u", init, "-l", steps, sample.name, "größe / people"]
    run = subprocess.run(
        command, cwd=project, env=environment, capture_output=True, text=True, timeout=600
    )
    assert run.returncode == 0, run.stderr
    assert "every step passed" in run.stderr
    assert "Error" not in run.stderr
