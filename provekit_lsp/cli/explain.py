"""`provekit explain`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.formats.results import place
from provekit_lsp.cli.formats.text import VERDICT_STYLES, excerpt
from provekit_lsp.cli.session import NoCache, NoReplay, Trust, check_files, open_analysis
from provekit_lsp.cli.terminal import counted, paint, say
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.baseline import apply_baseline
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.results.placed import Placed, why_unchecked
from provekit_lsp.results.reports import FileReport, FunctionReport, ReportedCheck
from provekit_lsp.results.wording import Explanation, explain_check, explain_function, worst_first

_PLACE = re.compile(r"(?P<file>.+?):(?P<line>\d{1,9})(:\d+)?:?")


def explain(
    target: Annotated[str, typer.Argument(metavar="FILE:LINE", help="Any line of a function.")],
    smt: Annotated[
        bool, typer.Option("--smt", help="Print the solver's queries as SMT-LIB instead.")
    ] = False,
    no_cache: NoCache = False,
    no_replay: NoReplay = False,
    trust: Trust = False,
) -> None:
    """Show the evidence for the checks on a line, and the function's derived contract.

    On a line that has no check, such as a function's first, it shows all the function's checks.

    Examples:
        provekit explain src/stats.py:12
        provekit explain --smt src/stats.py:12 > query.smt2
    """
    match = _PLACE.fullmatch(target)
    if match is None:
        raise AnalysisError(f"expected FILE:LINE, as in src/stats.py:12, not {target!r}")
    file, line = Path(match["file"]), int(match["line"]) - 1
    if file.is_dir():
        raise AnalysisError(f"{file} is a folder; name a file in it")
    with open_analysis(no_cache=no_cache, no_replay=no_replay, trust=trust) as analysis:
        report = apply_baseline(check_files(analysis, analysis.discover([file]))[0])
        function = _function_at(report, file, line)
        checks = worst_first(_checks_at(function, line))
        if not smt:
            _show(report, function, checks)
            return
        asked = [check for check in checks if check.rule != Rule.INVALID_CONTRACT]
        if not asked:
            raise AnalysisError(f"{target}: the solver was asked nothing about {function.ref.name}")
        queries = [analysis.smt_text(report, function.ref, check.id) for check in asked]
        print("\n(reset)\n\n".join(query.result() for query in queries))


def _function_at(report: FileReport, file: Path, line: int) -> FunctionReport:
    if not report.functions:
        raise AnalysisError(f"{file}: {why_unchecked(report)}")
    length = len(report.text.splitlines())
    if not 0 <= line < length:
        raise AnalysisError(f"{file} has {counted(length, 'line')}, so no line {line + 1}")
    return report.function_at(line) or report.functions[0]


def _checks_at(function: FunctionReport, line: int) -> list[ReportedCheck]:
    here = [c for c in function.checks if c.location.start.line <= line <= c.location.end.line]
    whole = not here or (line == function.name_location.start.line and not function.is_module)
    return list(function.checks) if whole else here


def _show(report: FileReport, function: FunctionReport, checks: list[ReportedCheck]) -> None:
    _say(explain_function(function, report.text), "bold")
    for check in checks:
        placed = Placed(report, function, check)
        print(f"\n{paint(place(placed.path(), check.location), 'bold')}: {paint(check.rule)}")
        print("\n".join(excerpt(placed)))
        _say(explain_check(check), VERDICT_STYLES[check.verdict])


def _say(explanation: Explanation, style: str) -> None:
    say(explanation.headline, style)
    for fact in explanation.facts:
        say(f"  {fact.plain()}")
