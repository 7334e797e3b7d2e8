"""What commands share: their common options, and an analysis that shows its progress."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.terminal import progress, warn
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis, Sources, load_user_settings
from provekit_lsp.results.placed import shown_path
from provekit_lsp.results.reports import FileReport, NoticeKind, Stage

Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="PATH", help="Files or folders; by default, this folder."),
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
NoReplay = Annotated[bool, typer.Option("--no-replay", help="Use the solver alone; run no code.")]
Trust = Annotated[
    bool, typer.Option("--trust", help="Let your own interpreter run this project's Python.")
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, metavar="N", help="Workers; by default, one a core."),
]


def open_analysis(
    *, no_cache: bool = False, no_replay: bool = False, trust: bool = False, jobs: int | None = None
) -> Analysis:
    """An analysis with the user's settings. Only the flags that were given override them."""
    flags: dict[str, object] = {}
    if no_cache:
        flags["cache"] = False
    if no_replay:
        flags["replay"] = False
    if trust:
        flags["trust"] = True
    if jobs is not None:
        flags["jobs"] = jobs
    return Analysis(
        load_user_settings(flags),
        folders=[Path.cwd()],
        on_notice=lambda notice: warn(notice.message),
    )


def find_files(analysis: Analysis, paths: Sequence[Path] | None) -> list[Path]:
    files = analysis.discover(paths or [Path()])
    if not files:
        where = ", ".join(map(str, paths)) if paths else "this folder"
        warn(f"no Python, TypeScript or JavaScript files to check in {where}")
    return files


def check_files(
    analysis: Analysis,
    files: Sequence[Path],
    sources: Sources | None = None,
    *,
    until: Stage = Stage.MODEL,
) -> list[FileReport]:
    """The files' final reports, in a stable order."""
    with progress("Checking", len(files)) as advance:
        task = analysis.check(
            files,
            on_report=lambda report: advance() if report.final else None,
            staged=False,
            until=until,
            sources=sources,
        )
        reports = task.result()
    report_model_usage(analysis)
    return sorted(reports, key=lambda report: report.file)


def report_model_usage(analysis: Analysis) -> None:
    if usage := analysis.model_usage():
        warn(f"model: {usage}")


def require_results(reports: Sequence[FileReport]) -> None:
    """If ProveKit itself fails on every file, the fault is not in the code."""
    if any(report.functions for report in reports):
        return
    for report in reports:
        for notice in report.notices:
            if notice.kind is NoticeKind.INTERNAL_ERROR:
                where = shown_path(report.file)
                raise AnalysisError(f"no file could be checked. {where}: {notice.message}")
