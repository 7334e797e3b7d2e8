"""`provekit list`, `run`, `summary` and `failed`."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Annotated

import typer

from provekit_lsp.cli.session import (
    Jobs,
    NoCache,
    NoReplay,
    Paths,
    Trust,
    check_files,
    find_files,
    open_analysis,
    report_model_usage,
)
from provekit_lsp.cli.terminal import columns, counted, progress, say, warn
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.features.tracking.ledger import Ledger
from provekit_lsp.features.tracking.rows import Outcome, Row
from provekit_lsp.features.tracking.table import Table, read_table
from provekit_lsp.results.placed import placed_checks, shown_path, why_unchecked
from provekit_lsp.results.reports import FileReport, Stage, Status

CsvFile = Annotated[Path, typer.Option("--csv", metavar="FILE", help="The table of results.")]

_DEFAULT_CSV = Path("provekit-proofs.csv")
_SECONDS_BETWEEN_SAVES = 0.5
_SLOWEST_SHOWN = 5


def list_checks(paths: Paths = None, jobs: Jobs = None) -> None:
    """List what there is to prove, by module. No code is run.

    Examples:
        provekit list src
    """
    with open_analysis(jobs=jobs) as analysis:
        reports = check_files(analysis, find_files(analysis, paths), until=Stage.SOLVER)
    total = 0
    for report in reports:
        rows = [
            (
                f"{p.check.location.start.line + 1:>5}",
                p.function.ref.name,
                p.check.rule,
                p.operation(),
            )
            for p in placed_checks(report)
        ]
        total += len(rows)
        say(f"{shown_path(report.file)} ({counted(len(rows), 'check')})", "bold")
        for line in columns(rows):
            print(line)
        for reason in _what_was_skipped(report):
            say(f"       not checked: {reason}", "yellow")
    print(f"\n{counted(total, 'check')} in {counted(len(reports), 'module')}.")


def run(
    paths: Paths = None,
    csv: CsvFile = _DEFAULT_CSV,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep what passed, unless its code has changed.")
    ] = False,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="S", min=0.001, max=86400, help="Seconds for each function."),
    ] = None,
    no_cache: NoCache = False,
    no_replay: NoReplay = False,
    trust: Trust = False,
    jobs: Jobs = None,
) -> None:
    """Check everything, and write each proof's status to a CSV file as it goes.

    Exits 1 if a row is FAILED, TIMEOUT or ERROR. The baseline does not apply.

    Examples:
        provekit run --timeout 10
        provekit run --resume
    """
    ledger = Ledger(csv, _read(csv) if csv.exists() else Table(), resume=resume)
    with open_analysis(no_cache=no_cache, no_replay=no_replay, trust=trust, jobs=jobs) as analysis:
        _fill(ledger, analysis, find_files(analysis, paths), timeout)
    rows = ledger.recorded()
    _summarise(rows)
    if resume:
        say(f"Skipped {counted(ledger.skipped, 'unchanged proof')} that had passed.")
    say(f"Wrote {csv}.")
    if any(row.outcome.is_failure for row in rows):
        raise typer.Exit(1)


def summary(csv: CsvFile = _DEFAULT_CSV) -> None:
    """Show the last run's counts, its success rate and its slowest functions.

    Examples:
        provekit summary --csv nightly.csv
    """
    rows = _last_run(csv)
    _summarise(rows)
    times: dict[tuple[str, str], float] = defaultdict(float)
    for row in rows:
        times[row.module, row.function or row.proof] += row.seconds
    slowest = sorted(times, key=lambda name: (-times[name], name))[:_SLOWEST_SHOWN]
    if slowest:
        say()
        say("Slowest", "bold")
        print("\n".join(columns((f"{times[name]:7.2f} s", *name) for name in slowest)))


def failed(csv: CsvFile = _DEFAULT_CSV) -> None:
    """Show the last run's failures, timeouts and errors in detail.

    Examples:
        provekit failed --csv nightly.csv
    """
    rows = _last_run(csv)
    failures = [row for row in rows if row.outcome.is_failure]
    for row in failures:
        where = f"{row.module}:{row.line}" if row.line else row.module
        say(f"{row.outcome} {where} {row.proof}", "bold red")
        facts = {
            "": row.message,
            "witness: ": row.witness,
            "confidence: ": row.confidence,
            "judge: ": row.judge_note,
        }
        for label, text in facts.items():
            if text:
                say(f"  {label}{text}")
        say()
    say(f"{len(failures):,} of {counted(len(rows), 'proof')} failed.")


def _what_was_skipped(report: FileReport) -> list[str]:
    if not report.functions:
        return [why_unchecked(report)]
    return [f"{f.ref.name}: {f.reason}" for f in report.functions if f.status is not Status.CHECKED]


def _last_run(csv: Path) -> Sequence[Row]:
    if not csv.exists() or (csv.is_file() and not csv.stat().st_size):
        raise AnalysisError(f"{csv} is missing or empty. `provekit run` writes it")
    return _read(csv).rows


def _read(csv: Path) -> Table:
    table = read_table(csv)
    if table.torn:
        warn(f"{csv}:{table.torn}: the last row was cut short, and is left out")
    return table


def _fill(ledger: Ledger, analysis: Analysis, files: list[Path], timeout: float | None) -> None:
    """Reports arrive on other threads. Only this one writes, so that a failure to is an error."""
    ledger.save()
    arrived: SimpleQueue[FileReport | None] = SimpleQueue()
    task = analysis.check(
        files,
        on_report=lambda report: arrived.put(report) if report.final else None,
        staged=False,
        timeout=timeout,
    )
    task.add_done_callback(lambda _: arrived.put(None))
    with progress("Proving", len(files)) as advance:
        running = True
        while running:
            batch = _next_batch(arrived)
            running = batch[-1] is not None
            for report in filter(None, batch):
                ledger.record(report)
                advance()
            ledger.save()
    task.result()
    ledger.finish()
    report_model_usage(analysis)


def _next_batch(arrived: SimpleQueue[FileReport | None]) -> list[FileReport | None]:
    batch = [arrived.get()]
    deadline = time.monotonic() + _SECONDS_BETWEEN_SAVES
    while batch[-1] is not None and (left := deadline - time.monotonic()) > 0:
        try:
            batch.append(arrived.get(timeout=left))
        except Empty:
            break
    return batch


def _summarise(rows: Sequence[Row]) -> None:
    counts = Counter(row.outcome for row in rows)
    rate = f"{counts[Outcome.SUCCESS] / len(rows):.1%}" if rows else "n/a"
    table = [
        *((outcome, f"{counts[outcome]:>8,}") for outcome in Outcome),
        ("Total", f"{len(rows):>8,}"),
        ("Success rate", f"{rate:>8}"),
    ]
    print("\n".join(columns(table)))
