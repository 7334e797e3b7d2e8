"""The calls that doctests make with literal arguments, as starting points for the search."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.program import Program
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments, Collection, Constructed, Mapping, Step, Value, Witness
from provekit_lsp.languages.python.frontend.linking.hierarchy import plain_name
from provekit_lsp.languages.python.frontend.reading.parsing import Parsed, dotted

_EXAMPLE = re.compile(rb"^[ \t]*>>> (.*(?:\n[ \t]*\.\.\. .*)*)", re.MULTILINE)
_MAX_EXAMPLES = 12
_MAX_ITEMS = 50


class _NotLiteral(Exception):
    pass


def example_calls(program: Program, text: bytes, ref: Ref) -> tuple[Witness, ...]:
    unit = program.unit(ref) if b">>> " in text else None
    if unit is None:
        return ()
    role, owner = unit.function.role, unit.owner
    name = plain_name(owner if owner and role is Role.CONSTRUCTOR else ref)
    found: dict[str, Witness] = {}
    for callee, receiver, arguments in _calls(ref.path, text).get(name, ()):
        if role is Role.METHOD and isinstance(receiver, Constructed) and receiver.cls == owner:
            witness = Witness(ref, arguments, receiver)
        elif role is not Role.METHOD and receiver is None and (owner or callee == name):
            witness = Witness(ref, arguments)
        else:
            continue
        found.setdefault(repr(witness), witness)
    return tuple(found.values())[:_MAX_EXAMPLES]


@lru_cache(maxsize=8)
def _calls(path: str, text: bytes) -> dict[str, list[tuple[str, Value, Arguments]]]:
    """By the last name of the callee. Variables carry over from one example to the next."""
    session = _Session(path, {each.decode() for each in re.findall(rb"(?m)^class (\w+)", text)})
    calls: dict[str, list[tuple[str, Value, Arguments]]] = {}
    for statement in _statements(text):
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and (call := session.call(node)):
                calls.setdefault(call[0].rpartition(".")[2], []).append(call)
        session.run(statement)
    return calls


def _statements(text: bytes) -> Iterator[ast.stmt]:
    for example in _EXAMPLE.findall(text):
        try:
            yield from Parsed(re.sub(rb"\n[ \t]*\.\.\. ", b"\n", example)).tree.body
        except SyntaxError:
            continue


class _Session:
    def __init__(self, path: str, classes: set[str]) -> None:
        self._path = path
        self._classes = classes
        self._variables: dict[str, Value] = {}

    def call(self, node: ast.Call) -> tuple[str, Value, Arguments] | None:
        try:
            arguments = self._arguments(node)
            match node.func:
                case ast.Attribute(holder, name) if dotted(holder) not in self._classes:
                    return name, self._value(holder), arguments
            return dotted(node.func), None, arguments
        except (_NotLiteral, RecursionError):
            return None

    def run(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                try:
                    self._variables[name] = self._value(value)
                except (_NotLiteral, RecursionError):
                    self._variables.pop(name, None)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name))) as node):
                match self.call(node):
                    case (method, Constructed(cls, given, steps), arguments) if len(steps) < 6:
                        self._variables[name] = Constructed(
                            cls, given, (*steps, Step(method, arguments))
                        )

    def _arguments(self, node: ast.Call) -> Arguments:
        if any(each.arg is None for each in node.keywords):
            raise _NotLiteral
        keywords = tuple((str(each.arg), self._value(each.value)) for each in node.keywords)
        return Arguments(self._values(node.args), keywords)

    def _values(self, nodes: list[ast.expr]) -> tuple[Value, ...]:
        return tuple(self._value(each) for each in nodes[:_MAX_ITEMS])

    def _value(self, node: ast.expr | None) -> Value:
        match node:
            case ast.Constant(None | int() | float() | str() | bytes() as scalar):
                return scalar
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                return -number
            case ast.Name(name) if name in self._variables:
                return self._variables[name]
            case ast.List(items):
                return Collection("list", self._values(items))
            case ast.Tuple(items):
                return Collection("tuple", self._values(items))
            case ast.Set(items):
                return Collection("set", self._values(items))
            case ast.Dict(keys, values):
                return Mapping(
                    "dict", tuple(zip(map(self._value, keys), self._values(values), strict=False))
                )
            case ast.Call(ast.Name("range"), bounds):
                return self._range(self._values(bounds))
            case ast.Call(ast.Name(name)) if name in self._classes:
                return Constructed(Ref(self._path, name), self._arguments(node))
        raise _NotLiteral

    def _range(self, bounds: tuple[Value, ...]) -> Value:
        numbers = [each for each in bounds if isinstance(each, int)]
        if len(numbers) != len(bounds) or not 1 <= len(numbers) <= 3 or numbers[2:] == [0]:
            raise _NotLiteral
        return Collection("list", tuple(range(*numbers)[:_MAX_ITEMS]))
