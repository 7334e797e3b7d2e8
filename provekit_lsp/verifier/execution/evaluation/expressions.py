"""Evaluate expressions."""

from __future__ import annotations

from collections.abc import Iterable

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.source import NO_SITE, Site
from provekit_lsp.ir.terms import FALSE, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.evaluation import (
    calls,
    claims,
    comprehensions,
    names,
    objects,
)
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Handover
from provekit_lsp.verifier.execution.operations import (
    awaiting,
    declared,
    defaults,
    hazards,
    maps,
    sequences,
    slices,
)
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.frames import site_of
from provekit_lsp.verifier.execution.state.statics import BaseView, Closure, Pattern
from provekit_lsp.verifier.execution.state.values import Case, Value

BYTES = types.Sequence(Basic.INT, "bytes")


def evaluate(m: Machine, expr: code.Expr) -> Value:
    m.step()
    if m.state.dead:
        return ()
    match expr:
        case code.Local():
            return names.read_local(m, expr)
        case code.Const(value):
            return _constant(m, value)
    frame = m.frame
    outer = frame.at
    if site_of(expr) != NO_SITE:
        frame.at = expr
    result = _operate(m, expr)
    frame.at = outer
    return result


def _operate(m: Machine, expr: code.Expr) -> Value:
    match expr:
        case code.Global(name):
            return names.read_global(m, name)
        case code.Attribute():
            return objects.attribute(m, expr, evaluate(m, expr.target))
        case code.Call():
            return calls.evaluate_call(m, expr)
        case code.Operator("not"):
            return v.boolean(test(m, expr))
        case code.Operator(_, operands):
            values = [evaluate(m, operand) for operand in operands]
            awaiting.check_operands(m, expr, values)
            return m.semantics.operator(m, expr, values) if all(values) else m.stop()
        case code.Index():
            return _index(m, expr)
        case code.Logical():
            return _logical(m, expr)
        case code.Conditional():
            return _conditional(m, expr)
    return _evaluate_rarer(m, expr)


def _evaluate_rarer(m: Machine, expr: code.Expr) -> Value:
    match expr:
        case code.Items():
            return _items(m, expr)
        case code.Entries(entries):
            pairs = [
                (evaluate(m, key) if key else None, evaluate(m, _unspread(item)))
                for key, item in entries
            ]
            return () if m.state.dead else m.semantics.entries(m, pairs)
        case code.Template(parts):
            return _template(m, parts)
        case code.Slice():
            return slices.read(m, expr)
        case code.Comprehension():
            return comprehensions.evaluate(m, expr)
        case code.Closure(function):
            m.frame.captured = True
            return v.of(Closure(function, m.frame))
        case code.Sequenced(steps, value):
            m.execute(steps)
            return evaluate(m, value)
        case code.Declared(value, of):
            found = calls.evaluate_expecting(m, value, of)
            if not m.frame.is_model:
                declared.check(m, found, of, f"`{m.show(value)}`", contents_only=True)
            return m.memory.declare(found, of)
        case code.Regex(pattern, flags):
            return v.of(Pattern(pattern, flags))
        case code.Super(receiver):
            return v.of(BaseView(evaluate(m, receiver), m.frame.unit.owner))
        case code.Old(value):
            return claims.old(m, value)
        case code.Suspend():
            return _suspend(m, expr)
        case code.Spread(value):
            return m.unknown_call("a spread", [evaluate(m, value)])
        case code.Unknown(reason, operands, of, pure):
            given = [evaluate(m, _unspread(operand)) for operand in operands]
            if not pure:
                return m.unknown_call(reason, given, of)
            for each in given:
                m.memory.escape(each)
            return m.unknown(reason, of)
    raise AssertionError(f"not an expression: {expr!r}")


def test(m: Machine, expr: code.Expr) -> Term:
    """Evaluate a condition."""
    match expr:
        case code.Operator("not", (operand,)):
            return t.not_(test(m, operand))
        case code.Logical("and" | "or" as name, left, right):
            first = test(m, left)
            goes_on = first if name == "and" else t.not_(first)
            seconds = [FALSE]

            def evaluate_right() -> Value:
                seconds.append(test(m, right))
                return v.NONE

            m.branch(goes_on, evaluate_right, lambda: v.NONE)
            return (t.and_ if name == "and" else t.or_)(first, seconds[-1])
    value = evaluate(m, expr)
    if not _is_rebound(m, expr):
        awaiting.check(m, value, expr, "tests")
    result = m.truth(value)
    if not result.is_literal and not m.frame.is_model:
        _name_guard(m, expr, result)
    return result


def _is_rebound(m: Machine, expr: code.Expr) -> bool:
    """A field or a variable that caches a promise is tested for whether it has one yet."""
    if not m.memory.pending or isinstance(expr, code.Call):
        return False
    if not isinstance(expr, code.Local):
        return True
    writes = (each.target for each in walk(m.frame.unit.function) if isinstance(each, code.Assign))
    is_given = any(each.name == expr.name for each in m.frame.function.parameters)
    return is_given or sum(getattr(each, "name", "") == expr.name for each in writes) > 1


def _name_guard(m: Machine, expr: code.Expr, condition: Term) -> None:
    opposites = {"<": ">=", "<=": ">", "==": "!=", "===": "!==", "is": "is not", "in": "not in"}
    opposites |= {after: before for before, after in opposites.items()}
    opposite: code.Expr = code.Operator("not", (expr,), NO_SITE)
    if isinstance(expr, code.Operator) and expr.name in opposites and expr.name != "in":
        opposite = code.Operator(opposites[expr.name], expr.operands, NO_SITE)
    for term, source in ((condition, expr), (t.not_(condition), opposite)):
        parts = [part for part in t.conjuncts(term) if part not in m.out.guards]
        if parts:
            m.out.guards.update(dict.fromkeys(parts, m.show(source)))


def _constant(m: Machine, value: code.Scalar) -> Value:
    if value is None:
        return v.NONE
    if isinstance(value, code.Undefined):
        return v.UNDEFINED
    if isinstance(value, bytes):
        return sequences.display(m, BYTES, [m.memory.constant(byte) for byte in value]).value
    return m.memory.constant(value)


def _index(m: Machine, expr: code.Index) -> Value:
    target, key = evaluate(m, expr.target), evaluate(m, expr.key)
    awaiting.check(m, target, expr.target, "takes an item of")
    target = hazards.present(m, target, expr.target, expr.site, "takes an item")
    found = m.dispatch(target, lambda case: m.semantics.index(m, expr, case, key) if key else ())
    return m.memory.narrow(found)


def _logical(m: Machine, expr: code.Logical) -> Value:
    left = evaluate(m, expr.left)
    if expr.name == "??":
        defaults.note_absence_test(m, expr.left, expr.site, left)
        stays = t.not_(hazards.is_absent(m, left))
    else:
        truth = m.truth(left)
        stays = truth if expr.name == "or" else t.not_(truth)
    rights: list[Value] = []

    def evaluate_right() -> Value:
        rights.append(evaluate(m, expr.right))
        return rights[0]

    def kept() -> Value:
        cases = left if expr.name == "and" else tuple(c for c in left if not c.is_absent)
        return m.memory.narrow(cases)

    result = m.branch(stays, kept, evaluate_right)
    if expr.name != "and" and any(case.is_absent for case in left):
        m.memory.earn(result)
    if expr.name == "or" and rights:
        defaults.check_default(m, expr.left, expr.site, left, rights[0], result)
    flag = v.sole(result, Basic.BOOL)
    if flag is not None and expr.name != "??" and rights and v.sole(left, Basic.BOOL) is not None:
        both = t.and_ if expr.name == "and" else t.or_
        return v.boolean(both(v.term_of(left), v.term_of(rights[0], flag)))
    return result


def _conditional(m: Machine, expr: code.Conditional) -> Value:
    if isinstance(expr.test, code.Local | code.Attribute) and _same_place(expr.test, expr.then):
        return _logical(m, code.Logical("or", expr.test, expr.otherwise, expr.site))
    condition = test(m, expr.test)
    return m.branch(condition, lambda: evaluate(m, expr.then), lambda: evaluate(m, expr.otherwise))


def _same_place(left: code.Expr, right: code.Expr) -> bool:
    if isinstance(left, code.Attribute) and isinstance(right, code.Attribute):
        return left.name == right.name and _same_place(left.target, right.target)
    return (
        isinstance(left, code.Local) and isinstance(right, code.Local) and left.name == right.name
    )


def _unspread(expr: code.Expr) -> code.Expr:
    return expr.value if isinstance(expr, code.Spread) else expr


def _items(m: Machine, expr: code.Items) -> Value:
    if any(isinstance(item, code.Spread) for item in expr.items):
        made = sequences.display(m, sequences.LIST, [])
        extend(m, made, expr.items)
        if expr.kind == "set":
            return comprehensions.distinct(m, made, pairs=False).value
        return v.of(sequences.LIST if expr.kind == "list" else sequences.TUPLE, made.term)
    items = [evaluate(m, item) for item in expr.items]
    if expr.kind == "set":
        return maps.display(m, maps.SET, [(item, v.NONE) for item in items]).value
    shape = sequences.LIST if expr.kind == "list" else sequences.TUPLE
    return sequences.display(m, shape, items).value


def extend(m: Machine, made: Case, items: Iterable[code.Expr], call: Site | None = None) -> None:
    """Add items, some of them spread, to a list that no other code has seen."""
    for item in items:
        end = m.memory.size(made)
        if isinstance(item, code.Spread):
            value = spread_value(m, item, site_of(item.value) if call is None else call)
            sequences.splice(m, made, end, t.ZERO, comprehensions.listed(m, value))
        else:
            sequences.append(m, made, evaluate(m, item))
            # What is found to hold of every item should be applied to this one.
            m.quantifiers.indexes[end] = None


def spread_value(m: Machine, spread: code.Spread, site: Site) -> Value:
    return hazards.present(m, evaluate(m, spread.value), spread.value, site, "spreads it")


def _template(m: Machine, parts: tuple[code.Expr, ...]) -> Value:
    joined = t.string("")
    for part in parts:
        value = evaluate(m, part)
        m.memory.escape(tuple(case for case in value if case.is_scalar))
        texts = (Case(c.guard, Basic.STR, m.semantics.to_text(m, c)) for c in value)
        joined = theory.concat(joined, v.term_of(tuple(texts), t.string("")))
    return v.text(joined)


def _suspend(m: Machine, expr: code.Suspend) -> Value:
    reason = f"whatever runs during `{expr.kind}`"
    m.frame.has_coroutine = False
    if expr.kind == "await" and isinstance(expr.value, code.Call):
        value = calls.evaluate_call(m, expr.value, awaited=True)
    else:
        value = evaluate(m, _unspread(expr.value))
    promised = m.frame.function.result
    if expr.kind == "yield" and isinstance(promised, types.Sequence):
        of = promised if isinstance(expr.value, code.Spread) else promised.item
        declared.check(m, value, of, "what it yields")
    certain = m.state.certain
    # Python refuses to await what is not a coroutine.
    is_awaitable = m.traits.has_undefined or m.frame.has_coroutine or expr.site == NO_SITE
    settled = expr.kind == "await" and is_awaitable and not any(map(_may_be_pending, value))
    if not settled and (expr.kind == "await" or isinstance(expr.value, code.Spread)):
        return m.unknown_call(reason, [value], how=Handover.CALLBACK)
    m.run_other_code(reason, [value], Handover.CALLBACK)
    # A run that only waits for this function goes on from here for sure.
    m.state.certain = certain
    return value if settled else m.unknown(reason)


def _may_be_pending(case: Case) -> bool:
    return case.is_any or isinstance(case.shape, types.Opaque | types.Callable | v.Static)
