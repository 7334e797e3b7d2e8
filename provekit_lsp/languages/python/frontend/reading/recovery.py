"""Make the most of a file that does not parse.

After an unclosed bracket, tree-sitter may fold the rest of a file into one error. Indentation still
says where each function ends.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.python.frontend.reading.parsing import Parsed

_MAX_REPAIRS = 50
_STRING_OR_COMMENT = re.compile(
    rb"""#[^\n]*|\\\n|\"\"\"(?:[^"\\]|\\.|"(?!""))*+\"\"\"|'''(?:[^'\\]|\\.|'(?!''))*+'''"""
    rb"""|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""",
    re.DOTALL,
)
_CODE_LINE = re.compile(rb"^([ \t\f]*+)([^\n#][^\n]*)", re.MULTILINE)
_DEF = re.compile(rb"(?:async\s+)?def\s+((?:\w|[\x80-\xff])+)")
_DEFINITION = re.compile(rb"(?:async\s+)?def\s|class\s")
_MERGE_MARKER = re.compile(rb"<{7}|={7}|>{7}|\|{7}")


@dataclass(frozen=True, slots=True)
class Fault:
    span: Span
    message: str


class _Line(NamedTuple):
    start: int
    indent: int
    code: bytes


def functions_by_indentation(text: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The start, the end and the name of each outermost function."""
    lines = _logical_lines(text)
    index = 0
    while index < len(lines):
        line, first = lines[index], index
        index += 1
        if not (header := _DEF.match(line.code)):
            continue
        while (
            first and lines[first - 1].code[:1] == b"@" and lines[first - 1].indent == line.indent
        ):
            first -= 1
        while index < len(lines) and _is_inside(lines[index], line.indent):
            index += 1
        index -= lines[index - 1].code.startswith(b"<<<<<<<")
        last = lines[index - 1]
        yield lines[first].start, last.start + len(last.code), header[1]


def parse_despite_errors(text: bytes) -> tuple[Parsed, tuple[Fault, ...]]:
    """Blank out each statement that does not parse, keeping every offset."""
    faults: list[Fault] = []
    for _ in range(_MAX_REPAIRS):
        try:
            return Parsed(text), tuple(faults)
        except SyntaxError as error:
            span = _statement_at(text, _line_to_blame(error))
            if span is None:
                break
            faults.append(Fault(span, error.msg))
            blank = re.sub(rb"[^\n]", b" ", text[span.start : span.end])
            text = text[: span.start] + blank + text[span.end :]
    return Parsed(b""), (*faults, Fault(Span(0, len(text)), "invalid syntax"))


def line_span(text: bytes, number: int) -> Span:
    """The code on a line, counted from 1, or on the last line if there is no such one."""
    lines = text.rstrip().split(b"\n")[: max(number, 1)]
    end = sum(map(len, lines)) + len(lines) - 1
    return Span(end - len(lines[-1].lstrip()), end)


def _is_inside(line: _Line, indent: int) -> bool:
    return line.indent > indent or _MERGE_MARKER.match(line.code) is not None


def _line_to_blame(error: SyntaxError) -> int:
    header = re.search(r"expected an indented block .* on line (\d+)", error.msg)
    return int(header[1]) if header else error.lineno or 1


def _statement_at(text: bytes, number: int) -> Span | None:
    lines = _logical_lines(text)
    at = line_span(text, number).end
    index = sum(line.start <= at for line in lines) - 1
    if index < 0:
        return None
    first = last = lines[index]
    for line in [] if _MERGE_MARKER.match(first.code) else lines[index + 1 :]:
        if line.indent <= first.indent:
            break
        last = line
    return Span(first.start, last.start + len(last.code))


def _logical_lines(text: bytes) -> list[_Line]:
    """Lines joined across brackets, unless those are still open at the next definition."""
    masked = _STRING_OR_COMMENT.sub(_mask, text)
    physical = [
        _Line(found.start(2), len(found[1].rpartition(b"\f")[2].expandtabs()), found[2])
        for found in _CODE_LINE.finditer(masked)
    ]
    lines = []
    index = 0
    while index < len(physical):
        first = physical[index]
        index = _end_of_brackets(physical, index)
        last = physical[index - 1]
        lines.append(first._replace(code=masked[first.start : last.start + len(last.code)]))
    return lines


def _end_of_brackets(lines: list[_Line], first: int) -> int:
    depth = 0
    for index in range(first, len(lines)):
        code = lines[index].code
        if index > first and _DEFINITION.match(code):
            break
        depth += sum(map(code.count, b"([{")) - sum(map(code.count, b")]}"))
        if depth <= 0:
            return index + 1
    return first + 1


def _mask(found: re.Match[bytes]) -> bytes:
    return (b"#" if found[0][:1] == b"#" else b"_") * len(found[0])
