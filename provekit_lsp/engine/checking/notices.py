"""Says which parts of a file were not checked, and why."""

import re
from collections.abc import Iterable, Sequence

from provekit_lsp.engine.checking.placing import Placer
from provekit_lsp.engine.checking.units import UnitResult
from provekit_lsp.ir.source import MODULE_UNIT, Ref, Span
from provekit_lsp.languages.frontend.protocol import FileOutline
from provekit_lsp.results.reports import Notice, NoticeKind, Status

_MERGE_MARKER = re.compile(rb"^<{7} .*$", re.MULTILINE)
_NOTICE_KINDS = {
    Status.SKIPPED: NoticeKind.SKIPPED,
    Status.TIMEOUT: NoticeKind.TIMEOUT,
    Status.ERROR: NoticeKind.INTERNAL_ERROR,
}


def syntax_notices(path: str, text: bytes, outline: FileOutline, placer: Placer) -> list[Notice]:
    errors = outline.syntax_errors
    conflicts = [Span(*match.span()) for match in _MERGE_MARKER.finditer(text)] if errors else []
    cause = "An unresolved merge conflict" if conflicts else "A syntax error"
    message = f"{cause}: the code around it is not checked."
    locations = (placer.location(path, span) for span in conflicts or errors)
    one_a_line = {location.start.line: location for location in locations}

    def unit_at(span: Span) -> str:
        around = (unit.ref.name for unit in reversed(outline.units) if unit.span.contains(span))
        return next(around, MODULE_UNIT)

    return [
        Notice(NoticeKind.SYNTAX_ERROR, message, each, unread=True, function=unit_at(each.span))
        for each in one_a_line.values()
    ]


def failure_notices(
    results: Sequence[UnitResult], errors: Sequence[Span], placer: Placer
) -> Iterable[Notice]:
    for result in results:
        outline, failure = result.outline, result.failure
        if failure is None:
            continue
        if failure.status is Status.SKIPPED and any(map(outline.span.contains, errors)):
            continue
        what = "run" if result.proof else "proven" if result.evidence else "checked"
        cause = "ProveKit failed on it: " if failure.status is Status.ERROR else ""
        message = f"{_name(outline.ref)} was not {what}: {cause}{failure.reason}."
        location = placer.location(outline.ref.path, outline.name_span)
        unread = failure.status is not Status.TIMEOUT
        yield Notice(_NOTICE_KINDS[failure.status], message, location, unread, outline.ref.name)


def lost_notice(ref: Ref, reason: str) -> Notice:
    message = f"Nothing is assumed about {_name(ref)} in {ref.path}: {reason}."
    return Notice(NoticeKind.INTERNAL_ERROR, message)


def _name(ref: Ref) -> str:
    return "The top-level code" if ref.name == MODULE_UNIT else f"`{ref.name}`"
