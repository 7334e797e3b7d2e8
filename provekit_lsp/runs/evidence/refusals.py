"""Finds the explicit refusals that are meant for the function itself, and not for its caller."""

from dataclasses import replace

from provekit_lsp.ir import code
from provekit_lsp.ir.program import FunctionBinding, Program, Unit
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import Failed, Run
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.evidence.declared import DeclaredTypes
from provekit_lsp.runs.evidence.locate import Locator, operations


class OwnContainers:
    """`stack.pop()` is as wrong on a `Stack` that the function made as on a list that it made."""

    def __init__(self, program: Program, unit: Unit, locator: Locator) -> None:
        self._program = program
        self._unit = unit
        self._locator = locator

    def blamed(self, run: Run) -> Run:
        """The run, with such a refusal turned into a failure of the call."""
        failed = run.outcome
        if not isinstance(failed, Failed) or failed.exception != "IndexError":
            return run
        if failed.explicit and failed.calls and self._is_on_own_object(failed):
            own = replace(failed, rule=Rule.EMPTY_SEQUENCE, place=failed.calls[0], calls=())
            return replace(run, outcome=own)
        return run

    def _is_on_own_object(self, failed: Failed) -> bool:
        nodes = (
            each for each in self._locator.nodes(failed.calls[0]) if each.unit == self._unit.ref
        )
        match next((operations(self._unit.function).get(node.site) for node in nodes), None):
            case code.Call(code.Attribute(code.Local("self"), name), (position,)) if name[0] == "_":
                # The function chose this position itself, and took it to be there.
                return not any(isinstance(each, code.Local) for each in walk(position))
            case code.Call(code.Attribute(code.Local() as container), ()):
                match DeclaredTypes(self._program, self._unit).definition(container):
                    case code.Call(code.Global(name)):
                        binding = self._program.binding(self._unit.ref.path, name)
                        return not isinstance(binding, FunctionBinding)
        return False
