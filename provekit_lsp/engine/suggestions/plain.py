"""Turns a function's plain signals into postconditions for the prover to check."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from provekit_lsp.engine.suggestions.sentences import (
    MAY_STATE,
    RESULT,
    UNSAID,
    Quality,
    Statement,
    statements,
)
from provekit_lsp.ir import code, types
from provekit_lsp.ir.advice import SuggestedClaim
from provekit_lsp.ir.program import Outline, Unit
from provekit_lsp.ir.source import NO_SITE, Span
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.language import Language
from provekit_lsp.languages.signals import Phrasing, Signal, SignalKind, find_signals, phrasing_of

_ENSURED = {
    "positive": Quality.POSITIVE,
    "nonnegative": Quality.NON_NEGATIVE,
    "nonzero": Quality.NON_ZERO,
    "nonempty": Quality.NON_EMPTY,
}
_LOW = re.compile(r"(?i)lo|low|lower|min|minimum|(min|lower)_?(val|value|bound)")
_HIGH = re.compile(r"(?i)hi|high|upper|max|maximum|(max|upper)_?(val|value|bound)")

_SOURCES = {
    SignalKind.COMMENT: "A comment",
    SignalKind.DOCUMENTATION: "The documentation",
    SignalKind.ERROR: "An error message",
    SignalKind.LOG: "A log message",
}


def plain_suggestions(
    language: Language, text: bytes, outline: Outline, unit: Unit
) -> tuple[SuggestedClaim, ...]:
    """`text` is the whole file. A function that says nothing plain costs one regex search."""
    function = unit.function
    if function.role is code.Role.MODULE or function.stub or function.is_generator:
        return ()
    has_words = MAY_STATE.search(text, outline.span.start, outline.span.end)
    if outline.is_test or not (
        has_words or function.name.lstrip("_").startswith(("clamp", "ensure"))
    ):
        return ()
    reader = _Reader(phrasing_of(language), text, outline, unit)
    claims = list(reader.from_name())
    if has_words:
        for signal in find_signals(language, outline.ref.path, text, outline.span):
            claims += reader.from_words(signal)
    stated = {claim.text for claim in function.ensures}
    return tuple({c.text: c for c in reversed(claims) if c.text not in stated}.values())[::-1]


@dataclass(frozen=True)
class _Reader:
    phrasing: Phrasing
    text: bytes
    outline: Outline
    unit: Unit

    def from_name(self) -> Iterator[SuggestedClaim]:
        name = self.unit.function.name
        squeezed = name.replace("_", "").lower()
        claim = None
        if squeezed == "clamp":
            claim = self._clamped()
        elif quality := _ENSURED.get(squeezed.removeprefix("ensure")):
            claim = self._about_result(Statement(RESULT, quality, name))
        if claim:
            yield SuggestedClaim(claim, f"The function is called {name}.", "signal")

    def from_words(self, signal: Signal) -> Iterator[SuggestedClaim]:
        if signal.kind is SignalKind.NAME or self._in_closure(signal):
            return
        for statement in statements(signal.text):
            if self._means_result(statement.subject, signal):
                claim = self._about_result(statement)
            else:
                claim = self._about_field(statement) or self._about_parameter(statement, signal)
            if claim:
                reason = f'{_SOURCES[signal.kind]} says "{statement.words}".'
                yield SuggestedClaim(claim, reason, "signal")

    def _clamped(self) -> str | None:
        plain = [p.name for p in self.unit.function.parameters if _is_number(p.type)]
        low = next(filter(_LOW.fullmatch, plain), None)
        high = next(filter(_HIGH.fullmatch, plain), None)
        if not (low and high and self._always_gives_value()):
            return None
        result = self.phrasing.result
        inside = self.phrasing.both.format(f"{low} <= {result}", f"{result} <= {high}")
        return self.phrasing.either.format(f"{low} > {high}", f"({inside})")

    def _means_result(self, subject: str, signal: Signal) -> bool:
        returns = self._returns()
        if subject == RESULT:
            # In a body, "result" and "returns" may speak of a variable or of some callee.
            return signal.kind is SignalKind.DOCUMENTATION or self._is_final(signal, "result")
        if subject == UNSAID:
            return (
                signal.kind is SignalKind.COMMENT
                and len(returns) == 1
                and self._is_beside(signal.span, self._span(returns[0].site))
            )
        return self._is_returned(subject) and not self._is_changed_after(subject, signal)

    def _is_final(self, signal: Signal, name: str) -> bool:
        if name in self.unit.function.variables:
            return self._is_returned(name) and not self._is_changed_after(name, signal)
        return self._means_result(UNSAID, signal)

    def _is_returned(self, name: str) -> bool:
        values = [each.value for each in self._returns()]
        is_parameter = any(p.name == name for p in self.unit.function.parameters)
        return bool(values) and not is_parameter and all(_is_local(v, name) for v in values)

    def _is_changed_after(self, name: str, signal: Signal) -> bool:
        """Whether it is assigned again after the line that the words are about."""
        for step in walk(self.unit.function.body):
            if isinstance(step, code.Assign) and _is_local(step.target, name):
                sites = {getattr(node, "site", NO_SITE) for node in walk(step)} - {NO_SITE}
                span = min(map(self._span, sites), default=signal.span)
                if span.start > signal.span.end and not self._is_beside(signal.span, span):
                    return True
        return False

    def _about_result(self, statement: Statement) -> str | None:
        if statement.quality is not Quality.PRESENT and not self._always_gives_value():
            return None
        return self._spell(self.phrasing.result, self.unit.function.result or Basic.ANY, statement)

    def _about_field(self, statement: Statement) -> str | None:
        """In a method that sets a field, "balance must never be negative" is about that field."""
        function = self.unit.function
        if function.role is not code.Role.METHOD or not function.parameters:
            return None
        receiver = function.parameters[0].name
        name = statement.subject.removeprefix(f"{receiver}.")
        is_set = any(
            isinstance(target, code.Attribute)
            and target.name == name
            and _is_local(target.target, receiver)
            for target in self._targets()
        )
        if not is_set or statement.subject in function.variables:
            return None
        return self._spell(f"{receiver}.{name}", Basic.ANY, statement)

    def _about_parameter(self, statement: Statement, signal: Signal) -> str | None:
        """A guard that raises "n must be positive" should let no other n through."""
        name = statement.subject
        parameter = next((p for p in self.unit.function.parameters if p.name == name), None)
        if parameter is None or signal.kind is not SignalKind.ERROR:
            return None
        if any(_is_local(target, name) for target in self._targets()):
            return None
        for step in self.unit.function.body:
            if isinstance(step, code.Branch) and self._guards(step, name, signal):
                return self._spell(name, parameter.type, statement)
            if any(isinstance(node, code.Return) for node in walk(step, into_closures=False)):
                break
        return None

    def _guards(self, branch: code.Branch, name: str, signal: Signal) -> bool:
        """Whether a branch compares the parameter with a constant, and raises the signal."""
        match branch:
            case code.Branch(
                test=code.Operator("<" | "<=" | ">" | ">=", (code.Local(tested), code.Const())),
                then=(code.Raise(site=site),),
            ):
                return tested == name and self._span(site).contains(signal.span)
        return False

    def _spell(self, subject: str, declared: types.Type, statement: Statement) -> str | None:
        if statement.quality is Quality.PRESENT:
            return self.phrasing.present.format(subject)
        if statement.quality is Quality.NON_EMPTY:
            is_sized = declared in (Basic.ANY, Basic.STR) or isinstance(declared, types.Sequence)
            return f"{self.phrasing.length.format(subject)} > 0" if is_sized else None
        if not _is_number(declared):
            return None
        if statement.quality is Quality.BETWEEN:
            low, high = statement.bounds
            return self.phrasing.both.format(f"{low} <= {subject}", f"{subject} <= {high}")
        comparisons = {Quality.NON_NEGATIVE: ">=", Quality.POSITIVE: ">", Quality.NON_ZERO: "!="}
        return f"{subject} {comparisons[statement.quality]} 0"

    def _always_gives_value(self) -> bool:
        """A claim about a number or a length would misread a function that can give nothing."""
        absent = (None, code.Const(None), code.Const(code.UNDEFINED))
        returns = self._returns()
        return bool(returns) and all(each.value not in absent for each in returns)

    def _in_closure(self, signal: Signal) -> bool:
        """Whether the words stand in a nested function, or document one."""
        after_name = signal.span.start > self.outline.name_span.start
        if after_name and signal.text.startswith("/**"):
            return True
        return sum(map(self.outline.span.contains, signal.scopes)) > 1

    def _is_beside(self, comment: Span, other: Span) -> bool:
        """Whether a comment ends the other's line, or stands on the line above it."""
        if comment.start >= other.start:
            return b"\n" not in self.text[other.end : comment.start]
        own_line = not self.text[
            self.text.rfind(b"\n", 0, comment.start) + 1 : comment.start
        ].strip()
        return own_line and self.text.count(b"\n", comment.end, other.start) == 1

    def _returns(self) -> list[code.Return]:
        nodes = walk(self.unit.function.body, into_closures=False)
        return [node for node in nodes if isinstance(node, code.Return)]

    def _targets(self) -> list[code.Target]:
        return [n.target for n in walk(self.unit.function.body) if isinstance(n, code.Assign)]

    def _span(self, site: int) -> Span:
        if site == NO_SITE:
            return self.outline.name_span
        return self.unit.sites[site].shifted(self.outline.span.start)


def _is_local(node: object, name: str) -> bool:
    return isinstance(node, code.Local) and node.name == name


def _is_number(declared: types.Type) -> bool:
    return all(option in (Basic.ANY, Basic.INT, Basic.FLOAT) for option in types.options(declared))
