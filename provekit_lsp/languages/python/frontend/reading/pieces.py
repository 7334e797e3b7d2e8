"""One outermost function, as far as it can be known without the rest of its file."""

import ast
import re
from dataclasses import dataclass

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.frontend.memo import Recent
from provekit_lsp.languages.python.frontend.reading.parsing import Def, Parsed, callee_of, dotted
from provekit_lsp.languages.python.frontend.reading.recovery import Fault, line_span
from provekit_lsp.languages.python.frontend.reading.uses import (
    Uses,
    uses_of_broken,
    uses_of_function,
)

_NAME = re.compile(rb"(?:^|\s)def(?:\s|\\\n)+((?:\w|[\x80-\xff])+)")
_OPENER = b"if 1:\n"


@dataclass(frozen=True, slots=True)
class Facts:
    """Spans count from the start of the function."""

    name: Span
    decorators: tuple[str, ...]
    uses: Uses
    fault: Fault | None = None


_FACTS: Recent[bytes, Facts] = Recent(4_000_000)
_PARSED: Recent[bytes, tuple[Parsed, Def]] = Recent(150_000)


def facts_of(text: bytes) -> Facts:
    return _FACTS.get(text) or _FACTS.put(text, _read(text), len(text))


def parse_function(text: bytes) -> tuple[Parsed, Def]:
    """Raises SyntaxError. The tree is shared, and must not be changed."""
    if known := _PARSED.get(text):
        return known
    indent = _indent(text)
    opener = _OPENER if text[:indent].rpartition(b"\f")[2] else b""
    try:
        parsed = Parsed(opener + text + b"\n", len(opener) + indent)
    except SyntaxError as error:
        error.lineno = (error.lineno or 1) - bool(opener)
        raise
    match parsed.tree.body:
        case [ast.If(body=[function])] | [function] if isinstance(function, Def):
            return _PARSED.put(text, (parsed, function), len(text))
    raise SyntaxError("invalid indentation")


def forget(text: bytes) -> None:
    _FACTS.discard(text)
    _PARSED.discard(text)


def name_span(parsed: Parsed, function: Def) -> Span:
    start = parsed.span(function).start
    found = _NAME.search(parsed.bytes_at(Span(start, start + 400)))
    return Span(*found.span(1)).shifted(start) if found else Span(start, start)


def _read(text: bytes) -> Facts:
    try:
        parsed, function = parse_function(text)
    except SyntaxError as error:
        found = _NAME.search(text)
        name = Span(*found.span(1)).shifted(-_indent(text)) if found else Span(0, 0)
        fault = Fault(line_span(text, error.lineno or 1).shifted(-_indent(text)), error.msg)
        header = text[: found.start() if found else 0].decode("utf-8", "replace")
        body = text[found.end() if found else 0 :]
        decorators = tuple(re.findall(r"@([\w.]+)", header))
        return Facts(name, decorators, uses_of_broken(body, at_top=False), fault)
    decorators = tuple(dotted(callee_of(each)) for each in function.decorator_list)
    return Facts(name_span(parsed, function), decorators, uses_of_function(function))


def _indent(text: bytes) -> int:
    return len(text) - len(text.lstrip())
