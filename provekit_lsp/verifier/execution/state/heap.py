"""The heap, as a history of writes that is read lazily.

A read walks back through the history and becomes a chain of if-then-else terms, so the solver
needs neither arrays nor quantifiers. Objects that the code allocates have negative identities.
Until one escapes, nothing else can be it and no unknown call can change it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import types
from provekit_lsp.ir.terms import FALSE, TRUE, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.values import Shape, Value


@dataclass(frozen=True, slots=True, eq=False)
class Havoc:
    """Every object that had escaped by `stamp` may hold anything. The entry heap is one too."""

    before: Version | None
    stamp: int


@dataclass(frozen=True, slots=True, eq=False)
class Write:
    """With no `target`, to every escaped object; with no `key`, to every key."""

    before: Version
    slot: Slot
    target: Term | None
    owner: Shape
    key: Term | None
    content: Content
    stamp: int


@dataclass(frozen=True, slots=True, eq=False)
class Merge:
    test: Term
    then: Version
    otherwise: Version
    stamp: int


Version: TypeAlias = Havoc | Write | Merge


def merged(test: Term, then: Version, otherwise: Version) -> Version:
    if then is otherwise:
        return then
    return Merge(test, then, otherwise, max(then.stamp, otherwise.stamp))


@dataclass(frozen=True, slots=True)
class Place:
    """What is read. `declared` is trusted for whatever the code did not write itself."""

    slot: Slot
    target: Term
    owner: Shape
    key: Term = t.ZERO
    declared: Type = Basic.ANY
    immutable: bool = False


Content: TypeAlias = Value | Callable[[Place], Value]


@dataclass(slots=True)
class Heap:
    """`unwritten` gives the contents of a place as they were at a `Havoc`.

    What an object starts with is in `initial` and not in the history, which stays short that way.
    `spend` is told of each costly step.
    """

    unwritten: Callable[[Place, int], Value]
    spend: Callable[[], None]
    escaped_at: dict[Term, int] = field(default_factory=dict)
    frozen: dict[Term, Version] = field(default_factory=dict)
    initial: dict[tuple[Term, Slot], Content] = field(default_factory=dict)
    _merged: dict[tuple[object, ...], Value] = field(default_factory=dict)
    _numbered: dict[int, tuple[Shape, int]] = field(default_factory=dict)
    _numbers: dict[Shape, int] = field(default_factory=dict)
    _skips: dict[tuple[Version, Slot, Term | None], Version] = field(default_factory=dict)

    def read(self, version: Version, place: Place) -> Value:
        target, slot = place.target, place.slot
        if target.op == "ite":
            return self._read_either(version, place)
        if target in self.frozen:
            return self._read_frozen(place)
        name = place.key if slot is Slot.FIELD and _is_constant_key(place.key) else None
        first = self.initial.get((target, slot))
        layers: list[tuple[Term, Value]] = []
        while True:
            version = self._latest(version, slot, name)
            if first is not None and version.stamp < target.newest:
                result = self._content(first, place)
                break
            if isinstance(version, Merge):
                result = self._read_merged(version, place)
                break
            if isinstance(version, Havoc):
                kept = place.immutable or self.is_private(target, version.stamp)
                if version.before is None or not kept:
                    result = self.unwritten(place, version.stamp)
                    break
            elif (hit := self._hits(version, place)) is not FALSE:
                result = self._content(version.content, place)
                if hit is TRUE:
                    break
                layers.append((hit, result))
            assert version.before is not None
            version = version.before
        for hit, written in reversed(layers):
            result = v.choose(hit, written, result)
        return result

    def _read_frozen(self, place: Place) -> Value:
        """The writes that built a constant read its earlier states, and must get those."""
        version = self.frozen.pop(place.target)
        try:
            return self.read(version, place)
        finally:
            self.frozen[place.target] = version

    def _latest(self, start: Version, slot: Slot, name: Term | None) -> Version:
        """Skip the history that leaves a slot, or a field of this name, alone."""
        if isinstance(start, Havoc):
            return start
        if (start, slot, name) not in self._skips:
            version: Version = start
            if isinstance(start, Merge):
                then = self._latest(start.then, slot, name)
                version = then if then is self._latest(start.otherwise, slot, name) else start
            elif start.slot is not slot or (name and start.key and t.eq(name, start.key) is FALSE):
                version = self._latest(start.before, slot, name)
            self._skips[start, slot, name] = version
        return self._skips[start, slot, name]

    def is_private(self, target: Term, stamp: int) -> bool:
        return target.is_literal and self.escaped_at.get(target, stamp + 1) > stamp

    def same(self, left: Term, right: Term) -> Term:
        """That two identities are one object."""
        if left.is_literal and not right.is_literal:
            left, right = right, left
        if right.is_literal and not left.is_literal and left.op != "ite":
            return FALSE if self.is_private(right, left.newest) else t.eq(left, right)
        if left.op != "ite" and right.op != "ite":
            return t.eq(left, right)
        pairs = [(a, b) for a in v.identities(left) for b in v.identities(right)]
        possible = [(a, b) for a, b in pairs if self.same(a, b) is not FALSE]
        if len(possible) == len(pairs):
            return t.eq(left, right)
        return t.or_(*(t.and_(t.eq(left, a), t.eq(right, b), t.eq(a, b)) for a, b in possible))

    def _hits(self, write: Write, place: Place) -> Term:
        same_key = TRUE if write.key is None else t.eq(place.key, write.key)
        if same_key is FALSE or write.target is place.target:
            return same_key
        if _never_alias(write.owner, place.owner):
            return FALSE
        if write.target is None:
            kept = place.immutable or self.is_private(place.target, write.stamp)
            return FALSE if kept else same_key
        return t.and_(self.same(place.target, write.target), same_key)

    def _read_either(self, version: Version, place: Place) -> Value:
        def read_arm(arm: Term) -> Value:
            rest = (place.owner, place.key, place.declared, place.immutable)
            return self.read(version, Place(place.slot, arm, *rest))

        test, then, otherwise = place.target.args
        return self._once(
            version, place, lambda: v.choose(test, read_arm(then), read_arm(otherwise))
        )

    def _read_merged(self, merge: Merge, place: Place) -> Value:
        def both() -> Value:
            then, otherwise = self.read(merge.then, place), self.read(merge.otherwise, place)
            return v.choose(merge.test, then, otherwise)

        return self._once(merge, place, both)

    def _content(self, content: Content, place: Place) -> Value:
        """Lazy contents read earlier ones, so a chain of them would take exponential time."""
        if isinstance(content, tuple):
            return content
        return self._once(content, place, lambda: content(place))

    def _once(self, source: object, place: Place, read: Callable[[], Value]) -> Value:
        types_read = self._number(place.owner), self._number(place.declared)
        key = (source, place.slot, place.target, place.key, *types_read)
        if key not in self._merged:
            self.spend()
            self._merged[key] = read()
        return self._merged[key]

    def _number(self, shape: Shape) -> int:
        """Equal shapes get one number. A type is costly to hash, so each object is hashed once."""
        if id(shape) not in self._numbered:
            self._numbered[id(shape)] = shape, self._numbers.setdefault(shape, len(self._numbers))
        return self._numbered[id(shape)][1]


def _is_constant_key(key: Term) -> bool:
    return key.op == "key.string" and key.args[0].is_literal


_FAMILIES: dict[type, str] = {
    types.Sequence: "sequence",
    types.Tuple: "sequence",
    types.Map: "map",
    types.Set: "set",
}
_DISTINCT_ITEMS = (Basic.STR, Basic.INT, Basic.FLOAT)


def _never_alias(left: Shape, right: Shape) -> bool:
    """Whether declared types keep two objects apart."""
    if isinstance(left, types.Sequence) and isinstance(right, types.Sequence):
        items = {left.item, right.item}
        return len(items) == 2 and Basic.STR in items and items.issubset(_DISTINCT_ITEMS)
    families = _FAMILIES.get(type(left)), _FAMILIES.get(type(right))
    return None not in families and families[0] != families[1]
