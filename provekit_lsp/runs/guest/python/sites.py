"""Where each operation stands in the source.

Python before 3.11 knows only the line of a failure. So every node is compiled with a line number
of its own, which indexes a table of sites.
"""

from __future__ import annotations

import ast
from itertools import accumulate
from types import FrameType
from typing import Any
from zlib import crc32

from ..link import Json

ROOT = "/<project>/"
"""The folder that the project's files seem to be in."""


class Site:
    """A node, whose children may have been rewritten. `whole` is the call or assert around it.

    The `subject` of a loop is what it runs over.
    """

    __slots__ = ("end", "node", "source", "start", "subject", "whole")

    def __init__(self, source: Source, node: ast.AST, start: int, end: int) -> None:
        self.source = source
        self.node = node
        self.start = start
        self.end = end
        self.whole: Site | None = None
        self.subject: Site | None = None

    @property
    def place(self) -> list[Json]:
        return [self.source.path, self.start, self.end]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end].decode(errors="replace")

    @property
    def number(self) -> int:
        """Even, and the same in every process. The next number up stands for a true answer."""
        return number_of(self.place)


def number_of(place: Json) -> int:
    return crc32("{}:{}:{}".format(*place).encode(errors="replace")) << 1


class Source:
    """A file's text, and the sites of the statements that have been compiled so far."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.filename = ROOT + path
        self.text = text.encode(errors="replace")
        self.sites: list[Site] = [Site(self, ast.Pass(), 0, 0)] * 2
        self._line_starts = [0, 0, *accumulate(len(line) + 1 for line in self.text.split(b"\n"))]
        self._tried: list[range] = []
        _sources[self.filename] = self

    def span(self, node: Any) -> tuple[int, int]:
        """The offsets of a node that has not been numbered yet."""
        starts = self._line_starts
        return starts[node.lineno] + node.col_offset, starts[node.end_lineno] + node.end_col_offset

    def number(self, root: ast.AST) -> None:
        """Give every node under `root` the line number that `site` finds it by."""
        nodes: list[Any] = [node for node in ast.walk(root) if hasattr(node, "lineno")]
        for node in nodes:
            self.sites.append(Site(self, node, *self.span(node)))
            node.lineno = node.end_lineno = len(self.sites) - 1
            node.col_offset = node.end_col_offset = 0
        for node in nodes:
            if isinstance(node, ast.Call):
                self.site(node.func).whole = self.site(node)
            elif isinstance(node, ast.Assert):
                self.site(node.test).whole = self.site(node)
            elif isinstance(node, (ast.For, ast.AsyncFor)):
                self.site(node).subject = self.site(node.iter)
            elif hasattr(node, "generators"):
                self.site(node).subject = self.site(node.generators[0].iter)
            elif isinstance(node, ast.Try):
                self._tried.append(range(self.site(node).start, self.site(node.body[-1]).end))

    def is_tried(self, offset: int) -> bool:
        return any(offset in each for each in self._tried)

    def site(self, node: Any) -> Site:
        return self.sites[node.lineno]  # type: ignore[no-any-return]


_sources: dict[str, Source] = {}


def site_at(frame: FrameType, line: int | None) -> Site | None:
    """The operation that a frame is at, if the frame is the project's."""
    source = _sources.get(frame.f_code.co_filename)
    return source.sites[line] if source and line and line < len(source.sites) else None
