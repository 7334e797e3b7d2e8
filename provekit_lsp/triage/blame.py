"""Whose fault a failure is that lies many calls deep."""

from provekit_lsp.ir import code
from provekit_lsp.ir.code import own_parameters
from provekit_lsp.ir.program import Program
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.source import Node
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.evidence.locate import operations


def blamed(program: Program, check: CheckId) -> Node:
    """The call, if a helper only looks up the position that it was given. Else the operation."""
    unit = program.unit(check.node.unit)
    if unit is None or not check.calls:
        return check.node
    nodes = list(walk(unit.function.body))
    is_helper = not any(isinstance(it, code.Branch | code.Loop | code.Assign) for it in nodes)
    match operations(unit.function).get(check.node.site):
        case code.Index(_, code.Local(name)) if is_helper:
            if any(each.name == name for each in own_parameters(unit.function)):
                return check.calls[-1]
    return check.node
