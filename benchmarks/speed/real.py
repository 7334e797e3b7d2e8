"""Opens and saves in real files, with a person's pauses between them."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import Bench, Row, duration
from benchmarks.speed.client import Client
from benchmarks.speed.editor import connect, slow_end, spread
from benchmarks.speed.planting import Place, Planter
from provekit_lsp.environment.python_packages import INSTALL_FOLDERS

_MODULES = ("httpx._client", "configparser")
_LIBRARY = "node_modules/zod/src/v4/core/util.ts"
_INSTALLED = ("node_modules", ".venv")
_PAUSE_SECONDS = 2
_PATIENCE_SECONDS = 30
_REST_SECONDS = 120


@dataclass
class _Times:
    opens: list[float] = field(default_factory=list)
    findings: list[float] = field(default_factory=list)
    ends: list[float] = field(default_factory=list)
    harmless: float = 0.0


def real(bench: Bench) -> Iterator[Row]:
    for origin in bench.files or (*map(_source, _MODULES), bench.peers.parent / _LIBRARY):
        peer = "basedpyright" if origin.suffix == ".py" else "tsc"
        ours, theirs = (_times(bench, tool, origin) for tool in ("provekit", peer))
        save = median(theirs.findings)
        measure, against = (
            f"Save to its finding, {origin.name}",
            f"{peer} {spread(theirs.findings)}",
        )
        yield Row(measure, spread(ours.findings), against, median(ours.findings) / save, None, 0.33)
        for measure, own, other, most in (
            ("The same, 95th percentile", slow_end(ours.findings), slow_end(theirs.findings), 1),
            ("Save to the end of its work", median(ours.ends), save, 3),
            ("An unused import, to the end of its work", ours.harmless, theirs.harmless, 1),
            ("First open to a finding", ours.opens[0], theirs.opens[0], 1.5),
            ("Second open to a finding", ours.opens[1], theirs.opens[1], 0.3),
        ):
            against = f"{peer} {duration(other)}"
            yield Row(f"{measure}, {origin.name}", duration(own), against, own / other, None, most)


def _times(bench: Bench, tool: str, origin: Path) -> _Times:
    root, environment, times = bench.folder(), bench.environment(), _Times()
    file = _copy(origin, root)
    planter = Planter(file.read_text(), file.suffix)
    first, *places = planter.places(bench.rounds // 2 + 1)
    for is_last in (False, True):
        with connect(bench, tool, root, environment) as client:
            started = time.perf_counter()
            client.open(file, planter.broken(first, 0))
            times.opens.append(_until_found(client, file, first, started))
            client.settle(_REST_SECONDS)
            if is_last:
                _edit(client, file, planter, places, times)
    return times


def _edit(client: Client, file: Path, planter: Planter, places: list[Place], times: _Times) -> None:
    for number, place in enumerate(places, 1):
        _save(client, file, planter.text)
        time.sleep(_PAUSE_SECONDS)
        started = time.perf_counter()
        client.save(file, planter.broken(place, number))
        times.findings.append(_until_found(client, file, place, started))
        times.ends.append(client.settle(_REST_SECONDS) - started)
    _save(client, file, planter.text)
    times.harmless = _save(client, file, planter.with_unused_import())


def _until_found(client: Client, file: Path, place: Place, started: float) -> float:
    """A finding that does not come counts as the whole wait."""
    with suppress(TimeoutError):
        client.await_diagnostic(file, place.line, present=True, seconds=_PATIENCE_SECONDS)
    return time.perf_counter() - started


def _save(client: Client, file: Path, text: str) -> float:
    started = time.perf_counter()
    client.save(file, text)
    client.pull(file)
    return client.settle(_REST_SECONDS) - started


def _source(module: str) -> Path:
    spec = find_spec(module)
    assert spec and spec.origin
    return Path(spec.origin)


def _copy(origin: Path, root: Path) -> Path:
    """The file's whole project is copied, or else its package. Installed packages are linked."""
    marked = (
        it for it in origin.parents if (it / ".git").exists() or (it / "package.json").exists()
    )
    packages = [it for it in origin.parents if (it / "__init__.py").exists()]
    is_installed = any(origin.is_relative_to(it) for it in (sys.prefix, sys.base_prefix))
    is_installed |= any(it.name in INSTALL_FOLDERS for it in origin.parents)
    project = None if is_installed else next(marked, None)
    if project is None and not packages:
        return Path(shutil.copy(origin, root))
    top, target = (project, root) if project else (packages[-1], root / packages[-1].name)
    left_out = shutil.ignore_patterns("__pycache__", ".git", *_INSTALLED)
    shutil.copytree(top, target, ignore=left_out, dirs_exist_ok=True)
    for name in _INSTALLED:
        if (top / name).exists():
            (target / name).symlink_to(top / name)
    return target / origin.relative_to(top)
