"""`provekit check` on real code."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.speed import samples
from benchmarks.speed.bench import OUR_PROGRAMS, Bench, Row, duration, resident_megabytes

_SOLVER_ONLY = ("--no-replay", "--jobs", "2")


@dataclass(frozen=True)
class Taken:
    seconds: float
    megabytes: float
    output: bytes


def check(bench: Bench) -> Iterator[Row]:
    cold, warm = bench.once(_cold_and_warm, bench.lines, _SOLVER_ONLY)
    yield _against_basedpyright(bench, "replay off", cold, at_most=3)
    yield _against_cold(warm, cold)


def replay(bench: Bench) -> Iterator[Row]:
    cold, warm = bench.once(_cold_and_warm, bench.lines, ("--jobs", "2"))
    yield _against_basedpyright(bench, "replay on", cold, at_most=8)
    yield _against_cold(warm, cold)


def jobs(bench: Bench) -> Iterator[Row]:
    lines = bench.lines // 10
    two, _ = bench.once(_cold_and_warm, lines, _SOLVER_ONLY)
    one, _ = bench.once(_cold_and_warm, lines, ("--no-replay", "--jobs", "1"))
    measure = f"Two jobs, {bench.once(_project, lines)[1]:,} lines"
    against, ratio = f"one job {duration(one.seconds)}", one.seconds / two.seconds
    yield Row(measure, duration(two.seconds), against, ratio, at_least=1.6)


def growth(bench: Bench) -> Iterator[Row]:
    """The whole against its own tenths, since a line of one module costs many of another."""
    whole, _ = bench.once(_cold_and_warm, bench.lines, _SOLVER_ONLY)
    tenths = []
    for modules in samples.split_evenly(samples.library_sample(bench.lines), 10):
        root = bench.folder()
        samples.copy_library(root, modules)
        tenths.append(_cold(check_command(_SOLVER_ONLY), root, bench.environment()))
    size = f"{bench.once(_project, bench.lines)[1]:,} lines"
    seconds = fmean(tenth.seconds for tenth in tenths)
    against, ratio = f"a tenth of them {duration(seconds)}", whole.seconds / seconds
    yield Row(f"Time for {size}", duration(whole.seconds), against, ratio, at_most=10)
    megabytes = fmean(tenth.megabytes for tenth in tenths)
    against, ratio = f"a tenth of them {megabytes:.0f} MB", whole.megabytes / megabytes
    yield Row(f"Memory for {size}", f"{whole.megabytes:.0f} MB", against, ratio, at_most=10)


def _against_basedpyright(bench: Bench, mode: str, ours: Taken, at_most: float) -> Row:
    theirs = bench.once(_basedpyright)
    measure = f"Cold check of {bench.once(_project, bench.lines)[1]:,} lines, {mode}"
    against, ratio = f"basedpyright {duration(theirs.seconds)}", ours.seconds / theirs.seconds
    return Row(measure, duration(ours.seconds), against, ratio, at_most=at_most)


def _against_cold(warm: Taken, cold: Taken) -> Row:
    against, ratio = f"cold {duration(cold.seconds)}", cold.seconds / warm.seconds
    return Row("Warm check of the same", duration(warm.seconds), against, ratio, at_least=50)


def _project(bench: Bench, lines: int) -> tuple[Path, int]:
    root = bench.folder()
    return root, samples.copy_library(root, samples.library_sample(lines))


def _basedpyright(bench: Bench) -> Taken:
    command = [str(bench.peers / "basedpyright"), "--pythonpath", sys.executable, "--outputjson"]
    taken = timed(command, bench.once(_project, bench.lines)[0], bench.environment())
    if not json.loads(taken.output)["summary"]["filesAnalyzed"]:
        raise RuntimeError("basedpyright checked nothing")
    return taken


def _cold_and_warm(bench: Bench, lines: int, flags: tuple[str, ...]) -> tuple[Taken, Taken]:
    root, environment = bench.once(_project, lines)[0], bench.environment()
    command = check_command(flags)
    return _cold(command, root, environment), timed(command, root, environment)


def check_command(flags: Sequence[str]) -> list[str]:
    return [str(OUR_PROGRAMS / "provekit"), "check", "--format", "sarif", *flags]


def _cold(command: Sequence[str], root: Path, environment: Mapping[str, str]) -> Taken:
    cold = timed(command, root, environment)
    (run,) = json.loads(cold.output)["runs"]
    if not run["properties"]["checked"]:
        raise RuntimeError("ProveKit solved nothing in a cold check")
    for notice in run["invocations"][0]["toolExecutionNotifications"]:
        if notice["properties"]["kind"] in ("internal-error", "timeout"):
            where = notice["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
            print(f"{where}: {notice['message']['text']}", file=sys.stderr)
    return cold


def timed(command: Sequence[str], root: Path, environment: Mapping[str, str]) -> Taken:
    peak, started = 0.0, time.perf_counter()
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(command, cwd=root, env=environment, stdout=output) as process,
    ):
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
            peak = max(peak, resident_megabytes(process.pid))
        seconds = time.perf_counter() - started
        if process.returncode not in (0, 1):
            raise RuntimeError(f"{command} ended with status {process.returncode}")
        output.seek(0)
        return Taken(seconds, peak, output.read())
