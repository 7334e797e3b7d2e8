"""Names for places in a project, with and without positions."""

from collections.abc import Iterable
from dataclasses import dataclass

MODULE_UNIT = "<module>"

Site = int
"""An index into `Unit.sites`. Sites count up in lowering order, so layout cannot change them."""

NO_SITE: Site = -1
"""For a node that the front end made up. A check at such a node is never reported."""


@dataclass(frozen=True, slots=True, order=True)
class Ref:
    """A function or class: its file, as a POSIX path from the project root, and its dotted name.

    Later definitions of one name in a file are told apart as `name#2`, `name#3`.
    """

    path: str
    name: str


@dataclass(frozen=True, slots=True, order=True)
class Node:
    """An operation in a unit. Results name nodes, and get their positions only when shown."""

    unit: Ref
    site: Site


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """Half-open byte offsets into a file's text, as UTF-8 with every line ending in a line feed."""

    start: int
    end: int

    def shifted(self, offset: int) -> "Span":
        return Span(self.start + offset, self.end + offset)

    def contains(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass(frozen=True, slots=True, order=True)
class Edit:
    """Replace a span by a text whose lines end in line feeds."""

    span: Span
    text: str


def apply_edits(text: bytes, edits: Iterable[Edit]) -> bytes:
    """The edits must not overlap. Insertions at one offset keep their order."""
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda each: each.span):
        pieces += [text[done : edit.span.start], edit.text.encode()]
        done = edit.span.end
    return b"".join([*pieces, text[done:]])


def is_handler(ref: Ref) -> bool:
    """Whether it is a function without a name that a framework calls, such as "GET /a"."""
    return " " in ref.name
