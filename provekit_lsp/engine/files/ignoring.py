"""Which paths are no part of a project: what git ignores, and folders of installed code."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from provekit_lsp.engine.files.git_command import GitError, git

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_INSTALLED = frozenset({"node_modules", "bower_components", "site-packages", "__pycache__"})
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")

_GIT_FILES = ("--git-path", "index", "--git-path", "info/exclude", "--git-path", "config")
_CLOCK_TICK_NANOSECONDS = 20_000_000
"""A file's times come from a coarser clock than ours."""


def match_patterns(lines: tuple[str, ...], path: str) -> bool | None:
    """True if lines in the syntax of .gitignore ignore a path, and False if one takes it back.

    A folder's path ends in a slash. Like git, this passes over a line that makes no sense.
    An accent matches however it is encoded, since macOS may store it apart from its letter.
    """
    return _compile(lines).check_file(normalize("NFC", path)).include if lines else None


@lru_cache(maxsize=256)
def _compile(lines: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec  # Slow to import, and many projects have no patterns.

    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([normalize("NFC", line)]).patterns
    return GitIgnoreSpec(patterns)


def holds_installed_code(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in _INSTALLED


def is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


_known: dict[Path, Ignores] = {}


def ignores_of(root: Path) -> Ignores:
    """Asking git is slow, so its answer is kept until a file that it rests on changes."""
    known = _known.get(root)
    if known is None or known.is_outdated():
        known = _known[root] = Ignores(root)
    return known


class Ignores:
    """In a repository git decides. Elsewhere the .gitignore files are read as git would."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._lines: dict[str, tuple[str, ...]] = {}
        self._verdicts: dict[tuple[str, bool], bool] = {}
        self._asked_at = 0
        self._ignored = self._ask_git()
        self._watch(f"{root}/.git/HEAD")
        if self._ignored is not None:
            for file in git(root, "rev-parse", *_GIT_FILES).splitlines():
                self._watch(os.path.join(root, file))

    def is_outdated(self) -> bool:
        return any(_stamp(file) != stamp for file, stamp in self._stamps.copy().items())

    def hides(self, path: str, *, is_folder: bool) -> bool:
        """Whether an entry is left out, given that the folder which holds it is not."""
        if is_folder and self._is_foreign(path):
            return True
        if (path, is_folder) not in self._verdicts:
            self._verdicts[path, is_folder] = self._is_ignored(path, "/" if is_folder else "")
        return self._verdicts[path, is_folder]

    def hidden_part(self, path: str, *, is_folder: bool) -> str | None:
        """The outermost part of a path that is left out, if any is."""
        parts = path.split("/") if path not in ("", ".") else []
        for count in range(1, len(parts) + 1):
            prefix = "/".join(parts[:count])
            if self.hides(prefix, is_folder=is_folder or count < len(parts)):
                return prefix
        return None

    def _is_foreign(self, path: str) -> bool:
        """Installed code, or a submodule."""
        markers = (*_ENVIRONMENT_MARKERS, *([] if self._ignored is None else [".git"]))
        return holds_installed_code(path.rpartition("/")[2]) or any(
            os.path.exists(f"{self.root}/{path}/{marker}") for marker in markers
        )

    def _is_ignored(self, path: str, ending: str) -> bool:
        self._watch(f"{self.root}/{path.rpartition('/')[0]}/.gitignore")
        if self._ignored is None:
            return self._matches(path, ending)
        if (_stamp(f"{self.root}/{path}") or (0,))[0] >= self._asked_at:
            self._ignored = self._ask_git() or frozenset()
        return normalize("NFC", path + ending) in self._ignored

    def _ask_git(self) -> frozenset[str] | None:
        """None unless the root is a part of a repository that git can read."""
        if not any(map(is_repository, (self.root, *self.root.parents))):
            return None
        self._asked_at = time.time_ns() - _CLOCK_TICK_NANOSECONDS
        try:
            listed = git(self.root, "ls-files", "-zoi", "--exclude-standard", "--directory")
        except GitError:
            return None
        ignored = frozenset(normalize("NFC", listed).split("\0"))
        return None if "./" in ignored else ignored

    def _matches(self, path: str, ending: str) -> bool:
        """The nearest ignore file that has an opinion decides."""
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            if folder not in self._lines:
                self._lines[folder] = _lines(f"{self.root}/{folder}/.gitignore")
            below = path[len(folder) :].lstrip("/") + ending
            if (verdict := match_patterns(self._lines[folder], below)) is not None:
                return verdict
        return False

    def _watch(self, file: str) -> None:
        if file not in self._stamps:
            self._stamps[file] = _stamp(file)


def _stamp(file: str) -> tuple[int, int] | None:
    try:
        status = os.lstat(file)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_mtime_ns + status.st_size


def _lines(file: str) -> tuple[str, ...]:
    try:
        text = Path(file).read_text("utf-8-sig", "replace") if os.path.isfile(file) else ""
    except OSError:
        return ()
    return tuple(line for line in text.split("\n") if line.strip() and not line.startswith("#"))
