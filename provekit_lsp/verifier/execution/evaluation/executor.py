"""Ties each kind of evaluation to the machine, so that they need not know each other."""

# Importing an intrinsic enters it in the table.
from provekit_lsp.ir import code
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.terms import FALSE, Term
from provekit_lsp.verifier.execution.evaluation import calls, expressions, inlining, statements
from provekit_lsp.verifier.execution.intrinsics import containers, properties, scalars  # noqa: F401
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import AS_PROGRAM
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.statics import Closure
from provekit_lsp.verifier.execution.state.values import Value


class Executor(Machine):
    def evaluate(self, expr: code.Expr) -> Value:
        return expressions.evaluate(self, expr)

    def test(self, expr: code.Expr) -> Term:
        return expressions.test(self, expr)

    def execute(self, block: code.Block) -> Value:
        return statements.execute(self, block)

    def call(self, callee: Value, arguments: Arguments) -> Value:
        return calls.call(self, callee, arguments)

    def call_unit(self, ref: Ref, arguments: Arguments) -> Value:
        return calls.call_unit(self, ref, arguments)

    def closure_escapes(self, closure: Closure, given: dict[str, Value]) -> None:
        """One that the entry made is checked for a call at any later time."""
        frame = closure.frame
        if frame.unit is not self.entry.unit or frame.calls or self.purpose is not AS_PROGRAM:
            self.out.followed[frame.unit.ref] = False
            return
        with self.aside(), self.memory.closures.at_a_later_time():
            self.memory.havoc("whatever runs before this function is called")
            self.state.certain = FALSE
            inlining.run_unprompted(self, closure, given)
