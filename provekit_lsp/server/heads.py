"""Notices a commit or a checkout under the open files.

The client's watchers cannot: Neovim has none on Linux, and git's folder lies outside the workspace
of a subfolder or a linked work tree.
"""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from provekit_lsp.server.documents import file_of

_SECONDS_BETWEEN_LOOKS = 1.0
# Git writes one of these whenever HEAD moves, depending on how the repository stores its refs.
_LOGS = ("logs/HEAD", "reftable/tables.list")

_Stamp = list[tuple[int, int]]


class Heads:
    def __init__(self, on_move: Callable[[], None]) -> None:
        self._on_move = on_move
        self._stamps: dict[Path, _Stamp] = {}

    def follow(self, uri: str) -> None:
        file = file_of(uri)
        if folder := file and _git_folder(file):
            self._stamps.setdefault(folder, _stamp(folder))

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            now = {folder: _stamp(folder) for folder in self._stamps}
            if now != self._stamps:
                self._stamps = now
                self._on_move()


def _git_folder(file: Path) -> Path | None:
    """In a linked work tree or a submodule, `.git` is a file that names it."""
    for marker in (parent / ".git" for parent in file.parents):
        with suppress(OSError):
            if marker.is_dir():
                return marker
            if marker.is_file():
                named = os.fsdecode(marker.read_bytes()).removeprefix("gitdir:")
                return marker.parent / named.strip()
    return None


def _stamp(folder: Path) -> _Stamp:
    stamp = []
    for name in _LOGS:
        with suppress(OSError, ValueError):
            found = (folder / name).stat()
            stamp.append((found.st_mtime_ns, found.st_size))
    return stamp
