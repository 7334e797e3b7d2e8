"""Which paths are no part of a project: git's ignore files, and folders of installed code."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_INSTALLED = frozenset({"node_modules", "bower_components", "site-packages", "__pycache__"})
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


class Patterns:
    """Lines in the syntax of .gitignore. Like git, this passes over one that makes no sense."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._spec = _compile([line for line in lines if line.strip()])

    def match(self, path: str) -> bool | None:
        """True if ignored, False if a `!` line takes it back. A folder's path ends in a slash."""
        return None if self._spec is None else self._spec.check_file(path).include


def _compile(lines: list[str]) -> GitIgnoreSpec | None:
    if not lines:
        return None
    from pathspec import GitIgnoreSpec  # Slow to import, and many projects have no patterns.

    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


class Ignores:
    """The ignore files under one root, each read when it is first needed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._patterns: dict[str, Patterns] = {}

    def hides(self, path: str, *, is_folder: bool) -> bool:
        """Whether an entry is left out, given that the folder which holds it is not."""
        folder, _, name = path.rpartition("/")
        if is_folder and self._is_installed(path, name):
            return True
        while True:
            below = path[len(folder) :].lstrip("/") + ("/" if is_folder else "")
            verdict = self._patterns_of(folder).match(below)
            if verdict is not None or not folder:
                return bool(verdict)
            folder = folder.rpartition("/")[0]

    def hidden_part(self, path: str, *, is_folder: bool) -> str | None:
        """The outermost part of a path that is left out, if any is."""
        parts = path.split("/") if path not in ("", ".") else []
        for count in range(1, len(parts) + 1):
            prefix = "/".join(parts[:count])
            if self.hides(prefix, is_folder=is_folder or count < len(parts)):
                return prefix
        return None

    def _is_installed(self, path: str, name: str) -> bool:
        if name.startswith(".") or name in _INSTALLED:
            return True
        return any(os.path.exists(f"{self._root}/{path}/{m}") for m in _ENVIRONMENT_MARKERS)

    def _patterns_of(self, folder: str) -> Patterns:
        if folder not in self._patterns:
            local = [] if folder else _lines(self._root / ".git" / "info" / "exclude")
            self._patterns[folder] = Patterns(local + _lines(self._root / folder / ".gitignore"))
        return self._patterns[folder]


def _lines(file: Path) -> list[str]:
    try:
        text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    except OSError:
        return []
    return [line for line in text.split("\n") if not line.startswith("#")]
