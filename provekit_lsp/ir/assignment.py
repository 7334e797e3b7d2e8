"""Which fields a constructor is sure to have set when it ends."""

from collections.abc import Callable
from dataclasses import dataclass

from provekit_lsp.ir import code
from provekit_lsp.ir.walk import walk

SetByCall = Callable[[code.Attribute], set[str]]


def surely_set_fields(
    constructor: code.Function, set_by_call: SetByCall = lambda _: set()
) -> set[str]:
    """It may leave some out. `set_by_call` answers for a method of the receiver or of its base."""
    receiver = constructor.parameters[0].name if constructor.parameters else ""
    return _Reader(receiver, set_by_call).block(constructor.body) or set()


@dataclass(frozen=True)
class _Reader:
    receiver: str
    set_by_call: SetByCall

    def block(self, block: code.Block) -> set[str] | None:
        """None if the block always raises, and so need set nothing."""
        found: set[str] = set()
        for statement in block:
            if (more := self._statement(statement)) is None:
                return None
            found |= more
            if any(isinstance(node, code.Return) for node in walk(statement, into_closures=False)):
                break
        return found

    def _statement(self, statement: code.Stmt) -> set[str] | None:
        match statement:
            case code.Raise():
                return None
            case code.Assign(code.Attribute(code.Local(self.receiver), name), value):
                return {name, *self._value(value)}
            case code.Assign(_, value) | code.Evaluate(value):
                return self._value(value)
            case code.Branch(_, then, otherwise):
                return self._by_all([then, otherwise])
            case code.Try(body, handlers, otherwise):
                return self._by_all([body + otherwise, *(each.body for each in handlers)])
        return set()

    def _by_all(self, arms: list[code.Block]) -> set[str] | None:
        ending = [found for arm in arms if (found := self.block(arm)) is not None]
        return set.intersection(*ending) if ending else None

    def _value(self, value: code.Expr) -> set[str]:
        """As by `a = this.b = c`, or by the fields that are set after `super()`."""
        match value:
            case code.Sequenced(steps):
                return self.block(steps) or set()
            case code.Call(code.Attribute(code.Local(self.receiver) | code.Super()) as callee):
                return self.set_by_call(callee)
        return set()
