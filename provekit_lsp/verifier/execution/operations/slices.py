"""Slices, whose bounds count from the end when negative and are clamped to the length."""

from __future__ import annotations

from provekit_lsp.ir import code, theory
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.terms import ONE, ZERO, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.operations import hazards, sequences
from provekit_lsp.verifier.execution.semantics import comparison
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.values import Case, Value

_REASON = "a slice with a step"
_WHOLE = (Basic.INT, Basic.BOOL)


def read(m: Machine, node: code.Slice) -> Value:
    target = m.evaluate(node.target)
    start, stop, step = (
        m.evaluate(bound) if bound else v.NONE for bound in (node.start, node.stop, node.step)
    )
    target = hazards.present(m, target, node.target, node.site, "takes a slice")

    def of_case(case: Case) -> Value:
        are_whole = all(c.is_absent or c.shape in _WHOLE for c in (*start, *stop, *step))
        if not are_whole or getattr(case.shape, "kind", "") in ("deque", "mutable"):
            m.may_throw("TypeError")
        if case.shape is not Basic.STR and not sequences.is_sequence(case):
            m.memory.escape(case.value)
            m.may_throw()
            return m.memory.present("a slice of a value of unknown type")
        if node.step is None:
            return between(m, case, start, stop)
        stride = _bound(m, step, ONE)
        need = comparison(node.step, "!=", 0)
        hazard = Hazard(
            Rule.DOMAIN_ERROR, "slices with a step of 0", (), need, exception="ValueError"
        )
        m.require(t.ne(stride, ZERO), node.site, hazard)
        return _stepped(m, case, whole=not node.start and not node.stop, stride=stride)

    return m.dispatch(target, of_case)


def between(m: Machine, case: Case, start: Value, stop: Value) -> Value:
    is_text = case.shape is Basic.STR
    size = theory.length(case.term) if is_text else m.memory.size(case)
    first = _clamp(_bound(m, start, ZERO), size)
    count = t.sub(_clamp(_bound(m, stop, size), size), first)
    count = count if first is ZERO else t.max_(count, ZERO)
    if is_text:
        part = theory.substring(case.term, first, count)
        if case.term.free and case.term.op == "concat":
            left, right = case.term.args
            for start_at, piece in ((ZERO, left), (theory.length(left), right)):
                is_piece = t.and_(t.eq(first, start_at), t.eq(count, theory.length(piece)))
                m.fact(part, t.implies(is_piece, t.eq(part, piece)))
        return v.text(part)
    shape = sequences.like(case) if m.traits.immutable_tuples else sequences.LIST
    return sequences.part(m, case, shape, first, count).value


def _bound(m: Machine, value: Value, default: Term) -> Term:
    def term(case: Case) -> Term:
        if case.is_absent:
            return default
        return case.term if case.shape is Basic.INT else m.symbol(t.Sort.INT, "a slice's bound")

    return v.term_of(tuple(Case(case.guard, Basic.INT, term(case)) for case in value))


def _clamp(index: Term, size: Term) -> Term:
    if index is size or index is ZERO:
        return index
    return t.ite(t.lt(index, ZERO), t.max_(t.add(index, size), ZERO), t.min_(index, size))


def _stepped(m: Machine, case: Case, whole: bool, stride: Term) -> Value:
    is_text = case.shape is Basic.STR
    size = theory.length(case.term) if is_text else m.memory.size(case)
    count = sequences.some_size(m, _REASON)
    m.fact_here(count, t.le(count, size))
    if whole:
        m.fact_here(count, t.implies(t.lt(ZERO, size), t.lt(ZERO, count)))
        m.fact_here(count, t.implies(t.eq(t.abs_(stride), ONE), t.eq(count, size)))
    if not is_text:
        return sequences.rearranged(m, case, sequences.like(case), count, _REASON).value
    result = m.symbol(t.Sort.STR, _REASON)
    m.fact(result, t.eq(theory.length(result), count))
    return v.text(result)
