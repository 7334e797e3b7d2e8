"""What the rounds of a loop change, and the quantities that its invariants can speak of."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.code import Role
from provekit_lsp.ir.procedure import LoopCut, Quantity
from provekit_lsp.ir.terms import TRUE, Sort, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.heap import Havoc, Merge, Place, Version, Write
from provekit_lsp.verifier.execution.state.paths import UNSET, State, Variable
from provekit_lsp.verifier.execution.state.values import Case, Shape, Static, Value

_REASON = "this loop"
_MOST_SHAPES = 6
_MOST_BOUNDS = 8
_UNTYPED = (Basic.NONE, Basic.UNDEFINED, Basic.NON_FINITE)
_NUMBERS = (Basic.INT, Basic.FLOAT)


class Checkpoint:
    """Everything that a pass over a loop adds to, so that the pass can be undone."""

    def __init__(self, m: Machine) -> None:
        frame = m.frame
        self._m, self._jumps = m, frame.jumps
        self._lists: list[list[Any]] = [
            m.ledger.pending,
            m.out.loops,
            m.out.raises,
            m.recursion,
            m.quantifiers.universals,
            m.memory.closures.escapes,
            frame.returns,
            *frame.jumps.values(),
            *(catcher.raised for catcher in m.catchers),
        ]
        self._lengths = [len(each) for each in self._lists]
        self._labels = set(frame.jumps)
        self._branching = set(frame.branching)
        self._indexes = dict(m.quantifiers.indexes)
        self.obligations = len(m.ledger.pending)
        self.shared = dict(m.memory.closures.shared)

    def undo(self) -> None:
        for each, length in zip(self._lists, self._lengths, strict=True):
            del each[length:]
        for label in set(self._jumps) - self._labels:
            del self._jumps[label]
        self._m.frame.branching = self._branching
        self._m.quantifiers.indexes = self._indexes


@dataclass(frozen=True, slots=True)
class _Region:
    """Places that a loop writes. With no target, in any object; with no key, at any key."""

    slot: Slot
    target: Term | None
    owner: Shape
    key: Term | None


class Effects:
    """Grows from a first guess until a pass shows nothing new."""

    def __init__(self, m: Machine, entry: State, assigned: tuple[Variable, ...]) -> None:
        self.m, self.entry = m, entry
        self.variables: dict[Variable, list[Shape]] = {
            name: [case.shape for case in value]
            for name in assigned
            if (value := entry.variables.get(name)) and all(case.is_scalar for case in value)
        }
        self.regions: dict[_Region, list[Shape]] = {}
        self.calls_out = False
        self.guesses = entry.guesses

    def havoc(self) -> None:
        m = self.m
        m.state.guesses = self.guesses
        if self.calls_out:
            m.memory.havoc("the calls in this loop")
        for region, shapes in self.regions.items():
            stamp, before = m.tick(), m.state.heap
            m.out.reasons[region.slot.at(stamp)] = _REASON
            content = partial(self._havocked, before, stamp, region, tuple(shapes))
            m.state.heap = Write(
                before, region.slot, region.target, region.owner, region.key, content, stamp
            )
        for name, shapes in self.variables.items():
            value = m.unknown(_REASON, self._type(shapes)) if shapes != [v.UNBOUND] else ()
            if v.UNBOUND in shapes:
                value = v.choose(m.symbol(Sort.BOOL, _REASON), value, UNSET)
            m.state.variables[name] = value

    def _havocked(
        self, before: Version, stamp: int, region: _Region, shapes: tuple[Shape, ...], place: Place
    ) -> Value:
        earlier = [case.shape for case in self.m.memory.heap.read(before, place)]
        if region.target is not place.target and place.declared is not Basic.ANY:
            # What is written to some other object is trusted to fit this one's type, if present.
            shapes = (
                *types.options(place.declared),
                *(each for each in shapes if each in _UNTYPED),
            )
        if not earlier and not shapes:
            return ()
        of = self._type([*earlier, *shapes])
        havocked = Place(place.slot, place.target, place.owner, place.key, of)
        return self.m.memory.slot_value(havocked, stamp)

    def _type(self, shapes: list[Shape]) -> Type:
        bound = (shape for shape in shapes if shape is not v.UNBOUND)
        options = types.options(
            types.union(Basic.ANY if isinstance(s, Static) else s for s in bound)
        )
        if Basic.ANY in options or len(options) > _MOST_SHAPES:
            return Basic.ANY
        if self.m.traits.one_number_type and Basic.FLOAT in options:
            return types.union(option for option in options if option is not Basic.INT)
        return types.union(options)

    def learn(self, head: State, back: State, start: int, checkpoint: Checkpoint) -> bool:
        """Take in what a pass did on its way back to the head, and say whether any of it is new."""
        if back.dead:
            return False
        m, before = self.m, self._size()
        for name, value in list(back.variables.items()):
            if _differs(value, head.variables.get(name, UNSET)) and self._outlives(name, start):
                known = self.variables.setdefault(name, [])
                entered = self.entry.variables.get(name, UNSET)
                _add_shapes(known, entered + value)
                m.memory.escape(entered + value)
        for change in _changes(back.heap, head.heap):
            if isinstance(change, Havoc):
                self.calls_out = True
            else:
                self._learn_write(change, start)
        self.guesses = tuple(dict.fromkeys(self.guesses + back.guesses))
        escaped_at = m.memory.heap.escaped_at
        escaped = any(each.newest < start < at for each, at in escaped_at.items())
        shared = any(
            checkpoint.shared.get(k) != r
            for k, r in m.memory.closures.shared.items()
            if k[0] < start
        )
        return escaped or shared or self._size() != before

    def _outlives(self, name: Variable, start: int) -> bool:
        """The frames and counters that a round makes are new in the next."""
        return name[0] < start and (
            name in self.entry.variables or not name[1].startswith("%round")
        )

    def _size(self) -> tuple[object, ...]:
        shapes = (
            [self._type(each), v.UNBOUND in each]
            for each in (*self.variables.values(), *self.regions.values())
        )
        return self.calls_out, self.guesses, *shapes

    def _learn_write(self, write: Write, start: int) -> None:
        targets: list[Term | None] = [None]
        if write.target is not None:
            # What a round allocates is new in the next, and needs no forgetting.
            possible = v.identities(write.target)
            lasting = (each for each in possible if each.newest < start or not each.is_literal)
            targets = [each if each.newest < start else None for each in lasting]
        key = write.key if write.key is not None and write.key.newest < start else None
        for target in targets:
            known = self.regions.setdefault(_Region(write.slot, target, write.owner, key), [])
            _add_shapes(known, self._written(write))

    def _written(self, write: Write) -> Value:
        if isinstance(write.content, tuple):
            return write.content
        sort = Sort.INT if write.slot in (Slot.ITEM, Slot.SIZE) else Sort.KEY
        key = write.key or self.m.symbol(sort, _REASON)
        target = write.target or self.m.symbol(Sort.INT, _REASON)
        return write.content(Place(write.slot, target, write.owner, key, _declared(write)))

    def are_only(self, counter: Variable) -> bool:
        """Whether one round leaves nothing for the next, apart from the count."""
        others = (name for name in self.variables if name != counter)
        scratch = all(_is_scratch(self.entry.variables.get(name, UNSET)) for name in others)
        return scratch and not self.regions and not self.calls_out

    def cut(
        self, invariant: Term, head: State, back: State, start: int, checkpoint: Checkpoint
    ) -> LoopCut:
        quantities = []
        for read in () if back.dead else self._readers():
            aspects = (_aspects(self.m, read(s), s, read(head)) for s in (self.entry, head, back))
            for before, now, after in zip(*aspects, strict=True):
                if before and now and after and now.newest >= start:
                    quantities.append(Quantity(before, now, after))
        goals = [each.obligation.goal for each in self.m.ledger.pending[checkpoint.obligations :]]
        bounds = _bounds([*back.path[len(head.path) :], *goals], start)
        return LoopCut(invariant, self.entry.path, back.path, tuple(quantities), bounds)

    def _readers(self) -> Iterator[Callable[[State], Value]]:
        def variable(name: Variable, state: State) -> Value:
            return state.variables.get(name, UNSET)

        def place(region: _Region, state: State) -> Value:
            assert region.target is not None
            target = Case(TRUE, region.owner, region.target)
            declared = self.m.memory.declared_field(target, region.key or t.ZERO)
            return self.m.memory.read(
                region.slot, target, region.key or t.ZERO, declared, state.heap
            )

        for name in self.variables:
            yield partial(variable, name)
        for region in self.regions:
            fixed_key = region.slot is Slot.FIELD and region.key is not None
            if region.target is not None and (region.slot is Slot.SIZE or fixed_key):
                yield partial(place, region)


def are_private(m: Machine, on_entry: State) -> bool:
    """Whether a run that returns has changed only objects that it made itself."""
    made = set(m.memory.allocated)
    return (
        not m.state.dead
        and m.entry.function.role is not Role.CONSTRUCTOR
        and all(
            isinstance(change, Write)
            and change.target
            and made.issuperset(v.identities(change.target))
            for change in _changes(m.state.heap, on_entry.heap)
        )
    )


def _aspects(m: Machine, value: Value, state: State, like: Value) -> list[Term | None]:
    """The numbers and truths that describe a value, for each that describes `like`."""
    found: list[Term | None] = []
    for shapes in (_NUMBERS, (Basic.BOOL,), (Basic.STR,)):
        if any(case.shape in shapes for case in like):
            cases = tuple(case for case in value if case.shape in shapes)
            term = v.term_of(cases) if cases else None
            found.append(theory.length(term) if term and term.sort is Sort.STR else term)
    if any(map(sequences.is_sequence, like)):
        lists = [case for case in value if sequences.is_sequence(case)]
        sizes = tuple(Case(c.guard, Basic.INT, m.memory.size(c, state.heap)) for c in lists)
        found.append(v.term_of(sizes) if sizes else None)
    for odd in ((v.UNBOUND,), (Basic.NONE, Basic.UNDEFINED), (Basic.NON_FINITE,)):
        if len(like) > 1 and any(case.shape in odd for case in like):
            found.append(t.not_(v.when(value, *odd)))
    return found


def _bounds(conditions: list[Term], start: int) -> tuple[Term, ...]:
    """The unchanging numbers that the loop's tests and checks compare with."""
    found: dict[Term, None] = {}
    seen, pending = set(), list(reversed(conditions))
    while pending and len(found) < _MOST_BOUNDS:
        term = pending.pop()
        if term in seen or term.newest < start:
            continue
        seen.add(term)
        if term.op in ("<=", "=") and term.args[0].sort in (Sort.INT, Sort.REAL):
            if not any(side.op == "kind" or side.op.startswith("option_") for side in term.args):
                found.update({side: None for side in term.args if side.newest < start})
        elif term.sort is Sort.BOOL and not term.free:
            pending += reversed(term.args)
    return tuple(found)


def _changes(latest: Version, since: Version) -> Iterator[Havoc | Write]:
    seen, pending = {since}, [latest]
    while pending:
        version = pending.pop()
        if version not in seen:
            seen.add(version)
            if isinstance(version, Merge):
                pending += (version.then, version.otherwise)
            else:
                yield version
                pending += [version.before] if version.before else []


def _declared(write: Write) -> Type:
    owner = write.owner
    if write.slot is Slot.ITEM and isinstance(owner, types.Sequence):
        return owner.item
    return Basic.BOOL if write.slot in (Slot.HAS, Slot.HAS_FIELD) else Basic.ANY


def _differs(left: Value, right: Value) -> bool:
    return left is not right and (
        len(left) != len(right)
        or any(
            a.term is not b.term or a.guard is not b.guard or a.shape != b.shape
            for a, b in zip(left, right, strict=True)
        )
    )


def _is_scratch(entered: Value) -> bool:
    return all(case.shape is v.UNBOUND for case in entered)


def _add_shapes(known: list[Shape], value: Value) -> None:
    for case in value:
        shape = (
            Basic.ANY
            if isinstance(case.shape, Static) and case.shape is not v.UNBOUND
            else case.shape
        )
        if shape not in known:
            known.append(shape)
