"""What a person at an editor waits for."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from benchmarks.speed import samples
from benchmarks.speed.bench import (
    OUR_PROGRAMS,
    Bench,
    Row,
    cpu_seconds,
    duration,
    resident_megabytes,
)
from benchmarks.speed.client import Client, Message

_EMPTY_SERVER = "from pygls.lsp.server import LanguageServer; LanguageServer('x', '1').start_io()"
_SMALL, _LARGE = 40, 400
_MEMORY_LIMIT = 600
_IDLE_SECONDS = 5


def start(bench: Bench) -> Iterator[Row]:
    times: dict[str, list[float]] = {"provekit": [], "empty": []}
    for _ in range(bench.rounds):
        for tool, taken in times.items():
            with connect(bench, tool, bench.folder()) as client:
                taken.append(client.seconds_to_start)
    ours, empty = median(times["provekit"]), median(times["empty"])
    against = f"empty pygls server {duration(empty)}"
    yield Row("Reply to `initialize`", duration(ours), against, ours / empty, at_most=1.5)


def save(bench: Bench) -> Iterator[Row]:
    for functions in (_SMALL, _LARGE):
        ours = bench.once(_save_times, "provekit", functions)
        for peer, target in (("CrossHair", 20), ("basedpyright", 3)):
            theirs = bench.once(_save_times, peer, functions)
            measure = f"Save to diagnostic, {functions} functions"
            against, ratio = f"{peer} {spread(theirs)}", median(theirs) / median(ours)
            yield Row(measure, spread(ours), against, ratio, at_least=target)
    small, large = (median(bench.once(_save_times, "provekit", n)) for n in (_SMALL, _LARGE))
    against = f"{_SMALL} functions {duration(small)}"
    yield Row("Save in ten times the file", duration(large), against, large / small, at_most=2)


def busy(bench: Bench) -> Iterator[Row]:
    """Hovers and lenses, while every worker is checking the workspace."""
    theirs = median(bench.once(_save_times, "basedpyright", _SMALL))
    root = bench.folder()
    samples.copy_library(root, samples.library_sample(bench.lines))
    with connect(bench, "provekit", root) as client:
        document = {"textDocument": {"uri": _open_sample(client, root, _SMALL).as_uri()}}
        position = {"position": {"line": samples.broken_line(_SMALL), "character": 12}}
        check = client.begin("workspace/executeCommand", {"command": "provekit.checkWorkspace"})
        time.sleep(2)
        for name, method, params in (
            ("Hover", "textDocument/hover", document | position),
            ("Lenses", "textDocument/codeLens", document),
        ):
            times = [_answer_time(client, method, params) for _ in range(5 * bench.rounds)]
            against, ratio = f"basedpyright's save {duration(theirs)}", median(times) / theirs
            yield Row(f"{name} during a workspace check", spread(times), against, ratio, None, 0.1)
        peak = resident_megabytes(client.pid)
        while not client.is_answered(check):
            time.sleep(0.5)
            peak = max(peak, resident_megabytes(client.pid))
        yield _memory_row(f"Peak memory of a workspace check, {bench.lines:,} lines", peak)


def memory(bench: Bench) -> Iterator[Row]:
    root, sizes = bench.folder(), []
    with connect(bench, "provekit", root) as client:
        file = _open_sample(client, root, _SMALL)
        for edit in range(1, bench.saves + 1):
            _edit(client, file, _SMALL, edit, broken=edit % 2 == 0)
            if edit % max(bench.saves // 20, 1) == 0:
                client.settle(10)
                sizes.append(resident_megabytes(client.pid))
        time.sleep(2)
        before = cpu_seconds(client.pid)
        time.sleep(_IDLE_SECONDS)
        idle = cpu_seconds(client.pid) - before
    yield _memory_row(f"Peak memory over {bench.saves:,} saves", max(sizes))
    early, late = sizes[len(sizes) // 4], sizes[-1]
    against = f"after a quarter of them {early:.0f} MB"
    yield Row("Memory after the last save", f"{late:.0f} MB", against, late / early, at_most=1.1)
    against = f"{_IDLE_SECONDS} s of waiting"
    yield Row("CPU time when idle", duration(idle), against, idle / _IDLE_SECONDS, at_most=0.002)


def _save_times(bench: Bench, tool: str, functions: int) -> list[float]:
    """Mend the function, let the server rest, then break it anew and time its diagnostic."""
    root, times = bench.folder(), []
    # CrossHair takes seconds for each save, so fewer of them are timed.
    rounds = max(bench.rounds * 10 // functions, 2) if tool == "CrossHair" else bench.rounds
    rest = 1 if tool == "CrossHair" else 60
    with connect(bench, tool, root) as client:
        file = _open_sample(client, root, functions)
        client.settle(rest)
        for edit in range(1, rounds + 1):
            _edit(client, file, functions, edit, broken=False)
            client.settle(rest)
            times.append(_edit(client, file, functions, edit, broken=True))
            client.settle(rest)
    return times


def _edit(client: Client, file: Path, functions: int, edit: int, *, broken: bool) -> float:
    text = samples.module(functions, edit, broken=broken)
    started = time.perf_counter()
    client.save(file, text)
    client.await_diagnostic(file, samples.broken_line(functions), present=broken)
    return time.perf_counter() - started


def _open_sample(client: Client, root: Path, functions: int) -> Path:
    file = root / "sample.py"
    client.open(file, samples.module(functions, 0, broken=True))
    client.await_diagnostic(file, samples.broken_line(functions), present=True)
    return file


def _answer_time(client: Client, method: str, params: Message) -> float:
    time.sleep(0.05)
    started = time.perf_counter()
    if not client.request(method, params):
        raise RuntimeError(f"{method} gave nothing")
    return time.perf_counter() - started


def connect(bench: Bench, tool: str, root: Path, env: dict[str, str] | None = None) -> Client:
    commands: dict[str, list[object]] = {
        "provekit": [OUR_PROGRAMS / "provekit-lsp"],
        "empty": [sys.executable, "-c", _EMPTY_SERVER],
        "CrossHair": [bench.peers / "crosshair", "server"],
        "basedpyright": [bench.peers / "basedpyright-langserver", "--stdio"],
        "tsc": [bench.peers.parent / "node_modules/.bin/tsc", "--lsp", "--stdio"],
    }
    return Client(commands[tool], root, env or bench.environment())


def _memory_row(measure: str, megabytes: float) -> Row:
    ratio = megabytes / _MEMORY_LIMIT
    return Row(measure, f"{megabytes:.0f} MB", f"{_MEMORY_LIMIT} MB", ratio, at_most=1)


def spread(times: list[float]) -> str:
    return f"{duration(median(times))} (p95 {duration(slow_end(times))})"


def slow_end(times: list[float]) -> float:
    return quantiles(times, n=20, method="inclusive")[-1]
