"""`provekit observe`."""

from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.session import open_analysis
from provekit_lsp.cli.terminal import counted, warn
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.observe.recording import forget, record


def observe(
    command: Annotated[
        list[str] | None, typer.Argument(metavar="COMMAND", help="What to run, after `--`.")
    ] = None,
    clear: Annotated[
        bool, typer.Option("--clear", help="First forget earlier records, and all cached results.")
    ] = False,
) -> None:
    """Run a command, and record the real arguments of this project's functions.

    Later checks try those first. The records stay in your cache folder. Exits as the command does.

    Examples:
        provekit observe -- pytest
        provekit observe -- node --test
        provekit observe --clear
    """
    if not command and not clear:
        raise AnalysisError("name a command to observe, as in `provekit observe -- pytest`")
    with open_analysis() as analysis:
        workspace = analysis.workspace(Path.cwd())
        if clear:
            forget(analysis, workspace)
        if not command:
            return
        recorded = record(analysis, workspace, command)
    if recorded.calls:
        functions = counted(recorded.functions, "function")
        warn(f"recorded {counted(recorded.calls, 'call')} of {functions}")
    else:
        warn(f"recorded no calls of functions under {workspace.root}")
    raise typer.Exit(recorded.status)
