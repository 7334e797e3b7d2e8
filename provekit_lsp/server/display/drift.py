"""Where the parts of a checked text stand after later edits.

The two texts are compared afresh, so an edit that is undone leaves no trace, and it does not
matter how the client reported the edits.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

from provekit_lsp.ir.source import Span

_INDENT = re.compile(rb"[ \t]*")
_NEXT_LINE = re.compile(rb"(?:[ \t]*\n)+([ \t]*)(\S.*)")


class _Change(NamedTuple):
    old: Span
    new: Span


class Drift:
    """Maps spans of `old` to spans of `new`."""

    def __init__(self, old: bytes, new: bytes) -> None:
        self._old, self._new = old, new
        self._changes = [] if old == new else list(_changes(old, new))
        self._ends = [change.old.end for change in self._changes]
        self._starts = [change.old.start for change in self._changes]

    def follow(self, span: Span) -> Span | None:
        """The span as it now stands, with any edits inside it. None if all of it was deleted."""
        if not self._changes:
            return span
        start = self._follow_start(span.start)
        if span.start == span.end:
            return Span(start, start)
        end = self._follow_end(span.end)
        return Span(start, end) if start < end else None

    def follow_intact(self, span: Span) -> Span | None:
        """The span as it now stands, or None if its text was edited."""
        moved = self.follow(span)
        inside = bisect_right(self._ends, span.start) < bisect_left(self._starts, span.end)
        return None if inside else moved

    def has_edited(self, block: Span) -> bool:
        """Whether a block of lines was edited, or has gained a line that may belong to it."""
        if not self._changes:
            return False
        moved = self.follow_intact(block)
        if moved is None:
            return True
        old_above, *old_rest = _surroundings(self._old, block)
        new_above, *new_rest = _surroundings(self._new, moved)
        return old_rest != new_rest or new_above not in (old_above, b"")

    def _follow_start(self, offset: int) -> int:
        passed = bisect_right(self._ends, offset)
        if passed < len(self._changes) and self._starts[passed] <= offset:
            return self._changes[passed].new.start
        return self._shifted(offset, passed)

    def _follow_end(self, offset: int) -> int:
        begun = bisect_left(self._starts, offset)
        if begun and offset <= self._ends[begun - 1]:
            return self._changes[begun - 1].new.end
        return self._shifted(offset, begun)

    def _shifted(self, offset: int, changes_before: int) -> int:
        if not changes_before:
            return offset
        last = self._changes[changes_before - 1]
        return offset + last.new.end - last.old.end


def _surroundings(text: bytes, block: Span) -> tuple[bytes, bytes, bytes, bytes]:
    """The line above a block, the rest of its first and last lines, and a deeper line below."""
    first = text.rfind(b"\n", 0, block.start) + 1
    above = text[text.rfind(b"\n", 0, max(first - 1, 0)) + 1 : first].strip()
    last = text.find(b"\n", block.end)
    last = len(text) if last < 0 else last
    indent, following = _INDENT.match(text, first), _NEXT_LINE.match(text, last)
    deeper = indent and following and len(following[1]) > len(indent[0])
    below = following[2] if following and deeper else b""
    return above, text[first : block.start], text[block.end : last].strip(), below


def _changes(old: bytes, new: bytes) -> Iterator[_Change]:
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    old_at = [0, *accumulate(map(len, old_lines))]
    new_at = [0, *accumulate(map(len, new_lines))]
    for olds, news in _changed_lines(old_lines, new_lines):
        # Lines that were rewritten one for one, as by indenting, each keep their own results.
        pairs = [(olds, news)]
        if len(olds) == len(news):
            pairs = [(range(i, i + 1), range(j, j + 1)) for i, j in zip(olds, news, strict=True)]
        for before, after in pairs:
            was = Span(old_at[before.start], old_at[before.stop])
            now = Span(new_at[after.start], new_at[after.stop])
            if old[was.start : was.end] != new[now.start : now.end]:
                yield _narrowed(old, new, _Change(was, now))


def _changed_lines(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[tuple[range, range]]:
    """A patience diff. This runs per key, and difflib is quadratic when lines repeat."""
    pending = [(range(len(old)), range(len(new)))]
    while pending:
        olds, news = _without_common_ends(old, new, *pending.pop())
        anchors = _anchors(old, new, olds, news)
        if not anchors:
            if olds or news:
                yield olds, news
            continue
        bounds = [(olds.start - 1, news.start - 1), *anchors, (olds.stop, news.stop)]
        gaps = pairwise(bounds)
        pending += reversed([(range(i + 1, k), range(j + 1, m)) for (i, j), (k, m) in gaps])


def _without_common_ends(
    old: Sequence[bytes], new: Sequence[bytes], olds: range, news: range
) -> tuple[range, range]:
    i, j, k, m = olds.start, news.start, olds.stop, news.stop
    while i < k and j < m and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < k and j < m and old[k - 1] == new[m - 1]:
        k, m = k - 1, m - 1
    return range(i, k), range(j, m)


def _anchors(
    old: Sequence[bytes], new: Sequence[bytes], olds: range, news: range
) -> list[tuple[int, int]]:
    """The longest run, in the same order on both sides, of lines that each side has just once."""
    if not (olds and news):
        return []
    in_old, in_new = Counter(old[i] for i in olds), Counter(new[j] for j in news)
    place = {new[j]: j for j in news}
    unique = [(i, place[old[i]]) for i in olds if in_old[old[i]] == 1 == in_new[old[i]]]
    tails: list[int] = []
    lengths = []
    for _, j in unique:
        length = bisect_left(tails, j)
        tails[length : length + 1] = [j]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(unique), reversed(lengths), strict=True):
        if length == len(tails) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def _narrowed(old: bytes, new: bytes, change: _Change) -> _Change:
    was, now = old[change.old.start : change.old.end], new[change.new.start : change.new.end]
    # Compared as characters, so that no bound falls inside one.
    before, after = was.decode("utf-8", "replace"), now.decode("utf-8", "replace")
    head = _common_start(before, after)
    tail = _common_start(before[len(head) :][::-1], after[len(head) :][::-1])
    lead, trail = len(head.encode()), len(tail.encode())
    return _Change(*(Span(span.start + lead, span.end - trail) for span in change))


def _common_start(one: str, other: str) -> str:
    equal = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    return one[: sum(1 for _ in equal)]
