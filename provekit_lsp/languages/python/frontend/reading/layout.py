"""Cut a file into its outermost functions and the skeleton around them.

Each part is read alone and remembered by its text. So an edit to one function costs one function,
and so does a syntax error.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from tree_sitter import Node, Parser

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.frontend.protocol import Comment
from provekit_lsp.languages.frontend.trees import changed_part, span_of, text_of
from provekit_lsp.languages.python.frontend.reading.parsing import (
    GRAMMAR,
    TREES,
    without_type_defaults,
)
from provekit_lsp.languages.python.frontend.reading.recovery import functions_by_indentation

_HOLDS_STATEMENTS = re.compile(
    r"class_definition|block|(if|try|with|for|while|match)_statement"
    r"|(elif|else|except|finally|case)_clause"
)
_FOLLOWED_BY_CODE = re.compile(rb"[ \t]*+(?:\n\s*+(?!#)|\Z)")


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
    by_indentation: bool
    _ends: tuple[int, ...]

    def in_file(self, span: Span) -> Span:
        """Where a span of the skeleton is in the file."""
        return Span(self._offset(span.start), self._offset(span.end))

    def _offset(self, offset: int) -> int:
        before = bisect_right(self._ends, offset) - 1
        return offset if before < 0 else offset - self._ends[before] + self.pieces[before].end


def lay_out(path: str, text: bytes, *, by_indentation: bool = False) -> Layout:
    root = TREES.parse(path, without_type_defaults(text)).root_node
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
    comments = tuple(_comments(root, text))
    return Layout(tuple(pieces), bytes(skeleton), comments, by_indentation, tuple(ends))


def after_edit(layout: Layout, old: bytes, new: bytes) -> Layout | None:
    """What `lay_out` would give, if only the inside of one function changed. Otherwise None.

    Even an incremental parse takes time in proportion to the file, and this parses one function.
    """
    start, old_end, new_end = changed_part(old, new)
    index = bisect_right(layout.pieces, start, key=lambda piece: piece.start) - 1
    if index < 0 or layout.by_indentation:
        return None
    was, growth = layout.pieces[index], new_end - old_end
    # A comment below a function belongs to it or not, depending on how its body is indented.
    if old_end > was.end or not _FOLLOWED_BY_CODE.match(old, was.end):
        return None
    now = Piece(was.start, was.end + growth, new[was.end - len(was.text) : was.end + growth])
    before, after = _alone(was), _alone(now)
    if before is None or after is None or before[0] != after[0]:
        return None
    later = (Piece(a + growth, b + growth, text) for a, b, text in layout.pieces[index + 1 :])
    comments = (
        *(each for each in layout.comments if each.span.start < was.start),
        *after[1],
        *(_moved(each, growth) for each in layout.comments if each.span.start >= was.end),
    )
    return replace(layout, pieces=(*layout.pieces[:index], now, *later), comments=comments)


def _alone(piece: Piece) -> tuple[bytes, list[Comment]] | None:
    """The name and the comments of a piece, if it is exactly one function that parses."""
    opener = b"if 1:\n" if len(piece.text) > piece.end - piece.start else b""
    text = opener + piece.text + b"\n"
    root, shift = (
        Parser(GRAMMAR).parse(without_type_defaults(text)).root_node,
        piece.end + 1 - len(text),
    )
    found = [] if root.has_error or root.named_child_count != 1 else list(_functions(root, text))
    if [(start + shift, end + shift) for start, end, _ in found] != [(piece.start, piece.end)]:
        return None
    return found[0][2], [_moved(each, shift) for each in _comments(root, text)]


def _moved(comment: Comment, by: int) -> Comment:
    return Comment(comment.span.shifted(by), comment.text)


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
