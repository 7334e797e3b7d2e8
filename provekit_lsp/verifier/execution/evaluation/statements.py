"""Execute statements."""

from __future__ import annotations

from provekit_lsp.ir import code
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.verifier.execution.evaluation import (
    calls,
    comprehensions,
    exceptions,
    loops,
    names,
    objects,
)
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import ASSERTION_ERROR, Hazard
from provekit_lsp.verifier.execution.operations import declared, hazards, sequences
from provekit_lsp.verifier.execution.semantics import comparison
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.frames import site_of
from provekit_lsp.verifier.execution.state.paths import UNSET
from provekit_lsp.verifier.execution.state.values import Case, Value


def execute(m: Machine, block: code.Block) -> Value:
    for statement in block:
        if m.state.dead:
            break
        exceptions.allow_interruption(m)
        frame = m.frame
        outer, frame.at = frame.at, _operation(statement) or frame.at
        _execute(m, statement)
        frame.at = outer
    return v.NONE


def _operation(statement: code.Stmt) -> code.Expr | code.Stmt | None:
    """What is blamed for a failure that no expression within the statement answers for."""
    parts: tuple[code.Expr | code.Stmt, ...] = (statement,)
    match statement:
        case code.Assign(target, value):
            parts = (target, value)
        case code.Delete(target):
            parts = (target,)
    return next((each for each in parts if site_of(each) != NO_SITE), None)


def _execute(m: Machine, statement: code.Stmt) -> None:
    match statement:
        case code.Assign(target, value):
            _assign(m, target, value)
        case code.Evaluate(value):
            m.evaluate(value)
        case code.Branch(test, then, otherwise):
            condition = m.test(test)
            m.branch(condition, lambda: execute(m, then), lambda: execute(m, otherwise))
        case code.Return(value):
            _return(m, value)
        case code.ForEach():
            loops.for_each(m, statement)
        case code.Loop():
            loops.while_loop(m, statement)
        case code.Raise(value, exception):
            if value is not None:
                m.memory.escape(calls.evaluate_exception(m, value))
            m.note_raise(exception)
            m.throw(exception)
        case code.Check():
            _assert(m, statement)
        case code.Unpack():
            _unpack(m, statement)
        case code.Try():
            exceptions.execute_try(m, statement)
        case code.Labelled(label, body):
            m.join_states(m.collect_jumps(code.Break(label), lambda: execute(m, body)))
        case code.Break() | code.Continue():
            m.frame.jumps.setdefault(statement, []).append(m.state)
            m.stop()
        case code.Emit(value):
            emitted = m.evaluate(value)
            if m.frame.emit is not None and not m.state.dead:
                m.frame.emit(emitted)
        case code.Delete(target):
            _assign(m, target, None)
        case code.Havoc(variables, reason):
            keys = [m.frame.variable(name) for name in variables]
            m.unknown_call(reason, [m.state.variables.get(key, ()) for key in keys])
            m.state.variables.update({key: m.unknown(reason) for key in keys})


def _return(m: Machine, expr: code.Expr | None) -> None:
    of = m.frame.function.result
    value = m.semantics.nothing if expr is None else calls.evaluate_expecting(m, expr, of)
    if of is not None and not m.frame.is_model and not m.frame.function.is_generator:
        # An inlined callee's result is followed as it is, and the entry's has a rule of its own.
        is_followed = m.frame.caller is not None or m.frame is m.entry
        declared.check(m, value, of, "the result", contents_only=is_followed)
        declared.check_callable(m, value, of, "the result")
    is_init = m.frame.function.role is code.Role.CONSTRUCTOR and m.traits.strict_arity
    if is_init and any(not (case.is_absent or case.is_any) for case in value):
        m.may_throw("TypeError", "returning a value from `__init__`")
    if not m.state.dead:
        m.frame.returns.append((m.state, value))
        m.stop()


def _assert(m: Machine, statement: code.Check) -> None:
    test = statement.test
    exception = ASSERTION_ERROR if statement.fatal else ""
    hazard = Hazard(Rule.ASSERTION, "fails the assertion {}", (test,), test, exception=exception)
    condition = m.test(test)
    (m.require if statement.fatal else m.check)(condition, statement.site, hazard)


def _assign(m: Machine, target: code.Target, source: code.Expr | None) -> None:
    """With no source, delete."""
    if isinstance(target, code.Local):
        stored = UNSET if source is None else m.evaluate(source)
        names.assign_local(m, target.name, stored)
        owner = m.frame.owner_of(target.name) or m.frame
        if source is not None and not any(p.name == target.name for p in owner.function.parameters):
            owner.definitions[target.name] = (source, m.frame)
        return

    def evaluate_source() -> Value | None:
        return None if source is None else names.storable(m, m.evaluate(source))

    if isinstance(target, code.Global):
        binding = m.frame.program.binding(m.frame.unit.ref.path, target.name)
        names.assign_bound(m, binding, evaluate_source())
        return
    early = m.traits.value_before_target
    value = evaluate_source() if early else None
    holder = m.evaluate(target.target)
    key = m.evaluate(target.key) if isinstance(target, code.Index) else v.NONE
    value = value if early else evaluate_source()
    if isinstance(target, code.Attribute):
        objects.assign_attribute(m, target, holder, value)
        return
    holder = hazards.present(m, holder, target.target, target.site, "changes an item")
    if isinstance(target, code.Slice):
        bounds = (bound for bound in (target.start, target.stop, target.step) if bound)
        given = [holder, value or (), *(m.evaluate(bound) for bound in bounds)]
        m.unknown_call("a change to a slice", given)
        return

    def store(case: Case) -> Value:
        m.semantics.set_index(m, target, case, key, value)
        return v.NONE

    m.dispatch(holder, store)


def _unpack(m: Machine, statement: code.Unpack) -> None:
    source, rest = statement.value, statement.rest
    value = hazards.present(m, m.evaluate(source), source, statement.site, "unpacks it")
    if not value:
        m.stop()
        return
    known = len(m.out.reasons)
    items = comprehensions.listed(m, objects.as_tuple(m, value), copy=False)
    if len(value) == 1 and (reason := m.out.reasons.get(value[0].term.op)):
        # What is unknown of its parts is the fault of whatever gave the value.
        m.out.reasons.update(dict.fromkeys(list(m.out.reasons)[known:], reason))
    size, count = m.memory.size(items), len(statement.names) - (rest is not None)
    needed = t.integer(count)
    if m.traits.strict_arity:
        relation, words = ("==", "") if rest is None else (">=", "at least ")
        need = comparison(m.semantics.length(source), relation, count)
        failure = f"unpacks {{}}, which does not have {words}{count} items"
        hazard = Hazard(Rule.UNPACK_MISMATCH, failure, (source,), need, exception="ValueError")
        m.require(
            t.eq(size, needed) if rest is None else t.le(needed, size), statement.site, hazard
        )
    for position, name in enumerate(statement.names):
        index = t.integer(position)
        if position == rest:
            left_over = t.max_(t.sub(size, needed), t.ZERO)
            found = sequences.part(m, items, sequences.LIST, index, left_over).value
        else:
            if rest is not None and position > rest:
                index = t.add(size, t.integer(position - len(statement.names)))
            found = sequences.item(m, items, index)
            if not m.traits.strict_arity:
                found = v.choose(t.lt(index, size), found, m.semantics.nothing)
        names.assign_local(m, name, m.memory.narrow(found))
        if rest is None:
            place = code.Index(source, code.Const(position), NO_SITE)
            m.frame.definitions.setdefault(name, (place, m.frame))
