"""Python under the system's own sandbox: Landlock with seccomp on Linux, Seatbelt on macOS."""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.environment.python_packages import Packages
from provekit_lsp.runs.sandboxes.launch import ENVIRONMENT, Launch, guest_command

_NAMES = {"linux": "Landlock and seccomp", "darwin": "Seatbelt"}
_OLDEST_MINOR = 9
_SECONDS_TO_ANSWER = 30


@cache
def unavailable() -> str:
    """Why this system's sandbox is not believed, or nothing if it has passed its self-test."""
    if sys.platform not in _NAMES:
        return "this system has no sandbox of its own"
    try:
        with tempfile.TemporaryDirectory(prefix="provekit-") as folder:
            Path(folder, "kept").touch()
            done = subprocess.run(
                guest_command(sys.executable, "confinement:self_test", folder),
                cwd="/",
                env=ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=_SECONDS_TO_ANSWER,
            )
    except (OSError, subprocess.SubprocessError) as error:
        return f"its self-test could not be run: {error}"
    verdict = done.stdout.strip()
    return "" if verdict == "confined" else verdict or "its self-test failed"


def launch(conditions: RunConditions) -> Launch:
    packages = conditions.packages
    folder = packages.folder if packages else ""
    own = conditions.interpreter or sys.executable
    if conditions.interpreter or not packages or not _needs_its_own_python(packages):
        return _named(own, guest_command(own, "server:main", folder), conditions)
    # The project could have put any program there, so that starts inside the sandbox.
    inner = guest_command(packages.interpreter, "server:main", folder, True)
    outer = guest_command(own, "confinement:start_python", inner, folder)
    return _named(packages.interpreter, outer, conditions)


def _needs_its_own_python(packages: Packages) -> bool:
    minor = int(packages.version.partition(".")[2] or 0)
    return bool(packages.interpreter) and _OLDEST_MINOR <= minor != sys.version_info.minor


def _named(interpreter: str, command: tuple[str, ...], conditions: RunConditions) -> Launch:
    return Launch(f"{interpreter}, under {_NAMES[sys.platform]}", command, (), conditions.packages)
