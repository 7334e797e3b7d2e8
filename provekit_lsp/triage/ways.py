"""Names the ways in which an operation can fail, so that a baseline can tell a new one.

Baselines store these hashes. They hold no variable's name and no position, so they survive a
rename and an edit that does not feed the failing value.
"""

from collections.abc import Iterator

from provekit_lsp.ir import code
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.walk import walk
from provekit_lsp.triage.flow import Flow, limited_operands


def ways_of(flow: Flow) -> tuple[str, ...]:
    """One hash for each assignment or argument that may feed the failing operands."""
    if not flow.hops:
        return ()
    operation = flow.last.operation
    is_division = isinstance(operation, code.Operator) and operation.name[0] in "/%"
    operands = limited_operands(operation) if is_division else operation
    if isinstance(operation, code.Loop):
        operands = operation.test
    values = (value for name in flow.sources(operands) for _, value in flow.values[name])
    return tuple(sorted({digest(sorted(_words(value)))[:8] for value in values}))


def _words(value: code.Expr) -> Iterator[str]:
    for node in walk(value):
        match node:
            case code.Const(constant):
                yield repr(constant)
            case code.Operator(name) | code.Global(name) | code.Attribute(_, name):
                yield name
