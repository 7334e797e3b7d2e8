"""Comments that silence findings: `provekit: ignore[rule, rule] reason`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from provekit_lsp.engine.settings.reading import suggestion
from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.ir.source import Span
from provekit_lsp.languages.frontend.protocol import Comment
from provekit_lsp.results.positions import Lines, Location
from provekit_lsp.results.reports import (
    FunctionReport,
    Notice,
    NoticeKind,
    ReportedCheck,
    Severity,
    Status,
)

_DIRECTIVE = re.compile(
    r"(?:#|//|/\*)\s*provekit:\s*ignore\b\s*(?:\[(?P<rules>[^\]]*)\]?)?(?P<reason>.*)"
)


@dataclass
class _Directive:
    """`line` is the line of code that it is about."""

    location: Location
    line: int
    rules: tuple[str, ...]
    reason: str
    used: set[str] = field(default_factory=set)


class IgnoreComments:
    """A comment covers the code on its line or, standing alone, on the next line that has any.

    On the first line of a function, or the one with its name, it covers the whole function.
    """

    def __init__(self, path: str, comments: Sequence[Comment], lines: Lines) -> None:
        self._directives: list[_Directive] = []
        for comment in comments:
            if "provekit:" in comment.text and (match := _DIRECTIVE.search(comment.text)):
                location = lines.locate(path, comment.span)
                rules = tuple((match["rules"] or "").replace(",", " ").split())
                reason = match["reason"].removesuffix("*/").strip(" \t-:")
                line = _line_of_code(location, comments, lines)
                self._directives.append(_Directive(location, line, rules, reason))

    def apply(self, function: FunctionReport, *, settled: bool) -> FunctionReport:
        """Unless the verdicts are `settled`, a run may yet find what a comment is there for."""
        if not self._directives:
            return function
        checks = tuple(self._silence(function, check, settled) for check in function.checks)
        return replace(function, checks=checks)

    def unused(self, functions: Iterable[FunctionReport], known: Sequence[str]) -> list[Notice]:
        unchecked = [each.location for each in functions if each.status is not Status.CHECKED]
        return [
            Notice(NoticeKind.UNUSED_IGNORE, problem, directive.location)
            for directive in self._directives
            if not any(_covers(place, directive.line) for place in unchecked)
            for problem in _problems(directive, known)
        ]

    def _silence(
        self, function: FunctionReport, check: ReportedCheck, settled: bool
    ) -> ReportedCheck:
        heading = (function.location.start.line, function.name_location.start.line)
        for directive in self._directives:
            whole = not function.is_module and directive.line in heading
            if check.rule in directive.rules and (whole or _covers(check.location, directive.line)):
                if check.is_shown or check.silenced or check.withheld is not Severity.NONE:
                    directive.used.add(check.rule)
                    why = f"an ignore comment: {directive.reason}".removesuffix(": ")
                    return replace(check, severity=Severity.NONE, silenced=why)
                if not settled and check.verdict is not Verdict.PROVEN:
                    directive.used.add(check.rule)
        return check


def _problems(directive: _Directive, known: Sequence[str]) -> Iterable[str]:
    if not directive.rules:
        yield "This ignore comment names no rule. Write `provekit: ignore[rule] reason`."
    for rule in directive.rules:
        if rule in directive.used:
            continue
        if rule in known:
            yield f"There is no {rule} finding here to ignore."
        else:
            yield f"`{rule}` is not a rule. {suggestion(rule, known)}"


def _covers(location: Location, line: int) -> bool:
    return location.start.line <= line <= location.end.line


def _line_of_code(own: Location, comments: Sequence[Comment], lines: Lines) -> int:
    def has_code(line: int) -> bool:
        start = lines.offset(line, 0)
        text = bytearray(lines.text(line).encode())
        whole = Span(start, start + len(text))
        for span in (each.span for each in comments):
            if span.start < whole.end and span.end > whole.start:
                first, last = max(span.start - start, 0), min(span.end - start, len(text))
                text[first:last] = b" " * (last - first)
        # JSX wraps a comment in braces.
        return bytes(text).replace(b" ", b"").strip() not in (b"", b"{}")

    return next(filter(has_code, range(own.start.line, len(lines))), own.start.line)
