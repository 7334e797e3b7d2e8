"""The `provekit-lsp` program."""

import argparse
import logging
import os
import sys
from typing import NoReturn

from provekit_lsp import __version__


def main() -> NoReturn:
    parser = argparse.ArgumentParser(
        prog="provekit-lsp", description="ProveKit's language server. An editor starts it."
    )
    parser.add_argument("--stdio", action="store_true", help="speak over stdio (the default)")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    # The specification lets a client pass this. The same number comes with `initialize`.
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    parser.parse_args()
    serve()


def serve() -> NoReturn:
    """Speak the protocol on standard input and output until the editor leaves."""
    from provekit_lsp.server.features import create_server

    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s")
    # pygls warns of every late cancellation, which is ordinary traffic.
    logging.getLogger("pygls").setLevel(logging.ERROR)
    incoming, outgoing = _take_standard_streams()
    server = create_server()
    try:
        server.start_io(os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb"))
    finally:
        server.leave()


def _take_standard_streams() -> tuple[int, int]:
    """Keep the wire private, so that no stray print or child process can touch it."""
    incoming, outgoing = os.dup(sys.stdin.fileno()), os.dup(sys.stdout.fileno())
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return incoming, outgoing
