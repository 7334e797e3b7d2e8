"""The bases and the subclasses of the project's classes."""

import ast
import re
from collections.abc import Iterator

from provekit_lsp.ir.program import ExternalBinding
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.python.frontend.linking.names import Defined, Meaning, Resolver
from provekit_lsp.languages.python.frontend.reading.parsing import dotted
from provekit_lsp.languages.python.frontend.reading.symbols import Assigned, ClassSymbol

_MAX_ANCESTRY = 60
_MAY_NAME_A_BASE = re.compile(
    rb"\bclass\s+[\w\x80-\xff]+\s*[\[(](?:#.*+|[^#])*?\)\s*:"
    rb"|(?<![\w\x80-\xff])[\w\x80-\xff]++\s+as\s"
    rb"|=[ \t(]*+[\w\x80-\xff.]++(?=[ \t)]*+(?:[#;]|$))",
    re.MULTILINE,
)
"""Headings of classes, and aliases. A file that names a class only elsewhere is not even parsed."""


class Hierarchy:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._modules = resolver.modules
        self._orders: dict[Ref, tuple[Ref, ...]] = {}
        self._subclasses: dict[Ref, tuple[Ref, ...]] = {}

    def symbol(self, ref: Ref) -> ClassSymbol | None:
        file = self._modules.file(ref.path)
        return file.symbols.classes.get(ref.name) if file else None

    def resolve_in_class(self, where: Ref, name: str) -> Meaning:
        """As `Resolver.resolve`, but the classes nested in `where` come first."""
        symbol = self.symbol(where) if where.name else None
        if symbol and isinstance(inner := symbol.members.only(name), ClassSymbol):
            return Defined(Ref(where.path, inner.name), inner)
        return self._resolver.resolve(where.path, name)

    def order(self, ref: Ref) -> tuple[Ref, ...]:
        """The class and its ancestors in the project, in the order of method resolution."""
        if ref not in self._orders:
            self._orders[ref] = self._linearised(ref, ())
        return self._orders[ref]

    def foreign_bases(self, ref: Ref) -> list[str]:
        """The bases from outside the project, of the class and of its ancestors."""
        bases = (base for each in self.order(ref) for base in self._bases(each))
        return list(dict.fromkeys(base for base in bases if isinstance(base, str)))

    def is_protocol(self, ref: Ref) -> bool:
        return "typing.Protocol" in self._bases(ref)

    def subclasses(self, ref: Ref) -> tuple[Ref, ...]:
        if ref not in self._subclasses:
            found = [ref]
            for known in found:
                found += [each for each in self._children(known) if each not in found]
            self._subclasses[ref] = tuple(sorted(found[1:]))
        return self._subclasses[ref]

    def _children(self, ref: Ref) -> Iterator[Ref]:
        words = [plain_name(ref)]
        for word in words:
            for path in self._modules.mentioning(word):
                file = (
                    self._modules.file(path)
                    if word in self._modules.words(_MAY_NAME_A_BASE, path)
                    else None
                )
                if file is None:
                    continue
                for name, symbol in file.symbols.classes.items():
                    if symbol.node.bases and ref in self._bases(Ref(path, name)):
                        yield Ref(path, name)
                # A third file may know the class only by the name that this one gives it.
                for alias in file.symbols.aliases.get(word, ()):
                    meaning = None if alias in words else self._resolver.resolve(path, alias)
                    if isinstance(meaning, Defined) and meaning.ref == ref:
                        words.append(alias)

    def _bases(self, ref: Ref) -> list[Ref | str]:
        symbol = self.symbol(ref)
        if symbol is None:
            return ["collections.namedtuple"]
        where = Ref(ref.path, symbol.owner)
        return [self._base(where, each) for each in symbol.node.bases]

    def _base(self, where: Ref, node: ast.expr) -> Ref | str:
        name = dotted(node.value if isinstance(node, ast.Subscript) else node)
        match self.resolve_in_class(where, name) if name else None:
            case ExternalBinding(real):
                return real
            case Defined(ref, ClassSymbol()):
                return ref
            case Defined(ref, Assigned(value)):
                if fields_of_named_tuple(self._resolver, ref.path, value) is not None:
                    return ref
        if fields_of_named_tuple(self._resolver, where.path, node) is not None:
            return "collections.namedtuple"
        return name or "a computed base class"

    def _linearised(self, ref: Ref, below: tuple[Ref, ...]) -> tuple[Ref, ...]:
        """The C3 order. Where Python would refuse the class, any order will do."""
        bases = [b for b in self._bases(ref) if isinstance(b, Ref) and b not in (ref, *below)]
        if len(below) > _MAX_ANCESTRY:
            bases = []
        orders = [self._orders.get(b) or self._linearised(b, (*below, ref)) for b in bases]
        lists = [list(each) for each in [*orders, bases]]
        merged = [ref]
        while lists := [each for each in lists if each]:
            free = (each[0] for each in lists if not any(each[0] in other[1:] for other in lists))
            merged.append(head := next(free, lists[0][0]))
            lists = [[each for each in remaining if each != head] for remaining in lists]
        return tuple(dict.fromkeys(merged))


def plain_name(ref: Ref) -> str:
    return ref.name.rpartition(".")[2].partition("#")[0]


def fields_of_named_tuple(
    resolver: Resolver, path: str, node: ast.expr | None
) -> list[tuple[str, ast.expr | None]] | None:
    """The names and annotations in a call of `namedtuple` or `NamedTuple`, if it is a plain one."""
    if not isinstance(node, ast.Call) or len(node.args) != 2 or node.keywords:
        return None
    if resolver.external(path, dotted(node.func)) not in (
        "collections.namedtuple",
        "typing.NamedTuple",
    ):
        return None
    match node.args[1]:
        case ast.Constant(str(names)):
            return [(name, None) for name in names.replace(",", " ").split()]
        case ast.List(items) | ast.Tuple(items):
            fields = [field for field in map(_field, items) if field]
            return fields if len(fields) == len(items) else None
    return None


def _field(node: ast.expr) -> tuple[str, ast.expr | None] | None:
    match node:
        case ast.Constant(str(name)):
            return name, None
        case ast.Tuple([ast.Constant(str(name)), annotation]):
            return name, annotation
    return None
