"""The line above each function, and the status from which editors draw their own marks."""

from collections.abc import Iterator

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.not_run import not_run, sentence
from provekit_lsp.results.wording import SEPARATOR, SYMBOLS
from provekit_lsp.server.display.markup import one_line
from provekit_lsp.server.display.text import Text
from provekit_lsp.server.display.view import Freshness, PlacedFunction
from provekit_lsp.server.documents import Document
from provekit_lsp.server.names import Command
from provekit_lsp.server.settings import Lenses
from provekit_lsp.server.targets import target_argument

_SYMBOLS = "".join(SYMBOLS.values()) + " "
_NOT_CURRENT = {Freshness.STALE: "stale", Freshness.RUNNING: "checking…"}


def lenses(document: Document, wanted: Lenses) -> Iterator[dict[str, object]]:
    """As plain JSON, since a long file has hundreds and editors ask for them after every edit."""
    view = document.view
    if view is None or wanted is Lenses.OFF:
        return
    for function in view.functions:
        is_notable = wanted is Lenses.NOTABLE and _is_notable(document, function)
        is_hunted = function.report.ref.name in document.hunted
        if wanted is Lenses.ALL or is_notable or is_hunted or _has_findings(document, function):
            place = view.text.plain_range(function.name_span)
            arguments = [target_argument(document.uri, function.report.ref.name)]
            titles = {Command.EXPLAIN: _summary(document, function)}
            titles |= {Command.CANCEL: "Cancel"} if is_hunted else {Command.FALSIFY: "Falsify"}
            if document.kill_of(function):
                titles[Command.DISMISS] = "Dismiss"
            for name, title in titles.items():
                command = {"title": title, "command": name, "arguments": arguments}
                yield {"range": place, "command": command}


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
        "notRun": sentence(not_run([view.report])) if view else "",
        "topLevelFindings": sum(it.function.is_module for it in view.findings()) if view else 0,
        "functions": functions,
    }


def _status(document: Document, text: Text, function: PlacedFunction) -> dict[str, object]:
    verdict = Verdict.VIOLATED if document.kill_of(function) else function.verdict
    return {
        "name": function.report.ref.name,
        "nameRange": text.plain_range(function.name_span),
        "verdict": verdict or "none",
        "freshness": document.freshness(function),
        "notable": _is_notable(document, function),
        "summary": _summary(document, function),
        "requires": [one_line(condition) for condition in function.conditions.requires],
        "ensures": [one_line(condition) for condition in function.report.contract.ensures],
        "assumes": [*map(one_line, function.conditions.holds_if), *function.conditions.assumes],
    }


def _summary(document: Document, function: PlacedFunction) -> str:
    """Only a current and unrefuted result keeps its symbol."""
    line = one_line(function.line)
    if prefix := _NOT_CURRENT.get(document.freshness(function)):
        return f"{prefix}{SEPARATOR}was {line.lstrip(_SYMBOLS)}"
    if document.kill_of(function):
        return f"{SYMBOLS[Verdict.VIOLATED]} falsified{SEPARATOR}{line.lstrip(_SYMBOLS)}"
    behaviour = document.behaviour_of(function)
    return SEPARATOR.join(filter(None, (line, one_line(behaviour.words()) if behaviour else "")))


def _is_notable(document: Document, function: PlacedFunction) -> bool:
    """Most functions of an application lean on the outside. A mark on each would say nothing."""
    behaviour = document.behaviour_of(function)
    is_compared = bool(behaviour and behaviour.words())
    return function.verdict is Verdict.PROVEN or is_compared or _has_findings(document, function)


def _has_findings(document: Document, function: PlacedFunction) -> bool:
    return any(check.is_shown for check in function.report.checks) or bool(
        document.kill_of(function)
    )
