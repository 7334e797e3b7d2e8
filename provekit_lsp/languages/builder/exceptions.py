"""`try`, with its handlers and its final block."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from provekit_lsp.ir import code, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.terms import Sort
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.builder import names, statements
from provekit_lsp.languages.builder.machine import Catcher
from provekit_lsp.languages.builder.state import State

if TYPE_CHECKING:
    from provekit_lsp.languages.builder.machine import Machine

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
    if m.catchers and m.interruptible and not m.frame.is_model:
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
        statements.execute(m, statement.body + statement.otherwise)
        return
    pending = _catching(m, statement.handlers, lambda: statements.execute(m, statement.body)).raised
    statements.execute(m, statement.otherwise)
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
        statements.execute(m, handler.body)
        ends.append(m.state)
    if m.catchers:
        m.catchers[-1].raised += pending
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
        statements.execute(m, final)
        frame.returns.append((m.state, value))
    for jump, states in jumps.items():
        m.join_states(states)
        statements.execute(m, (*final, jump))
    if raised:
        m.join_states(state for state, _ in raised)
        statements.execute(m, final)
        classes = {exception for _, exception in raised}
        m.throw(classes.pop() if len(classes) == 1 else "")
    m.state = normal
    statements.execute(m, final)
