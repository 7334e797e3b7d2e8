"""The warm process: it confines itself, keeps loaded code, and forks a child for each batch."""

from __future__ import annotations

import gc
import os
import sys
from importlib import import_module

from . import confine
from .link import Engine, HostLink, Json

_FINISHED = 113
"""A child's exit status when it has said everything. The user's code may well exit with 0."""

_SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")


def main(engine_name: str, confined: bool, packages: str) -> None:
    confine.die_with_parent()
    link = HostLink()
    try:
        _keep_warm(link, engine_name, confined, packages)
    except Exception as error:
        link.send(fault=_described(error))


def _keep_warm(link: HostLink, engine_name: str, confined: bool, packages: str) -> None:
    readable = [*_library_paths(), *filter(None, [packages])]
    engine: Engine = import_module(f".{engine_name}.engine", __package__).create(link, readable)
    sys.dont_write_bytecode = True
    confine.limit_resources()
    child_filter = confine.confine(readable) if confined else b""
    if packages and confined:
        # As a plain entry of the path, so that no `.pth` file is run.
        installed = (at for at, path in enumerate(sys.path) if path.endswith("-packages"))
        sys.path.insert(next(installed, len(sys.path)), packages)
    while True:
        request = link.receive()
        if request["load"]:
            engine.load(request["load"])
            link.send(started=True)
        # Objects that the collector never visits stay in pages that children share.
        gc.freeze()
        parent = os.getpid()
        child = os.fork()
        if not child:
            _serve(link, engine, request, parent, child_filter)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != _FINISHED:
            link.send(died=status)


def _serve(link: HostLink, engine: Engine, request: Json, parent: int, child_filter: bytes) -> None:
    try:
        confine.die_with_parent()
        if os.getppid() != parent:
            return
        if child_filter:
            confine.install(child_filter)
        overruns = request["overruns"]
        for job in request["jobs"]:
            run = engine.run(job, request["options"])
            link.post(run=run)
            overruns -= run.get("overran", False)
            if not overruns or run.get("spoilt"):
                break
        files = engine.files(request["paths"])
        link.send(done=engine.loaded(), files=files, entered=engine.entered())
        os._exit(_FINISHED)
    except Exception as error:
        link.send(fault=_described(error))
    finally:
        os._exit(1)


def _described(error: Exception) -> str:
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    place = (
        f"{os.path.basename(entry.tb_frame.f_code.co_filename)}:{entry.tb_lineno}" if entry else ""
    )
    return f"{type(error).__name__}: {error} ({place})"


def _library_paths() -> list[str]:
    """Where the interpreter finds libraries. An editable install is left out: it is a project."""
    installed = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    shared = [os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix)]
    shared += [os.path.dirname(os.__file__)]
    return [*installed, *shared, *_SYSTEM_LIBRARIES, "/usr/share/zoneinfo"]
