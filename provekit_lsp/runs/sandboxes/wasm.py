"""CPython in WebAssembly, which is the same sandbox on every system. It is built once."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path

from provekit_lsp.environment.python_packages import Packages
from provekit_lsp.ir.runs import Cause, Stopped
from provekit_lsp.runs.sandboxes.launch import GUEST, Launch, private_folder

_SECONDS_TO_BUILD = 900
_HOST = "provekit_lsp.runs.sandboxes.wasm_host"


def launch(packages: Packages | None) -> Launch | Stopped:
    if reason := build():
        return Stopped(Cause.UNCONFINED, f"runs cannot be confined, as {reason}")
    # The guest has no user site and no environment, either of which may be where ProveKit is.
    path = (("PYTHONPATH", os.pathsep.join(filter(os.path.isabs, sys.path))),)
    command = (sys.executable, "-P", "-m", _HOST, "serve", str(_image()))
    folder = packages.folder if packages else ""
    return Launch("CPython in WebAssembly", (*command, folder), path, packages)


def is_built() -> bool:
    return _image().is_file()


@cache
def build() -> str:
    """Make the image unless it is there. Returns why that failed, or nothing."""
    if is_built():
        return ""
    try:
        private_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=private_folder()) as folder:
            unwanted = shutil.ignore_patterns("__pycache__", "javascript")
            shutil.copytree(GUEST, Path(folder, "_provekit_guest"), ignore=unwanted)
            done = subprocess.run(
                (sys.executable, "-P", "-m", _HOST, "build", folder),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_SECONDS_TO_BUILD,
            )
            if done.returncode:
                last = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
                return f"the WebAssembly sandbox could not be built: {last}"
            for outdated in private_folder().glob("*.cwasm"):
                if outdated != _image():
                    outdated.unlink(missing_ok=True)
            Path(folder, "guest.cwasm").replace(_image())
    except (OSError, subprocess.SubprocessError) as error:
        # Another process may have finished first, and have the image open.
        return "" if is_built() else f"the WebAssembly sandbox could not be built: {error}"
    return ""


@cache
def _image() -> Path:
    digest = blake2b(f"{version('wasmtime')} {version('componentize-py')}".encode(), digest_size=8)
    for file in (*sorted(GUEST.rglob("*.py")), Path(__file__).with_name("wasm_host.py")):
        digest.update(file.read_bytes())
    return private_folder() / f"python-{digest.hexdigest()}.cwasm"
