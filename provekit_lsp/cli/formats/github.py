"""Workflow commands, which GitHub Actions shows as annotations on a pull request."""

from provekit_lsp.cli.formats.results import Results, from_checkout, place, region
from provekit_lsp.cli.formats.text import details, totals
from provekit_lsp.cli.terminal import paint
from provekit_lsp.results.placed import Placed
from provekit_lsp.results.positions import Location
from provekit_lsp.results.reports import Severity

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(results: Results) -> str:
    lines = [_finding(placed) for placed in results.listed()]
    lines += [
        _annotation(
            "error" if notice.is_alarm else "notice",
            path,
            notice.location,
            notice.kind,
            paint(notice.message),
        )
        for path, notice in results.notices()
    ]
    return "\n".join([*lines, *totals(results)])


def _finding(placed: Placed) -> str:
    check, path = placed.check, placed.path()
    # The log shows the message alone, so it repeats the place.
    message = [f"{place(path, check.location)}: {check.message}"]
    message += [f"{label}: {text}" for label, text in details(placed)]
    command = _COMMANDS.get(check.severity, "notice")
    return _annotation(command, path, check.location, check.rule, "\n".join(map(paint, message)))


def _annotation(command: str, path: str, location: Location | None, title: str, text: str) -> str:
    properties: dict[str, object] = {
        "title": f"ProveKit ({paint(title)})",
        "file": paint(from_checkout(path)),
    }
    if location:
        where = region(location)
        properties |= {"line": where["startLine"], "endLine": where["endLine"]}
        if where["startLine"] == where["endLine"]:
            properties |= {"col": where["startColumn"], "endColumn": where["endColumn"]}
    fields = (f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items())
    return f"::{command} {','.join(fields)}::{text.translate(_IN_MESSAGE)}"
