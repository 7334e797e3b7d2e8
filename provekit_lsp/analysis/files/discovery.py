"""Listing a project's source files."""

import os
from collections.abc import Iterator
from pathlib import Path

from provekit_lsp.analysis.files.ignoring import Ignores
from provekit_lsp.languages.language import language_of


def source_files(
    ignores: Ignores, folder: str = "", *, packages_only: bool = False
) -> Iterator[str]:
    """The source files under a folder of a project, as POSIX paths from its root, in no order.

    As in git, a link to a folder is not followed, so a loop of links is harmless. With
    `packages_only`, the walk enters no folder that is not a Python package.
    """
    pending = [folder]
    while pending:
        current = pending.pop()
        for entry in _entries(ignores.root / current):
            path = f"{current}/{entry.name}" if current else entry.name
            if entry.is_dir(follow_symlinks=False):
                wanted = not packages_only or is_package(Path(entry.path))
                if wanted and not ignores.hides(path, is_folder=True):
                    pending.append(path)
            elif _is_source(entry) and not ignores.hides(path, is_folder=False):
                yield path


def is_package(folder: Path) -> bool:
    return os.path.isfile(folder / "__init__.py")


def _is_source(entry: os.DirEntry[str]) -> bool:
    # macOS leaves `._name.py` beside files on foreign disks, and Emacs `.#name.py`.
    if language_of(entry.name) is None or entry.name.startswith(("._", ".#")):
        return False
    return os.path.isfile(entry.path) if entry.is_symlink() else entry.is_file()


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
