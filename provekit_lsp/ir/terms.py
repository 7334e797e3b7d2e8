"""Typed first-order terms. Equal terms are one object, and constants fold as terms are built."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from fractions import Fraction
from typing import Any


class Sort(StrEnum):
    BOOL = "Bool"
    INT = "Int"
    REAL = "Real"
    STR = "Str"
    """A string's identity. Its length and its text are functions of that."""
    KEY = "Key"
    """What a map or a set tells its keys apart by."""
    TEXT = "String"


LITERAL = "literal"


class Term:
    """`op` is an SMT-LIB operator, `LITERAL`, or the name of a `free` symbol or function.

    `newest` is the stamp of the latest symbol inside, which tells at once whether a term depends
    on anything made since a given moment.
    """

    __slots__ = ("args", "free", "newest", "op", "sort", "stamp", "value")

    def __init__(self, op: str, args: tuple[Term, ...], sort: Sort, stamp: int | None) -> None:
        self.op = op
        self.args = args
        self.sort = sort
        self.value: Any = None
        self.free = stamp is not None
        self.stamp = newest = stamp or 0
        for arg in args:
            if arg.newest > newest:
                newest = arg.newest
        self.newest: int = newest

    @property
    def is_literal(self) -> bool:
        return self.op is LITERAL

    def __repr__(self) -> str:
        if self.is_literal:
            return repr(self.value)
        return f"({self.op} {' '.join(map(repr, self.args))})" if self.args else self.op


_compounds: dict[tuple[object, ...], Term] = {}
_literals: dict[tuple[Sort, object], Term] = {}


def literal(value: bool | int | Fraction | str, sort: Sort) -> Term:
    term = _literals.get((sort, value))
    if term is None:
        term = _literals[sort, value] = Term(LITERAL, (), sort, None)
        term.value = value
    return term


def integer(value: int) -> Term:
    return literal(value, Sort.INT)


def identity(stamp: int) -> Term:
    """The object that the code allocates at a stamp. It counts as made then, like a symbol."""
    term = integer(-(10**15) - stamp)
    term.newest = stamp
    return term


def real(value: float | Fraction) -> Term:
    return literal(Fraction(value), Sort.REAL)


def string(value: str) -> Term:
    return literal(value, Sort.STR)


TRUE, FALSE = literal(True, Sort.BOOL), literal(False, Sort.BOOL)
ZERO, ONE = integer(0), integer(1)
_LASTING = dict(_literals)


@contextmanager
def scope() -> Iterator[None]:
    """Build terms apart from all but the four above, and free them at the end."""
    global _compounds, _literals
    outer = _compounds, _literals
    _compounds, _literals = {}, dict(_LASTING)
    try:
        yield
    finally:
        _compounds, _literals = outer


def count() -> int:
    return len(_compounds)


def boolean(value: bool) -> Term:
    return TRUE if value else FALSE


def number(value: int | Fraction, like: Term) -> Term:
    return integer(int(value)) if like.sort is Sort.INT else real(value)


def make(op: str, sort: Sort, *args: Term) -> Term:
    """Apply an SMT-LIB operator as it stands."""
    term = _compounds.get((op, args))
    if term is None:
        term = _compounds[op, args] = Term(op, args, sort, None)
    return term


def free(name: str, sort: Sort, *args: Term, stamp: int = 0) -> Term:
    """Apply an uninterpreted symbol. One name may serve several signatures."""
    term = _compounds.get((name, args, sort, stamp))
    if term is None:
        term = _compounds[name, args, sort, stamp] = Term(name, args, sort, stamp)
    return term


def not_(term: Term) -> Term:
    if term.op is LITERAL:
        return FALSE if term is TRUE else TRUE
    return term.args[0] if term.op == "not" else make("not", Sort.BOOL, term)


def and_(*terms: Term) -> Term:
    return _connect("and", terms, TRUE, FALSE)


def or_(*terms: Term) -> Term:
    return _connect("or", terms, FALSE, TRUE)


def _connect(op: str, terms: tuple[Term, ...], neutral: Term, deciding: Term) -> Term:
    kept = dict.fromkeys(terms)
    kept.pop(neutral, None)
    if len(kept) <= 1:
        return next(iter(kept), neutral)
    if deciding in kept or any(term.op == "not" and term.args[0] in kept for term in kept):
        return deciding
    return make(op, Sort.BOOL, *kept)


def implies(premise: Term, conclusion: Term) -> Term:
    return or_(not_(premise), conclusion)


def ite(test: Term, then: Term, otherwise: Term) -> Term:
    if test is TRUE or then is otherwise:
        return then
    if test is FALSE:
        return otherwise
    if then.sort is Sort.BOOL:
        if then.is_literal:
            return or_(test, otherwise) if then is TRUE else and_(not_(test), otherwise)
        if otherwise.is_literal:
            return implies(test, then) if otherwise is TRUE else and_(test, then)
    then, otherwise = _alike(then, otherwise)
    return make("ite", then.sort, test, then, otherwise)


def eq(left: Term, right: Term) -> Term:
    left, right = _alike(left, right)
    if left is right:
        return TRUE
    if left.is_literal:
        if right.is_literal:
            return FALSE
        left, right = right, left
    if left.sort is Sort.BOOL and right.is_literal:
        return left if right is TRUE else not_(left)
    if left.op.startswith("key.") and right.op.startswith("key."):
        return eq(left.args[0], right.args[0]) if left.op == right.op else FALSE
    if right.is_literal and left.op == "ite" and any(arm.is_literal for arm in left.args[1:]):
        return ite(left.args[0], eq(left.args[1], right), eq(left.args[2], right))
    return make("=", Sort.BOOL, left, right)


def ne(left: Term, right: Term) -> Term:
    return not_(eq(left, right))


def le(left: Term, right: Term) -> Term:
    left, right = _alike(left, right)
    if left.is_literal and right.is_literal:
        return boolean(left.value <= right.value)
    return TRUE if left is right else make("<=", Sort.BOOL, left, right)


def lt(left: Term, right: Term) -> Term:
    return not_(le(right, left))


def within(low: Term, term: Term, limit: Term) -> Term:
    return and_(le(low, term), lt(term, limit))


def add(left: Term, right: Term) -> Term:
    left, right = _alike(left, right)
    if left.is_literal:
        left, right = right, left
    if right.is_literal:
        if left.is_literal:
            return number(left.value + right.value, left)
        if right.value == 0:
            return left
        if left.op == "+" and left.args[1].is_literal:
            return add(left.args[0], add(left.args[1], right))
    return make("+", left.sort, left, right)


def neg(term: Term) -> Term:
    return scale(-1, term)


def sub(left: Term, right: Term) -> Term:
    return number(0, left) if left is right else add(left, neg(right))


def scale(factor: int | Fraction, term: Term) -> Term:
    if term.is_literal or factor == 0:
        return number(factor * (term.value or 0), term)
    if term.op == "*" and term.args[0].is_literal:
        return scale(factor * term.args[0].value, term.args[1])
    return term if factor == 1 else make("*", term.sort, number(factor, term), term)


def abs_(term: Term) -> Term:
    return ite(le(ZERO, term), term, neg(term))


def min_(left: Term, right: Term) -> Term:
    return ite(le(left, right), left, right)


def max_(left: Term, right: Term) -> Term:
    return ite(le(right, left), left, right)


def to_real(term: Term) -> Term:
    if term.sort is Sort.REAL:
        return term
    return real(term.value) if term.is_literal else make("to_real", Sort.REAL, term)


def floor(term: Term) -> Term:
    if term.sort is Sort.INT:
        return term
    if term.is_literal:
        return integer(math.floor(term.value))
    return term.args[0] if term.op == "to_real" else make("to_int", Sort.INT, term)


def is_whole(term: Term) -> Term:
    if term.sort is Sort.INT or term.op == "to_real":
        return TRUE
    if term.is_literal:
        return boolean(term.value.denominator == 1)
    return make("is_int", Sort.BOOL, term)


def _alike(left: Term, right: Term) -> tuple[Term, Term]:
    return (left, right) if left.sort is right.sort else (to_real(left), to_real(right))


def conjuncts(root: Term) -> list[Term]:
    if root.op not in ("and", "not"):
        return [] if root is TRUE else [root]
    found, seen, pending = [], {TRUE}, [root]
    while pending:
        term = pending.pop()
        if term in seen:
            continue
        seen.add(term)
        if term.op == "and":
            pending += reversed(term.args)
        elif term.op == "not" and term.args[0].op == "or":
            pending += map(not_, reversed(term.args[0].args))
        else:
            found.append(term)
    return found


def subterms(roots: Iterable[Term]) -> dict[Term, None]:
    """Everything under the roots, in a fixed order."""
    seen: dict[Term, None] = {}
    pending = list(roots)
    while pending:
        term = pending.pop()
        if term not in seen:
            seen[term] = None
            pending.extend(term.args)
    return seen


_FOLDING: dict[str, Callable[..., Term]] = {
    "not": not_,
    "and": and_,
    "or": or_,
    "ite": ite,
    "=": eq,
    "<=": le,
    "+": add,
    "to_real": to_real,
}


def rebuild(term: Term, args: tuple[Term, ...]) -> Term:
    """The same operation on other operands."""
    if term.is_literal:
        return term
    if term.free:
        return free(term.op, term.sort, *args, stamp=term.stamp)
    folding = _FOLDING.get(term.op)
    return folding(*args) if folding else make(term.op, term.sort, *args)
