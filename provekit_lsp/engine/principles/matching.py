"""Finds the places that a principle is about.

A tree query cannot say "somewhere inside" or "the same name as". So a pattern is several queries
over one function, joined: captures of one name must have the same text, and a few names say where
a node lies relative to `@at`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.queries import Capture, Match, Queries, QueryError
from provekit_lsp.rules.principles.principle import Pattern

_RELATIONS: dict[str, Callable[[Span, Span], bool]] = {
    "before": lambda node, at: node.end <= at.start,
    "after": lambda node, at: node.start >= at.end,
    "around": lambda node, at: node.contains(at),
    "inside": lambda node, at: at.contains(node),
}


@dataclass(frozen=True, slots=True)
class Place:
    """`captures` has the text of every capture, for the claim and the message."""

    at: Span
    captures: dict[str, str]


def find_places(queries: Queries, path: str, text: bytes, pattern: Pattern) -> list[Place]:
    """In source order, and one for each node. Raises `QueryError`."""

    @cache
    def matches_in(scope: Span | None, query: str) -> list[Match]:
        found = queries.matches(path, text, query, scope)
        return [match for match in found if match and _scope(match) == scope]

    places: dict[Span, Place] = {}
    for first in filter(None, queries.matches(path, text, pattern.query)):
        scope = _scope(first)
        for joined in _joins((first,), [matches_in(scope, query) for query in pattern.also]):
            captures = {name: capture for match in joined for name, capture in match.items()}
            if "at" not in captures:
                raise QueryError("no query captures the place as @at")
            at = captures["at"].span
            if at in places or not all(_lies_right(match, at) for match in joined):
                continue
            excuses = (match for query in pattern.unless for match in matches_in(scope, query))
            if not any(_agree(match, captures) and _lies_right(match, at) for match in excuses):
                places[at] = Place(at, {name: each.text for name, each in captures.items()})
    return [places[at] for at in sorted(places)]


def _joins(so_far: tuple[Match, ...], rest: list[list[Match]]) -> Iterator[tuple[Match, ...]]:
    if not rest:
        yield so_far
        return
    for match in rest[0]:
        if all(_agree(match, earlier) for earlier in so_far):
            yield from _joins((*so_far, match), rest[1:])


def _agree(match: Match, other: Match) -> bool:
    shared = (name for name in match if name in other and name not in _RELATIONS)
    return all(match[name].text == other[name].text for name in shared)


def _lies_right(match: Match, at: Span) -> bool:
    return all(holds(match[name].span, at) for name, holds in _RELATIONS.items() if name in match)


def _scope(match: Match) -> Span | None:
    widest: Capture = max(match.values(), key=lambda each: each.span.end - each.span.start)
    return widest.scopes[0] if widest.scopes else None
