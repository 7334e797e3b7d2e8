"""`try`, with its handlers and its final block."""

from __future__ import annotations

from collections.abc import Callable

from provekit_lsp.ir import code, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.terms import Sort
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.evaluation import names
from provekit_lsp.verifier.execution.machine import Catcher, Machine
from provekit_lsp.verifier.execution.state.paths import State

_EXCEPTION = types.Opaque("exception")
_MAY_REPLACE = (
    code.Return,
    code.Raise,
    code.Break,
    code.Continue,
    code.Call,
    code.Index,
    code.Operator,
    code.Check,
    code.Unknown,
    code.Unpack,
)


def execute_try(m: Machine, statement: code.Try) -> None:
    if statement.final:
        _with_final(m, lambda: _handle(m, statement), statement.final)
    else:
        _handle(m, statement)


def allow_interruption(m: Machine) -> None:
    """Inside `try`, any statement may raise for a cause that no rule models, such as a TypeError.

    A handler is therefore never taken to be unreachable.
    """
    if m.catchers and m.may_be_interrupted():
        m.out.cut = True
        m.throw_unless(m.symbol(Sort.BOOL, "an exception"), "")


def _catching(m: Machine, handlers: tuple[code.Handler, ...], run: Callable[[], object]) -> Catcher:
    catcher = Catcher(handlers)
    m.catchers.append(catcher)
    run()
    m.catchers.pop()
    return catcher


def _handle(m: Machine, statement: code.Try) -> None:
    if not statement.handlers:
        m.execute(statement.body + statement.otherwise)
        return
    pending = _catching(m, statement.handlers, lambda: m.execute(statement.body)).raised
    m.execute(statement.otherwise)
    ends = [m.state]
    for handler in statement.handlers:
        caught, pending = _sort_out(m, handler, pending)
        m.join_states(caught)
        if handler.name is not None:
            names.assign_local(
                m,
                handler.name,
                m.unknown(
                    "an exception", types.Basic.ANY if m.traits.throws_anything else _EXCEPTION
                ),
            )
        m.execute(handler.body)
        ends.append(m.state)
    m.pass_on(pending)
    m.join_states(reversed(ends))


def _sort_out(
    m: Machine, handler: code.Handler, raised: list[tuple[State, str]]
) -> tuple[list[State], list[tuple[State, str]]]:
    caught, passed = [], []
    for state, exception in raised:
        takes = m.semantics.catches(handler.catches, exception)
        if takes is None:
            fits = m.symbol(Sort.BOOL, "the class of an exception")
            caught.append(state.fork(fits))
            passed.append((state.fork(t.not_(fits)), exception))
        elif takes:
            caught.append(state)
        else:
            passed.append((state, exception))
    return caught, passed


def _with_final(m: Machine, run: Callable[[], None], final: code.Block) -> None:
    """Run the final block once for each way out, and then leave that way."""
    frame = m.frame
    outer_returns, outer_jumps = frame.returns, frame.jumps
    frame.returns, frame.jumps = [], {}
    if any(isinstance(node, _MAY_REPLACE) for node in walk(final)):
        # The final block may put its own outcome in place of a failure.
        m.state.certain = t.FALSE
    raised = _catching(m, (), run).raised
    returns, jumps = frame.returns, frame.jumps
    frame.returns, frame.jumps = outer_returns, outer_jumps
    normal = m.state
    if returns:
        value = m.join(returns)
        m.execute(final)
        frame.returns.append((m.state, value))
    for jump, states in jumps.items():
        m.join_states(states)
        m.execute((*final, jump))
    if raised:
        m.join_states(state for state, _ in raised)
        m.execute(final)
        classes = {exception for _, exception in raised}
        m.throw(classes.pop() if len(classes) == 1 else "")
    m.state = normal
    m.execute(final)
