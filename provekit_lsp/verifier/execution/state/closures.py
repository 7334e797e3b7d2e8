"""Closures that escape, and what they share with unknown code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from provekit_lsp.ir import code
from provekit_lsp.ir.terms import FALSE, Term
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.paths import UNSET, Variable
from provekit_lsp.verifier.execution.state.statics import Closure
from provekit_lsp.verifier.execution.state.store import Store
from provekit_lsp.verifier.execution.state.values import Value

if TYPE_CHECKING:
    from provekit_lsp.verifier.execution.state.memory import Memory


class Closures:
    """`shared` maps each variable that an escaped closure sees to whether one may rebind it."""

    def __init__(self, m: Store, memory: Memory) -> None:
        self.m, self._memory = m, memory
        self.shared: dict[Variable, bool] = {}
        self.escapes: list[tuple[Closure, tuple[Term, ...]]] = []
        self._changing: set[Variable] = set()
        self._counts: dict[int, tuple[code.Function, Counter[str]]] = {}

    def escape(self, closure: Closure, given: dict[str, Value] | None = None) -> None:
        """`given` holds values that the closure took when it was made."""
        m, frame, here = self.m, closure.frame, self.m.state.path
        if any(known is closure and here[: len(path)] == path for known, path in self.escapes):
            return
        self.escapes.append((closure, here))
        rebound = assigned_names(closure.function.body)
        seen = {node.name: None for node in walk(closure.function) if isinstance(node, code.Local)}
        captured = [frame.variable(name) for name in seen | rebound if frame.owner_of(name)]
        counts = self._assignment_counts(frame.unit.function)
        self._changing.update(variable for variable in captured if counts[variable[1]] > 1)
        for variable in captured:
            self.shared[variable] = self.shared.get(variable, False) or variable[1] in rebound
            self._memory.escape(m.state.variables.get(variable, ()))
        m.closure_escapes(closure, given or {})

    def havoc_shared(self, reason: str) -> None:
        variables = self.m.state.variables
        for variable, rebound in self.shared.items():
            if rebound:
                variables[variable] = self._memory.unknown(reason)

    def captured_names(self) -> set[str]:
        closures = (node for node in walk(self.m.frame.function) if isinstance(node, code.Closure))
        return {n.name for each in closures for n in walk(each) if isinstance(n, code.Local)}

    @contextmanager
    def at_a_later_time(self) -> Iterator[None]:
        """By then, and at each pause in the call, whatever is assigned twice may have changed."""
        before, variables = dict(self.shared), self.m.state.variables
        for variable in before:
            is_unset = v.when(variables.get(variable, UNSET), v.UNBOUND) is not FALSE
            self.shared[variable] |= is_unset or variable in self._changing
        yield
        self.shared.update(before)

    def _assignment_counts(self, function: code.Function) -> Counter[str]:
        if id(function) not in self._counts:
            self._counts[id(function)] = function, _count_assignments(function)
        return self._counts[id(function)][1]


def assigned_names(block: object, *, into_closures: bool = True) -> dict[str, None]:
    return dict.fromkeys(_assignments(block, into_closures))


def _assignments(root: object, into_closures: bool = True) -> list[str]:
    names: list[str] = []
    for node in walk(root, into_closures=into_closures):
        match node:
            case code.Assign(code.Local(name)) | code.Delete(code.Local(name)):
                names.append(name)
            case code.ForEach(_, name) | code.Comprehension(_, name) | code.Handler(_, str(name)):
                names.append(name)
            case code.Unpack(several) | code.Havoc(several):
                names += several
    return names


def _count_assignments(function: code.Function) -> Counter[str]:
    """How often each name may be bound. Within a loop, once is already many times."""
    counts = Counter(_assignments(function))
    for node in walk(function):
        if isinstance(node, code.Function):
            counts.update(parameter.name for parameter in node.parameters)
            counts.update(n for n in _assignments(node.body, False) if n not in node.variables)
        elif isinstance(node, code.Loop | code.ForEach | code.Comprehension):
            counts.update(_assignments(node, False))
    return counts


def set_in_branches(function: code.Function) -> set[str]:
    """The variables that one compound statement sets and a later statement reads."""
    pending: set[str] = set()
    found = set()
    parameters = {parameter.name for parameter in function.parameters}
    for statement in function.body:
        if pending:
            found |= pending & {n.name for n in walk(statement) if isinstance(n, code.Local)}
        if isinstance(statement, code.Branch | code.Try | code.Labelled | code.Loop | code.ForEach):
            pending |= set(_assignments(statement, False)) - parameters
    return {name for name in found if not name.startswith("%")}
