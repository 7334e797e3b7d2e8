"""Listing a project's source files."""

import os
from collections.abc import Iterator
from pathlib import Path

from provekit_lsp.engine.files.ignoring import Ignores, ignores_of, is_repository
from provekit_lsp.languages.language import language_of

UNSUPPORTED_SUFFIXES = (".vue", ".svelte", ".astro")
"""Files with scripts in them, which a user would expect to be checked."""


def source_files(
    ignores: Ignores, folder: str = "", *, packages_only: bool = False
) -> Iterator[str]:
    return filter(language_of, walk_project(ignores, folder, packages_only=packages_only))


def walk_project(
    ignores: Ignores, folder: str = "", *, packages_only: bool = False
) -> Iterator[str]:
    """The code under a folder of a project, as POSIX paths from its root, in no order.

    A folder that cannot be read is given itself, with a slash at its end. As in git, a link to a
    folder is not followed, so a loop of links is harmless. With `packages_only`, the walk enters
    no folder that is not a Python package.
    """
    pending = [folder]
    while pending:
        current = pending.pop()
        try:
            with os.scandir(ignores.root / current) as found:
                entries = list(found)
        except OSError:
            yield f"{current}/"
            continue
        for entry in entries:
            path = f"{current}/{entry.name}" if current else entry.name
            if not entry.is_dir(follow_symlinks=False):
                if _is_code(entry) and not ignores.hides(path, is_folder=False):
                    yield path
            elif (packages_only and not is_package(Path(entry.path))) or ignores.hides(
                path, is_folder=True
            ):
                continue
            elif is_repository(Path(entry.path)):
                yield from (f"{path}/{each}" for each in walk_project(ignores_of(Path(entry.path))))
            else:
                pending.append(path)


def is_package(folder: Path) -> bool:
    return os.path.isfile(folder / "__init__.py")


def _is_code(entry: os.DirEntry[str]) -> bool:
    is_wanted = language_of(entry.name) or entry.name.endswith(UNSUPPORTED_SUFFIXES)
    # macOS leaves `._name.py` beside files on foreign disks, and Emacs `.#name.py`.
    if not is_wanted or entry.name.startswith(("._", ".#")):
        return False
    return os.path.isfile(entry.path) if entry.is_symlink() else entry.is_file()
