"""Which of a class's changing methods can make a difference to a given one.

A search spends most of its time in the calls on the way, and most of those touch other fields.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from provekit_lsp.ir import code
from provekit_lsp.ir.program import Class, Program, Unit
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.search.changers import Methods, is_taker

_WHOLE = ""
"""The object itself, which is handed to code that may touch any field."""


@dataclass(frozen=True)
class _Touch:
    """Members of the receiver, each with a leading dot, and variables of the module."""

    named: frozenset[str]
    changed: frozenset[str]


class Bearing:
    """It remembers what it has read of each method, so one serves a whole view of a project."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._own: dict[Ref, _Touch] = {}
        self._with_callees: dict[tuple[Ref, Ref], _Touch] = {}

    def steps(self, ref: Ref, target: Ref, changers: Methods) -> Methods:
        """Those that change what the target reads, or what another such step reads."""
        cls, unit = self._program.class_(ref), self._program.unit(target)
        if not (cls and unit and unit.owner in (ref, *cls.ancestors)) or cls.invariants:
            return changers
        if unit.function.ensures or _takes_another(unit):
            return changers
        wanted, left = set(self._touch(cls, target).named), dict(changers)
        while found := [
            name
            for name, step in left.items()
            if _WHOLE in wanted or not self._touch(cls, step).changed.isdisjoint({_WHOLE, *wanted})
        ]:
            wanted.update(*(self._touch(cls, left.pop(name)).named - {_WHOLE} for name in found))
        return tuple(each for each in changers if each[0] not in left)

    def _touch(self, cls: Class, method: Ref) -> _Touch:
        if (cls.ref, method) not in self._with_callees:
            reached, named, changed = [method], set[str](), set[str]()
            for ref in reached:
                if ref not in self._own:
                    self._own[ref] = _read(self._program.unit(ref))
                new = (name[1:] for name in sorted(self._own[ref].named - named) if name[:1] == ".")
                callees = (cls.method(name + suffix) for name in new for suffix in ("", "="))
                reached += [each for each in callees if each and each not in reached]
                named |= self._own[ref].named
                changed |= self._own[ref].changed
            self._with_callees[cls.ref, method] = _Touch(frozenset(named), frozenset(changed))
        return self._with_callees[cls.ref, method]


def _takes_another(unit: Unit) -> bool:
    """Whether it reads a member of an argument, which may be another object of its class."""
    names = {each.name for each in code.own_parameters(unit.function)}
    reads = (each for each in walk(unit.function.body) if isinstance(each, code.Attribute))
    return any(isinstance(it.target, code.Local) and it.target.name in names for it in reads)


def _read(unit: Unit | None) -> _Touch:
    if unit is None or code.own_parameters(unit.function) == unit.function.parameters:
        return _Touch(frozenset(), frozenset())
    receiver, nodes = unit.function.parameters[0].name, list(walk(unit.function.body))
    owners = {id(each.target) for each in nodes if isinstance(each, code.Attribute)}
    paths = (each for each in nodes if not (isinstance(each, code.Local) and id(each) in owners))
    named = frozenset(root for each in paths for root in _root(each, receiver))
    changed = {root for each in nodes for it in _at_risk(each) for root in _root(it, receiver)}
    if any(isinstance(each, code.Super) for each in nodes):
        changed.add(_WHOLE)
    return _Touch(named, frozenset(changed))


def _at_risk(node: object) -> tuple[object, ...]:
    """What an operation may change, at once or later by another name."""
    match node:
        case code.Assign(code.Local(), value) | code.Unpack(_, value):
            return (value,)
        case code.ForEach(iterable=value) | code.Assign(value) | code.Delete(value):
            return (value,)
        case code.Evaluate(code.Call(code.Global(), arguments)):
            return arguments[:1]
        case code.Call(code.Attribute(holder, name), arguments):
            is_own = isinstance(holder, code.Local)
            return (*[holder] * (not is_own), *arguments[: is_taker(name) or name == "assign"])
    return ()


def _root(node: object, receiver: str) -> Iterator[str]:
    match node:
        case code.Attribute(code.Local(holder), name) if holder == receiver:
            yield "." + name
        case code.Local(name) if name == receiver:
            yield _WHOLE
        case code.Global(name) if name.isupper() or name[0] == "_":
            yield name
        case code.Call(code.Attribute(code.Local())):
            return
        case (
            code.Attribute(inner)
            | code.Index(inner)
            | code.Slice(inner)
            | code.Call(code.Attribute(inner))
            | code.Declared(inner)
            | code.Sequenced(_, inner)
        ):
            yield from _root(inner, receiver)
        case code.Logical(_, first, second) | code.Conditional(_, first, second):
            yield from (*_root(first, receiver), *_root(second, receiver))
