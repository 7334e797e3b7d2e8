"""Calls to functions of the project that are too large, too deep or too odd to inline."""

from __future__ import annotations

from provekit_lsp.ir import code, types
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import Summary
from provekit_lsp.ir.terms import FALSE, Sort
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.evaluation import (
    claims,
    inlining,
    models,
    recursion,
    specifications,
)
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Handover
from provekit_lsp.verifier.execution.operations import awaiting, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments, Matched, match
from provekit_lsp.verifier.execution.state.assumptions import ORDINARY
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.values import Value


def call(m: Machine, unit: Unit, arguments: Arguments) -> Value:
    function = unit.function
    matched = match(function.parameters, arguments, m.traits.strict_arity)
    is_plain = not (function.wrapped or unit.broken)
    returns = _result_type(function, arguments) if is_plain else Basic.ANY
    if matched is None:
        is_counted = arguments.spread is None and not arguments.untracked
        if is_plain and is_counted and m.traits.strict_arity and not function.stub:
            return m.refuse(f"calls {function.name} with arguments that do not fit its parameters")
        return claims.call_unknown(m, arguments, returns)
    name, frame = m.show(arguments.callee), inlining.callee_frame(m, unit, arguments)
    if not is_plain or function.is_generator or (function.is_async and not arguments.awaited):
        _check_ahead(m, frame, matched, arguments)
        certain = m.state.certain
        result = claims.call_unknown(m, arguments, returns)
        if not is_plain or function.is_generator:
            return result
        # Whatever an async function raises comes out where it is awaited.
        m.state.certain = certain
        return awaiting.note(m, result)
    result = inlining.within(m, frame, lambda: _summarised(m, matched, arguments, returns, name))
    return claims.assume_suggested(m, name, result)


def _check_ahead(m: Machine, frame: Frame, matched: Matched, arguments: Arguments) -> None:
    """The body runs later, or through a decorator, and still counts on its preconditions."""
    with m.aside():
        m.frame = frame
        if frame.function.wrapped:
            m.state.certain = FALSE
        inlining.bind(m, matched, is_followed=False)
        claims.check_preconditions(m, frame.function.requires, arguments, latent=True)


def _summarised(
    m: Machine, matched: Matched, arguments: Arguments, returns: Type, name: str
) -> Value:
    frame, reason = m.frame, f"the call to `{name}`"
    unit, function = frame.unit, frame.function
    inlining.bind(m, matched, is_followed=False)
    claims.check_preconditions(m, function.requires, arguments)
    summary = _summary(m, unit)
    _check_derived_preconditions(m, unit, summary, arguments)
    if (known := specifications.applied(m, summary)) is not None:
        return known
    before = m.state.fork()
    is_safe = recursion.check(m) if unit.ref == m.entry.unit.ref else summary.safe
    m.frame = frame.caller or frame
    _run(m, summary, arguments, reason, is_safe=is_safe)
    m.frame = frame
    result = m.unknown(reason, returns)
    m.state.variables[frame.variable(code.RESULT)] = result
    promised = [claim for text in summary.ensures if (claim := m.program.claim(unit.ref, text))]
    with claims.remembering(m, before):
        for claim in promised:
            claims.assume(m, claim.test)
        if unit.ref == m.entry.unit.ref:
            _assume_inductively(m, function)
    return m.memory.narrow(result)


def _run(m: Machine, summary: Summary, arguments: Arguments, reason: str, is_safe: bool) -> None:
    for text in summary.assumptions if summary.ensures or is_safe else ():
        m.rely_on(text)
        is_safe &= text not in ORDINARY or m.ordinarily(text)
    if not is_safe:
        m.unchecked(f"{reason} does not fail", assumed=True)
    for exception in summary.raises:
        m.note_raise(exception)
    # Purity is only known of the runs that return.
    if not summary.pure or m.catchers:
        m.run_other_code(reason, arguments.values(), Handover.MAYBE)
        return
    for value in arguments.values():
        m.memory.escape(value)
    if summary.raises or not is_safe:
        m.hand_over(Handover.MAYBE)
    m.may_end()


def _result_type(function: code.Function, arguments: Arguments) -> Type:
    if function.is_generator:
        return sequences.ITERATOR
    if function.is_async and not arguments.awaited:
        return types.Opaque("awaitable")
    declared = types.options(function.result or Basic.ANY)
    # The callee may make a NaN of its own, whatever it declares.
    return types.union((*declared, *[Basic.NON_FINITE] * (Basic.FLOAT in declared)))


def _summary(m: Machine, unit: Unit) -> Summary:
    """What was proven for certain parameter types says nothing about other arguments."""
    if m.options.derived is None or unit.function.stub or unit.ref == m.entry.unit.ref:
        return Summary()
    return m.options.derived.summary(unit.ref) if models.parameters_conform(m) else Summary()


def _check_derived_preconditions(
    m: Machine, unit: Unit, summary: Summary, arguments: Arguments
) -> None:
    """A derived need suffices but may ask too much, so failing it is never sure to be a fault."""
    for text in summary.requires:
        if (claim := m.program.claim(unit.ref, text)) is not None:
            with m.aside():
                m.state.certain = FALSE
                claims.check_preconditions(m, (claim,), arguments, stated=False)


def _assume_inductively(m: Machine, function: code.Function) -> None:
    if not function.ensures or m.unroll:
        return
    if m.out.induction is None:
        m.out.induction = m.symbol(Sort.BOOL, "a recursive call")

    def assume_all() -> Value:
        for claim in function.ensures:
            claims.assume(m, claim.test)
        return v.NONE

    m.branch(m.out.induction, assume_all, lambda: v.NONE)
