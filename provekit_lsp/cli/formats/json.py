"""ProveKit's own JSON. Fields may be added within a version, but never renamed or removed."""

import json
from dataclasses import asdict

from provekit_lsp import __version__
from provekit_lsp.cli.formats.results import Results, evidence, region
from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.placed import Placed, shown_path
from provekit_lsp.results.reports import Counts, FileReport, FunctionReport, Notice, Severity

VERSION = 1


def render(results: Results) -> str:
    verdicts, severities = results.verdicts(), results.severities()
    body: dict[str, object] = {
        "summary": {
            "files": results.file_count(),
            **asdict(Counts.of(results.reports)),
            "verdicts": {verdict: verdicts[verdict] for verdict in Verdict},
            "findings": {each: severities[each] for each in Severity if each is not Severity.NONE},
            "notRun": results.not_run(),
        },
        "results": [result(placed) for placed in results.listed()],
        "notices": [notice_fields(path, notice) for path, notice in results.notices()],
    }
    if results.everything:
        body["functions"] = [
            _function(report, function)
            for report in results.reports
            for function in report.functions
        ]
    return document(body)


def document(body: dict[str, object]) -> str:
    return json.dumps({"version": VERSION, "provekit": __version__, **body}, indent=2)


def notice_fields(path: str, notice: Notice) -> dict[str, object]:
    fields = {
        "kind": notice.kind,
        "message": notice.message,
        "path": path,
        "fails": notice.is_alarm,
    }
    return {**fields, **(region(notice.location) if notice.location else {})}


def result(placed: Placed) -> dict[str, object]:
    check = placed.check
    return {
        "path": placed.path(),
        **region(check.location),
        "function": placed.function.ref.name,
        "rule": check.rule,
        "severity": check.severity,
        "message": check.message,
        **evidence(check),
        "related": [
            {"path": placed.path(step.location), **region(step.location), "message": step.message}
            for step in check.related
        ],
        "fingerprint": check.fingerprint,
    }


def _function(report: FileReport, function: FunctionReport) -> dict[str, object]:
    return {
        "path": shown_path(report.file),
        **region(function.location),
        "name": function.ref.name,
        "public": function.public,
        "status": function.status,
        "reason": function.reason,
        "contract": asdict(function.contract),
    }
