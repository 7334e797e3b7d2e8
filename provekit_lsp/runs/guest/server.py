"""The guest under a system's sandbox, as three generations of processes.

The first keeps packages loaded. The second keeps one version of the project loaded, and the third
runs the batches of one search.
"""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Callable

from . import confinement
from .link import Json
from .pipes import PipeLink
from .python.engine import PythonEngine, add_packages, described
from .timers import SignalTimers

_FINISHED = 113
"""A child's exit status when it has said everything. The user's code may well exit with 0."""


def main(packages: str, is_confined: bool = False) -> None:
    confinement.die_with_parent()
    link = PipeLink()
    try:
        readable = [*_library_paths(), *filter(None, [packages])]
        engine = PythonEngine(link, SignalTimers(), readable)
        confinement.confine(readable, is_inherited=is_confined)
        add_packages(packages)
        while True:
            request = link.receive()
            engine.load([["", name] for name in request["libraries"]])
            if _in_child(link, _keep_project, link, engine, request) != _FINISHED:
                return
    except Exception as error:
        link.send(fault=described(error))


def _keep_project(link: PipeLink, engine: PythonEngine, request: Json) -> None:
    while not request.get("forget"):
        if request["load"] or request["libraries"]:
            engine.load(request["load"])
            link.send(started=True)
        status = _in_child(link, _serve, link, engine, request)
        if status != _FINISHED:
            overran = status == -signal.SIGPROF
            link.send(died="exit" if status >= 0 else "clock" if overran else "crash")
        elif request.get("stay"):
            link.send(left=True)
        request = link.receive()
    link.send(libraries=engine.libraries())


def _serve(link: PipeLink, engine: PythonEngine, request: Json) -> None:
    """The first run after a fork costs as much as a hundred others, so a search keeps its child."""
    confinement.stop_forking()
    while engine.serve(request, may_stay=True) and request.get("stay"):
        if (request := link.receive()).get("leave"):
            return


def _in_child(link: PipeLink, action: Callable[..., None], *arguments: object) -> int:
    # Objects that the collector never visits stay in pages that children share.
    gc.freeze()
    parent = os.getpid()
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        confinement.die_with_parent()
        if os.getppid() == parent:
            action(*arguments)
            os._exit(_FINISHED)
    except Exception as error:
        link.send(fault=described(error))
    finally:
        os._exit(1)


def _library_paths() -> list[str]:
    """Where the interpreter finds libraries. An editable install is left out: it is a project."""
    installed = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    shared = [os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    return [*installed, *shared, os.path.dirname(os.__file__), "/usr/share/zoneinfo"]
