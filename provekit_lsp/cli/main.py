"""The `provekit` program. It loads only the command that was asked for."""

import gc
import io
import os
import signal
import sys
from pkgutil import resolve_name
from typing import NoReturn

from provekit_lsp.errors import AnalysisError

_CANNOT_BE_DONE = 2


def main() -> None:
    if sys.argv[1:] in (["lsp"], ["lsp", "--stdio"]):
        serve()
        return

    from provekit_lsp.cli.app import run

    _survive_any_encoding()
    # Reports are many and have no cycles, so collections would take half of a warm check.
    gc.set_threshold(200_000, 50, 50)
    # Unwind on a polite kill as on Ctrl-C, so that workers stop and files are finished.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        run(sys.argv[1] if len(sys.argv) > 1 else None)
    except AnalysisError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        # Python's own exit status for a traceback is 1, which a script would read as findings.
        if os.environ.get("PROVEKIT_DEBUG"):
            raise
        _fail(f"internal error: {error!r}. Set PROVEKIT_DEBUG=1 to see where.")


def serve() -> None:
    """Become `provekit-lsp`. That is another program, so it is started by its name."""
    resolve_name("provekit_lsp.server.main:serve")()


def _survive_any_encoding() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe its legacy code page, which no reader expects.
            is_legacy = sys.platform == "win32" and not stream.isatty()
            stream.reconfigure(encoding="utf-8" if is_legacy else None, errors="backslashreplace")


def _fail(message: str) -> NoReturn:
    from provekit_lsp.cli.terminal import warn

    warn(message)
    sys.exit(_CANNOT_BE_DONE)
