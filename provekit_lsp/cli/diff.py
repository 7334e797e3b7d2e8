"""`provekit diff`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.formats import diffs
from provekit_lsp.cli.session import Jobs, NoCache, NoReplay, Trust, check_files, open_analysis
from provekit_lsp.features.changes import check_versions
from provekit_lsp.features.diff import diff_proofs


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


_RENDERERS = {
    Format.TEXT: diffs.as_text,
    Format.JSON: diffs.as_json,
    Format.MARKDOWN: diffs.as_markdown,
}


def diff(
    ref: Annotated[
        str,
        typer.Argument(metavar="REF", help="A commit; `main...` is where this branch left main."),
    ] = "HEAD",
    format: Annotated[Format, typer.Option(help="Markdown suits a pull request.")] = Format.TEXT,
    exit_zero: Annotated[bool, typer.Option("--exit-zero", help="Exit 0 on regressions.")] = False,
    no_cache: NoCache = False,
    no_replay: NoReplay = False,
    trust: Trust = False,
    jobs: Jobs = None,
) -> None:
    """Show how the proofs and derived contracts under this folder differ from a git ref.

    Exits 1 if a proof was lost, or an error, a warning or unreadable code is new.

    Examples:
        provekit diff
        provekit diff origin/main... --format markdown
    """
    with open_analysis(no_cache=no_cache, no_replay=no_replay, trust=trust, jobs=jobs) as analysis:
        versions = check_versions(analysis, [Path()], ref, partial(check_files, analysis))
    proofs = diff_proofs(versions.with_baseline())
    print(_RENDERERS[format](proofs, ref))
    if proofs.has_regression and not exit_zero:
        raise typer.Exit(1)
