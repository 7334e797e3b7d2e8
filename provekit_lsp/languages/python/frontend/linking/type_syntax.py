"""The forms of annotation that the standard library defines, whoever writes them."""

import ast
import re
from abc import ABC, abstractmethod

from provekit_lsp.ir import types
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import NEVER, Basic, Instance, Opaque, Type, union
from provekit_lsp.languages.python.frontend.guessing.weighing import BYTES, NUMBER
from provekit_lsp.languages.python.frontend.reading.parsing import dotted, parse_expression

STANDARD = re.compile(
    r"(?:builtins|typing|collections\.abc|collections|dataclasses|numbers)\.(\w+)"
)
_PLAIN: dict[str, Type] = {
    "int": Basic.INT, "float": Basic.FLOAT, "bool": Basic.BOOL, "str": Basic.STR, "bytes": BYTES,
    "Text": Basic.STR, "LiteralString": Basic.STR, "AnyStr": union([Basic.STR, BYTES]),
    "object": Basic.GENERIC, "NoReturn": NEVER, "Never": NEVER, "TypeGuard": Basic.BOOL,
    "TypeIs": Basic.BOOL, "Integral": Basic.INT, "Real": NUMBER, "type": Opaque("type"),
    "Type": Opaque("type"), "Pattern": Opaque("re.Pattern"), "Match": Opaque("re.Match"),
    "Counter": Opaque("collections.Counter"), "complex": union([NUMBER, Opaque("complex")]),
}  # fmt: skip
_SEQUENCES: dict[str, types.SequenceKind] = {
    "list": "list", "List": "list", "MutableSequence": "mutable", "deque": "deque",
    "Deque": "deque",
    "Sequence": "sequence", "Iterable": "iterable", "Iterator": "iterable",
    "Generator": "iterable", "Collection": "iterable", "Reversible": "iterable",
}  # fmt: skip
_MAPS: dict[str, types.MapKind] = {
    "dict": "dict", "Dict": "dict", "OrderedDict": "ordered", "MutableMapping": "mapping",
    "Mapping": "mapping", "defaultdict": "defaultdict", "DefaultDict": "defaultdict",
}  # fmt: skip
_SETS = ("set", "Set", "frozenset", "FrozenSet", "AbstractSet", "MutableSet")
_QUALIFIERS = ("Annotated", "Final", "ClassVar", "Required", "NotRequired", "ReadOnly", "InitVar")
_PRESENT = re.compile(
    r"bytearray|memoryview|range|slice|\w*(Error|Exception|IO)|Awaitable|Coroutine"
)
_MAX_STEPS = 2_000


class TypeSyntax(ABC):
    """Reads one annotation, and those that it leads to. `where` is its file and its class."""

    def __init__(self) -> None:
        self._steps = 0

    @abstractmethod
    def _named(self, where: Ref, name: str, arguments: list[ast.expr] | None) -> Type: ...

    def read(self, where: Ref, node: ast.expr | None) -> Type:
        """`where` is the file and the class, if any, in which the annotation stands."""
        self._steps += 1
        match node:
            case _ if self._steps > _MAX_STEPS:
                return Basic.ANY
            case ast.Constant(None):
                return Basic.NONE
            case ast.Constant(str(text)):
                return self.read(where, parse_expression(text))
            case ast.BinOp(op=ast.BitOr()):
                return union(self.read(where, each) for each in _alternatives(node))
            case ast.Subscript(base, given):
                arguments = given.elts if isinstance(given, ast.Tuple) else [given]
                return self._named(where, dotted(base), arguments)
            case ast.Name() | ast.Attribute():
                return self._named(where, dotted(node), None)
        return Basic.ANY

    def _standard(self, where: Ref, name: str, given: list[ast.expr] | None) -> Type:
        arguments = given or []

        def argument(index: int) -> Type:
            return self.read(where, arguments[index]) if index < len(arguments) else Basic.ANY

        if name in _PLAIN:
            return _PLAIN[name]
        if name in _SEQUENCES:
            is_iterator = name in ("Iterator", "Generator")
            return types.Sequence(argument(0), _SEQUENCES[name], is_iterator)
        if name in _MAPS:
            return types.Map(argument(0), argument(1), _MAPS[name])
        if name in _SETS:
            return types.Set(argument(0), frozen=name.lower() in ("frozenset", "abstractset"))
        if name in _QUALIFIERS:
            return argument(0)
        match name, given:
            case "Optional", [_]:
                return union([argument(0), Basic.NONE])
            case "Union", [_, *_]:
                return union(self.read(where, each) for each in arguments)
            case "Literal", [_, *_]:
                return union(self._literal(where, each) for each in arguments)
            case "tuple" | "Tuple", _:
                return self._tuple(where, given)
            case "Callable", _:
                listed = (
                    arguments[0].elts if arguments and isinstance(arguments[0], ast.List) else []
                )
                return types.Callable(tuple(self.read(where, each) for each in listed), argument(1))
            case "Self", None if where.name:
                return Instance(where)
        return Opaque(name) if _PRESENT.fullmatch(name) else Basic.ANY

    def _tuple(self, where: Ref, given: list[ast.expr] | None) -> Type:
        match given:
            case [item, ast.Constant(value)] if value is Ellipsis:
                return types.Sequence(self.read(where, item), "tuple")
            case list() if not any(re.match(r"\*|(\w+\.)?Unpack\[", ast.unparse(e)) for e in given):
                return types.Tuple(tuple(self.read(where, each) for each in given))
        return types.Sequence(Basic.ANY, "tuple")

    def _literal(self, where: Ref, node: ast.expr) -> Type:
        match node:
            case ast.Constant(bool(value) | int(value) | str(value)):
                return types.exactly(value)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return types.exactly(-number)
            case ast.Attribute(enum):
                return self.read(where, enum)
        return self.read(where, node)


def _alternatives(node: ast.expr) -> list[ast.expr]:
    found = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        found.append(node.right)
        node = node.left
    return [node, *reversed(found)]
