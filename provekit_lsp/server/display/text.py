"""A file's text as the editor has it, and as the analysis reads it."""

from __future__ import annotations

import re
from functools import cached_property

from lsprotocol import types

from provekit_lsp.ir.source import Span
from provekit_lsp.results.positions import Encoding, Lines

_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n?|\n")


class Text:
    """`data` is UTF-8 with line feeds and no BOM. Positions count in the client's encoding."""

    def __init__(self, source: str, encoding: Encoding) -> None:
        first_end = _LINE_END.search(source)
        self.line_end = first_end.group() if first_end else "\n"
        plain = source.removeprefix(_BOM).replace("\r\n", "\n").replace("\r", "\n")
        self.data = plain.encode("utf-8", "replace")
        self.encoding = encoding
        bom_width = len(_BOM.encode()) if encoding == "utf-8" else 1
        self._margin = bom_width if source.startswith(_BOM) else 0

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def plain_range(self, span: Span) -> dict[str, dict[str, int]]:
        return {"start": self._plain_position(span.start), "end": self._plain_position(span.end)}

    def position(self, offset: int) -> types.Position:
        return types.Position(**self._plain_position(offset))

    def span(self, range_: types.Range) -> Span:
        return Span(self.offset(range_.start), self.offset(range_.end))

    def offset(self, position: types.Position) -> int:
        margin = self._margin if position.line == 0 else 0
        column = max(position.character - margin, 0)
        return self._lines.offset(position.line, column, self.encoding)

    def whole_lines(self, span: Span) -> Span:
        end = self.data.find(b"\n", span.end)
        return Span(self.data.rfind(b"\n", 0, span.start) + 1, len(self.data) if end < 0 else end)

    def _plain_position(self, offset: int) -> dict[str, int]:
        position = self._lines.position(offset)
        margin = self._margin if position.line == 0 else 0
        return {"line": position.line, "character": position.column(self.encoding) + margin}

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.data)
