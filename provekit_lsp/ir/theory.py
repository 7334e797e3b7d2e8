"""The functions that the executor and the prover agree on.

Costly operations (products of unknowns, rounding, text) are uninterpreted here. The prover first
gives them a few linear lemmas, and their full meaning only if that does not decide a check.
"""

import operator
from collections.abc import Callable
from enum import IntEnum, StrEnum
from fractions import Fraction

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import types
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.terms import Sort, Term
from provekit_lsp.ir.types import Basic, Type

SAFE = 2**53
"""Every integer up to this size is a float."""

LONGEST = 2**48
"""Proofs assume that no string or collection is longer."""


class Kind(IntEnum):
    """What a handle stands for. A handle is an integer that names any one value."""

    NONE = 0
    UNDEFINED = 1
    BOOL = 2
    INT = 3
    FLOAT = 4
    NON_FINITE = 5
    STR = 6
    OBJECT = 7


KINDS: dict[Type, Kind] = {
    Basic.NONE: Kind.NONE,
    Basic.UNDEFINED: Kind.UNDEFINED,
    Basic.BOOL: Kind.BOOL,
    Basic.INT: Kind.INT,
    Basic.FLOAT: Kind.FLOAT,
    Basic.NON_FINITE: Kind.NON_FINITE,
    Basic.STR: Kind.STR,
}

PAYLOADS: dict[Type, tuple[str, Sort]] = {
    Basic.BOOL: ("bool_of", Sort.BOOL),
    Basic.INT: ("int_of", Sort.INT),
    Basic.FLOAT: ("float_of", Sort.REAL),
    Basic.NON_FINITE: ("sign_of", Sort.INT),
    Basic.STR: ("str_of", Sort.STR),
}


class Slot(StrEnum):
    """The parts of an object. `size@0(object)` and `item@0(object, index)` are those on entry."""

    SIZE = "size"
    ITEM = "item"
    HAS = "has"
    KEY = "key"
    ENTRY = "entry"
    HAS_FIELD = "has_field"
    FIELD = "field"

    def at(self, stamp: int) -> str:
        return f"{self.value}@{stamp}"


def kind(handle: Term) -> Term:
    return t.free("kind", Sort.INT, handle)


def has_kind(handle: Term, expected: Kind) -> Term:
    return t.eq(kind(handle), t.integer(int(expected)))


def is_zero(handle: Term) -> Term:
    """That a value of unknown type is a number that equals 0, or is falsy in some such way."""
    return t.free("is_zero", Sort.BOOL, handle)


def payload(handle: Term, of: Type) -> Term:
    name, sort = PAYLOADS[of]
    return t.free(name, sort, handle)


def choice_name(of: types.Union) -> str:
    return f"option_{digest(of)[:8]}"


def member_index(handle: Term) -> Term:
    return t.free("member", Sort.INT, handle)


def number_key(value: Term) -> Term:
    return t.make("key.number", Sort.KEY, t.to_real(value))


def string_key(value: Term) -> Term:
    return t.make("key.string", Sort.KEY, value)


def other_key(value: Term) -> Term:
    return t.make("key.other", Sort.KEY, value)


def multiply(left: Term, right: Term) -> Term:
    if left.sort is not right.sort:
        left, right = t.to_real(left), t.to_real(right)
    if left.is_literal:
        return t.scale(left.value, right)
    if right.is_literal:
        return t.scale(right.value, left)
    return t.free("times", left.sort, left, right)


def ratio(left: Term, right: Term) -> Term:
    if right.is_literal and right.value:
        return t.scale(1 / Fraction(right.value), t.to_real(left))
    return t.free("ratio", Sort.REAL, t.to_real(left), t.to_real(right))


def quotient(left: Term, right: Term) -> Term:
    """Integer division that rounds down."""
    if not (right.is_literal and right.value):
        return t.free("quotient", Sort.INT, left, right)
    if left.is_literal:
        return t.integer(left.value // right.value)
    if right.value < 0:
        left, right = t.neg(left), t.neg(right)
    return t.make("div", Sort.INT, left, right)


def remainder(left: Term, right: Term) -> Term:
    """What `quotient` leaves over, which has the sign of the divisor."""
    if not (right.is_literal and right.value):
        return t.free("remainder", Sort.INT, left, right)
    if left.is_literal:
        return t.integer(left.value % right.value)
    if right.value < 0:
        return t.neg(remainder(t.neg(left), t.neg(right)))
    return t.make("mod", Sort.INT, left, right)


def rounded(exact: Term, *, may_underflow: bool) -> Term:
    """The float nearest to a number. Sums cannot underflow; products and ratios can."""
    if exact.is_literal and abs(exact.value) < 2**1023:
        nearest = Fraction(float(exact.value))
        return t.number(nearest, exact)
    return t.free("round_small" if may_underflow else "round", exact.sort, exact)


BITWISE: dict[str, Callable[[int, int], int]] = {
    "bit_and": operator.and_,
    "bit_or": operator.or_,
    "bit_xor": operator.xor,
}


ON_TRUTHS: dict[str, Callable[[Term, Term], Term]] = {
    "bit_and": t.and_,
    "bit_or": t.or_,
    "bit_xor": t.ne,
}


def bitwise(name: str, left: Term, right: Term) -> Term:
    """On integers of any size, in two's complement."""
    if left.is_literal:
        if right.is_literal:
            return t.integer(BITWISE[name](left.value, right.value))
        left, right = right, left
    if right.is_literal and right.value >= 0:
        if name == "bit_and" and right.value & (right.value + 1) == 0:
            return remainder(left, t.integer(right.value + 1))
        if right.value == 0:
            return left
    return t.free(name, Sort.INT, left, right)


def length(text: Term) -> Term:
    if text.is_literal:
        return t.integer(len(text.value))
    return t.free("length", Sort.INT, text)


def concat(left: Term, right: Term) -> Term:
    if left.is_literal and right.is_literal and len(left.value) + len(right.value) < 1000:
        return t.string(left.value + right.value)
    if left.value == "" or right.value == "":
        return right if left.value == "" else left
    return t.free("concat", Sort.STR, left, right)


def substring(text: Term, start: Term, count: Term) -> Term:
    """Says nothing unless the range lies within the text."""
    if text.is_literal and start.is_literal and count.is_literal:
        return t.string(text.value[start.value : start.value + count.value])
    return t.free("substring", Sort.STR, text, start, count)


SEARCHES: dict[str, Callable[[str, str], bool]] = {
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "contains": operator.contains,
}


def search(name: str, text: Term, part: Term) -> Term:
    if text.is_literal and part.is_literal:
        return t.boolean(SEARCHES[name](text.value, part.value))
    return t.free(name, Sort.BOOL, text, part)


def index_of(text: Term, part: Term) -> Term:
    if text.is_literal and part.is_literal:
        return t.integer(text.value.find(part.value))
    return t.free("index_of", Sort.INT, text, part)


def matches(text: Term, identity: str, surely: str, possibly: str) -> Term:
    """Whether a pattern matches, known to lie between two SMT-LIB regular expressions."""
    return t.free("matches", Sort.BOOL, text, *map(t.string, (identity, surely, possibly)))
