"""Which Python runs a project's code, and with which packages."""

import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from provekit_lsp.environment.programs import find_program
from provekit_lsp.environment.python_packages import Packages

_OLDEST_MINOR = 9
_SECONDS_TO_ANSWER = 10


@dataclass(frozen=True, slots=True)
class Interpreter:
    """`packages` come ahead of its own, and are first read once it is confined."""

    path: str = sys.executable
    packages: Packages | None = None


def for_packages(packages: Packages | None) -> Interpreter:
    """Never the environment's own program, which the project could have put there."""
    own = "{}.{}".format(*sys.version_info)
    if packages is None or packages.version == own:
        return Interpreter(sys.executable, packages)
    return Interpreter(_installed(packages.version) or sys.executable, packages)


@cache
def _installed(version: str) -> str:
    """The base interpreter behind whatever shim or virtual environment is on PATH."""
    found = find_program(f"python{version}")
    if found is None or int(version.partition(".")[2]) < _OLDEST_MINOR:
        return ""
    if (Path(found).parent.parent / "pyvenv.cfg").exists():
        return _outside_environments(Path(found).resolve())
    command = [found, "-I", "-S", "-c", "import sys; print(sys.executable)"]
    try:
        done = subprocess.run(
            command, cwd="/", capture_output=True, text=True, timeout=_SECONDS_TO_ANSWER, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.strip()


def _outside_environments(program: Path) -> str:
    return "" if (program.parent.parent / "pyvenv.cfg").exists() else str(program)
