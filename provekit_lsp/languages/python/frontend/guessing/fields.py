"""What one method shows about the fields of its class."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.types import (
    NEVER,
    Basic,
    Instance,
    Map,
    Opaque,
    Sequence,
    Type,
    options,
    union,
)
from provekit_lsp.languages.python.frontend.guessing.parameters import type_of_literal
from provekit_lsp.languages.python.frontend.lowering.context import Context
from provekit_lsp.languages.python.frontend.lowering.functions import Functions
from provekit_lsp.languages.python.frontend.reading.parsing import Def, Parsed, dotted

_RESULTS: dict[str, Type] = {
    "builtins.len": Basic.INT,
    "builtins.int": Basic.INT,
    "builtins.float": Basic.FLOAT,
    "builtins.str": Basic.STR,
    "builtins.bool": Basic.BOOL,
    "collections.deque": Sequence(Basic.ANY, "deque"),
    "collections.OrderedDict": Map(Basic.ANY, Basic.ANY, "ordered"),
    "collections.defaultdict": Map(Basic.ANY, Basic.ANY, "defaultdict"),
    "logging.getLogger": Opaque("logging.Logger"),
    "re.compile": Opaque("re.Pattern"),
}
_KEEP_NUMBERS = ("builtins.min", "builtins.max", "builtins.abs")
_NUMBERS = {Basic.BOOL, Basic.INT, Basic.FLOAT}
_FIELD = "self."
_MAX_DEPTH = 8


@dataclass(frozen=True, slots=True)
class FieldWrite:
    """Where the value comes from another field, `type` has a stand-in that `settled` replaces."""

    name: str
    type: Type
    declared: bool = False


def field_writes(context: Context, parsed: Parsed, method: Def) -> tuple[FieldWrite, ...]:
    positional = [*method.args.posonlyargs, *method.args.args]
    return (
        tuple(_Writes(Functions(context, parsed), method, positional[0].arg).all())
        if positional
        else ()
    )


def settled(name: str, writes: Mapping[str, list[Type]]) -> Type:
    """Every type that is written to a field, directly or by way of other fields."""
    names = [name]
    found: list[Type] = []
    for each in names:
        for option in options(union(writes.get(each, [Basic.ANY]))):
            if not (source := _source_field(option)):
                found.append(option)
            elif source not in names:
                names.append(source)
    return union(found)


def type_of_value(context: Context, node: ast.expr | None) -> Type:
    """The type of a display, a literal or the call of a class, as far as it shows."""
    if (literal := type_of_literal(node)) is not Basic.ANY or not isinstance(node, ast.Call):
        return literal
    callee = dotted(node.func)
    if real := context.external(callee):
        return _RESULTS.get(real, Basic.ANY)
    made = context.type_of(callee) if callee else Basic.ANY
    return made if isinstance(made, Instance) else Basic.ANY


class _Writes:
    def __init__(self, lowering: Functions, method: Def, receiver: str) -> None:
        self._method = method
        self._receiver = receiver
        self._lowering = lowering
        parameters = self._lowering.signature(method, Role.METHOD, [])
        stored = (
            n for n in ast.walk(method) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store
        )
        rebound = Counter(each.id for each in stored)
        assignments = (each for each in ast.walk(method) if isinstance(each, ast.Assign))
        pairs = ((dotted(each.targets[0]), each.value) for each in assignments)
        self._values = {name: value for name, value in pairs if rebound[name] == 1}
        self._types = {
            each.name: _rebound(each.type) if each.name in rebound else each.type
            for each in parameters
        }

    def all(self) -> Iterator[FieldWrite]:
        explained: set[ast.AST] = set()
        target: ast.expr
        for node in ast.walk(self._method):
            match node:
                case ast.AnnAssign(target, annotation) if name := self._field(target):
                    explained.add(target)
                    yield FieldWrite(name, self._lowering.annotation(annotation), declared=True)
                case ast.Assign(targets, value):
                    for target, part in _paired(targets, value):
                        if name := self._field(target):
                            explained.add(target)
                            yield FieldWrite(name, self._type(part))
                case ast.AugAssign(target, operator, value) if name := self._field(target):
                    explained.add(target)
                    result = self._type(ast.BinOp(target, operator, value))
                    yield FieldWrite(name, NEVER if result is Basic.ANY else result)
                case ast.Attribute(ctx=ast.Store()) if node not in explained and self._field(node):
                    yield FieldWrite(self._field(node), Basic.ANY)

    def _field(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute) and dotted(node.value) == self._receiver:
            return self._lowering.attribute(node.attr)
        return ""

    def _type(self, node: ast.expr, depth: int = 0) -> Type:
        def of(*parts: ast.expr) -> Type:
            return union(self._type(each, depth + 1) for each in parts)

        match node:
            case _ if depth > _MAX_DEPTH:
                return Basic.ANY
            case ast.Name(name) if name in self._types:
                return self._types[name]
            case ast.Name(name) if name in self._values:
                return of(self._values[name])
            case ast.Attribute() if self._field(node):
                return Opaque(_FIELD + self._field(node))
            case ast.UnaryOp(ast.USub(), operand):
                return _arithmetic(ast.Sub(), of(operand))
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return Basic.BOOL
            case ast.IfExp(test, then, otherwise):
                tested = {dotted(each) for each in ast.walk(test)} - {""}
                return union(
                    _present(of(e)) if dotted(e) in tested else of(e) for e in (then, otherwise)
                )
            case ast.BoolOp(ast.Or(), [*firsts, last]):
                return union([_present(of(*firsts)), of(last)])
            case ast.BinOp(ast.List(), ast.Mult() | ast.Add()):
                return Sequence(Basic.ANY)
            case ast.BinOp(left, operator, right):
                return _arithmetic(operator, of(left, right))
            case ast.Call(callee, [_, *_] as arguments) if (
                self._lowering.external(callee) in _KEEP_NUMBERS
            ):
                return _arithmetic(ast.Add(), of(*arguments))
            case ast.Call(ast.Name("list"), [source]) if isinstance(copied := of(source), Sequence):
                return Sequence(copied.item)
        return type_of_value(self._lowering.context, node)


def _paired(targets: list[ast.expr], value: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    for target in targets:
        match target, value:
            case ast.Tuple(names), ast.Tuple(values) if len(names) == len(values):
                yield from zip(names, values, strict=True)
            case _:
                yield target, value


def _arithmetic(operator: ast.operator, operands: Type) -> Type:
    kinds = {each for each in options(operands) if not _source_field(each)}
    if kinds == {Basic.STR} and isinstance(operator, ast.Add):
        return Basic.STR
    if isinstance(operator, ast.Div) and kinds <= _NUMBERS | {Basic.ANY}:
        return Basic.FLOAT
    return operands if kinds <= _NUMBERS and not isinstance(operator, ast.Pow) else Basic.ANY


def _source_field(of: Type) -> str:
    name = of.name if isinstance(of, Opaque) else ""
    return name.removeprefix(_FIELD) if name.startswith(_FIELD) else ""


def _present(of: Type) -> Type:
    return union(each for each in options(of) if each is not Basic.NONE)


def _rebound(of: Type) -> Type:
    """An optional parameter is rebound to fill it in. Another may be rebound to anything."""
    return _present(of) if Basic.NONE in options(of) else union([of, Basic.ANY])
