"""A file's last report, laid over the text that the editor has now."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.ir.source import Ref, Span
from provekit_lsp.results.conditions import Conditions, conditions_of
from provekit_lsp.results.reports import FileReport, FunctionReport, ReportedCheck
from provekit_lsp.results.wording import lens_line, verdict_of, worst_first
from provekit_lsp.server.display.drift import Drift
from provekit_lsp.server.display.text import Text


class Freshness(StrEnum):
    CURRENT = "current"
    STALE = "stale"
    RUNNING = "running"


@dataclass(frozen=True, slots=True)
class PlacedFunction:
    report: FunctionReport
    span: Span
    name_span: Span
    edited: bool
    verdict: Verdict | None
    line: str
    conditions: Conditions


@dataclass(frozen=True, slots=True)
class PlacedCheck:
    report: ReportedCheck
    span: Span
    function: FunctionReport


class View:
    """Spans that come out of a view index the present text. What was deleted is left out."""

    def __init__(self, report: FileReport, text: Text) -> None:
        self.report = report
        self.text = text
        self.drift = Drift(report.text, text.data)
        self._words: dict[Ref, tuple[Verdict | None, str, Conditions]] = {}

    def over(self, text: Text) -> "View":
        """The same report over a newer text. Its words are kept, since this runs for each key."""
        view = View(self.report, text)
        view._words = self._words
        return view

    @cached_property
    def functions(self) -> tuple[PlacedFunction, ...]:
        """The functions, without the module's own code."""
        placed = (self._place(each) for each in self.report.functions if not each.is_module)
        return tuple(filter(None, placed))

    def findings(self) -> Iterator[PlacedCheck]:
        for function in self.report.functions:
            for check in function.checks:
                if check.is_shown and (span := self.drift.follow(check.location.span)):
                    yield PlacedCheck(check, span, function)

    def checks_of(self, function: FunctionReport) -> list[PlacedCheck]:
        """Worst first."""
        spans = ((c, self.drift.follow(c.location.span)) for c in worst_first(function.checks))
        return [PlacedCheck(check, span, function) for check, span in spans if span]

    def checks_at(self, offset: int) -> list[PlacedCheck]:
        """The findings that cover a place or, failing those, the checks of the innermost operation.

        An operation inside a finding is often proven, and must not hide it.
        """
        findings = [each for each in self.findings() if covers(each.span, offset)]
        unit = self.unit_at(offset)
        if findings or unit is None:
            return findings
        around = [each for each in self.checks_of(unit) if covers(each.span, offset)]
        innermost = min((each.span for each in around), key=_length, default=None)
        return [each for each in around if each.span == innermost]

    def function_at(self, offset: int) -> PlacedFunction | None:
        line = self.text.whole_lines(Span(offset, offset))
        around = [each for each in self.functions if overlaps(each.span, line)]
        return min(
            around, key=lambda f: (not covers(f.span, offset), _length(f.span)), default=None
        )

    def function_named_on(self, span: Span) -> PlacedFunction | None:
        """The function whose name is on the line where a span starts."""
        line = self.text.whole_lines(Span(span.start, span.start))
        return next((each for each in self.functions if line.contains(each.name_span)), None)

    def unit_at(self, offset: int) -> FunctionReport | None:
        """The function at a place, or else the module's own code."""
        if function := self.function_at(offset):
            return function.report
        return next((each for each in self.report.functions if each.is_module), None)

    def is_edited(self, unit: FunctionReport) -> bool:
        return self.drift.has_edited(unit.location.span)

    def _place(self, function: FunctionReport) -> PlacedFunction | None:
        span = self.drift.follow(function.location.span)
        name_span = self.drift.follow(function.name_location.span)
        if span is None or name_span is None:
            return None
        if function.ref not in self._words:
            text = self.report.text
            line, conditions = lens_line(function, text), conditions_of(function, text)
            self._words[function.ref] = (verdict_of(function), line, conditions)
        words = self._words[function.ref]
        return PlacedFunction(function, span, name_span, self.is_edited(function), *words)


def covers(span: Span, offset: int) -> bool:
    return span.start <= offset < span.end


def overlaps(one: Span, other: Span) -> bool:
    """Spans that only touch overlap too, as a cursor does the word that it ends."""
    return one.start <= other.end and other.start <= one.end


def _length(span: Span) -> int:
    return span.end - span.start
