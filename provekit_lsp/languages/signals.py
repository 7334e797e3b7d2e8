"""Where a language's programmers state their intent, and how a claim about it is spelt."""

from dataclasses import dataclass
from enum import StrEnum
from typing import cast

from provekit_lsp.ir.source import Span
from provekit_lsp.languages.language import Language
from provekit_lsp.languages.queries import queries_of


class SignalKind(StrEnum):
    COMMENT = "comment"
    DOCUMENTATION = "documentation"
    ERROR = "error"
    LOG = "log"
    NAME = "name"


@dataclass(frozen=True, slots=True, order=True)
class Signal:
    """`text` is as in the source, with its quotes or comment markers. `scopes` is a `Capture`'s."""

    span: Span
    kind: SignalKind
    text: str
    scopes: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Phrasing:
    """`query` captures each signal under the name of its kind. The rest spell claims.

    `pure` names the library functions and methods that a claim may call.
    """

    query: str
    result: str
    both: str
    either: str
    negation: str
    length: str
    present: str
    pure: frozenset[str]


TELLING_NAME = (
    "(?i)^_*(clamp|ensure|normali[sz]e|validate)|(count|percent|percentage|ratio|size|index)$"
)
"""Names that say something about a value's range."""


def phrasing_of(language: Language) -> Phrasing:
    return cast(Phrasing, language.part("signals"))


def find_signals(language: Language, path: str, text: bytes, within: Span) -> list[Signal]:
    """The signals inside a span, in source order. A name is given once."""
    kinds = set(SignalKind)
    matches = queries_of(language).matches(path, text, phrasing_of(language).query, within)
    found = sorted(
        Signal(capture.span, SignalKind(name), capture.text, capture.scopes)
        for match in matches
        for name, capture in match.items()
        if name in kinds and within.contains(capture.span)
    )
    distinct: dict[object, Signal] = {}
    for signal in found:
        distinct.setdefault(signal.text if signal.kind is SignalKind.NAME else signal.span, signal)
    return list(distinct.values())
