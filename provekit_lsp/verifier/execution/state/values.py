"""Symbolic values. A value is a few guarded cases, each with one type and one term."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import types
from provekit_lsp.ir.terms import TRUE, ZERO, Term
from provekit_lsp.ir.types import Basic, Type


class Static:
    """A value that the executor knows by itself and no term describes, such as a function."""

    __slots__ = ()

    def holds(self) -> Iterable[Value]:
        """The values that whoever gets this one can reach."""
        return ()


UNBOUND = Static()

Shape: TypeAlias = Type | Static


class Case:
    """`term` is a scalar's value, an object's identity, or the handle of a value of any type."""

    __slots__ = ("guard", "shape", "term")

    def __init__(self, guard: Term, shape: Shape, term: Term = ZERO) -> None:
        self.guard = guard
        self.shape = shape
        self.term = term

    @property
    def is_any(self) -> bool:
        return self.shape is Basic.ANY or self.shape is Basic.GENERIC

    @property
    def is_absent(self) -> bool:
        return self.shape is Basic.NONE or self.shape is Basic.UNDEFINED

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.shape, Basic) and not self.is_any

    @property
    def is_object(self) -> bool:
        return not isinstance(self.shape, Basic | Static)

    @property
    def value(self) -> Value:
        return (self if self.guard is TRUE else Case(TRUE, self.shape, self.term),)


Value: TypeAlias = tuple[Case, ...]
"""On the path where a value was made, exactly one guard holds. With no cases, no run gets here."""


def of(shape: Shape, term: Term = ZERO) -> Value:
    return (Case(TRUE, shape, term),)


NONE = of(Basic.NONE)
UNDEFINED = of(Basic.UNDEFINED)
NAN = of(Basic.NON_FINITE)
"""The term of a non-finite number is its sign, and 0 for NaN."""


def boolean(term: Term) -> Value:
    return of(Basic.BOOL, term)


def integer(term: Term) -> Value:
    return of(Basic.INT, term)


def text(term: Term) -> Value:
    return of(Basic.STR, term)


def number(term: Term) -> Value:
    return of(Basic.INT if term.sort is t.Sort.INT else Basic.FLOAT, term)


def choose(test: Term, then: Value, otherwise: Value) -> Value:
    if test is TRUE or then is otherwise or not otherwise:
        return then
    if test is t.FALSE or not then:
        return otherwise
    cases, rest = [], list(otherwise)
    for case in then:
        twin = next((o for o in rest if o.shape is case.shape or o.shape == case.shape), None)
        if twin is None:
            cases.append(Case(t.and_(test, case.guard), case.shape, case.term))
        else:
            rest.remove(twin)
            guard = t.ite(test, case.guard, twin.guard)
            cases.append(Case(guard, case.shape, t.ite(test, case.term, twin.term)))
    cases += [Case(t.and_(t.not_(test), case.guard), case.shape, case.term) for case in rest]
    return tuple(cases)


def when(value: Value, *shapes: Shape) -> Term:
    """That the value has one of these shapes."""
    chosen = [case.guard for case in value if case.shape in shapes]
    return TRUE if chosen and len(chosen) == len(value) else t.or_(*chosen)


def term_of(value: Value, default: Term = ZERO) -> Term:
    """The term of a value whose cases all have one sort, or are all numbers."""
    if not value:
        return default
    result = value[-1].term
    for case in reversed(value[:-1]):
        result = t.ite(case.guard, case.term, result)
    return result


def each(value: Value, compute: Callable[[Case], Value]) -> Value:
    """Map every case, for an operation that has no effects and cannot fail."""
    result: Value = ()
    for case in reversed(value):
        result = choose(case.guard, compute(case), result)
    return result


def holds(value: Value, test: Callable[[Case], Term]) -> Term:
    """A test of a value, from the test of each case."""
    return term_of(tuple(Case(case.guard, Basic.BOOL, test(case)) for case in value), t.FALSE)


def pairwise(left: Value, right: Value, test: Callable[[Case, Case], Term]) -> Term:
    return holds(left, lambda first: holds(right, lambda second: test(first, second)))


def sole(value: Value, *shapes: Shape) -> Term | None:
    """The value's term, if every case has one of these shapes."""
    return term_of(value) if value and all(case.shape in shapes for case in value) else None


def type_of(value: Value) -> Type:
    return types.union(Basic.ANY if isinstance(c.shape, Static) else c.shape for c in value)


def identities(term: Term) -> Iterator[Term]:
    """The objects that a merged identity may be."""
    seen, pending = set(), [term]
    while pending:
        term = pending.pop()
        if term not in seen:
            seen.add(term)
            if term.op == "ite":
                pending += term.args[1:]
            else:
                yield term
