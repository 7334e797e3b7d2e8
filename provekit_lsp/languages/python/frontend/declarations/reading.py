"""From a declaration's annotations to `ir.types`. Whatever is in doubt is `ANY`."""

import ast
import re
from collections.abc import Iterator, Mapping

from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Opaque, Type, union
from provekit_lsp.languages.python.frontend.declarations.stubs import Stubs, Symbol
from provekit_lsp.languages.python.frontend.linking.type_syntax import STANDARD, TypeSyntax
from provekit_lsp.languages.python.frontend.reading.parsing import dotted, keyword_of

_DEEPEST = 12
_NEVER_NONE = re.compile(r"(typing|collections\.abc)\.(Supports\w+|Buffer|Sized|Container)")
_OF_PARAMETERS = ("typing.Generic", "typing.Protocol")


class Reader(TypeSyntax):
    """`variables` gives type variables their types, and `own` is what `Self` means.

    Where it `admits`, a type says what may be passed, so a protocol or a bound is no `ANY`.
    """

    def __init__(
        self,
        stubs: Stubs,
        variables: Mapping[str, Type] | None = None,
        own: Type = Basic.ANY,
        *,
        admits: bool = False,
    ) -> None:
        super().__init__()
        self.stubs = stubs
        self.variables = variables or {}
        self.own = own
        self._admits = admits
        self._depth = 0

    def instance_of(self, cls: Symbol, arguments: tuple[Type, ...]) -> Type:
        if standard := STANDARD.fullmatch(cls.dotted):
            return self._standard(cls.where, standard[1], None)
        bases = {name for name, _ in bases_of(self.stubs, cls)}
        if "typing.TypedDict" in bases or ("typing.Protocol" in bases and not self._admits):
            return Basic.ANY
        return Opaque(cls.dotted, () if cls.dotted.startswith("re.") else arguments)

    def variables_in(self, where: Ref, annotation: ast.AST) -> list[str]:
        names = (each.id for each in ast.walk(annotation) if isinstance(each, ast.Name))
        meanings = dict.fromkeys(self.stubs.meaning(where.path, each) for each in names)
        return [each for each in meanings if self._declaration_of_variable(each)]

    def _declaration_of_variable(self, name: str) -> ast.Call | None:
        is_standard = STANDARD.fullmatch(name) and name != "typing.AnyStr"
        symbol = None if is_standard else self.stubs.find(name)
        value = getattr(symbol and symbol.info.ast, "value", None)
        is_variable = isinstance(value, ast.Call) and dotted(value.func).endswith("TypeVar")
        return value if is_variable else None

    def _named(self, where: Ref, name: str, arguments: list[ast.expr] | None) -> Type:
        real = self.stubs.meaning(where.path, name) if name else ""
        if real in self.variables or real == "typing.Self":
            return self.variables.get(real, self.own)
        if real == "typing.AnyStr" and not self._admits:
            return Basic.ANY
        if self._admits and _NEVER_NONE.fullmatch(real):
            return Opaque(real)
        if standard := STANDARD.fullmatch(real):
            return self._standard(where, standard[1], arguments)
        symbol = self.stubs.find(real)
        if symbol is None or self._depth > _DEEPEST:
            return Basic.ANY
        self._depth += 1
        try:
            if symbol.is_class:
                given = tuple(self.read(where, each) for each in arguments or ())
                return self.instance_of(symbol, given)
            return self._assigned(symbol)
        finally:
            self._depth -= 1

    def _assigned(self, symbol: Symbol) -> Type:
        """An alias, or a type variable that nothing has given a type."""
        if variable := self._declaration_of_variable(symbol.dotted):
            limits = variable.args[1:] or list(filter(None, [keyword_of(variable, "bound")]))
            allowed = (self.read(symbol.where, each) for each in limits)
            return union(allowed) if limits and self._admits else Basic.ANY
        match symbol.definitions:
            case [ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value)]:
                # Its own type variables are not those of the place that names it.
                inner = Reader(self.stubs, admits=self._admits)
                inner._depth, inner._steps = self._depth, self._steps
                found = inner.read(symbol.where, value)
                self._steps = inner._steps
                return found
        return Basic.ANY


def bases_of(stubs: Stubs, cls: Symbol) -> list[tuple[str, ast.expr]]:
    written = getattr(cls.info.ast, "bases", ())
    plain = ((each.value if isinstance(each, ast.Subscript) else each, each) for each in written)
    return [(stubs.meaning(cls.where.path, dotted(name)), each) for name, each in plain]


def lineage(
    stubs: Stubs, instance: Opaque, own: Type | None = None, depth: int = 0
) -> Iterator[tuple[Symbol, Reader]]:
    """A class and then its bases, each with a reader that knows its type variables."""
    cls = stubs.find(instance.name) if depth < _DEEPEST else None
    if cls is None or not cls.is_class:
        return
    own, bases = own or instance, bases_of(stubs, cls)
    stated = [each for name, each in bases if name in _OF_PARAMETERS and hasattr(each, "slice")]
    written = ast.Tuple(stated or [each for _, each in bases])
    names = Reader(stubs).variables_in(cls.where, written) if instance.arguments else []
    is_whole = len(names) == len(instance.arguments)
    reader = Reader(
        stubs, dict(zip(names, instance.arguments, strict=True) if is_whole else ()), own
    )
    yield cls, reader
    for name, each in (base for base in bases if not STANDARD.fullmatch(base[0])):
        base = reader.read(cls.where, each)
        yield from lineage(
            stubs, base if isinstance(base, Opaque) else Opaque(name), own, depth + 1
        )
