"""From annotations to `ir.types`. Declared types are trusted, so anything doubtful is `ANY`."""

import ast
import re
from collections.abc import Iterator

from provekit_lsp.ir.program import ExternalBinding
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Instance, Member, Opaque, Record, Type, union
from provekit_lsp.languages.python.frontend.linking.hierarchy import (
    Hierarchy,
    fields_of_named_tuple,
)
from provekit_lsp.languages.python.frontend.linking.names import Defined, Resolver
from provekit_lsp.languages.python.frontend.linking.type_syntax import STANDARD, TypeSyntax
from provekit_lsp.languages.python.frontend.lowering.frames import TYPE_PARAMETER
from provekit_lsp.languages.python.frontend.reading.parsing import (
    dotted,
    keyword_of,
)
from provekit_lsp.languages.python.frontend.reading.symbols import Assigned, ClassSymbol

_MAYBE_AN_ALIAS = re.compile(r"(Like|Types?|[a-z]T|Value|JSON|Json|Any)$|Optional|Maybe|^[A-Z_]+$")
_LOWER_CASE_CLASSES = re.compile(r"datetime\.\w+|array\.array|socket\.socket|numpy\.ndarray")
_MAX_DEPTH = 12


class Annotations(TypeSyntax):
    def __init__(self, resolver: Resolver, hierarchy: Hierarchy) -> None:
        self._resolver = resolver
        self._hierarchy = hierarchy
        self._open: list[Ref] = []
        super().__init__()

    def _named(self, where: Ref, name: str, arguments: list[ast.expr] | None) -> Type:
        if not name or name == TYPE_PARAMETER:
            return Basic.GENERIC if name else Basic.ANY
        meaning = self._hierarchy.resolve_in_class(where, name)
        if isinstance(meaning, ExternalBinding):
            if standard := STANDARD.fullmatch(meaning.name):
                return self._standard(where, standard[1], arguments)
            if meaning.name == "sqlalchemy.orm.Mapped" and arguments:
                return self.read(where, arguments[0])
            found = _foreign(meaning.name)
            if isinstance(found, Opaque) and arguments and not found.name.startswith("re."):
                return Opaque(found.name, tuple(self.read(where, each) for each in arguments))
            return found
        if not isinstance(meaning, Defined) or len(self._open) > _MAX_DEPTH:
            return Basic.ANY
        if meaning.ref in self._open:
            return Opaque(name) if isinstance(meaning.symbol, ClassSymbol) else Basic.ANY
        self._open.append(meaning.ref)
        try:
            return self._defined(meaning)
        finally:
            self._open.pop()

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


def _is_total(keyword: ast.expr | None) -> bool:
    return keyword is None or (isinstance(keyword, ast.Constant) and keyword.value is True)


def _foreign(name: str) -> Type:
    """A library's class is opaque. Its alias might admit None, so it is not taken for a class."""
    last = name.rpartition(".")[2]
    is_class = last[:1].isupper() and not _MAYBE_AN_ALIAS.search(last) and ".typing." not in name
    known = _LOWER_CASE_CLASSES.fullmatch(name) or name in ("uuid.UUID", "os.PathLike")
    return Opaque(name) if is_class or known else Basic.ANY
