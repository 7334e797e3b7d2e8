"""Which paths are no part of a project: git's ignore files, and folders of installed code."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_INSTALLED = frozenset({"node_modules", "bower_components", "site-packages", "__pycache__"})
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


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


class Ignores:
    """The ignore files under one root, each read when it is first needed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._lines: dict[str, tuple[str, ...]] = {}
        self._verdicts: dict[tuple[str, bool], bool] = {}

    def is_outdated(self) -> bool:
        return any(self._read(folder) != lines for folder, lines in self._lines.copy().items())

    def hides(self, path: str, *, is_folder: bool) -> bool:
        """Whether an entry is left out, given that the folder which holds it is not."""
        if is_folder and self._is_installed(path):
            return True
        if (path, is_folder) not in self._verdicts:
            self._verdicts[path, is_folder] = self._matches(path, "/" if is_folder else "")
        return self._verdicts[path, is_folder]

    def hidden_part(self, path: str, *, is_folder: bool) -> str | None:
        """The outermost part of a path that is left out, if any is."""
        parts = path.split("/") if path not in ("", ".") else []
        for count in range(1, len(parts) + 1):
            prefix = "/".join(parts[:count])
            if self.hides(prefix, is_folder=is_folder or count < len(parts)):
                return prefix
        return None

    def _is_installed(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if name.startswith(".") or name in _INSTALLED:
            return True
        return any(os.path.exists(f"{self.root}/{path}/{m}") for m in _ENVIRONMENT_MARKERS)

    def _matches(self, path: str, ending: str) -> bool:
        """The nearest ignore file that has an opinion decides."""
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            if folder not in self._lines:
                self._lines[folder] = self._read(folder)
            below = path[len(folder) :].lstrip("/") + ending
            if (verdict := match_patterns(self._lines[folder], below)) is not None:
                return verdict
        return False

    def _read(self, folder: str) -> tuple[str, ...]:
        local = () if folder else _lines(f"{self.root}/.git/info/exclude")
        return local + _lines(f"{self.root}/{folder}/.gitignore")


def _lines(file: str) -> tuple[str, ...]:
    try:
        text = Path(file).read_text("utf-8-sig", "replace") if os.path.isfile(file) else ""
    except OSError:
        return ()
    return tuple(line for line in text.split("\n") if line.strip() and not line.startswith("#"))
