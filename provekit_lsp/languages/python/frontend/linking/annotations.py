"""From annotations to `ir.types`. Declared types are trusted, so anything doubtful is `ANY`."""

import ast
import re
from collections.abc import Iterator

from provekit_lsp.ir import types
from provekit_lsp.ir.program import ExternalBinding
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import NEVER, Basic, Instance, Member, Opaque, Record, Type, union
from provekit_lsp.languages.python.frontend.guessing.weighing import BYTES, NUMBER
from provekit_lsp.languages.python.frontend.linking.hierarchy import (
    Hierarchy,
    fields_of_named_tuple,
)
from provekit_lsp.languages.python.frontend.linking.names import Defined, Resolver
from provekit_lsp.languages.python.frontend.lowering.frames import TYPE_PARAMETER
from provekit_lsp.languages.python.frontend.reading.parsing import (
    dotted,
    keyword_of,
    parse_expression,
)
from provekit_lsp.languages.python.frontend.reading.symbols import Assigned, ClassSymbol

_STANDARD = re.compile(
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
_MAYBE_AN_ALIAS = re.compile(r"(Like|Types?|[a-z]T|Value|JSON|Json|Any)$|Optional|Maybe|^[A-Z_]+$")
_LOWER_CASE_CLASSES = re.compile(r"datetime\.\w+|array\.array|socket\.socket|numpy\.ndarray")
_MAX_DEPTH = 12
_MAX_STEPS = 2_000


class Annotations:
    """Reads one annotation, and those that it leads to."""

    def __init__(self, resolver: Resolver, hierarchy: Hierarchy) -> None:
        self._resolver = resolver
        self._hierarchy = hierarchy
        self._open: list[Ref] = []
        self._steps = 0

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

    def _named(self, where: Ref, name: str, arguments: list[ast.expr] | None) -> Type:
        if not name or name == TYPE_PARAMETER:
            return Basic.GENERIC if name else Basic.ANY
        meaning = self._hierarchy.resolve_in_class(where, name)
        if isinstance(meaning, ExternalBinding):
            if standard := _STANDARD.fullmatch(meaning.name):
                return self._standard(where, standard[1], arguments)
            if meaning.name == "sqlalchemy.orm.Mapped" and arguments:
                return self.read(where, arguments[0])
            return _foreign(meaning.name)
        if not isinstance(meaning, Defined) or len(self._open) > _MAX_DEPTH:
            return Basic.ANY
        if meaning.ref in self._open:
            return Opaque(name) if isinstance(meaning.symbol, ClassSymbol) else Basic.ANY
        self._open.append(meaning.ref)
        try:
            return self._defined(meaning)
        finally:
            self._open.pop()

    def _standard(self, where: Ref, name: str, given: list[ast.expr] | None) -> Type:
        arguments = given or []

        def argument(index: int) -> Type:
            return self.read(where, arguments[index]) if index < len(arguments) else Basic.ANY

        if name in _PLAIN:
            return _PLAIN[name]
        if name in _SEQUENCES:
            return types.Sequence(argument(0), _SEQUENCES[name])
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

    def _defined(self, meaning: Defined) -> Type:
        ref, module = meaning.ref, Ref(meaning.ref.path, "")
        if isinstance(meaning.symbol, ClassSymbol):
            foreign = self._hierarchy.foreign_bases(ref)
            if "typing.TypedDict" in foreign:
                members = {each.name: each for each in self._members(ref)}
                return Record(tuple(members.values()), ref.name)
            return Opaque(ref.name) if self._hierarchy.is_protocol(ref) else Instance(ref)
        value = meaning.symbol.value if isinstance(meaning.symbol, Assigned) else None
        if not isinstance(value, ast.Call):
            return self.read(module, value)
        if fields_of_named_tuple(self._resolver, ref.path, value) is not None:
            return Instance(ref)
        match self._resolver.external(ref.path, dotted(value.func)), value.args:
            case "typing.NewType", [_, base]:
                return self.read(module, base)
            case "typing.TypeVar", [_, *constraints]:
                limits = constraints or list(filter(None, [keyword_of(value, "bound")]))
                return union(self.read(module, e) for e in limits) if limits else Basic.GENERIC
            case "typing.TypedDict", [_, ast.Dict(keys, values)]:
                total = _is_total(keyword_of(value, "total"))
                pairs = zip(keys, values, strict=True)
                named = [(str(k.value), v) for k, v in pairs if isinstance(k, ast.Constant)]
                return Record(tuple(self._member(module, k, v, total) for k, v in named), ref.name)
        return Basic.ANY

    def _members(self, ref: Ref) -> Iterator[Member]:
        for each in reversed(self._hierarchy.order(ref)):
            if symbol := self._hierarchy.symbol(each):
                keywords = {keyword.arg: keyword.value for keyword in symbol.node.keywords}
                for name, annotation in symbol.members.annotations.items():
                    yield self._member(each, name, annotation, _is_total(keywords.get("total")))

    def _member(self, where: Ref, name: str, annotation: ast.expr, total: bool) -> Member:
        marked = re.search(r"\b(Not)?Required\[", ast.unparse(annotation))
        optional = bool(marked[1]) if marked else not total
        return Member(name, self.read(where, annotation), optional)


def _alternatives(node: ast.expr) -> list[ast.expr]:
    found = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        found.append(node.right)
        node = node.left
    return [node, *reversed(found)]


def _is_total(keyword: ast.expr | None) -> bool:
    return keyword is None or (isinstance(keyword, ast.Constant) and keyword.value is True)


def _foreign(name: str) -> Type:
    """A library's class is opaque. Its alias might admit None, so it is not taken for a class."""
    last = name.rpartition(".")[2]
    is_class = last[:1].isupper() and not _MAYBE_AN_ALIAS.search(last) and ".typing." not in name
    known = _LOWER_CASE_CLASSES.fullmatch(name) or name in ("uuid.UUID", "os.PathLike")
    return Opaque(name) if is_class or known else Basic.ANY
