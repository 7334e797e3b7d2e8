"""Intrinsics on numbers, strings and regular expressions."""

from __future__ import annotations

import re
import warnings

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.terms import FALSE
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.intrinsics.table import on_cases, result_of
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import hazards, numbers, patterns
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.statics import Pattern
from provekit_lsp.verifier.execution.state.values import Case, Value


@on_cases
def _floored(m: Machine, number: Case) -> Value:
    if number.shape is Basic.NON_FINITE:
        return number.value
    operands = _whole_ratio(number.term) if m.entry.function.ensures else None
    if operands is None:
        return v.integer(t.floor(number.term))
    # A ratio of such integers is at least 1 / divisor from the next one, too far to round to it.
    (dividend, divisor), limit = operands, t.integer(theory.SAFE // 2)
    is_positive = t.lt(t.ZERO, divisor)
    are_small = t.and_(is_positive, t.le(t.abs_(dividend), limit), t.le(divisor, limit))
    other = t.free("floor_of_ratio", t.Sort.INT, dividend, divisor)
    between = t.and_(t.le(t.min_(dividend, t.ZERO), other), t.le(other, t.max_(dividend, t.ZERO)))
    m.fact(other, t.implies(is_positive, between))
    quotient = theory.quotient(dividend, divisor)
    # Stated with an uninterpreted product, which often spares the solver the real one.
    rest = t.sub(dividend, theory.multiply(quotient, divisor))
    m.fact(other, t.implies(is_positive, t.within(t.ZERO, rest, divisor)))
    return v.integer(t.ite(are_small, quotient, other))


def _whole_ratio(term: t.Term) -> tuple[t.Term, t.Term] | None:
    """The integers whose rounded ratio this is. Rounding is the same for either sign."""
    if term.op == "*" and term.args[0].value == -1:
        inner = _whole_ratio(term.args[1])
        return inner and (t.neg(inner[0]), inner[1])
    if not (term.free and term.op == "round_small" and term.args[0].op == "ratio"):
        return None
    dividend, divisor = term.args[0].args
    are_whole = t.is_whole(dividend) is t.TRUE and t.is_whole(divisor) is t.TRUE
    return (t.floor(dividend), t.floor(divisor)) if are_whole else None


@on_cases
def _is_whole(m: Machine, number: Case) -> Value:
    if number.is_any:
        finite = hazards.is_kind(m, number.value, Basic.FLOAT)
        return v.boolean(t.and_(finite, t.is_whole(theory.payload(number.term, Basic.FLOAT))))
    return v.boolean(t.is_whole(number.term) if number.shape in (Basic.INT, Basic.FLOAT) else FALSE)


@on_cases
def _is_finite(m: Machine, number: Case) -> Value:
    return v.boolean(
        t.TRUE if number.shape is Basic.INT else hazards.is_kind(m, number.value, Basic.FLOAT)
    )


@on_cases
def _as_float(m: Machine, number: Case) -> Value:
    number = numbers.from_bool(number)
    is_int = number.shape is Basic.INT
    return v.number(t.to_real(numbers.to_float(number.term))) if is_int else number.value


@on_cases
def _non_finite(m: Machine, sign: Case) -> Value:
    return v.of(Basic.NON_FINITE, sign.term)


@on_cases
def _as_text(m: Machine, value: Case) -> Value:
    return v.text(m.semantics.to_text(m, value))


@on_cases
def _text_starts(m: Machine, text: Case, part: Case) -> Value:
    return v.boolean(theory.search("starts_with", text.term, part.term))


@on_cases
def _text_ends(m: Machine, text: Case, part: Case) -> Value:
    return v.boolean(theory.search("ends_with", text.term, part.term))


@on_cases
def _text_has(m: Machine, text: Case, part: Case) -> Value:
    return v.boolean(theory.search("contains", text.term, part.term))


@on_cases
def _text_find(m: Machine, text: Case, part: Case) -> Value:
    return v.integer(theory.index_of(text.term, part.term))


@on_cases
def _pattern(m: Machine, source: Case, flags: Case) -> Value:
    """A regular expression. The flags are letters, as in JavaScript, with `a` for ASCII."""
    if source.term.is_literal and flags.term.is_literal:
        if not _compiles(source.term.value, flags.term.value):
            m.may_throw()
        return v.of(Pattern(source.term.value, flags.term.value))
    m.may_throw()
    return m.unknown(
        "a pattern that is not constant", types.Opaque(m.semantics.dialect.word("re.Pattern"))
    )


def _compiles(source: str, flags: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(source, re.VERBOSE if "x" in flags else 0)
    except (re.error, RecursionError, OverflowError):
        return False
    return True


@on_cases
def _pattern_flags(m: Machine, pattern: Case) -> Value:
    if isinstance(pattern.shape, Pattern):
        return v.text(t.string(pattern.shape.flags))
    return m.unknown(result_of(m), Basic.STR)


@on_cases
def _pattern_matches(m: Machine, pattern: Case, text: Case, how: Case) -> Value:
    return v.boolean(patterns.matches(m, pattern, text, how.term.value))


@on_cases
def _pattern_groups(m: Machine, pattern: Case, text: Case) -> Value:
    return patterns.groups(m, pattern, text).value


@on_cases
def _group_number(m: Machine, match: Case, name: Case) -> Value:
    return v.integer(patterns.group_number(m, match, name))
