"""`provekit principles`."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.session import (
    Paths,
    Trust,
    check_files,
    find_files,
    open_analysis,
    report_model_usage,
)
from provekit_lsp.cli.terminal import columns, counted, paint, say
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import suggestion
from provekit_lsp.features.principle_statistics import Standing, State, survey
from provekit_lsp.results.placed import shown_path
from provekit_lsp.results.reports import Stage
from provekit_lsp.rules.principles.principle import render

_JSON_VERSION = 1
_HEADINGS = ("principle", "origin", "state", "uses", "proofs", "violations", "errors")

app = typer.Typer()


@app.callback(invoke_without_command=True)
def principles(
    context: typer.Context,
    including_off: Annotated[
        bool, typer.Option("--all", help="Also try the principles that are off.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how each principle fares on this project, and retire those that only give errors.

    Exits 1 if one of the project's own principles fails its teaching example.
    """
    if context.invoked_subcommand is not None:
        return
    with open_analysis() as analysis:
        workspace = analysis.workspace(Path())
        standings = survey(analysis, workspace, including_off=including_off)
    origins = {
        it.id: "learned" if it.learned else "project" for it in workspace.settings.registry.own
    }
    rows = [(each, origins.get(each.principle.id, "shipped")) for each in standings]
    (_print_json if as_json else _print_table)(rows)
    if any(each.state is State.INVALID for each in standings):
        raise typer.Exit(1)


@app.command()
def show(name: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Print a principle as a file, with its teaching example."""
    with open_analysis() as analysis:
        known = {each.id: each for each in analysis.workspace(Path()).settings.registry.principles}
    if name not in known:
        raise AnalysisError(f"`{name}` is not a principle. {suggestion(name, known)}")
    for line in render(known[name]).rstrip("\n").split("\n"):
        say(line)


@app.command()
def learn(paths: Paths = None, trust: Trust = False) -> None:
    """Have the model propose principles from reproduced findings, and keep those that validate."""
    from provekit_lsp.features.review import learning  # Only this command needs the model's code.

    with open_analysis(trust=trust) as analysis:
        model = analysis.model()
        if model is None:
            raise AnalysisError("learning needs a model: set PROVEKIT_MODEL")
        reports = check_files(analysis, find_files(analysis, paths), until=Stage.RUNS)
        seen = kept = 0
        for proposal in learning.learn(analysis, model.client, reports):
            place = f"{proposal.finding.path()}:{proposal.finding.check.location.start.line + 1}"
            result = f"kept {shown_path(proposal.file)}" if proposal.file else proposal.refusal
            say(f"{place}: {result}")
            seen, kept = seen + 1, kept + bool(proposal.file)
        say(f"Learned {counted(kept, 'principle')} from {counted(seen, 'reproduced finding')}.")
        report_model_usage(analysis)


def _print_table(rows: list[tuple[Standing, str]]) -> None:
    table = [
        (it.principle.id, origin, it.state, *map(str, astuple(it.tally) if it.tally else "----"))
        for it, origin in rows
    ]
    print("\n".join(columns([_HEADINGS, *table])))
    notes = [f"{it.principle.id} is {it.state}: {it.note}." for it, _ in rows if it.note]
    if notes:
        print("", *map(paint, notes), sep="\n")


def _print_json(rows: list[tuple[Standing, str]]) -> None:
    listed = [
        {"id": it.principle.id, "origin": origin, "state": it.state, "note": it.note}
        | (asdict(it.tally) if it.tally else {})
        for it, origin in rows
    ]
    print(json.dumps({"version": _JSON_VERSION, "principles": listed}, indent=2))
