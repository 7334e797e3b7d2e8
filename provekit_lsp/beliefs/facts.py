"""What is known of each value at a place in a function."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.program import Binding
from provekit_lsp.ir.source import Node
from provekit_lsp.ir.types import Basic, Type

Key = str
"""A variable, or a path of fields, items and calls from one, as text."""


@dataclass(frozen=True, slots=True)
class Lack:
    """Evidence that `source` may give `answer`, which is nothing, no items or 0.

    A test of anything in `about`, after the time `since`, may rule that out. So may a test of one
    of `holders` as a whole, and any test at all if it `is_fragile`. It is better to miss a bug
    than to guess that a test is unrelated.
    """

    sign: Sign
    source: str
    answer: str
    origin: Node
    about: frozenset[Key] = frozenset()
    since: int = -1
    is_fragile: bool = False
    holders: frozenset[Key] = frozenset()

    def also_about(self, keys: Iterable[Key]) -> Lack:
        return replace(self, about=self.about.union(keys))


@dataclass(frozen=True, slots=True)
class Fact:
    """A value that is sure to be `absent`, or to be empty or `zero`, has its spelling there.

    A name has a `binding`. What a call of one of the project's async functions gives is `pending`.
    """

    type: Type = Basic.ANY
    missing: Lack | None = None
    empty: Lack | None = None
    absent: str = ""
    binding: Binding | None = None
    sources: frozenset[Key] = frozenset()
    parts: tuple[Fact, ...] = ()
    zero: str = ""
    pending: bool = False
    lengths: frozenset[int] = frozenset()
    """Those of the tuples that it may be."""


NOTHING_KNOWN = Fact()
UNSET = Fact(absent="unset")


@dataclass(slots=True)
class State:
    """`examined` and `asked` give the time of the last test of a value, and of its presence.

    `settled` has the origins of the lacks that a test has ruled out.
    """

    values: dict[Key, Fact] = field(default_factory=dict)
    present: set[Key] = field(default_factory=set)
    falsy: set[Key] = field(default_factory=set)
    settled: set[Node] = field(default_factory=set)
    examined: dict[Key, int] = field(default_factory=dict)
    asked: dict[Key, int] = field(default_factory=dict)
    last_test: int = -1
    dead: bool = False

    def fork(self) -> State:
        return State(
            *(dict(self.values), set(self.present), set(self.falsy), set(self.settled)),
            *(dict(self.examined), dict(self.asked), self.last_test, self.dead),
        )

    def standing(self, lack: Lack | None, key: Key = "") -> Lack | None:
        """The lack of the value under `key`, unless a test on the way may have ruled it out."""
        if lack is None or self.dead or key in self.present or lack.origin in self.settled:
            return None
        if lack.is_fragile and self.last_test > lack.since:
            return None
        if not lack.holders.isdisjoint(self.examined):
            return None
        own = (t for each, t in self.examined.items() if each == key or is_part_of(each, key))
        if key and any(time > lack.since for time in own):
            return None
        # That an argument or a holder is there says nothing of what it gives. A flag may.
        of_presence = _overlap if lack.sign is Sign.ONE_BRANCH else is_part_of
        for tests, is_related in ((self.examined, _overlap), (self.asked, of_presence)):
            later = (each for each, time in tests.items() if time > lack.since)
            if any(is_related(each, other) for each in later for other in lack.about):
                return None
        return lack

    def forget(self, key: Key) -> None:
        def is_stale(other: Key) -> bool:
            return other == key or is_part_of(other, key)

        self.values = {each: it for each, it in self.values.items() if not is_stale(each)}
        self.present = {each for each in self.present if not is_stale(each)}
        self.falsy.discard(key)

    def rebind(self, key: Key, fact: Fact) -> None:
        """Earlier tests were of another value."""
        self.forget(key)
        for tests in (self.examined, self.asked):
            for each in [it for it in tests if it == key or is_part_of(it, key)]:
                del tests[each]
        self.values[key] = fact


def merged(first: State, second: State) -> State:
    """A lack that stands on either side stands afterwards."""
    if first.dead or second.dead:
        return second if first.dead else first
    values, time = {}, max(first.last_test, second.last_test)
    for key in first.values.keys() | second.values.keys():
        one, other = (each.values.get(key, NOTHING_KNOWN) for each in (first, second))
        if one is other and not (one.missing or one.empty):
            values[key] = one
            continue
        values[key] = Fact(
            other.type
            if one.absent or one.type == other.type
            else one.type
            if other.absent
            else Basic.ANY,
            _renewed(first.standing(one.missing, key) or second.standing(other.missing, key), time),
            first.standing(one.empty, key) or second.standing(other.empty, key),
            one.absent if one.absent == other.absent else "",
            sources=one.sources | other.sources,
        )
    return State(
        values,
        first.present & second.present,
        first.falsy & second.falsy,
        first.settled & second.settled,
        _latest(first.examined, second.examined),
        _latest(first.asked, second.asked),
        time,
    )


def _renewed(lack: Lack | None, time: int) -> Lack | None:
    """What the other side tested cannot rule out a lack on this one."""
    return replace(lack, since=max(time, lack.since)) if lack and lack.is_fragile else lack


def strictly(lack: Lack | None) -> Lack | None:
    """False may stand for nothing, but is as good as 0 where a number is wanted."""
    return None if lack and lack.answer == "False" else lack


def as_of_holders(lack: Lack) -> Lack:
    return replace(lack, about=frozenset(), holders=lack.about)


def is_part_of(part: Key, whole: Key) -> bool:
    return part.startswith(whole) and part[len(whole) : len(whole) + 1] in (".", "[", "(")


def _overlap(first: Key, second: Key) -> bool:
    return first == second or is_part_of(first, second) or is_part_of(second, first)


def _latest(first: dict[Key, int], second: dict[Key, int]) -> dict[Key, int]:
    return first | {key: time for key, time in second.items() if time > first.get(key, -1)}
