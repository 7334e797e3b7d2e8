"""Where the operands of a failing operation come from, and what was tested on the way to it.

This ignores the order of assignments and may see flows that cannot happen. It only judges the
author's intent; no verdict of the solver or of a run rests on it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from provekit_lsp.ir import code
from provekit_lsp.ir.code import own_parameters
from provekit_lsp.ir.conventions import Conventions
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.source import Node, Ref
from provekit_lsp.ir.values import Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.evidence.declared import DeclaredTypes
from provekit_lsp.runs.evidence.defaults import access_path
from provekit_lsp.runs.evidence.locate import operations
from provekit_lsp.runs.search.factories import handed_out
from provekit_lsp.runs.search.signatures import bind

Name: TypeAlias = tuple[Ref | None, str]
"""A variable or a path of fields, in a unit. The receiver is the same in every unit."""

RECEIVER: Name = (None, "self")


@dataclass(frozen=True)
class Hop:
    """A unit on the way to a failure, and its operation that leads on or fails."""

    unit: Unit
    operation: object
    declared: DeclaredTypes


class Flow:
    def __init__(
        self,
        program: Program,
        conventions: Conventions,
        entry: Unit,
        check: CheckId,
        witness: Witness,
    ) -> None:
        self.entry, self.conventions = entry, conventions
        given = bind(own_parameters(entry.function), witness.arguments)
        optional = (each.name for each in entry.function.parameters if each.default is not None)
        self._overridden = {(entry.ref, name) for name in optional if given.get(name) is not None}
        self.hops = [f for node in (*check.calls, check.node) if (f := _hop(program, node))]
        self.values: dict[Name, list[tuple[Hop, code.Expr]]] = defaultdict(list)
        self.tests: list[tuple[Hop, code.Expr]] = []
        self.assigned: set[Name] = set()
        self.iterated: set[Name] = set()
        self._shaping: dict[Name, set[Name]] = defaultdict(set)
        self._feeding: dict[Name, set[Name]] = defaultdict(set)
        for hop, following in zip(self.hops, [*self.hops[1:], None], strict=False):
            self._read(hop)
            if following and following.unit is not hop.unit:
                self._pass_arguments(hop, following)
        probed = (name for hop, test in self.tests for name in self._probed(hop, test))
        self._tested = _closure(probed, self._shaping)
        called = [
            entry.function,
            *(handed_out(entry.function, conventions).values() if witness.then else ()),
        ]
        names = (parameter.name for function in called for parameter in function.parameters)
        self.inputs = {RECEIVER, *((entry.ref, name) for name in names)}

    @property
    def last(self) -> Hop:
        return self.hops[-1]

    def sources(self, expression: object, hop: Hop | None = None) -> set[Name]:
        """Every variable that may feed an expression of the failing unit, or of `hop`."""
        return _closure(self.names(hop or self.last, expression), self._feeding)

    def measured(self, expression: code.Expr) -> set[Name]:
        """The variables whose size or value, and not just an item, an expression depends on."""
        return _closure(self._probed(self.last, expression), self._shaping)

    def is_from_caller(self, expression: object) -> bool:
        return not self.inputs.isdisjoint(self.sources(expression))

    def is_as_given(self, hop: Hop, expression: code.Expr) -> bool:
        """Whether an expression is a parameter of its function, unchanged."""
        is_parameter = (
            isinstance(expression, code.Local) and expression.name in hop.declared.parameters
        )
        return is_parameter and self.name(hop, expression) not in self.assigned

    def is_tested(self, expression: code.Expr, *, by_owner: bool = True) -> bool:
        """Whether an earlier test looks at its size or value, or at what it is cut from.

        With `by_owner`, a test such as `self.is_empty()` counts for each of the object's fields.
        """
        names = self.measured(expression)
        owners = {(unit, path.rpartition(".")[0]) for unit, path in names if by_owner}
        return not self._tested.isdisjoint(names | owners) or self._is_row_measured(expression)

    def _is_row_measured(self, expression: code.Expr) -> bool:
        """Whether a test takes the length of this very item, as in `len(grid[row])`."""
        row = _item_path(expression) if isinstance(expression, code.Index) else None
        tests = (test for hop, test in self.tests if hop is self.last)
        return row is not None and any(
            _item_path(_measured(part)) == row for test in tests for part in walk(test)
        )

    def guards(self) -> Iterator[tuple[Hop, code.Expr]]:
        """The tests before the failure, without those that it is a part of."""
        return (
            (f, test) for f, test in self.tests if all(p is not f.operation for p in walk(test))
        )

    def expressions_behind(self, expression: code.Expr) -> Iterator[tuple[Hop, object]]:
        """The parts of an expression, and of every value that may feed it."""
        yield from ((self.last, part) for part in walk(expression))
        for name in self.sources(expression):
            yield from ((hop, part) for hop, value in self.values[name] for part in walk(value))

    def name(self, hop: Hop, expression: object) -> Name | None:
        path = access_path(expression)
        if path.endswith(self.conventions.sizes):
            path = path.rpartition(".")[0]
        root, dot, fields = path.partition(".")
        if root and root == hop.declared.receiver:
            return None, f"self{dot}{fields}"
        return (hop.unit.ref, path) if path else None

    def names(self, hop: Hop, expression: object) -> set[Name]:
        return {name for part in walk(expression) if (name := self.name(hop, part))}

    def _read(self, hop: Hop) -> None:
        is_before = True
        self.tests += [(hop, claim.test) for claim in hop.unit.function.requires]
        for node in _up_to(hop.unit.function.body, hop.operation):
            is_before &= node is not hop.operation
            match node:
                case code.Assign(target, value) if name := self.name(hop, target):
                    # What the function puts in place of a left-out argument plays no part.
                    if name not in self._overridden or name in self.names(hop, value):
                        self._define(name, hop, value)
                    if is_before:
                        self.assigned.add(name)
                case code.Unpack(names, value):
                    self._take_items(names, hop, value)
                case code.ForEach() | code.Comprehension():
                    self._take_items([node.name], hop, node.iterable)
                case code.Call():
                    self._call_back(hop, node)
                case code.Branch() | code.Conditional() | code.Loop() | code.Check() if is_before:
                    self.tests.append((hop, node.test))
                case code.Logical("and" | "or", left) if is_before:
                    self.tests.append((hop, left))

    def _define(self, name: Name, hop: Hop, value: code.Expr) -> None:
        self.values[name].append((hop, value))
        self._feeding[name] |= self.names(hop, value)
        self._shaping[name] |= set(self._probed(hop, value))

    def _take_items(self, names: Iterable[str], hop: Hop, iterable: code.Expr) -> None:
        for name in ((hop.unit.ref, each) for each in names):
            self.iterated.add(name)
            self.values[name].append((hop, iterable))
            self._feeding[name] |= self.names(hop, iterable)
            match iterable:
                case code.Call(code.Global("range" | "enumerate")):
                    self._shaping[name] |= set(self._probed(hop, iterable))

    def _call_back(self, hop: Hop, call: code.Call) -> None:
        """A nested function gets the arguments of its calls, and a callback what is beside it."""
        if isinstance(callee := hop.declared.definition(call.callee), code.Closure):
            for parameter, value in zip(callee.function.parameters, call.arguments, strict=False):
                self._define((hop.unit.ref, parameter.name), hop, value)
        for argument in call.arguments:
            if isinstance(argument, code.Closure):
                others = tuple(each for each in call.arguments if each is not argument)
                names = [parameter.name for parameter in argument.function.parameters]
                self._take_items(names[:1], hop, code.Items("list", (call.callee, *others)))
                if isinstance(call.callee, code.Attribute) and names[1:]:
                    self._define((hop.unit.ref, names[-1]), hop, call.callee.target)

    def _pass_arguments(self, caller: Hop, callee: Hop) -> None:
        parameters = own_parameters(callee.unit.function)
        match caller.operation:
            case code.Call(_, arguments, _, keywords):
                given = dict(zip((p.name for p in parameters), arguments, strict=False)) | dict(
                    keywords
                )
                if any(isinstance(each, code.Spread) for each in arguments):
                    given = {p.name: code.Items("list", arguments) for p in parameters}
            case code.Index(_, key):
                given = {parameter.name: key for parameter in parameters[:1]}
            case _:
                for parameter in parameters:
                    self._feeding[callee.unit.ref, parameter.name] |= self.names(
                        caller, caller.operation
                    )
                return
        for name, value in given.items():
            self._define((callee.unit.ref, name), caller, value)

    def _probed(self, hop: Hop, expression: object) -> Iterator[Name]:
        """The variables that an expression looks at as a whole, not at their items or types."""
        inner: tuple[object, ...] = ()
        match expression:
            case _ if name := self.name(hop, expression):
                yield name
            case code.Operator(operator, operands):
                is_absence = any(
                    isinstance(o, code.Const) and o.value in (None, code.UNDEFINED)
                    for o in operands
                )
                inner = () if is_absence or operator in ("typeof", "instanceof") else operands
            case code.Call(code.Global(called) | code.Attribute(_, called)) if (
                called in self.conventions.type_tests + self.conventions.item_readers
            ):
                pass
            case code.Call(callee, arguments) if expression is not hop.operation:
                inner = (
                    (callee.target, *arguments) if isinstance(callee, code.Attribute) else arguments
                )
            case code.Logical(_, first, second) | code.Conditional(_, first, second):
                inner = (first, second)
            case code.Sequenced(steps, value):
                inner = (value, *(step.value for step in steps if isinstance(step, code.Assign)))
            case (
                code.Slice(value)
                | code.Attribute(value)
                | code.Declared(value)
                | code.Spread(value)
            ):
                inner = (value,)
            case code.Comprehension(iterable=value):
                inner = (value,)
            case code.Items(_, items) | code.Template(items):
                inner = items
        for part in inner:
            yield from self._probed(hop, part)


def dereferenced(operation: object) -> tuple[code.Expr, ...]:
    match operation:
        case code.Attribute(value) | code.Index(value) | code.Slice(value):
            return (value,)
        case code.Call(code.Attribute(owner) as callee, arguments):
            return (owner, callee, *arguments)
        case code.Call(callee, arguments):
            return (callee, *arguments)
        case code.Operator(_, operands):
            return operands
        case (
            code.ForEach(iterable=value)
            | code.Comprehension(iterable=value)
            | code.Unpack(_, value)
        ):
            return (value,)
    return ()


def limited_operands(operation: object) -> tuple[code.Expr, ...]:
    """The operands that must stay within some range."""
    match operation:
        case code.Call(_, operands):
            return operands
        case code.Operator(_, operands):
            return operands[1:]
        case code.Loop(test=test):
            return (test,)
    return dereferenced(operation)


def _measured(expression: object) -> object:
    match expression:
        case code.Call(code.Global("len"), (value,)) | code.Attribute(value, "length"):
            return value
    return None


def _item_path(expression: object) -> tuple[object, ...] | None:
    """What is the same wherever `a.b[i][0]` is written."""
    match expression:
        case code.Const(value):
            return (value,)
        case code.Index(target, key):
            parts = (_item_path(target), _item_path(key))
            return None if None in parts else parts
    return (path,) if (path := access_path(expression)) else None


def _up_to(body: code.Block, operation: object) -> Iterator[object]:
    """All that may run before an operation: the rest of its statement too, which may loop."""
    for statement in body:
        nodes = list(walk(statement))
        yield from nodes
        is_here = any(node is operation for node in nodes)
        if is_here and not any(isinstance(node, code.Closure) for node in nodes):
            return


def _hop(program: Program, node: Node) -> Hop | None:
    unit = program.unit(node.unit)
    if unit is None:
        return None
    return Hop(unit, operations(unit.function).get(node.site), DeclaredTypes(program, unit))


def _closure(start: Iterable[Name], edges: dict[Name, set[Name]]) -> set[Name]:
    found = set(start)
    pending = list(found)
    while pending:
        new = edges.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
