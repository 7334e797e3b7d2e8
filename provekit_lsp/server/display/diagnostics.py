"""Findings and notices as diagnostics."""

from lsprotocol import types

from provekit_lsp.ir.source import Span
from provekit_lsp.results.positions import Location
from provekit_lsp.results.reports import Notice, NoticeKind, Related, Severity
from provekit_lsp.rules import catalogue
from provekit_lsp.server.abilities import Abilities
from provekit_lsp.server.display.interim import shown
from provekit_lsp.server.display.markup import one_line
from provekit_lsp.server.display.view import PlacedCheck, View
from provekit_lsp.server.documents import Document, Documents
from provekit_lsp.server.names import SOURCE

FALSIFIED = "falsified"

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFORMATION: types.DiagnosticSeverity.Information,
}
# The language's own tools already shout about a syntax error.
_QUIET_NOTICES = (NoticeKind.SYNTAX_ERROR, NoticeKind.UNUSED_IGNORE, NoticeKind.SKIPPED)


class Diagnostics:
    def __init__(self, documents: Documents, can: Abilities) -> None:
        self._documents = documents
        self._can = can

    def of(self, document: Document) -> list[types.Diagnostic]:
        view = document.view
        if view is None:
            return []
        findings = [
            self.of_finding(*each) for each in shown(view, document.early, document.settled)
        ]
        notices = (self._of_notice(view, notice) for notice in view.report.notices)
        return [*findings, *self._of_kills(document, view), *filter(None, notices)]

    def of_finding(self, view: View, finding: PlacedCheck) -> types.Diagnostic:
        check = finding.report
        message = check.message
        if check.judge_note and check.judge_note not in message:
            message += f" Judge: {check.judge_note}"
        entry = catalogue.find(check.rule) if self._can.code_description else None
        related = check.related if self._can.related_information else ()
        return types.Diagnostic(
            range=view.text.range(finding.span),
            message=one_line(message),
            severity=_SEVERITIES[check.severity],
            code=check.rule,
            code_description=types.CodeDescription(entry.page.as_uri()) if entry else None,
            source=SOURCE,
            related_information=[self._of_related(view, each) for each in related] or None,
        )

    def _of_kills(self, document: Document, view: View) -> list[types.Diagnostic]:
        functions = view.functions if document.kills else ()
        return [
            types.Diagnostic(
                range=view.text.range(function.name_span),
                message=one_line(kill.message),
                severity=types.DiagnosticSeverity.Warning,
                code=FALSIFIED,
                source=SOURCE,
            )
            for function in functions
            if (kill := document.kill_of(function))
        ]

    def _of_notice(self, view: View, notice: Notice) -> types.Diagnostic | None:
        span = view.drift.follow(notice.location.span) if notice.location else Span(0, 0)
        if span is None:
            return None
        # A notice about a whole function would bury its code under one long underline.
        first_line = view.text.whole_lines(Span(span.start, span.start))
        quiet = notice.kind in _QUIET_NOTICES
        unused = notice.kind is NoticeKind.UNUSED_IGNORE and self._can.unnecessary_tag
        return types.Diagnostic(
            range=view.text.range(Span(span.start, min(span.end, first_line.end))),
            message=one_line(notice.message),
            severity=types.DiagnosticSeverity.Hint if quiet else _SEVERITIES[Severity.INFORMATION],
            code=notice.kind.value,
            source=SOURCE,
            tags=[types.DiagnosticTag.Unnecessary] if unused else None,
        )

    def _of_related(self, view: View, related: Related) -> types.DiagnosticRelatedInformation:
        path = view.report.root / related.location.path
        document = self._documents.at(path)
        there = document.view if document else None
        span = there.drift.follow(related.location.span) if there else None
        place = there.text.range(span) if there and span else self._as_checked(related.location)
        location = types.Location(self._documents.uri_of(path), place)
        return types.DiagnosticRelatedInformation(location, one_line(related.message))

    def _as_checked(self, location: Location) -> types.Range:
        ends = (location.start, location.end)
        return types.Range(*(types.Position(at.line, at.column(self._can.encoding)) for at in ends))
