"""The line above each function, and the status from which editors draw their own marks."""

from lsprotocol import types

from provekit_lsp.analysis.wording import SEPARATOR, SYMBOLS, lens_line, verdict_of
from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.ir.source import Span
from provekit_lsp.server.documents import Document
from provekit_lsp.server.markup import one_line
from provekit_lsp.server.names import Command
from provekit_lsp.server.settings import Lenses
from provekit_lsp.server.targets import target_argument
from provekit_lsp.server.text import Text
from provekit_lsp.server.view import Freshness, PlacedFunction

_NOT_CURRENT = {Freshness.STALE: "stale", Freshness.RUNNING: "checking…"}


def lenses(document: Document, wanted: Lenses) -> list[types.CodeLens]:
    if document.view is None or wanted is Lenses.OFF:
        return []
    shown = []
    for function in document.view.functions:
        if wanted is Lenses.ALL or _has_findings(document, function):
            place = document.view.text.range(function.name_span)
            arguments = [target_argument(document.uri, function.report.ref.name)]
            titles = {Command.EXPLAIN: _summary(document, function), Command.FALSIFY: "Falsify"}
            shown += [
                types.CodeLens(place, types.Command(title, command=name.value, arguments=arguments))
                for name, title in titles.items()
            ]
    return shown


def status(document: Document) -> dict[str, object]:
    """The parameters of a status notification."""
    view = document.view
    functions = [_status(document, view.text, each) for each in view.functions] if view else []
    skipped = document.problem
    if view and not view.report.functions:
        skipped = " ".join(notice.message for notice in view.report.notices)
    return {
        "uri": document.uri,
        "version": document.version,
        "running": document.slow,
        "skipped": skipped,
        "functions": functions,
    }


def _status(document: Document, text: Text, function: PlacedFunction) -> dict[str, object]:
    verdict = Verdict.VIOLATED if document.kill_of(function) else verdict_of(function.report)
    return {
        "name": function.report.ref.name,
        "nameRange": _plain_range(text, function.name_span),
        "verdict": verdict or "none",
        "freshness": document.freshness(function),
        "summary": _summary(document, function),
        "requires": [one_line(condition) for condition in function.report.contract.requires],
        "ensures": [one_line(condition) for condition in function.report.contract.ensures],
    }


def _summary(document: Document, function: PlacedFunction) -> str:
    """Only a current and unrefuted result keeps its symbol."""
    line = one_line(lens_line(function.report))
    bare = line.lstrip("".join(SYMBOLS.values()) + " ")
    if prefix := _NOT_CURRENT.get(document.freshness(function)):
        return f"{prefix}{SEPARATOR}was {bare}"
    if document.kill_of(function):
        return f"{SYMBOLS[Verdict.VIOLATED]} falsified{SEPARATOR}{bare}"
    return line


def _has_findings(document: Document, function: PlacedFunction) -> bool:
    return any(check.is_shown for check in function.report.checks) or bool(
        document.kill_of(function)
    )


def _plain_range(text: Text, span: Span) -> dict[str, dict[str, int]]:
    ends = {"start": text.position(span.start), "end": text.position(span.end)}
    return {name: {"line": at.line, "character": at.character} for name, at in ends.items()}
