"""Floating-point arithmetic, as real arithmetic followed by rounding."""

from __future__ import annotations

from fractions import Fraction

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.terms import ONE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.semantics import comparison
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.assumptions import FINITE
from provekit_lsp.verifier.execution.state.values import Case, Value

ANY_FLOAT = types.Union((Basic.FLOAT, Basic.NON_FINITE))
NUMERIC = (Basic.INT, Basic.FLOAT, Basic.NON_FINITE)
ORDERINGS = ("<", "<=", ">", ">=")
_LARGEST = t.real(1e308)


def arithmetic(m: Machine, name: str, left: Case, right: Case) -> Value:
    """`+`, `-`, `*` or `/` on floats. Whole operands give a whole result, except by division."""
    if Basic.NON_FINITE in (left.shape, right.shape):
        return _non_finite(m, name, left, right)
    return overflowing(m, _finite(name, left.term, right.term))


def overflowing(m: Machine, result: Value) -> Value:
    number = v.term_of(result)
    if m.ordinarily(FINITE) or (number.sort is Sort.INT and magnitude(number) <= theory.SAFE):
        return result
    infinity = v.of(Basic.NON_FINITE, t.ite(t.lt(number, ZERO), t.neg(ONE), ONE))
    return v.choose(t.le(t.abs_(number), _LARGEST), result, infinity)


def _finite(name: str, a: Term, b: Term) -> Value:
    if name in ("+", "-"):
        exact = t.add(a, b) if name == "+" else t.sub(a, b)
        is_exact = a.value == 0 or b.value == 0
    elif name == "*":
        exact = theory.multiply(a, b)
        is_exact = _doubles(a) or _doubles(b)
    else:
        exact = theory.ratio(a, b)
        is_exact = a.sort is Sort.INT and _doubles(b)
    if is_exact and not exact.is_literal:
        return v.number(exact)
    return v.number(to_float(exact, may_underflow=name in ("*", "/") and exact.sort is Sort.REAL))


def to_float(exact: Term, *, may_underflow: bool = False) -> Term:
    if exact.sort is Sort.INT and magnitude(exact) <= theory.SAFE:
        return exact
    return theory.rounded(exact, may_underflow=may_underflow)


def magnitude(term: Term, depth: int = 6) -> int | float:
    """A bound on an integer's size that shows in the term itself."""
    if term.is_literal:
        return int(abs(term.value))
    if term.op == "length" or term.op.startswith("size@"):
        return theory.LONGEST
    if term.op == "mod":
        return int(term.args[1].value)
    if depth and term.op in ("+", "*", "ite", "div"):
        sizes = [magnitude(arg, depth - 1) for arg in term.args if arg.sort is Sort.INT]
        return (
            sum(sizes) if term.op == "+" else sizes[0] * sizes[1] if term.op == "*" else max(sizes)
        )
    return float("inf")


def _doubles(term: Term) -> bool:
    """Whether this is a power of two from 1 up, by which scaling loses nothing."""
    if not term.is_literal:
        return False
    size = Fraction(abs(term.value))
    return size.denominator == 1 and size.numerator.bit_count() == 1 and size < theory.SAFE


def _non_finite(m: Machine, name: str, left: Case, right: Case) -> Value:
    nan = t.or_(is_nan(left), is_nan(right))
    if name == "/" and left.shape is not Basic.NON_FINITE:
        return v.choose(nan, v.NAN, v.number(t.real(0)))
    if name in ("+", "-") and left.shape is not right.shape:
        sign = left.term if left.shape is Basic.NON_FINITE else right.term
        flipped = name == "-" and right.shape is Basic.NON_FINITE
        return v.of(Basic.NON_FINITE, t.neg(sign) if flipped else sign)
    return v.of(Basic.NON_FINITE, t.ite(nan, ZERO, m.symbol(Sort.INT, "arithmetic on infinity")))


def is_nan(case: Case) -> Term:
    return t.eq(case.term, ZERO) if case.shape is Basic.NON_FINITE else t.FALSE


def is_nonzero(case: Case) -> Term:
    return t.TRUE if case.shape is Basic.NON_FINITE else t.ne(case.term, ZERO)


def compare(name: str, left: Case, right: Case) -> Term:
    """An ordering or `==`. Python compares an int with a float exactly, as the solver does."""
    a, b = left.term, right.term
    ordered = t.TRUE
    if Basic.NON_FINITE in (left.shape, right.shape):
        ordered = t.not_(t.or_(is_nan(left), is_nan(right)))
        a, b = _rank(left), _rank(right)
    if name in (">", ">="):
        a, b = b, a
    holds = t.eq(a, b) if name == "==" else t.le(a, b) if name.endswith("=") else t.lt(a, b)
    return t.and_(ordered, holds)


def _rank(case: Case) -> Term:
    if case.shape is not Basic.NON_FINITE:
        return ZERO
    return t.ite(t.lt(case.term, ZERO), t.integer(-1), ONE)


def negate(case: Case) -> Value:
    return v.of(case.shape, t.neg(case.term))


def from_bool(case: Case) -> Case:
    return v.integer(t.ite(case.term, ONE, ZERO))[0] if case.shape is Basic.BOOL else case


def division_hazard(m: Machine, node: code.Operator, divisor: Case, exception: str) -> Hazard:
    for term in t.subterms([divisor.term]) if m.ledger.defaulted else ():
        if term in m.ledger.defaulted:
            m.ledger.excused.add(m.ledger.defaulted[term])
    about = node.operands[1]
    failure = "divides by zero" if isinstance(about, code.Const) else "divides by zero: {} is 0"
    need = comparison(about, m.traits.unequal, 0)
    return Hazard(Rule.DIVISION_BY_ZERO, failure, (about,), need, exception=exception)


def small_power(base: Term, exponent: Term) -> Term | None:
    """The exact power, for a constant exponent that keeps the term or the number small."""
    if not exponent.is_literal or exponent.sort is not Sort.INT or exponent.value < 0:
        return None
    if base.is_literal and exponent.value <= 1024 and abs(base.value) <= theory.SAFE:
        return t.number(base.value**exponent.value, base)
    if exponent.value > 3:
        return None
    result = t.number(1, base)
    for _ in range(exponent.value):
        result = theory.multiply(result, base)
    return result
