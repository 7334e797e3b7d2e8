"""SARIF 2.1.0, with URIs relative to the top of the checkout, as code scanning reads them."""

import json
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

from provekit_lsp import __version__
from provekit_lsp.cli.formats.results import Results, checkout_top, evidence, from_checkout, region
from provekit_lsp.features.baseline import SILENCED_BY_BASELINE
from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.results.placed import Placed
from provekit_lsp.results.positions import Location
from provekit_lsp.results.reports import Counts, Notice, NoticeKind, Severity
from provekit_lsp.rules import catalogue

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {
    Severity.ERROR: "error",
    Severity.WARNING: "warning",
    Severity.INFORMATION: "note",
    Severity.NONE: "none",
}
_KINDS_WHEN_NOT_SHOWN = {
    Verdict.PROVEN: "pass",
    Verdict.REQUIRES: "review",
    Verdict.UNKNOWN: "open",
    Verdict.VIOLATED: "review",
}

_BASE = "SRCROOT"

_Object = dict[str, object]


def render(results: Results) -> str:
    listed = list(results.listed())
    principles = sorted({placed.check.rule for placed in listed} - set(Rule))
    rules = {name: index for index, name in enumerate([*Rule, *principles])}
    notifications = [_notification(path, notice) for path, notice in results.notices()]
    invocation = {
        "executionSuccessful": all(
            notice.kind is not NoticeKind.INTERNAL_ERROR for _, notice in results.notices()
        ),
        "toolExecutionNotifications": notifications,
    }
    driver = {"name": "ProveKit", "version": __version__, "rules": [_rule(name) for name in rules]}
    run = {
        "tool": {"driver": driver},
        "originalUriBaseIds": {_BASE: {"uri": checkout_top(Path.cwd()).as_uri().rstrip("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": [_result(placed, rules[placed.check.rule]) for placed in listed],
        "properties": asdict(Counts.of(results.reports)) | {"notRun": results.not_run()},
    }
    # Without `indent` the encoder is the one in C, which matters for a large project.
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(name: str) -> _Object:
    entry = catalogue.find(name)
    if entry is None:
        return {"id": name, "shortDescription": {"text": f"The principle {name}."}}
    explanation = " ".join(entry.explanation.split())
    return {
        "id": name,
        "shortDescription": {"text": entry.summary},
        "fullDescription": {"text": f"{entry.summary} {explanation}"},
        "help": {"text": explanation, "markdown": entry.markdown},
    }


def _result(placed: Placed, rule_index: int) -> _Object:
    check = placed.check
    function = {"fullyQualifiedName": placed.function.ref.name, "kind": "function"}
    result: _Object = {
        "ruleId": check.rule,
        "ruleIndex": rule_index,
        "kind": "fail" if check.is_shown else _KINDS_WHEN_NOT_SHOWN[check.verdict],
        "level": _LEVELS[check.severity],
        "message": _message(check.message),
        "locations": [_location(placed.path(), check.location) | {"logicalLocations": [function]}],
        "partialFingerprints": {"provekit/v1": check.fingerprint},
        "properties": evidence(check),
        # The specification wants this on every result of a run, or on none.
        "suppressions": [],
    }
    if check.related:
        result["relatedLocations"] = [
            {"id": number} | _location(placed.path(step.location), step.location, step.message)
            for number, step in enumerate(check.related, 1)
        ]
    if check.is_shown and (check.witness_text or check.related):
        result["codeFlows"] = [{"threadFlows": [{"locations": _flow(placed)}]}]
    if check.silenced:
        kind = "external" if check.silenced == SILENCED_BY_BASELINE else "inSource"
        result["suppressions"] = [{"kind": kind, "justification": check.silenced}]
    return result


def _flow(placed: Placed) -> list[_Object]:
    """From the entry function, through the calls, to the operation that fails."""
    check, function = placed.check, placed.function
    steps = [(step.location, step.message) for step in check.related]
    if all(location != check.location for location, _ in steps):
        marks_the_operation = check.mark == check.id.node
        steps.insert(len(steps) if marks_the_operation else 0, (check.location, check.message))
    steps.insert(0, (function.name_location, check.witness_text or function.ref.name))
    return [{"location": _location(placed.path(where), where, text)} for where, text in steps]


def _notification(path: str, notice: Notice) -> _Object:
    return {
        "level": "error"
        if notice.is_alarm or notice.kind is NoticeKind.INTERNAL_ERROR
        else "warning",
        "message": _message(notice.message),
        "locations": [_location(path, notice.location)],
        "properties": {"kind": notice.kind},
    }


def _location(path: str, location: Location | None, message: str = "") -> _Object:
    path = from_checkout(path)
    inside = {"uri": quote(path, errors="surrogateescape"), "uriBaseId": _BASE}
    artifact = {"uri": Path(path).as_uri()} if Path(path).is_absolute() else inside
    physical: _Object = {"artifactLocation": artifact}
    if location:
        physical["region"] = region(location)
    return {"physicalLocation": physical} | ({"message": _message(message)} if message else {})


def _message(text: str) -> _Object:
    """In SARIF, `[text](target)` is a link, which `handlers[name](1)` must not become."""
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}
