"""Run a command with the hooks in it, and keep what they saw."""

import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provekit_lsp import runs
from provekit_lsp.engine.jobs import job
from provekit_lsp.engine.workspace import Workspace
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.features.observe import calls
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.language import language_of
from provekit_lsp.runs.evidence import observations

_HOOKS = Path(runs.__file__).with_name("hooks")
_MOST_CALLS_A_FILE = 2000


@dataclass(frozen=True, slots=True)
class Recorded:
    """`status` is the command's exit status, as a shell gives it."""

    status: int
    calls: int
    functions: int


def record(analysis: Analysis, workspace: Workspace, command: Sequence[str]) -> Recorded:
    """The command is the user's own, and runs unconfined."""
    with tempfile.TemporaryDirectory(prefix="provekit-observe-") as spool:
        try:
            status = subprocess.run(command, env=_environment(workspace.root, spool)).returncode
        except OSError as error:
            raise AnalysisError(f"cannot run {command[0]}: {error.strerror}") from error
        seen = _spooled(Path(spool))
    files = {path: workspace.root / path for path in seen if language_of(path)}
    tasks = {
        path: analysis.run(job(calls.witnesses, seen[path]), file)
        for path, file in files.items()
        if file.is_file() and workspace.includes(file)
    }
    kept: list[Witness] = []
    for path, task in tasks.items():
        if witnesses := task.result():
            # A folder of the project may be a project of its own, with paths from its own root.
            root = analysis.workspace(files[path]).root
            observations.remember(
                analysis.user.cache_dir, root, witnesses[0].function.path, witnesses
            )
            kept += witnesses
    observations.trim(analysis.user.cache_dir, workspace.root)
    functions = len({witness.function for witness in kept})
    return Recorded(128 - status if status < 0 else status, len(kept), functions)


def forget(analysis: Analysis, workspace: Workspace) -> None:
    """Results may quote what was recorded, so they go too."""
    inner = {analysis.workspace(file).root for file in analysis.discover([workspace.root])}
    for root in {workspace.root, *inner}:
        observations.forget(analysis.user.cache_dir, root)
    analysis.clear_cache()


def _environment(root: Path, spool: str) -> dict[str, str]:
    python_path = [str(_HOOKS / "python"), os.environ.get("PYTHONPATH", "")]
    require = f"--require {json.dumps(str(_HOOKS / 'node' / 'observe.cjs'), ensure_ascii=False)}"
    return os.environ | {
        "PROVEKIT_OBSERVE_ROOT": os.path.realpath(root),
        "PROVEKIT_OBSERVE_SPOOL": spool,
        "PYTHONPATH": os.pathsep.join(filter(None, python_path)),
        "NODE_OPTIONS": f"{os.environ.get('NODE_OPTIONS', '')} {require}".strip(),
    }


def _spooled(spool: Path) -> dict[str, list[Any]]:
    """The calls in each file. A process that was killed may have left half a line."""
    seen: dict[str, list[Any]] = defaultdict(list)
    for file in sorted(spool.iterdir()):
        for line in file.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                call = json.loads(line)
                if len(seen[call["path"]]) < _MOST_CALLS_A_FILE:
                    seen[call["path"]].append(call)
    return seen
