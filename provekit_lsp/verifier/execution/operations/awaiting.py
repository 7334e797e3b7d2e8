"""The `missing-await` rule: a promise or coroutine that is used as if it were its value."""

from __future__ import annotations

from provekit_lsp.ir import code
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import FALSE
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.state.frames import site_of
from provekit_lsp.verifier.execution.state.values import Value

_OF_A_PROMISE = ("then", "catch", "finally", "constructor", "toString")
_OF_A_COROUTINE = ("send", "throw", "close")
_TAKE_ANY_VALUE = ("is", "is not", "typeof", "instanceof", "void")
_COMPARE_IDENTITY = ("==", "!=", "===", "!==", "in", "not in")


def note(m: Machine, result: Value) -> Value:
    """The result of an async call that is not awaited."""
    m.memory.pending.update(case.term for case in result)
    return result


def check(m: Machine, value: Value, expr: code.Expr, use: str) -> None:
    """Only a value that can be nothing else counts: one that may be absent is often tested."""
    if len(value) == 1 and value[0].term in m.memory.pending and not m.frame.is_model:
        failure = f"{use} {{}} without awaiting it"
        # JavaScript goes on with a wrong value, and so does a test in Python.
        hazard = Hazard(Rule.MISSING_AWAIT, failure, (expr,), goal="{} is awaited", latent=True)
        m.check(FALSE, site_of(expr) if site_of(expr) != NO_SITE else m.site, hazard)


def check_member(m: Machine, value: Value, node: code.Attribute) -> None:
    own = _OF_A_PROMISE if m.traits.has_undefined else _OF_A_COROUTINE
    if m.memory.pending and node.name not in own and not node.name.startswith(("__", "cr_")):
        check(m, value, node.target, f"reads .{node.name} of")


def check_operands(m: Machine, node: code.Operator, operands: list[Value]) -> None:
    if not m.memory.pending or node.name in _TAKE_ANY_VALUE:
        return
    scalars = [all(c.is_scalar and not c.is_absent for c in value) for value in operands]
    if node.name not in _COMPARE_IDENTITY or any(scalars):
        for value, expr in zip(operands, node.operands, strict=True):
            check(m, value, expr, f"applies {node.name} to")
