"""`provekit check`."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.formats.results import Results, place
from provekit_lsp.cli.session import (
    Jobs,
    NoCache,
    NoReplay,
    Paths,
    Trust,
    check_files,
    find_files,
    open_analysis,
    require_results,
)
from provekit_lsp.cli.terminal import counted, warn
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.features.baseline import apply_baseline, load_baseline
from provekit_lsp.features.changes import Versions, check_versions
from provekit_lsp.ir.digest import digest
from provekit_lsp.results.placed import shown_path
from provekit_lsp.results.reports import FileReport

_STALE_ENTRIES_NAMED = 10


class Format(StrEnum):
    """Each is a module of `formats/` with a `render` function."""

    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


def check(
    paths: Paths = None,
    format: Annotated[Format, typer.Option(help="How to write the report.")] = Format.TEXT,
    everything: Annotated[
        bool, typer.Option("--all", help="List every check, not only findings.")
    ] = False,
    since: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Only functions changed since REF, and their dependants."),
    ] = None,
    staged: Annotated[
        bool, typer.Option("--staged", help="The same, for the content staged for a commit.")
    ] = False,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Only the I-th of N shares of the files.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Check again on each change.")] = False,
    no_baseline: Annotated[
        bool, typer.Option("--no-baseline", help="Report the baseline's findings too.")
    ] = False,
    exit_zero: Annotated[bool, typer.Option("--exit-zero", help="Exit 0 on findings.")] = False,
    no_cache: NoCache = False,
    no_replay: NoReplay = False,
    trust: Trust = False,
    jobs: Jobs = None,
) -> None:
    """Check files and folders, and report the calls that break them.

    Exits 1 on an error, a warning or code that cannot be read, unless the baseline holds it.

    Examples:
        provekit check
        provekit check --all src/stats.py
        provekit check --since origin/main... --format github
        provekit check --shard 2/4 --format sarif > provekit.sarif
    """
    # `pre-commit run --from-ref` stages nothing, and says in this way what to compare with.
    if staged and since is None and (start := os.environ.get("PRE_COMMIT_FROM_REF")):
        since = f"{start}..."
    scope = _Scope(paths or [Path()], since, staged, _parse_shard(shard or "1/1"))
    with open_analysis(no_cache=no_cache, no_replay=no_replay, trust=trust, jobs=jobs) as analysis:

        def check_once() -> Results:
            results = Results(scope.check(analysis, baseline=not no_baseline), everything)
            _write(results, format)
            return results

        if watch:
            from provekit_lsp.cli.watch import watch_forever

            watch_forever(analysis, scope.paths, check_once)
        elif check_once().has_alarms() and not exit_zero:
            raise typer.Exit(1)


@dataclass(frozen=True)
class _Shard:
    """Files are dealt out by a hash of their path, so each stays with one shard and its cache."""

    index: int
    count: int

    def of(self, files: Sequence[Path]) -> list[Path]:
        if self.count == 1:
            return list(files)
        return [f for f in files if int(digest(shown_path(f)), 16) % self.count == self.index - 1]


@dataclass(frozen=True)
class _Scope:
    paths: list[Path]
    since: str | None
    staged: bool
    shard: _Shard

    @property
    def is_change(self) -> bool:
        return self.staged or self.since is not None

    def check(self, analysis: Analysis, *, baseline: bool) -> list[FileReport]:
        if self.is_change:
            versions = self._versions(analysis)
            return (versions.with_baseline() if baseline else versions).touched()
        reports = check_files(analysis, self.shard.of(find_files(analysis, self.paths)))
        require_results(reports)
        omissions = analysis.omissions(self.paths)
        reports += [each for each in omissions if self.shard.of([each.file])]
        if not baseline:
            return reports
        _warn_of_stale_entries(reports)
        committed = self._last_commit(analysis) if any(map(_has_loose_entry, reports)) else []
        return [apply_baseline(report, committed) for report in reports]

    def _versions(self, analysis: Analysis) -> Versions:
        return check_versions(
            analysis,
            self.paths,
            self.since,
            lambda files, sources: check_files(analysis, self.shard.of(files), sources),
            staged=self.staged,
        )

    def _last_commit(self, analysis: Analysis) -> list[FileReport]:
        try:
            return self._versions(analysis).before
        except AnalysisError:
            return []  # There is no repository around these paths.


def _has_loose_entry(report: FileReport) -> bool:
    """Whether a finding is accepted by an entry that does not say in which ways."""
    loose = load_baseline(report.root).loose
    return bool(loose) and any(check.fingerprint in loose for check in report.checks())


def _parse_shard(text: str) -> _Shard:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise AnalysisError(f"--shard takes I/N with I from 1 to N, as in 2/4, not {text!r}")
    return _Shard(int(match[1]), int(match[2]))


def _write(results: Results, format: Format) -> None:
    print(import_module(f"{__package__}.formats.{format}").render(results), flush=True)
    if format in (Format.JSON, Format.SARIF):
        for path, notice in results.notices():
            warn(f"{place(path, notice.location)}: {notice.message}")


def _warn_of_stale_entries(reports: Sequence[FileReport]) -> None:
    for root in sorted({report.root for report in reports}):
        baseline = load_baseline(root)
        stale = baseline.stale([report for report in reports if report.root == root])
        if not stale:
            continue
        lines = [f"{shown_path(root / each.path)}: {each.function}: {each.rule}" for each in stale]
        if len(lines) > _STALE_ENTRIES_NAMED:
            lines[_STALE_ENTRIES_NAMED:] = ["…"]
        subject = counted(len(stale), "entry no longer applies", "entries no longer apply")
        heading = f"{shown_path(baseline.file)}: {subject}; run `provekit baseline --prune`"
        warn(heading, *lines)
