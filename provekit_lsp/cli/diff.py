"""`provekit diff`."""

from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.formats import diffs
from provekit_lsp.cli.session import Jobs, NoCache, NoReplay, Trust, check_files, open_analysis
from provekit_lsp.cli.terminal import warn
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Task
from provekit_lsp.features.changes import check_versions
from provekit_lsp.features.diff import diff_proofs
from provekit_lsp.results.behaviour import Behaviour


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


def diff(
    ref: Annotated[
        str,
        typer.Argument(metavar="REF", help="A commit; `main...` is where this branch left main."),
    ] = "HEAD",
    format: Annotated[Format, typer.Option(help="Markdown suits a pull request.")] = Format.TEXT,
    everything: Annotated[
        bool, typer.Option("--all", help="Also list new and removed proofs, and contracts.")
    ] = False,
    exit_zero: Annotated[bool, typer.Option("--exit-zero", help="Exit 0 on regressions.")] = False,
    no_cache: NoCache = False,
    no_replay: NoReplay = False,
    trust: Trust = False,
    jobs: Jobs = None,
) -> None:
    """Show what behaves differently than at a git ref, and what newly fails.

    Exits 1 if a proof was lost, or an error, a warning or unreadable code is new.

    Examples:
        provekit diff
        provekit diff origin/main... --format markdown
    """
    with open_analysis(no_cache=no_cache, no_replay=no_replay, trust=trust, jobs=jobs) as analysis:
        versions = check_versions(analysis, [Path()], ref, partial(check_files, analysis))
        earlier = {(report.file, report.text) for report in versions.before}
        edited = [each for each in versions.after if (each.file, each.text) not in earlier]
        comparisons = [(report, analysis.behaviours(report, ref)) for report in edited]
        behaviour = [(report, each) for report, task in comparisons for each in _or_none(task)]
    proofs = replace(diff_proofs(versions.with_baseline()), behaviour=behaviour)
    if format is Format.JSON:
        print(diffs.as_json(proofs, ref))
    else:
        render = diffs.as_text if format is Format.TEXT else diffs.as_markdown
        print(render(proofs, ref, brief=not everything))
    if proofs.has_regression and not exit_zero:
        raise typer.Exit(1)


def _or_none(comparison: Task[tuple[Behaviour, ...]]) -> tuple[Behaviour, ...]:
    try:
        return comparison.result()
    except AnalysisError as error:
        warn(f"the behaviour of a file was not compared: {error}")
        return ()
