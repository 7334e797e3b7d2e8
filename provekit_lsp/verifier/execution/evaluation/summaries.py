"""Calls to functions of the project that are too large, too deep or too odd to inline."""

from __future__ import annotations

from provekit_lsp.ir import code, types
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import Summary
from provekit_lsp.ir.terms import FALSE, Sort
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.evaluation import claims, inlining, models
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments, match
from provekit_lsp.verifier.execution.state.values import Value


def call(m: Machine, unit: Unit, arguments: Arguments) -> Value:
    function = unit.function
    matched = match(function.parameters, arguments, m.traits.strict_arity)
    if function.wrapped or unit.broken:
        return claims.call_unknown(m, arguments)
    returns = _result_type(function, arguments)
    if matched is None or function.is_generator or (function.is_async and not arguments.awaited):
        return claims.call_unknown(m, arguments, returns)
    name, frame = m.show(arguments.callee), inlining.callee_frame(m, unit, arguments)
    reason = f"the call to `{name}`"

    def run() -> Value:
        inlining.bind(m, matched)
        claims.check_preconditions(m, function.requires, arguments)
        summary = _summary(m, unit)
        _check_derived_preconditions(m, unit, summary, arguments)
        before = m.state.fork()
        for value in arguments.values():
            m.memory.escape(value)
        if not summary.pure or m.catchers:
            # Purity is only known of the runs that return.
            m.memory.havoc(reason)
        m.may_throw()
        result = m.unknown(reason, returns)
        m.state.variables[frame.variable(code.RESULT)] = result
        promised = [claim for text in summary.ensures if (claim := m.program.claim(unit.ref, text))]
        with claims.remembering(m, before):
            for claim in promised:
                claims.assume(m, claim.test)
            if unit.ref == m.entry.unit.ref:
                _assume_inductively(m, function)
        return m.memory.narrow(result)

    return claims.assume_suggested(m, name, inlining.within(m, frame, run))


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
    for parameter in unit.function.parameters:
        value = m.state.variables.get(m.frame.variable(parameter.name), ())
        if not all(models.conforms(m, case, parameter.type) for case in value):
            return Summary()
    return m.options.derived.summary(unit.ref)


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
