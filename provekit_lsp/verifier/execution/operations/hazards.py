"""Checks that every language makes in the same way."""

from __future__ import annotations

from provekit_lsp.ir import code, theory
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Site
from provekit_lsp.ir.terms import TRUE, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard, literally
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.values import Case, Static, Value


def is_kind(m: Machine, value: Value, *shapes: Basic) -> Term:
    """That the value is a scalar of one of these types."""

    def holds(case: Case) -> Term:
        if not case.is_any:
            return t.boolean(case.shape in shapes)
        tests = (theory.has_kind(case.term, theory.KINDS[shape]) for shape in shapes)
        if len(shapes) > 1:
            return t.or_(*tests)
        return m.memory.refine(case.term, next(tests), shapes[0])

    return v.holds(value, holds)


def is_absent(m: Machine, value: Value) -> Term:
    if not m.traits.has_undefined:
        return is_kind(m, value, Basic.NONE)
    return is_kind(m, value, Basic.NONE, Basic.UNDEFINED)


def present(
    m: Machine, value: Value, expr: code.Expr, site: Site, use: str, exception: str = "TypeError"
) -> Value:
    """Check that a value is not None, null or undefined, and give the rest of it.

    `use` says what is done with it, as in "reads .name".
    """
    goal = t.not_(is_absent(m, value))
    if goal is TRUE and not _is_earned(m, value, expr):
        return value
    # That an earlier use would have failed first is no proof either.
    is_known = m.state.decide(goal) is TRUE
    if is_known and not m.state.guesses and all(case.term in m.memory.used for case in value):
        return m.memory.narrow(value)
    if not is_known:
        m.memory.used.update(case.term for case in value if not case.is_absent)
    words = [
        m.semantics.dialect.word("None") if c.shape is Basic.NONE else "undefined"
        for c in value
        if c.is_absent
    ]
    absent = " or ".join(words) or m.semantics.dialect.word("absent")
    hazard = Hazard(
        Rule.NULL_DEREFERENCE,
        literally(use) + " when {} is " + absent,
        (expr,),
        m.semantics.presence(expr),
        exception=exception,
    )
    m.require(goal, site, hazard, never_tested(m, value, goal))
    return m.memory.narrow(tuple(case for case in value if not case.is_absent))


def operand(m: Machine, value: Value, node: code.Operator, position: int) -> Value:
    """An operand that must be present. One whose type says so needs no check."""
    expr = node.operands[position]
    if not any(case.is_absent or case.is_any for case in (*value, *absences(m, expr))):
        return value
    return present(m, value, expr, node.site, f"applies {node.name}")


def absences(m: Machine, expr: code.Expr) -> Value:
    """What a variable could lack but for the tests on the way, which then earn a proof."""
    if not isinstance(expr, code.Local):
        return ()
    return tuple(c for c in m.state.variables.get(m.frame.variable(expr.name), ()) if c.is_absent)


def _is_earned(m: Machine, value: Value, expr: code.Expr) -> bool:
    """That a value is there because its type says so is no proof."""
    variable = isinstance(expr, code.Local | code.Attribute | code.Index | code.Call | code.Logical)
    earned = any(
        case.term in m.memory.earned for case in value if not isinstance(case.shape, Static)
    )
    is_named = not (isinstance(expr, code.Local) and expr.name == m.traits.receiver)
    is_guessed = (
        is_named and m.state.guesses and not all(isinstance(c.shape, Static) for c in value)
    )
    return variable and bool(earned or is_guessed or absences(m, expr))


def never_tested(m: Machine, value: Value, goal: Term) -> str:
    """Most real code uses unknown values at every turn, and the solver can say nothing of them."""
    if len(value) != 1 or not value[0].is_any or m.state.decide(goal) is TRUE:
        return ""
    handle = value[0].term
    tested = any(_mentions(part, theory.kind(handle)) for part in m.state.path)
    if not handle.free or handle in m.out.facts or tested:
        return ""
    return m.out.reasons.get(handle.op) or "a value of unknown type"


def _mentions(term: Term, atom: Term, depth: int = 5) -> bool:
    if term is atom or term.newest < atom.newest or not depth or term.free:
        return term is atom
    return any(_mentions(arg, atom, depth - 1) for arg in term.args)
