"""JavaScript's conversions to booleans, numbers, 32-bit integers and strings."""

from __future__ import annotations

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.terms import FALSE, ONE, TRUE, ZERO, Sort, Term
from provekit_lsp.ir.theory import Kind
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import numbers
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.statics import External
from provekit_lsp.verifier.execution.state.values import Case, Value

PURE_CONVERSIONS = "converting an object to a number or a string has no side effects"
_HALF, _WHOLE = 2**31, 2**32


def truth(m: Machine, case: Case) -> Term:
    shape, term = case.shape, case.term
    if shape is Basic.BOOL:
        return term
    if shape in numbers.NUMERIC:
        return t.ne(term, ZERO)
    if shape is Basic.STR:
        return t.ne(theory.length(term), ZERO)
    if case.is_any:
        falsy_kinds = (theory.has_kind(term, kind) for kind in (Kind.NONE, Kind.UNDEFINED))
        zero = t.and_(
            theory.has_kind(term, Kind.FLOAT), t.eq(theory.payload(term, Basic.FLOAT), ZERO)
        )
        empty = t.and_(
            theory.has_kind(term, Kind.STR),
            t.eq(theory.length(theory.payload(term, Basic.STR)), ZERO),
        )
        other = t.free("is_zero", Sort.BOOL, term)
        return t.not_(t.or_(*falsy_kinds, other, zero, empty))
    is_unclear = isinstance(shape, types.Opaque) and shape.name not in ("RegExp", "Date")
    if is_unclear or isinstance(shape, External) or may_be_text(case):
        key = ("truth", shape, term)
        return v.term_of(m.memory.stable(key, "a value from outside the project", Basic.BOOL))
    return FALSE if case.is_absent else TRUE


def may_be_text(case: Case) -> bool:
    """Whether a string fits the structural type of a value that came from elsewhere."""
    match case.shape:
        case types.Sequence(item, "sequence" | "iterable"):
            fits = not {Basic.STR, Basic.ANY, Basic.GENERIC}.isdisjoint(types.options(item))
        case types.Record(members):
            fits = [each.name for each in members if not each.optional] == ["length"]
        case _:
            fits = False
    return fits and not case.term.is_literal


def to_number(m: Machine, value: Value) -> Value:
    """A value with at most one finite case and one that is not."""
    result: Value = ()
    for case in reversed(value):
        result = v.choose(case.guard, _to_number(m, case), result)
    finite = tuple(case for case in result if case.shape is not Basic.NON_FINITE)
    if len(finite) < 2:
        return result
    others = tuple(case for case in result if case.shape is Basic.NON_FINITE)
    return (
        Case(
            t.or_(*(case.guard for case in finite)) if others else TRUE,
            Basic.FLOAT,
            v.term_of(finite),
        ),
        *others,
    )


def _to_number(m: Machine, case: Case) -> Value:
    shape, handle = case.shape, case.term
    if shape in numbers.NUMERIC or shape is Basic.BOOL:
        return numbers.from_bool(case).value
    if case.is_absent:
        return v.integer(ZERO) if shape is Basic.NONE else v.NAN
    if shape is Basic.STR:
        m.out.reasons["number_in"] = "a string read as a number"
        return m.memory.view(t.free("number_in", Sort.INT, handle), numbers.ANY_FLOAT)
    m.rely_on(PURE_CONVERSIONS)
    m.may_throw()
    converted = m.memory.stable(
        ("number", shape if not case.is_object else None, handle),
        "a value read as a number",
        numbers.ANY_FLOAT,
    )
    if not case.is_any:
        return converted
    return v.choose(
        theory.has_kind(handle, Kind.FLOAT), m.memory.view(handle, Basic.FLOAT), converted
    )


def truncated(term: Term) -> Term:
    if term.sort is Sort.INT:
        return term
    return t.ite(t.le(ZERO, term), t.floor(term), t.neg(t.floor(t.neg(term))))


def to_uint32(term: Term) -> Term:
    return (
        term
        if term.op == "mod" and term.args[1].value <= _WHOLE
        else theory.remainder(term, t.integer(_WHOLE))
    )


def to_int32(term: Term) -> Term:
    if numbers.magnitude(term) < _HALF:
        return term
    shifted = theory.remainder(t.add(term, t.integer(_HALF)), t.integer(_WHOLE))
    return t.sub(shifted, t.integer(_HALF))


def to_integer(value: Value) -> Term:
    """Of a number, as the bitwise operators read it before they wrap it."""
    cases = (
        Case(c.guard, Basic.INT, ZERO if c.shape is Basic.NON_FINITE else truncated(c.term))
        for c in value
    )
    return v.term_of(tuple(cases))


def to_text(m: Machine, case: Case) -> Term:
    shape, term = case.shape, case.term
    if shape is Basic.STR:
        return term
    if case.is_absent:
        return t.string("null" if shape is Basic.NONE else "undefined")
    if shape is Basic.BOOL:
        return t.ite(term, t.string("true"), t.string("false"))
    if shape is Basic.INT and term.is_literal and abs(term.value) <= theory.SAFE:
        return t.string(str(term.value))
    if shape in (Basic.INT, Basic.FLOAT):
        m.out.reasons["digits"] = "a number as text"
        text = t.free("digits", Sort.STR, t.to_real(term))
        m.fact(text, t.within(ONE, theory.length(text), t.integer(26)))
        return text
    m.rely_on(PURE_CONVERSIONS)
    key = ("text", shape if not case.is_object else None, term)
    return v.term_of(m.memory.stable(key, "a value as text", Basic.STR))
