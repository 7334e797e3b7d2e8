"""The `falsy-default` rule: a test for truth that treats 0 or false as if it were absent."""

from __future__ import annotations

from provekit_lsp.ir import code, theory
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.source import Site
from provekit_lsp.ir.terms import TRUE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.values import Case, Value

_NUMBERS = (Basic.INT, Basic.FLOAT)
_PLACES = (code.Local, code.Attribute, code.Index, code.Call)
_ANY_VALUE = "a value that may be of any type"
_GOAL = "a value of {} that is given is kept"


def check_default(
    m: Machine, expr: code.Expr, site: Site, value: Value, default: Value, result: Value
) -> None:
    """`value or default`. A default that equals the falsy value loses nothing."""
    if isinstance(expr, code.Logical) and expr.name == "or":
        expr = expr.right
    if not isinstance(expr, _PLACES) or not _is_optional(value):
        return
    lost = []
    for case in value:
        if case.shape is Basic.BOOL:
            # With anything but a constant on the right, this is plain logic.
            if v.sole(default, Basic.BOOL) is TRUE:
                lost.append(t.and_(case.guard, t.not_(case.term)))
        elif case.shape in _NUMBERS:
            same = t.or_(*(t.and_(c.guard, _is_falsy(c)) for c in default if c.shape in _NUMBERS))
            lost.append(t.and_(case.guard, _is_falsy(case), t.not_(same)))
        elif case.is_any:
            lost.append(t.and_(case.guard, _is_falsy(case), m.symbol(Sort.BOOL, _ANY_VALUE)))
    hazard = Hazard(
        Rule.FALSY_DEFAULT,
        "replaces {} by the default when it is " + _falsy(m, value),
        (expr,),
        goal=_GOAL,
    )
    m.check(t.not_(t.or_(*lost)), site, hazard)
    for case in result:
        if case.shape in _NUMBERS and not case.term.is_literal:
            m.ledger.defaulted[case.term] = CheckId(hazard.rule, m.frame.node(site), m.frame.calls)


def note_absence_test(m: Machine, expr: code.Expr, site: Site, value: Value) -> None:
    """`value is None` or `value ?? default`, which keep 0 and false."""
    at_risk = (*_NUMBERS, Basic.BOOL, Basic.GENERIC)
    if _is_optional(value) and any(case.shape in at_risk for case in value):
        m.check(TRUE, site, Hazard(Rule.FALSY_DEFAULT, "", (expr,), goal=_GOAL))


def _is_optional(value: Value) -> bool:
    return any(case.is_absent or case.shape is Basic.GENERIC for case in value)


def _is_falsy(case: Case) -> Term:
    return theory.is_zero(case.term) if case.is_any else t.eq(case.term, ZERO)


def _falsy(m: Machine, value: Value) -> str:
    is_flag = any(case.shape is Basic.BOOL for case in value)
    return m.semantics.dialect.word("False") if is_flag else "0"
