"""A command that starts a guest."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

GUEST = Path(__file__).parent.parent / "guest"

# The guest goes by another name, so that it can run a project called `provekit_lsp`.
_BOOTSTRAP = """\
import sys
del sys.path[0]
guest = sys.modules["_provekit_guest"] = type(sys)("_provekit_guest")
guest.__path__ = [sys.argv[1]]
import importlib, json
module, function = sys.argv[2].split(":")
getattr(importlib.import_module("_provekit_guest." + module), function)(*json.loads(sys.argv[3]))
"""

_NEEDED_ON_WINDOWS = ("SYSTEMROOT", "PROCESSOR_ARCHITECTURE")

ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "LC_ALL": "C",
    "TZ": "UTC",
    "HOME": "/nonexistent",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MPLBACKEND": "agg",
    **{name: os.environ[name] for name in _NEEDED_ON_WINDOWS if name in os.environ},
}


@dataclass(frozen=True, slots=True)
class Launch:
    """`name` is for the user. Guests are shared between launches that are equal, `stamp` too."""

    name: str
    command: tuple[str, ...]
    environment: tuple[tuple[str, str], ...] = ()
    stamp: object = None


def guest_command(interpreter: str, entry: str, *arguments: object) -> tuple[str, ...]:
    """Call a function of the guest, named as `module:function`."""
    return (interpreter, "-s", "-c", _BOOTSTRAP, str(GUEST), entry, json.dumps(arguments))


def private_folder() -> Path:
    """For machine code. The `cache-dir` setting may name a folder that others can write to."""
    return user_cache_path("provekit", appauthor=False) / "sandboxes"
