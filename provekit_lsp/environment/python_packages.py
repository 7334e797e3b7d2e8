"""Where a project's Python packages are installed, found without running anything of theirs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

INSTALL_FOLDERS = ("site-packages", "dist-packages")
_FOLDERS = (".venv", "venv")
_ACTIVE = ("VIRTUAL_ENV", "CONDA_PREFIX")
_PACKAGES = re.compile(r"/lib(?:64)?/python(3\.\d+)t?/site-packages$")


@dataclass(frozen=True, slots=True)
class Packages:
    """`version` is Python's, as in "3.12". `stamp` changes when a package is added or removed.

    `interpreter` is the program that the environment was made from, if that is still there.
    """

    folder: str
    version: str
    stamp: int
    interpreter: str = ""


def find_packages(root: Path, interpreter: str = "") -> Packages | None:
    """Those of the chosen interpreter, of the project, or of the active environment."""
    # Conda on Windows keeps its interpreter at the top of the environment.
    chosen = (
        [Path(interpreter), *Path(interpreter).parents][:3] if os.path.dirname(interpreter) else []
    )
    active = [Path(folder) for name in _ACTIVE if (folder := os.environ.get(name))]
    around = list(root.parents)[:3] if root.name in INSTALL_FOLDERS else []
    candidates = (*around, *chosen, *(root / name for name in _FOLDERS), *active)
    return next(filter(None, map(_packages_in, candidates)), None)


def _packages_in(environment: Path) -> Packages | None:
    try:
        # Runs may read these folders, so a link must not lead to just any other.
        for link in sorted(environment.glob("lib/python3*/site-packages")):
            folder = link.resolve()
            named = _PACKAGES.search(folder.as_posix())
            if named and _is_environment(home := folder.parents[2]):
                return Packages(str(folder), named[1], folder.stat().st_mtime_ns, _base(home))
        folder = (environment / "Lib" / "site-packages").resolve()
        if folder.name == "site-packages" and _is_environment(folder.parents[1]):
            return Packages(str(folder), "", folder.stat().st_mtime_ns)
    except OSError:
        pass
    return None


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta").is_dir()


def _base(environment: Path) -> str:
    program = (environment / "bin" / "python").resolve()
    library = program.parent.parent / "lib"
    is_whole = program.is_file() and any(library.glob("python3*/os.py"))
    return str(program) if is_whole and not library.is_symlink() else ""
