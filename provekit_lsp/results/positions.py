"""Lines and columns, in each of the units that editors and reports count in."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple, TypeAlias

from provekit_lsp.ir.source import Span

Encoding: TypeAlias = Literal["utf-8", "utf-16", "utf-32"]
"""LSP's names. A `utf-32` column counts code points, as a terminal and SARIF do."""


class Position(NamedTuple):
    """A line and its column in each encoding, all counted from 0."""

    line: int
    utf8: int
    utf16: int
    utf32: int

    def column(self, encoding: Encoding) -> int:
        if encoding == "utf-16":
            return self.utf16
        return self.utf8 if encoding == "utf-8" else self.utf32


@dataclass(frozen=True)
class Location:
    """A stretch of a file, whose path is POSIX and from the project root."""

    path: str
    span: Span
    start: Position
    end: Position


class Lines:
    """Converts between byte offsets and positions in UTF-8 text whose lines end in line feeds."""

    def __init__(self, text: bytes) -> None:
        self._lines = text.split(b"\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines[:-1])]

    def __len__(self) -> int:
        return len(self._lines)

    def text(self, line: int) -> str:
        return self._lines[line].decode("utf-8", "replace")

    def locate(self, path: str, span: Span) -> Location:
        return Location(path, span, self.position(span.start), self.position(span.end))

    def position(self, offset: int) -> Position:
        line = bisect_right(self._starts, offset) - 1
        before = self._lines[line][: offset - self._starts[line]]
        if before.isascii():
            return Position(line, len(before), len(before), len(before))
        text = before.decode("utf-8", "ignore")
        return Position(line, len(before), len(text.encode("utf-16-le")) // 2, len(text))

    def offset(self, line: int, column: int, encoding: Encoding = "utf-32") -> int:
        """A position past the end of its line, or of the text, means that end."""
        if line >= len(self._lines):
            return self._starts[-1] + len(self._lines[-1])
        if encoding == "utf-8":
            return self._starts[line] + min(column, len(self._lines[line]))
        text = self.text(line)
        if encoding == "utf-16":
            before = text.encode("utf-16-le")[: 2 * column].decode("utf-16-le", "ignore")
        else:
            before = text[:column]
        return self._starts[line] + len(before.encode())
