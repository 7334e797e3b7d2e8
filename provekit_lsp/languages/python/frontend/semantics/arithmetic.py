"""Python's arithmetic, and its operators on strings and sequences."""

from __future__ import annotations

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.terms import ONE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.python.frontend.semantics import dates, decimals, formats
from provekit_lsp.languages.python.frontend.semantics.comparisons import PURE_OPERATORS, is_zero
from provekit_lsp.verifier.execution.evaluation import claims, comprehensions, models
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.operations import folds, hazards, numbers, sequences
from provekit_lsp.verifier.execution.operations.amounts import DECIMAL
from provekit_lsp.verifier.execution.semantics import comparison
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Argument, Arguments
from provekit_lsp.verifier.execution.state.assumptions import FINITE
from provekit_lsp.verifier.execution.state.values import Case, Value

_DIVISIONS = ("/", "//", "%")
_BITWISE = {"&": "bit_and", "|": "bit_or", "^": "bit_xor"}
_SET_METHODS = {"&": "intersection", "|": "union", "-": "difference", "^": "symmetric_difference"}
_LONGEST_SHIFT = 256


def apply(m: Machine, node: code.Operator, operands: list[Value]) -> Value:
    left = hazards.operand(m, operands[0], node, 0) if node.name != "|" else operands[0]
    if len(operands) == 1:
        return m.dispatch(left, lambda case: _unary(m, node.name, numbers.from_bool(case)))
    is_format = node.name.startswith("%") and not all(c.shape in numbers.NUMERIC for c in left)
    takes_none = is_format or node.name == "|"
    right = operands[1] if takes_none else hazards.operand(m, operands[1], node, 1)
    if node.name.removesuffix("=") in ("+", "-", "*") and _are_numbers(left + right):
        return v.each(left, lambda a: v.each(right, lambda b: _binary(m, node, a, b)))
    return m.dispatch(left, lambda a: m.dispatch(right, lambda b: _binary(m, node, a, b)))


def _are_numbers(cases: Value) -> bool:
    return all(case.shape in numbers.NUMERIC for case in cases)


def _unary(m: Machine, name: str, case: Case) -> Value:
    if case.shape is Basic.INT and name == "~":
        return v.integer(t.sub(t.neg(case.term), ONE))
    if case.shape in numbers.NUMERIC and name != "~":
        return numbers.negate(case) if name == "-" else case.value
    if case.shape == DECIMAL and name == "-":
        return decimals.negated(m, case)
    return _unknown(m, name, case)


def _binary(m: Machine, node: code.Operator, left: Case, right: Case) -> Value:
    name = node.name.removesuffix("=")
    if left.shape is Basic.BOOL and right.shape is Basic.BOOL and name in _BITWISE:
        return v.boolean(theory.ON_TRUTHS[_BITWISE[name]](left.term, right.term))
    left, right = numbers.from_bool(left), numbers.from_bool(right)
    if (known := decimals.binary(m, node, left, right)) is not None:
        return known
    if (known := dates.binary(m, name, left, right)) is not None:
        return known
    is_text = left.shape is Basic.STR or getattr(left.shape, "kind", "") == "bytes"
    if name in _DIVISIONS and not is_text:
        _check_divisor(m, node, right)
    if left.shape is Basic.INT and right.shape is Basic.INT:
        return _on_integers(m, node, name, left.term, right.term)
    if left.shape in numbers.NUMERIC and right.shape in numbers.NUMERIC:
        return _on_floats(m, node, name, _as_float(left), _as_float(right))
    if name == "*" and left.shape is Basic.INT and node.name == name:
        left, right = right, left
    result = _on_text(m, name, left, right) if left.shape is Basic.STR else None
    if result is None and sequences.is_sequence(left):
        result = _on_sequence(m, node.name, left, right)
    if node.name in _SET_METHODS and all(isinstance(c.shape, types.Set) for c in (left, right)):
        given = Arguments((Argument(left.value), Argument(right.value)), site=node.site)
        result = models.call(m, f"set.{_SET_METHODS[name]}", given)
    if result is not None:
        return result
    if (
        node.name != name
        and not left.is_scalar
        and not (left.is_any and right.shape in numbers.NUMERIC and name != "*")
    ):
        m.unknown_call(f"`{node.name}` on an object", [left.value, right.value])
    return _unknown(m, name, left, right)


def _unknown(m: Machine, name: str, *cases: Case) -> Value:
    if all(case.is_scalar for case in cases):
        return _refuse(m, name, *cases)
    m.rely_on(PURE_OPERATORS)
    m.memory.escape(cases)
    m.may_throw()
    return m.unknown(f"`{name}` on a value of unknown type")


def _refuse(m: Machine, name: str, *cases: Case) -> Value:
    kinds = " and ".join(claims.describe(m, v.type_of(case.value)) for case in cases)
    return m.refuse(f"applies {name} to {kinds}")


def _check_divisor(m: Machine, node: code.Operator, divisor: Case) -> None:
    hazard = numbers.division_hazard(m, node, divisor, "ZeroDivisionError")
    if divisor.shape in numbers.NUMERIC:
        m.require(numbers.is_nonzero(divisor), node.site, hazard)
    elif divisor.is_any or isinstance(divisor.shape, types.Opaque | v.Static):
        # Some types divide by zero without raising, so nothing is assumed afterwards.
        unknown = m.symbol(Sort.BOOL, "a divisor of unknown type")
        m.check(t.not_(is_zero(divisor)) if divisor.is_any else unknown, node.site, hazard)


def _on_integers(m: Machine, node: code.Operator, name: str, a: Term, b: Term) -> Value:
    if name == "/":
        m.rely_on(FINITE)
        return v.number(numbers.to_float(theory.ratio(a, b), may_underflow=True))
    if name in _BITWISE:
        return v.integer(theory.bitwise(_BITWISE[name], a, b))
    if name in ("<<", ">>"):
        need = comparison(node.operands[1], ">=", 0)
        hazard = Hazard(
            Rule.DOMAIN_ERROR, "shifts by a negative count", (), need, exception="ValueError"
        )
        m.require(t.le(ZERO, b), node.site, hazard)
        return v.integer(
            (theory.multiply if name == "<<" else theory.quotient)(a, _power_of_two(m, b))
        )
    if name == "**":
        return _integer_power(m, node, a, b)
    if name == "*" and folds.stated_claims(m):
        # A contract may well multiply the other way round.
        m.fact(theory.multiply(a, b), t.eq(theory.multiply(a, b), theory.multiply(b, a)))
    exact = {
        "+": t.add,
        "-": t.sub,
        "*": theory.multiply,
        "//": theory.quotient,
        "%": theory.remainder,
    }
    return v.integer(exact[name](a, b)) if name in exact else m.refuse(f"applies {name} to ints")


def _power_of_two(m: Machine, exponent: Term) -> Term:
    if exponent.is_literal and 0 <= exponent.value <= _LONGEST_SHIFT:
        return t.integer(2**exponent.value)
    return _power(m, t.integer(2), exponent)


def _power(m: Machine, base: Term, exponent: Term) -> Term:
    power = t.free("power", Sort.INT, base, exponent)
    m.out.reasons["power"] = "a power"
    m.fact(
        power,
        t.and_(
            t.implies(t.le(ONE, base), t.le(ONE, power)),
            t.implies(t.le(ZERO, base), t.le(ZERO, power)),
        ),
    )
    m.fact(power, t.implies(t.ne(base, ZERO), t.ne(power, ZERO)))
    m.fact(power, t.implies(t.eq(exponent, ZERO), t.eq(power, ONE)))
    m.fact(power, t.implies(t.and_(t.le(ONE, base), t.le(ONE, exponent)), t.le(base, power)))
    return power


def _check_power(m: Machine, node: code.Operator, base: Term, exponent: Term) -> None:
    safe = t.or_(t.ne(base, ZERO), t.le(ZERO, exponent))
    if safe is not t.TRUE:
        failure = "raises 0 to a negative power"
        hazard = Hazard(
            Rule.DIVISION_BY_ZERO,
            failure,
            (),
            comparison(node.operands[0], "!=", 0),
            exception="ZeroDivisionError",
        )
        m.require(safe, node.site, hazard)


def _integer_power(m: Machine, node: code.Operator, base: Term, exponent: Term) -> Value:
    _check_power(m, node, base, exponent)
    whole = numbers.small_power(base, exponent) or _power(m, base, exponent)
    return v.choose(
        t.le(ZERO, exponent), v.integer(whole), m.unknown("a negative power", Basic.FLOAT)
    )


def _as_float(case: Case) -> Case:
    return v.number(t.to_real(numbers.to_float(case.term)))[0] if case.shape is Basic.INT else case


def _on_floats(m: Machine, node: code.Operator, name: str, left: Case, right: Case) -> Value:
    if name in ("+", "-", "*", "/"):
        return numbers.arithmetic(m, name, left, right)
    if name not in ("//", "%", "**"):
        return _refuse(m, name, left, right)
    reason = f"`{name}` on floats"
    if Basic.NON_FINITE in (left.shape, right.shape):
        m.may_throw()
        return m.unknown(reason, numbers.ANY_FLOAT)
    m.rely_on(FINITE)
    a, b, result = left.term, right.term, m.symbol(Sort.REAL, reason)
    if name == "%":
        m.fact(
            result,
            t.ite(
                t.lt(ZERO, b),
                t.and_(t.le(ZERO, result), t.le(result, b)),
                t.and_(t.le(result, ZERO), t.implies(t.ne(b, ZERO), t.le(b, result))),
            ),
        )
    elif name == "//":
        m.fact(result, t.implies(t.and_(t.le(ZERO, a), t.lt(ZERO, b)), t.le(ZERO, result)))
    else:
        _check_power(m, node, a, b)
        if not m.ordinarily(FINITE):
            m.may_throw("OverflowError")
        even = b.is_literal and b.value % 2 == 0
        m.fact(result, t.implies(t.or_(t.boolean(even), t.le(ZERO, a)), t.le(ZERO, result)))
        # A negative base to a fractional power gives a complex number.
        return v.choose(
            t.or_(t.le(ZERO, a), t.is_whole(b)),
            v.number(result),
            m.unknown(reason, types.Opaque("complex")),
        )
    return v.number(result)


def _on_text(m: Machine, name: str, left: Case, right: Case) -> Value | None:
    if name == "+" and right.shape is Basic.STR:
        return v.text(theory.concat(left.term, right.term))
    if name == "*" and right.shape is Basic.INT:
        result = m.symbol(Sort.STR, "a repeated string")
        size = theory.multiply(theory.length(left.term), t.max_(right.term, ZERO))
        m.fact(result, t.eq(theory.length(result), size))
        return v.text(result)
    if name == "%":
        return formats.of_operator(m, left, right)
    return None


def _on_sequence(m: Machine, name: str, left: Case, right: Case) -> Value | None:
    kind = getattr(left.shape, "kind", "tuple")
    if name == "+=" and kind == "list" and not right.is_scalar:
        added = comprehensions.listed(m, right.value)
        sequences.splice(m, left, m.memory.size(left), ZERO, added)
        return left.value
    if kind not in ("list", "tuple", "bytes") or (name.endswith("=") and kind != "tuple"):
        return None
    size, version = m.memory.size(left), m.state.heap
    if (
        name.startswith("+")
        and sequences.is_sequence(right)
        and getattr(right.shape, "kind", "tuple") == kind
    ):
        joined = sequences.part(m, left, sequences.LIST, ZERO, size)
        sequences.splice(m, joined, size, ZERO, right)
        # A loop that joins lists forgets their items, and keeps only this type.
        declared = left.shape if isinstance(left.shape, types.Sequence) else sequences.like(left)
        is_typed = getattr(declared, "item", None) in (Basic.INT, Basic.STR)
        is_kept = is_typed and all(models.conforms(m, each, declared) for each in (left, right))
        return v.of(declared if is_kept else sequences.like(left), joined.term)
    if name in ("*", "*=") and right.shape is Basic.INT:
        count = theory.multiply(size, t.max_(right.term, ZERO))

        def item(index: Term) -> Value:
            return sequences.item(
                m, left, ZERO if size is ONE else theory.remainder(index, size), version
            )

        return sequences.create(m, sequences.like(left), count, item).value
    return None
