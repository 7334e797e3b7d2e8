"""`provekit falsify`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from provekit_lsp.cli.session import Trust, open_analysis
from provekit_lsp.cli.terminal import counted, paint, say, warn
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import absolute, encoding_of
from provekit_lsp.features.falsify import api
from provekit_lsp.features.falsify.log import VERSION, attempt_fields
from provekit_lsp.features.falsify.results import Generator, Named, Request, Result, Suite, Verdict
from provekit_lsp.ir.source import apply_edits
from provekit_lsp.results.placed import shown_path
from provekit_lsp.results.positions import Lines
from provekit_lsp.results.reports import Fix

_FUNCTION = "FILE::FUNCTION"
_ORACLE, _HUNT, _TESTS = "Oracle", "Hunt", "Tests"


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def _option(
    panel: str, text: str, metavar: str | None = None, least: float | None = None
) -> object:
    return typer.Option(help=text, metavar=metavar, min=least, rich_help_panel=panel)


def _flag(panel: str, name: str, text: str) -> object:
    return typer.Option(name, help=text, rich_help_panel=panel)


def falsify(
    target: Annotated[str, typer.Argument(metavar=_FUNCTION, help="A function, or a class.")],
    against: Annotated[str | None, _option(_ORACLE, "Its version at a git ref.", "REF")] = None,
    reference: Annotated[
        list[str] | None, _option(_ORACLE, "A function that is right. Repeatable.", _FUNCTION)
    ] = None,
    tolerance: Annotated[float, _option(_ORACLE, "Relative, for floats.", least=0)] = 1e-9,
    generator: Annotated[
        list[Generator] | None, _option(_HUNT, "Use only this one. Repeatable.")
    ] = None,
    seed: Annotated[int, _option(_HUNT, "Of the first search.", "N", 0)] = 0,
    inputs: Annotated[int, _option(_HUNT, "How many to search.", "N", 1)] = 10_000,
    timeout: Annotated[float, _option(_HUNT, "When to stop searching.", "SECONDS", 0.001)] = 60,
    black_box: Annotated[
        bool, _flag(_HUNT, "--black-box", "Hide the source from a model.")
    ] = False,
    log: Annotated[Path | None, _option(_HUNT, "Append the attempts here.", "FILE")] = None,
    save_test: Annotated[bool, _flag(_TESTS, "--save-test", "Write a kill as a test.")] = False,
    suite: Annotated[
        bool, _flag(_TESTS, "--suite", "Write a few tests that kill its faulty versions.")
    ] = False,
    faulty: Annotated[
        list[str] | None, _option(_TESTS, "For the suite, in place of mutants.", _FUNCTION)
    ] = None,
    format: Format = Format.TEXT,
    trust: Trust = False,
) -> None:
    """Hunt for an input that breaks a function's contracts, or on which it differs from another.

    Exits 1 on a kill, and 2 if too few inputs could be compared to say.

    Examples:
        provekit falsify src/stats.py::mean
        provekit falsify src/stats.py::mean --against HEAD --save-test
        provekit falsify fast.ts::sort --reference slow.ts::sort
        provekit falsify src/stats.py::mean --suite
    """
    if faulty and not suite:
        raise AnalysisError("--faulty needs --suite")
    if suite and (against or reference):
        raise AnalysisError("--suite takes the function to be right, so it needs no other oracle")
    request = Request(
        target=_named(target),
        against=against,
        references=tuple(map(_named, reference or ())),
        generators=tuple(dict.fromkeys(generator or Generator)),
        seed=seed,
        inputs=inputs,
        seconds=timeout,
        tolerance=tolerance,
        black_box=black_box,
        log=log and absolute(log),
    )
    versions = [_named(each) for each in faulty or ()]
    with open_analysis(trust=trust, jobs=1) as analysis:
        root = analysis.workspace(request.target.file).root
        if suite:
            with _progress() as show:
                found = api.build_suite(analysis, request, versions, on_progress=show).result()
            _show_suite(found, _save(root, found.tests) if found.tests else "", format)
            return
        with _progress() as show:
            result = api.falsify(analysis, request, on_progress=show).result()
        if usage := analysis.model_usage():
            warn(str(usage))
    _show(result, request, format)
    if result.kill and save_test:
        test = result.kill.test
        warn(f"saved a test in {_save(root, test)}" if test else "no test can show this difference")
    if result.verdict is not Verdict.SURVIVED:
        raise typer.Exit(1 if result.kill else 2)


def _named(text: str) -> Named:
    file, _, name = text.rpartition("::")
    if not file or not name:
        raise AnalysisError(f"{text}: name a function as {_FUNCTION}")
    if not Path(file).is_file():
        raise AnalysisError(f"{file}: no such file")
    return Named(absolute(Path(file)), name, text)


@contextmanager
def _progress() -> Iterator[api.OnProgress]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    parts = (BarColumn(), "{task.description}", TimeElapsedColumn())
    with Progress(*parts, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda news: bar.update(task, description=news.text, completed=news.fraction)


def _show(result: Result, request: Request, format: Format) -> None:
    kill = result.kill
    line = Lines(kill.text).position(kill.span.start).line + 1 if kill else None
    file = shown_path(request.target.file)
    if format is Format.JSON:
        told = kill and {"call": kill.call, "outcome": kill.outcome, "expected": kill.expected}
        fields = {
            "version": VERSION,
            "verdict": result.verdict,
            "message": result.message,
            "proven": result.proven,
            "kill": dict[str, object](told, path=file, line=line) if told else None,
            "attempts": [attempt_fields(each) for each in result.attempts],
        }
        print(json.dumps(fields, indent=2))
        return
    if kill:
        print(f"{paint(f'{file}:{line}:', 'bold')} {paint('kill:', 'bold red')} {paint(kill.call)}")
        say(f"  {result.name} {kill.outcome}")
        if kill.expected:
            say(f"  {result.oracle} {kill.expected}")
    else:
        print(f"{paint(f'{result.verdict}:', 'bold')} {paint(result.message)}")
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in result.counts.most_common())
    last = result.attempts[-1] if kill else None
    origin = f"Found by the {last.generator}. " if last else ""
    if counts:
        say(f"{origin}Inputs: {counts}.", "dim")


def _show_suite(suite: Suite, saved: str, format: Format) -> None:
    if format is Format.JSON:
        fields = {"calls": suite.calls, "killed": suite.killed, "survivors": suite.survivors}
        print(json.dumps({"version": VERSION, **fields, "path": saved or None}, indent=2))
        return
    versions = counted(suite.killed + len(suite.survivors), "faulty version")
    say(f"{counted(len(suite.calls), 'test kills', 'tests kill')} {suite.killed} of {versions}.")
    for call in suite.calls:
        say(f"  {call}")
    for label in suite.survivors:
        say(f"  no test for {label}", "dim")
    if suite.calls:
        say(f"Saved in {saved}." if saved else "Not saved: no test can import this function.")


def _save(root: Path, fix: Fix) -> str:
    """Write a test file, with the encoding and the line ends that it already has."""
    [change] = fix.changes
    file = root / change.path
    raw = file.read_bytes() if file.exists() else b""
    text = apply_edits(change.text or b"", change.edits).decode()
    file.parent.mkdir(parents=True, exist_ok=True)
    newline = "\r\n" if b"\r\n" in raw else "\n"
    data = text.replace("\n", newline).encode(encoding_of(change.path, raw), "backslashreplace")
    file.write_bytes(data)
    return shown_path(file)
