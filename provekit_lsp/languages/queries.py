"""Tree queries over a file, and the marks that put a claim at a matched place."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol, cast

from provekit_lsp.ir.source import Edit, Span, apply_edits
from provekit_lsp.languages.language import Language


class QueryError(ValueError):
    """A query that the file's grammar does not accept."""


@dataclass(frozen=True, slots=True)
class Capture:
    """`scopes` are the functions around the node, innermost first."""

    span: Span
    text: str
    scopes: tuple[Span, ...]


Match = Mapping[str, Capture]


class Queries(Protocol):
    """`path` chooses the grammar, and `text` is the file's."""

    def matches(
        self, path: str, text: bytes, query: str, within: Span | None = None
    ) -> list[Match]:
        """The matches that touch `within`. A capture of several nodes gives its first."""

    def parses(self, path: str, text: bytes) -> bool: ...

    def tree(self, path: str, text: bytes, at: Span) -> str:
        """The node at a span, in the notation of queries."""

    def mark(self, path: str, text: bytes, at: Span, name: str, argument: str) -> tuple[Edit, ...]:
        """Insertions that call `name(argument)` before the statement or block at a span.

        An expression becomes `name(argument, expression)`. There are none for any other node.
        """


def with_marks(text: bytes, marks: Iterable[tuple[Edit, ...]]) -> bytes:
    """Apply what `Queries.mark` gave, so that marks which start or end together still nest."""
    outermost_first = sorted(
        filter(None, marks), key=lambda mark: (mark[0].span.start, len(mark), -mark[-1].span.start)
    )
    closing = [edit for mark in reversed(outermost_first) for edit in mark[1:]]
    return apply_edits(text, [*closing, *(mark[0] for mark in outermost_first)])


def queries_of(language: Language) -> Queries:
    return cast(Queries, language.part("queries"))
