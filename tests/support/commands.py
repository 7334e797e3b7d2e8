"""Run the real `provekit` and the real `git` in a folder."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.checking import write_files

PROVEKIT = [sys.executable, "-P", "-m", "provekit_lsp"]

UNGUARDED = """
    def mean(scores: list[float]):
        return sum(scores) / len(scores)
"""
GUARDED = """
    def share(total: int, people: int):
        if people <= 0:
            return 0
        return total // people
"""
BROKEN_GUARD = GUARDED.replace("<= 0", "< 0")

_GIT_ALONE = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.invalid",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.invalid",
}


@dataclass(frozen=True)
class Folder:
    """Commands fail the test unless they exit with `status`."""

    path: Path

    def write(self, files):
        write_files(self.path, files)
        return self

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def provekit(self, *arguments, status=0, **environment):
        return self.run([*PROVEKIT, *arguments], status, environment)

    def json(self, *arguments, status=0):
        return json.loads(self.provekit(*arguments, "--format", "json", status=status).stdout)

    def refuses(self, *arguments):
        """The message of a command that cannot be done."""
        done = self.provekit(*arguments, status=2)
        assert done.stdout == ""
        assert "internal error" not in done.stderr
        return done.stderr

    def git(self, *arguments, status=0):
        return self.run(["git", *arguments], status, {})

    def commit(self, files=None):
        if not (self.path / ".git").exists():
            self.git("init", "--quiet", "--initial-branch", "main")
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "A change")
        return self

    def start(self, *arguments):
        return subprocess.Popen(
            [*PROVEKIT, *arguments],
            cwd=self.path,
            env=_environment({}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run(self, command, status, environment):
        done = subprocess.run(
            command,
            cwd=self.path,
            env=_environment(environment),
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=240,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done


def _environment(extra):
    unwanted = ("GIT_", "GITHUB_", "FORCE_COLOR", "NO_COLOR", "PROVEKIT_DEBUG")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    return kept | _GIT_ALONE | {"PROVEKIT_TRUST": "1", "PYTHONUTF8": "1"} | extra
