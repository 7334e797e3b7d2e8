"""Cut a file into its outermost functions and the skeleton around them.

Each part is read alone and remembered by its text. So an edit to one function costs one function,
and so does a syntax error.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.protocol import Comment
from provekit_lsp.languages.python.reading.parsing import TREES
from provekit_lsp.languages.python.reading.recovery import functions_by_indentation
from provekit_lsp.languages.syntax.trees import span_of, text_of

_HOLDS_STATEMENTS = re.compile(
    r"class_definition|block|(if|try|with|for|while|match)_statement"
    r"|(elif|else|except|finally|case)_clause"
)


class Piece(NamedTuple):
    """A function with its decorators. `text` has the indentation that comes before `start`."""

    start: int
    end: int
    text: bytes


@dataclass(frozen=True, slots=True)
class Layout:
    """In `skeleton`, piece number 7 stands as `def name():7`.

    `_ends` has the place in the skeleton where each stand-in ends.
    """

    pieces: tuple[Piece, ...]
    skeleton: bytes
    comments: tuple[Comment, ...]
    _ends: tuple[int, ...]

    def in_file(self, span: Span) -> Span:
        """Where a span of the skeleton is in the file."""
        return Span(self._offset(span.start), self._offset(span.end))

    def _offset(self, offset: int) -> int:
        before = bisect_right(self._ends, offset) - 1
        return offset if before < 0 else offset - self._ends[before] + self.pieces[before].end


def lay_out(path: str, text: bytes, *, by_indentation: bool = False) -> Layout:
    root = TREES.parse(path, text).root_node
    by_indentation = by_indentation or root.has_error
    found = functions_by_indentation(text) if by_indentation else _functions(root, text)
    pieces: list[Piece] = []
    ends = []
    skeleton = bytearray()
    copied = 0
    for start, end, name in found:
        skeleton += text[copied:start]
        skeleton += b"def %b():%d" % (name, len(pieces))
        ends.append(len(skeleton))
        pieces.append(Piece(start, end, text[text.rfind(b"\n", 0, start) + 1 : end]))
        copied = end
    skeleton += text[copied:]
    return Layout(tuple(pieces), bytes(skeleton), tuple(_comments(root, text)), tuple(ends))


def _functions(root: Node, text: bytes) -> Iterator[tuple[int, int, bytes]]:
    pending = root.named_children[::-1]
    while pending:
        whole = node = pending.pop()
        if node.type == "decorated_definition":
            node = node.child_by_field_name("definition") or node
        if node.type == "function_definition" and (name := node.child_by_field_name("name")):
            yield whole.start_byte, whole.end_byte, text[name.start_byte : name.end_byte]
        elif _HOLDS_STATEMENTS.fullmatch(node.type):
            pending.extend(node.named_children[::-1])


def _comments(root: Node, text: bytes) -> Iterator[Comment]:
    at = text.find(b"#")
    while at >= 0:
        node = root.descendant_for_byte_range(at, at + 1)
        if node is not None and node.type == "comment":
            yield Comment(span_of(node), text_of(node))
            at = node.end_byte - 1
        at = text.find(b"#", at + 1)
