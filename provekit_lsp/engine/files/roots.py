"""Which project a folder belongs to."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from provekit_lsp.engine.files.discovery import is_package
from provekit_lsp.engine.files.ignoring import ignores_of, is_repository
from provekit_lsp.engine.settings.project import has_settings
from provekit_lsp.environment.python_packages import INSTALL_FOLDERS

_MANIFESTS = (
    ".provekit",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "package.json",
)
_OF_A_PART = ("tsconfig.json", "jsconfig.json")
"""Each part of a workspace has one, which leans on the files above it."""


@dataclass(frozen=True)
class Root:
    """A `lone` root only happens to hold a file, so its other folders are not searched.

    Among installed packages, `only` one is the project, and the rest are its libraries.
    """

    path: Path
    lone: bool = False
    only: str = ""


def find_root(folder: Path, opened: Sequence[Path] = ()) -> Root:
    """The nearest folder with settings or a git repository, else with a package's manifest.

    Failing those it is the folder that the user `opened`, or the one above the outermost Python
    package. What a repository ignores, such as an installed package, is a project of its own.
    """
    above = _candidates(folder)
    if package := next((it for it in above if it.parent.name in INSTALL_FOLDERS), None):
        return Root(package.parent, lone=True, only=package.name)
    top = next((each for each in above if has_settings(each) or is_repository(each)), None)
    top = top or _nearest_manifest(above)
    while top is not None:
        hidden = ignores_of(top).hidden_part(folder.relative_to(top).as_posix(), is_folder=True)
        if hidden is None:
            return Root(top)
        above = [each for each in above if each.is_relative_to(top / hidden)]
        top = _nearest_manifest(above)
    named = next((each for each in reversed(above or [folder]) if each in opened), None)
    top = named or folder
    while is_package(top) and top.parent != top:
        top = top.parent
    return Root(top, lone=top != named)


def _candidates(folder: Path) -> list[Path]:
    """A stray marker in the home folder or above it does not make one project of everything."""
    home = Path(os.path.expanduser("~"))
    return [folder, *(each for each in folder.parents if not home.is_relative_to(each))]


def _nearest_manifest(above: list[Path]) -> Path | None:
    def nearest(names: tuple[str, ...]) -> Path | None:
        found = (it for it in above if any(os.path.exists(it / name) for name in names))
        return next((each for each in found if not is_package(each)), None)

    return nearest(_MANIFESTS) or nearest(_OF_A_PART)
