"""Fills the page's template.

The user's text travels only as JSON, and the script puts it in text nodes. The page's policy allows
its own script and style, by their hashes, and nothing else.
"""

import json
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from string import Template

from provekit_lsp import __version__
from provekit_lsp.results.placed import Placed, placed_checks, shown_path
from provekit_lsp.results.reports import FileReport
from provekit_lsp.results.wording import explain_check, lens_line, statement, verdict_of
from provekit_lsp.rules.catalogue import entries


def render(
    reports: Iterable[FileReport], *, title: str, totals: str, base: Path | None = None
) -> str:
    """Files are named from `base`, or else from the working directory."""
    data = {
        "title": title,
        "version": __version__,
        "totals": totals,
        "rules": {entry.rule: entry.summary for entry in entries()},
        "files": [_file(report, base) for report in reports],
    }
    style, script = _asset("report.css"), _asset("report.js")
    return Template(_asset("report.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _file(report: FileReport, base: Path | None) -> dict[str, object]:
    return {
        "path": shown_path(report.file, base),
        "text": report.text.decode("utf-8", "replace"),
        "functions": [
            {
                "line": each.location.start.line,
                "verdict": verdict_of(each),
                "lens": lens_line(each, report.text),
            }
            for each in report.functions
            if not each.is_module
        ],
        "checks": [_check(placed) for placed in placed_checks(report)],
        "notices": [
            (f"Line {each.location.start.line + 1}: " if each.location else "") + each.message
            for each in report.notices
        ],
    }


def _check(placed: Placed) -> dict[str, object]:
    check = placed.check
    start, end = check.location.start, check.location.end
    return {
        "line": start.line,
        "start": start.utf16,
        "end": end.utf16 if end.line == start.line else None,
        "function": placed.function.ref.name,
        "rule": check.rule,
        "verdict": check.verdict,
        "severity": check.severity if check.is_shown else None,
        "text": statement(check),
        "facts": [[f.label, ", ".join(f.code), f.text] for f in explain_check(check).facts],
    }


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()
