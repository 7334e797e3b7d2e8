"""Intrinsics for what contracts say of whole sequences: their sum, and their order."""

from __future__ import annotations

from provekit_lsp.ir import code, theory
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.terms import ONE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.intrinsics.table import intrinsic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import folds, sequences
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.quantifiers import Skolem
from provekit_lsp.verifier.execution.state.values import Case, Value

_NUMBERS = (Basic.INT, Basic.FLOAT)


@intrinsic
def _summed(m: Machine, arguments: Arguments) -> Value:
    """`summed(items, start, total, combine)`: the total of a loop, exact where that is known.

    If `combine` is given, the loop folded with that, which has to be plain addition.
    """
    items, start, found, *combine = (each.value for each in arguments.positional)
    is_sum = not combine or _left_operand(combine[0], "+") is not None
    is_plain = len(items) == len(start) == 1 and sequences.is_sequence(items[0])
    if not (is_sum and is_plain and start[0].shape in _NUMBERS and folds.speaks_of_sums(m)):
        return found
    if (exact := folds.total(m, items[0])) is None:
        return found
    exact = t.add(start[0].term, exact)
    holds = t.and_(folds.adds_exactly(m, start[0]), t.not_(folds.is_inexact(m, items[0])))
    if m.traits.one_number_type:
        holds = t.and_(holds, t.le(exact, t.integer(theory.SAFE)))
    if (looped := v.sole(found, *_NUMBERS)) is not None:
        # What the loop's invariants say, such as a sign, is true of the sum too.
        m.fact(exact, t.implies(t.and_(*m.state.path, holds), t.eq(looped, exact)))
    return v.choose(holds, v.number(exact), found)


@intrinsic
def _in_order(m: Machine, arguments: Arguments) -> Value:
    """`in_order(items, descending)`: the items, which have just been sorted by their own value."""
    return _ordered(m, arguments[0], m.truth(arguments[1]))


@intrinsic
def _in_order_of(m: Machine, arguments: Arguments) -> Value:
    """`in_order_of(items, compare)`: the same for a comparator that subtracts its arguments."""
    left = _left_operand(arguments[1], "-")
    return arguments[0] if left is None else _ordered(m, arguments[0], t.boolean(left == 1))


def _ordered(m: Machine, items: Value, descending: Term) -> Value:
    if len(items) != 1 or m.unroll or not folds.stated_claims(m):
        return items
    size, index = m.memory.size(items[0]), m.symbol(Sort.INT, "")
    following = t.add(index, ONE)
    this, next_ = (_number_at(m, items[0], at) for at in (index, following))
    # Beside a NaN or an item of another type, a sort promises no order.
    if this is not None and next_ is not None and not size.is_literal:
        in_range = t.and_(*m.state.path, t.le(ZERO, index), t.lt(following, size))
        rising = t.ite(descending, t.le(next_, this), t.le(this, next_))
        m.quantifiers.for_all(
            size, Skolem(index, index.stamp, m.stamp), t.implies(in_range, rising)
        )
    return items


def _number_at(m: Machine, items: Case, index: Term) -> Term | None:
    value = sequences.item(m, items, index)
    m.quantifiers.indexes.pop(index, None)
    return v.sole(value, *_NUMBERS)


def _left_operand(function: Value, operator: str) -> int | None:
    """For `(a, b) => a - b` or `b - a`, the position of the parameter on the left."""
    closure = function[0].shape if len(function) == 1 else None
    if not isinstance(closure, statics.Closure) or closure.function.is_async:
        return None
    parameters = closure.function.parameters
    if closure.function.is_generator or any(it.passing is code.Passing.REST for it in parameters):
        return None
    names = [each.name for each in parameters]
    match closure.function.body:
        case (code.Return(code.Operator(name, (code.Local(left), code.Local(right)))),) if (
            name == operator and sorted(names) == sorted({left, right}) and len(names) == 2
        ):
            return names.index(left)
    return None
