"""`decimal.Decimal`, as exact arithmetic. Only division and `quantize` are taken to round."""

from dataclasses import replace
from decimal import Decimal, InvalidOperation
from fractions import Fraction

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.terms import ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.evaluation import models
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import amounts, folds, numbers, sequences
from provekit_lsp.verifier.execution.operations.amounts import DECIMAL
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.assumptions import EXACT_DECIMALS
from provekit_lsp.verifier.execution.state.values import Case, Value

_REASON = "a decimal"
_LONGEST_LITERAL = 28
_EXACTLY = {"+": t.add, "-": t.sub, "*": theory.multiply}


def value_of(m: Machine, case: Case) -> Term | None:
    if case.shape != DECIMAL:
        return t.to_real(case.term) if case.shape is Basic.INT else None
    _may_be_odd(m)
    return amounts.facet(m, case)


def operands(m: Machine, left: Case, right: Case) -> tuple[Term, Term] | None:
    """The values of two decimals, or of a decimal and an int."""
    if DECIMAL not in (left.shape, right.shape):
        return None
    first, second = value_of(m, left), value_of(m, right)
    return None if first is None or second is None else (first, second)


def binary(m: Machine, node: code.Operator, left: Case, right: Case) -> Value | None:
    name, pair = node.name.removesuffix("="), operands(m, left, right)
    if pair is None or name not in (*_EXACTLY, "/"):
        return None
    if name in _EXACTLY:
        return _decimal(m, _EXACTLY[name](*pair))
    hazard = numbers.division_hazard(m, node, v.number(pair[1])[0], "ZeroDivisionError")
    # Zero by zero is an InvalidOperation, which a handler of ZeroDivisionError does not take.
    for is_zero, exception in ((t.FALSE, "ZeroDivisionError"), (t.TRUE, "InvalidOperation")):
        is_this_case = t.eq(t.eq(pair[0], ZERO), is_zero)
        goal = t.implies(is_this_case, t.ne(pair[1], ZERO))
        m.require(goal, node.site, replace(hazard, exception=exception))
    quotient, exact = m.symbol(Sort.REAL, "a quotient of decimals"), theory.ratio(*pair)
    m.fact(quotient, _keeps_sign(exact, quotient))
    return _decimal(m, quotient)


def negated(m: Machine, case: Case) -> Value:
    _may_be_odd(m)
    return _decimal(m, t.neg(amounts.facet(m, case)))


def call(m: Machine, name: str, arguments: Arguments) -> Value | None:
    given = [each.value[0] for each in arguments.positional if len(each.value) == 1]
    if len(given) != len(arguments.positional) or arguments.spread or arguments.untracked:
        return None
    match name, given:
        case "decimal.Decimal", [case] if not arguments.keywords:
            value = _literal(case) if case.shape is Basic.STR else value_of(m, case)
            return None if value is None else _decimal(m, value)
        case "decimal.Decimal.quantize", [case, step, *rest] if step.shape == DECIMAL:
            modes = [*rest, *(it for each in arguments.keywords.values() for it in each.value)]
            return _quantized(m, case, step) if all(map(_is_rounding, modes)) else None
        case "builtins.max" | "builtins.min", [left, right] if not arguments.keywords and (
            pair := operands(m, left, right)
        ):
            is_second = t.lt(*pair) if name.endswith("max") else t.lt(*pair[::-1])
            return v.choose(is_second, right.value, left.value)
        case "builtins.abs", [case] if case.shape == DECIMAL:
            _may_be_odd(m)
            return _decimal(m, t.abs_(amounts.facet(m, case)))
        case "builtins.sum", [items] if not arguments.keywords and _holds_decimals(m, items):
            return _sum(m, items)
    return None


def _may_be_odd(m: Machine) -> None:
    """A NaN, an infinity or too many digits make an operation raise."""
    if not m.ordinarily(EXACT_DECIMALS):
        m.may_throw()


def _decimal(m: Machine, value: Term) -> Value:
    return amounts.made(m, DECIMAL, _REASON, amount=t.to_real(value))


def _literal(case: Case) -> Term | None:
    if not case.term.is_literal or len(case.term.value) > _LONGEST_LITERAL:
        return None
    try:
        number = Decimal(case.term.value)
    except InvalidOperation:
        return None
    is_plain = number.is_finite() and abs(number.adjusted()) < _LONGEST_LITERAL
    return t.real(Fraction(number)) if is_plain else None


def _is_rounding(case: Case) -> bool:
    return isinstance(case.shape, statics.External) and case.shape.name.startswith("decimal.ROUND_")


def _quantized(m: Machine, case: Case, step: Case) -> Value:
    """Only the step's exponent counts, so the result is no further away than the step is large."""
    _may_be_odd(m)
    exact, size = amounts.facet(m, case), t.abs_(amounts.facet(m, step))
    rounded = m.symbol(Sort.REAL, "a rounded decimal")
    is_near = t.implies(t.ne(size, ZERO), t.lt(t.abs_(t.sub(rounded, exact)), size))
    m.fact(rounded, t.and_(_keeps_sign(exact, rounded), is_near))
    return _decimal(m, rounded)


def _keeps_sign(exact: Term, rounded: Term) -> Term:
    return t.and_(
        t.implies(t.le(ZERO, exact), t.le(ZERO, rounded)),
        t.implies(t.le(exact, ZERO), t.le(rounded, ZERO)),
    )


def _holds_decimals(m: Machine, items: Case) -> bool:
    is_list = sequences.is_sequence(items) and m.memory.size(items) is not ZERO
    return is_list and models.conforms(m, items, types.Sequence(DECIMAL, "iterable"))


def _sum(m: Machine, items: Case) -> Value:
    _may_be_odd(m)
    exact = folds.total(m, items) if folds.speaks_of_sums(m) else None
    total = _decimal(m, m.symbol(Sort.REAL, "a sum") if exact is None else exact)
    return v.choose(t.eq(m.memory.size(items), ZERO), v.integer(ZERO), total)
