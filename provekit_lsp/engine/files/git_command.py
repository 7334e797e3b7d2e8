"""Running git, with nothing that a repository could turn into a command of its own."""

import os
import subprocess
from pathlib import Path

from provekit_lsp.environment.programs import find_program
from provekit_lsp.errors import AnalysisError
from provekit_lsp.llm.secrets import without_keys

_HARMLESS = ("-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit")


class GitError(AnalysisError):
    """Git is missing, or refused."""


def git(folder: Path, *arguments: str) -> str:
    with start_git(folder, *arguments) as process:
        output, errors = process.communicate(b"")
    if process.returncode:
        raise GitError(f"git {arguments[0]} in {folder}: {os.fsdecode(errors).strip()}")
    return os.fsdecode(output)


def start_git(folder: Path, *arguments: str) -> subprocess.Popen[bytes]:
    program = find_program("git")
    if program is None:
        raise GitError("git is not on PATH")
    try:
        return subprocess.Popen(
            [program, *_HARMLESS, *arguments],
            cwd=folder,
            env=_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise GitError(f"cannot run git in {folder}: {error.strerror}") from error


def _environment() -> dict[str, str]:
    """Git gives a hook variables that hold only in the top folder, and we may ask from another."""
    environment = without_keys(os.environ) | {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}
    if "GIT_WORK_TREE" not in environment:
        environment.pop("GIT_DIR", None)
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        if name in environment:
            environment[name] = os.path.abspath(environment[name])
    return environment
