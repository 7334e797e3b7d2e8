"""Small edits that may mend a failure. They are guesses from the text: runs choose among them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.editing import Failure, FixKind, Repair, Subject

_LOOKUPS = (Rule.INDEX_OUT_OF_RANGE, Rule.NULL_DEREFERENCE, Rule.MISSING_KEY)
_BUCKET = re.compile(r" //? ")
_ITEM = re.compile(r"([\w.$#]+)\[((?:[^\[\]]|\[[^\[\]]*\])+)\]")


@dataclass(frozen=True, slots=True)
class Spelling:
    """`length` and `least` have a `{}` for each operand. The rest pair a pattern with its
    replacement: `bounds` anywhere in the function, the others at the failing operation."""

    length: str
    least: str
    bounds: tuple[tuple[str, str], ...]
    entries: tuple[tuple[str, str], ...] = ()
    counts: tuple[tuple[str, str], ...] = ()


def mends(subject: Subject, failure: Failure, spelling: Spelling) -> Iterator[Repair]:
    if failure.rule is Rule.MISSING_AWAIT:
        yield _awaited(subject, failure.span)
    if failure.rule is Rule.DOMAIN_ERROR:
        yield from _replaced(subject, failure.span, spelling.counts)
    if failure.rule not in _LOOKUPS:
        return
    units = subject.project.outline(subject.ref.path).units
    around = [each.span for each in units if each.span.contains(failure.span)]
    function = min(around, key=lambda span: span.end - span.start, default=failure.span)
    line_end = subject.text.find(b"\n", failure.span.end) % (len(subject.text) + 1)
    yield from _replaced(subject, Span(failure.span.start, line_end), spelling.entries)
    yield from _indexes(subject, failure.span, spelling)
    yield from _replaced(subject, function, spelling.bounds)


def _awaited(subject: Subject, span: Span) -> Repair:
    source = subject.text[span.start : span.end].decode()
    is_operand = subject.text[span.end : span.end + 1] in (b".", b"[", b"?", b"!")
    text = f"(await {source})" if is_operand else f"await {source}"
    return Repair(FixKind.AWAIT, f"Await {source}", (Edit(span, text),))


def _indexes(subject: Subject, span: Span, spelling: Spelling) -> Iterator[Repair]:
    """Only an index that the code works out, from the length or as a bucket, is its own."""
    source = subject.text[span.start : span.end].decode()
    for item in _ITEM.finditer(source):
        length, key = spelling.length.format(item[1]), item[2]
        last = f"{length} - 1"
        if length in key or _BUCKET.search(key):
            index = last if key.strip() == length else spelling.least.format(key, last)
            yield _repair(span, source, item, f"{item[1]}[{index}]")


def _replaced(subject: Subject, span: Span, rules: tuple[tuple[str, str], ...]) -> Iterator[Repair]:
    source = subject.text[span.start : span.end].decode()
    for pattern, replacement in rules:
        for found in re.finditer(pattern, source):
            yield _repair(span, source, found, found.expand(replacement))


def _repair(within: Span, source: str, found: re.Match[str], text: str) -> Repair:
    start, end = (within.start + len(source[:at].encode()) for at in found.span())
    return Repair(FixKind.MEND, f"Change {found[0]} to {text}", (Edit(Span(start, end), text),))
