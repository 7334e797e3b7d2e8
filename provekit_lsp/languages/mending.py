"""Small edits that may mend a failure. They are guesses from the text: runs choose among them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.editing import Failure, FixKind, Repair, Subject

_LOOKUPS = (Rule.INDEX_OUT_OF_RANGE, Rule.NULL_DEREFERENCE, Rule.MISSING_KEY)
_BUCKET = re.compile(r" //? ")
_CAPACITY = (
    r"(?:\blength: |\bmax(?:len|size|_workers)=|(?:\bArray|Semaphore|Pool|Executor)\()"
    r"(?:(?:Math\.)?min\((?:\w+, )?)?"
)
_ITEM = re.compile(r"([\w.$#]+)\[((?:[^\[\]]|\[[^\[\]]*\])+)\]")


@dataclass(frozen=True, slots=True)
class Spelling:
    """`length` and `least` have a `{}` for each operand. The rest pair a pattern with its
    replacement: `bounds` anywhere in the function, the others on the failing line."""

    length: str
    least: str
    bounds: tuple[tuple[str, str], ...]
    entries: tuple[tuple[str, str], ...] = ()
    counts: tuple[tuple[str, str], ...] = ()


def mends(subject: Subject, failure: Failure, spelling: Spelling) -> Iterator[Repair]:
    if failure.rule is Rule.MISSING_AWAIT:
        yield from _awaited_once(subject, failure.span)
        yield _awaited(subject, failure.span)
    if failure.rule in (Rule.DOMAIN_ERROR, Rule.UNPACK_MISMATCH):
        start = subject.text.rfind(b"\n", 0, failure.span.start) + 1
        yield from _replaced(subject, Span(start, _line_end(subject, failure)), spelling.counts)
    if failure.rule not in _LOOKUPS:
        return
    units = subject.project.outline(subject.ref.path).units
    around = [each.span for each in units if each.span.contains(failure.span)]
    function = min(around, key=lambda span: span.end - span.start, default=failure.span)
    line_end = _line_end(subject, failure)
    yield from _replaced(subject, Span(failure.span.start, line_end), spelling.entries)
    yield from _indexes(subject, failure.span, spelling)
    yield from _replaced(subject, function, spelling.bounds)


def proposed(subject: Subject, replacements: Sequence[tuple[str, str]]) -> Iterator[Repair]:
    """A model's replacements, each of text that the function has just once."""
    units = subject.project.outline(subject.ref.path).units
    function = next(each.span for each in units if each.ref == subject.ref)
    source = subject.text[function.start : function.end].decode()
    for old, new in replacements:
        # A comment could silence the finding, and a title cannot show what is not printable.
        is_plain = "provekit:" not in new and re.sub(r"[\n\t]", "", new).isprintable()
        found = list(re.finditer(re.escape(old), source))
        if old and len(found) == 1 and is_plain:
            edits = _repair(function, source, found[0], new).edits
            title = " ".join(f"From the model: change {old} to {new}".split())
            yield Repair(FixKind.PROPOSED, title, edits)


def sizes_something(subject: Subject, default: Span) -> bool:
    """Whether a defaulted number becomes a capacity. A pool of 0 is no better than one of 4."""
    start = subject.text.rfind(b"\n", 0, default.start) + 1
    before = subject.text[start : default.start].decode()
    if re.search(_CAPACITY + "$", before):
        return True
    name = re.search(r"([\w.#]+)(?:: [^=]+)? = $", before)
    source = subject.text.decode("utf-8", "replace")
    return bool(name and re.search(rf"{_CAPACITY}(?<![\w.]){re.escape(name[1])}\b", source))


def _line_end(subject: Subject, failure: Failure) -> int:
    return subject.text.find(b"\n", failure.span.end) % (len(subject.text) + 1)


def _awaited_once(subject: Subject, span: Span) -> Iterator[Repair]:
    """A name is awaited where it gets its value, so that each of its uses is mended."""
    name = subject.text[span.start : span.end]
    assigned = re.finditer(
        rb"(?<![\w.])%s = ([\w.#]+)\(" % re.escape(name), subject.text[: span.start]
    )
    for found in list(assigned)[-1:]:
        edit = Edit(Span(found.start(1), found.start(1)), "await ")
        yield Repair(FixKind.AWAIT, f"Await {found[1].decode()}(…)", (edit,))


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
