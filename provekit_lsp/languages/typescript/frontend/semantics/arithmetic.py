"""JavaScript's arithmetic. It never throws: a division by zero goes on with NaN or an infinity."""

from __future__ import annotations

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import ONE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.typescript.frontend.semantics import coercions
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.operations import hazards, numbers
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.values import Case, Value

_BITWISE = {"&": "bit_and", "|": "bit_or", "^": "bit_xor"}
_ARITHMETIC = ("+", "-", "*", "/", "%", "**")
_READS = (code.Local, code.Global, code.Attribute, code.Index, code.Call)
_SHIFTS = ("<<", ">>", ">>>")


def apply(m: Machine, node: code.Operator, operands: list[Value]) -> Value:
    name = node.name
    if name in _ARITHMETIC and len(operands) == 2:
        _check_defined(m, node, operands)
    if name == "+" and len(operands) == 2 and not all(map(_never_text, operands)):
        left, right = operands
        return m.dispatch(left, lambda a: m.dispatch(right, lambda b: _add(m, node, a, b)))
    may_be_big = all(any(map(_may_be_bigint, value)) for value in operands) and name != ">>>"
    result = _numeric(m, node, [coercions.to_number(m, value) for value in operands])
    if may_be_big and (name != "+" or len(operands) == 2):
        return m.memory.present("arithmetic on values of unknown type")
    return result


def _check_defined(m: Machine, node: code.Operator, operands: list[Value]) -> None:
    """A read that found nothing fails here, where it turns into NaN."""
    if node.name == "+" and any(v.sole(value, Basic.STR) is not None for value in operands):
        return
    for expr, value in zip(node.operands, operands, strict=True):
        missing = [case.guard for case in value if case.shape is Basic.UNDEFINED]
        was_tested = any(case.shape is Basic.UNDEFINED for case in hazards.absences(m, expr))
        if (missing or was_tested) and isinstance(expr, _READS):
            is_item = isinstance(expr, code.Index)
            rule = Rule.INDEX_OUT_OF_RANGE if is_item else Rule.NULL_DEREFERENCE
            need = code.Operator("!==", (expr, code.Const(code.UNDEFINED)), NO_SITE)
            failure = f"applies {node.name} when {{}} is undefined"
            # For an item, a condition on the length says more than this one would.
            hazard = Hazard(
                rule, failure, (expr,), None if is_item else need, "{} is not undefined"
            )
            m.check(t.not_(t.or_(*missing)), expr.site, hazard)


def _never_text(value: Value) -> bool:
    return all(case.is_scalar and case.shape is not Basic.STR for case in value)


def _may_be_bigint(case: Case) -> bool:
    return case.is_any or isinstance(case.shape, types.Opaque | v.Static)


def _add(m: Machine, node: code.Operator, left: Case, right: Case) -> Value:
    if Basic.STR in (left.shape, right.shape):
        return v.text(theory.concat(coercions.to_text(m, left), coercions.to_text(m, right)))
    if left.is_scalar and right.is_scalar:
        return _numeric(m, node, [coercions.to_number(m, case.value) for case in (left, right)])
    m.rely_on(coercions.PURE_CONVERSIONS)
    m.may_throw()
    return m.memory.present("`+` on a value of unknown type")


def _numeric(m: Machine, node: code.Operator, operands: list[Value]) -> Value:
    name = node.name
    if name == "~":
        return v.integer(t.sub(t.neg(coercions.to_int32(coercions.to_integer(operands[0]))), ONE))
    if len(operands) == 1:
        return (
            operands[0]
            if name == "+"
            else tuple(Case(c.guard, c.shape, t.neg(c.term)) for c in operands[0])
        )
    left, right = operands
    if name in _BITWISE or name in _SHIFTS:
        return v.integer(_bitwise(m, name, coercions.to_integer(left), coercions.to_integer(right)))
    return m.dispatch(left, lambda a: m.dispatch(right, lambda b: _binary(m, node, a, b)))


def _binary(m: Machine, node: code.Operator, left: Case, right: Case) -> Value:
    name = node.name
    if name == "**":
        return _power(m, left, right)
    if name not in ("/", "%"):
        return numbers.arithmetic(m, name, left, right)
    nonzero = numbers.is_nonzero(right)
    with m.aside():
        if left.shape is Basic.NON_FINITE:
            # A run blames the operation that first left the finite numbers, so none fails here.
            m.state.certain = t.FALSE
        m.check(nonzero, node.site, numbers.division_hazard(m, node, right, ""))
    nonzero = m.state.decide(nonzero)
    if name == "%":
        return v.choose(nonzero, _remainder(m, left, right), v.NAN)
    # Zero has a sign that is not modelled, so the infinity's sign is unknown.
    sign = t.ite(m.symbol(Sort.BOOL, "the sign of zero"), ONE, t.neg(ONE))
    failed = v.of(Basic.NON_FINITE, t.ite(t.eq(left.term, ZERO), ZERO, sign))
    return v.choose(nonzero, numbers.arithmetic(m, name, left, right), failed)


def _remainder(m: Machine, left: Case, right: Case) -> Value:
    """It has the sign of the dividend, and is always exact."""
    if left.shape is Basic.NON_FINITE:
        return v.NAN
    if right.shape is Basic.NON_FINITE:
        return v.choose(numbers.is_nan(right), v.NAN, left.value)
    a, size = left.term, t.abs_(right.term)

    def signed(magnitude: Term) -> Term:
        return t.ite(t.le(ZERO, a), magnitude, t.neg(magnitude))

    if a.sort is Sort.INT and size.sort is Sort.INT:
        return v.integer(signed(theory.remainder(t.abs_(a), size)))
    times = t.floor(theory.ratio(t.abs_(a), size))
    rest = t.free("float_remainder", Sort.REAL, t.to_real(t.abs_(a)), t.to_real(size))
    m.fact(rest, t.implies(t.lt(ZERO, size), t.within(ZERO, rest, size)))
    m.fact(
        rest,
        t.implies(t.lt(ZERO, size), t.eq(rest, t.sub(t.abs_(a), theory.multiply(times, size)))),
    )
    return v.number(signed(rest))


def _power(m: Machine, left: Case, right: Case) -> Value:
    reason = "a power"
    if Basic.NON_FINITE in (left.shape, right.shape):
        return m.unknown(reason, numbers.ANY_FLOAT)
    base, exponent = left.term, right.term
    exact = (
        numbers.small_power(base, exponent) if base.is_literal and base.sort is Sort.INT else None
    )
    if (
        exact is not None
        and (abs(exact.value) <= theory.SAFE or base.value == 2)
        and abs(exact.value) < 2**1023
    ):
        return v.integer(exact)
    result = m.symbol(Sort.REAL, reason)
    even = exponent.is_literal and exponent.value % 2 == 0
    m.fact(result, t.implies(t.or_(t.boolean(even), t.le(ZERO, base)), t.le(ZERO, result)))
    m.fact(result, t.implies(t.and_(t.le(ONE, base), t.le(ZERO, exponent)), t.le(ONE, result)))
    defined = t.or_(
        t.lt(ZERO, base), t.ite(t.eq(base, ZERO), t.le(ZERO, exponent), t.is_whole(exponent))
    )
    finite = numbers.overflowing(m, v.number(result))
    return v.choose(defined, finite, m.unknown(reason, Basic.NON_FINITE))


def _bitwise(m: Machine, name: str, left: Term, right: Term) -> Term:
    if name == "&" and right.is_literal and 0 <= right.value < 2**31:
        # The mask keeps only low bits, which wrapping does not change.
        return theory.bitwise("bit_and", left, right)
    if name in _BITWISE:
        result = theory.bitwise(_BITWISE[name], coercions.to_int32(left), coercions.to_int32(right))
        if result.op == _BITWISE[name]:
            m.fact(result, t.within(t.integer(-(2**31)), result, t.integer(2**31)))
        return result
    count = theory.remainder(right, t.integer(32))
    factor = (
        t.integer(2**count.value) if count.is_literal else t.free("shift_factor", Sort.INT, count)
    )
    if not count.is_literal:
        m.fact(
            factor,
            t.and_(
                *(
                    t.implies(t.eq(count, t.integer(n)), t.eq(factor, t.integer(2**n)))
                    for n in range(32)
                )
            ),
        )
    if name == "<<":
        return coercions.to_int32(theory.multiply(left, factor))
    wrapped = coercions.to_int32(left) if name == ">>" else coercions.to_uint32(left)
    return wrapped if factor is ONE else theory.quotient(wrapped, factor)
