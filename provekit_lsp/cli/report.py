"""`provekit report`."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.formats.results import Results
from provekit_lsp.cli.formats.text import totals
from provekit_lsp.cli.session import (
    Jobs,
    NoCache,
    NoReplay,
    Paths,
    Trust,
    check_files,
    find_files,
    open_analysis,
)
from provekit_lsp.cli.terminal import columns, say
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import language_of
from provekit_lsp.features.atomic import replace_file
from provekit_lsp.features.baseline import apply_baseline
from provekit_lsp.features.html_report.page import render
from provekit_lsp.ir.proofs import Verdict


def report(
    paths: Paths = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write one self-contained page, source included."),
    ] = None,
    no_cache: NoCache = False,
    no_replay: NoReplay = False,
    trust: Trust = False,
    jobs: Jobs = None,
) -> None:
    """Show how much is proven, by file and by rule.

    Examples:
        provekit report
        provekit report --html provekit.html src
    """
    if html and (html.is_dir() or language_of(html.name)):
        raise AnalysisError(f"--html takes the page to write, as in report.html, not {html}")
    with open_analysis(no_cache=no_cache, no_replay=no_replay, trust=trust, jobs=jobs) as analysis:
        reports = check_files(analysis, find_files(analysis, paths))
    results = Results([apply_baseline(each) for each in reports], everything=True)
    if html:
        page = render(results.reports, title=Path.cwd().name, totals=" ".join(totals(results)))
        replace_file(html, page)
        say(f"Wrote {html}.")
    else:
        _show_coverage(results)
    print(*totals(results), sep="\n")


def _show_coverage(results: Results) -> None:
    by_file: dict[str, Counter[Verdict]] = defaultdict(Counter)
    by_rule: dict[str, Counter[Verdict]] = defaultdict(Counter)
    for placed in results.listed():
        by_file[placed.path()][placed.check.verdict] += 1
        by_rule[placed.check.rule][placed.check.verdict] += 1
    for heading, groups in (("File", by_file), ("Rule", by_rule)):
        if groups:
            print(*_coverage_table(heading, groups), "", sep="\n")


def _coverage_table(heading: str, groups: Mapping[str, Counter[Verdict]]) -> list[str]:
    rows = [[heading, *(verdict.title() for verdict in Verdict), "Coverage"]]
    for name, counts in sorted(groups.items()):
        share = 100 * counts[Verdict.PROVEN] // counts.total()
        rows.append([name, *(f"{counts[v]:>{len(v)},}" for v in Verdict), f"{share:>7}%"])
    return columns(rows)
