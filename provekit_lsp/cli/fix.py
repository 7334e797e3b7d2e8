"""`provekit fix`."""

from difflib import unified_diff
from typing import Annotated

import typer

from provekit_lsp.cli.session import Jobs, Paths, Trust, check_files, find_files, open_analysis
from provekit_lsp.cli.terminal import counted, paint, warn
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.mending import Mended, mend, save
from provekit_lsp.results.placed import shown_path
from provekit_lsp.results.reports import ReportedCheck, Stage


def fix(
    paths: Paths = None,
    diff: Annotated[
        bool, typer.Option("--diff", help="Print a patch, and change nothing.")
    ] = False,
    trust: Trust = False,
    jobs: Jobs = None,
) -> None:
    """Apply the repairs that make a failing input work and leave the others as they were.

    Repairs that refuse an input are only listed. Exits 1 if a finding is left, or with --diff, if
    there is any.

    Examples:
        provekit fix --diff
        provekit fix src/cart.ts
    """
    with open_analysis(trust=trust, jobs=jobs) as analysis:
        if not analysis.user.replay:
            raise AnalysisError("fix has to run the code, but `replay` is off in your settings")
        reports = check_files(analysis, find_files(analysis, paths), until=Stage.RUNS)
        results = [mend(analysis, report) for report in reports]
    # With --diff, standard output is the patch alone.
    tell = warn if diff else print
    for each in results:
        if each.applied:
            print(_patch(each), end="") if diff else save(each)
        for check, repair in each.applied:
            tell(paint(f"{_place(each, check)}: {repair.title}"))
        for check, offers in each.left:
            listed = "".join(f"\n    not applied: {offer.title}" for offer in offers)
            tell(paint(f"{_place(each, check)}: left: {check.message}") + listed)
    applied, left = sum(len(it.applied) for it in results), sum(len(it.left) for it in results)
    tell(f"{counted(applied, 'repair')} {'found' if diff else 'applied'}, {left:,} left.")
    if left or (diff and applied):
        raise typer.Exit(1)


def _place(mended: Mended, check: ReportedCheck) -> str:
    return f"{shown_path(mended.report.file)}:{check.location.start.line + 1}"


def _patch(mended: Mended) -> str:
    path = shown_path(mended.report.file)
    texts = (mended.report.text, mended.text)
    old, new = ([line.decode() for line in text.splitlines(keepends=True)] for text in texts)
    lines = unified_diff(old, new, f"a/{path}", f"b/{path}")
    return "".join(
        it if it.endswith("\n") else f"{it}\n\\ No newline at end of file\n" for it in lines
    )
