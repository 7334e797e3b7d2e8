"""Each theory function must allow what Python computes, or a proof could rest on a falsehood."""

import operator
import random
from fractions import Fraction

import pytest

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory
from provekit_lsp.ir.terms import Sort
from provekit_lsp.verifier.solver.solver import Solver, Status

INTEGERS = [0, 1, -1, 2, -2, 3, 7, -7, 255, 256, -256, 2**31, -(2**31), 2**53, 2**53 + 1]
FLOATS = [0.0, 1.0, -1.0, 0.1, 0.2, 0.3, -0.7, 1e-9, 1.7e9, 2.0**53, 1e16, 1e-170, 5e-324, 3.0]
STRINGS = ["", "a", "ab", "ba", "aba", " ", "é", "\U0001f600", '"', "\\u{41}"]


def literal(value):
    makers = {bool: t.boolean, int: t.integer, float: t.real, str: t.string}
    return makers[type(value)](value)


def admits(build, operands, expected):
    """Whether the lemmas allow `build` to give `expected` for unknowns that equal `operands`."""
    with t.scope(), Solver({}) as solver:
        values = [literal(each) for each in operands]
        names = {Sort.REAL: "float_of", Sort.STR: "str_of", Sort.INT: "int_of"}
        unknowns = [t.free(names[v.sort], v.sort, t.integer(at)) for at, v in enumerate(values)]
        premises = [*map(t.eq, unknowns, values), t.eq(build(*unknowns), literal(expected))]
        return solver.ask(premises, deep=True).status is not Status.UNSAT


def pairs(values, count=25):
    chance = random.Random(1)
    return [(chance.choice(values), chance.choice(values)) for _ in range(count)]


@pytest.mark.parametrize(
    ("build", "compute"),
    [
        (theory.multiply, operator.mul),
        (theory.quotient, operator.floordiv),
        (theory.remainder, operator.mod),
        (lambda a, b: theory.bitwise("bit_and", a, b), operator.and_),
        (lambda a, b: theory.bitwise("bit_or", a, b), operator.or_),
        (lambda a, b: theory.bitwise("bit_xor", a, b), operator.xor),
        (
            lambda a, b: theory.rounded(t.add(a, b), may_underflow=False),
            lambda a, b: int(float(a + b)),
        ),
    ],
)
def test_integers(build, compute):
    for a, b in pairs([each for each in INTEGERS if each]):
        expected = compute(a, b)
        assert admits(build, (a, b), expected), (a, b)
        with t.scope():
            assert build(literal(a), literal(b)).value == expected
            assert admits(lambda x, b=b: build(x, literal(b)), (a,), expected), (a, b)


@pytest.mark.parametrize(
    ("exact", "compute", "may_underflow"),
    [
        (t.add, operator.add, False),
        (t.sub, operator.sub, False),
        (theory.multiply, operator.mul, True),
        (theory.ratio, operator.truediv, True),
    ],
)
def test_rounding(exact, compute, may_underflow):
    def build(a, b):
        return theory.rounded(exact(a, b), may_underflow=may_underflow)

    for a, b in [*pairs(FLOATS), (1e-170, 1e-170), (0.1, 0.2), (1e16, 1.0)]:
        if b and abs(compute(Fraction(a), Fraction(b))) < 1e300:
            assert admits(build, (a, b), compute(a, b)), (a, b)


@pytest.mark.parametrize(
    ("build", "compute"),
    [
        (theory.concat, operator.add),
        (theory.index_of, str.find),
        (lambda a, b: theory.search("starts_with", a, b), str.startswith),
        (lambda a, b: theory.search("ends_with", a, b), str.endswith),
        (lambda a, b: theory.search("contains", a, b), operator.contains),
    ],
)
def test_text(build, compute):
    for a, b in pairs(STRINGS):
        assert admits(build, (a, b), compute(a, b)), (a, b)


def test_a_wrong_value_is_refused():
    assert not admits(theory.multiply, (3, 7), 22)
    assert not admits(theory.concat, ("a", "b"), "ba")
    assert not admits(lambda a: theory.rounded(t.add(a, a), may_underflow=False), (0.1,), 0.3)
