"""The state of lowering: the unit's sites, and the scopes that are open."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE, Site, Span
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.frontend.units import UnitDraft
from provekit_lsp.languages.python.frontend.lowering.context import Context
from provekit_lsp.languages.python.frontend.reading.parsing import Located, Parsed, dotted, mangled

TYPE_PARAMETER = "__type_parameter__"
"""What a name from `def f[T]` is respelt as, since the module does not define it."""


@dataclass(slots=True)
class Scope:
    """`names` says what each source name stands for. A comprehension shares `variables`."""

    names: dict[str, code.Local | code.Global] = field(default_factory=dict)
    variables: list[str] = field(default_factory=list)
    loops: list[str] = field(default_factory=list)
    receiver: str = ""


class Frames:
    """Without `parsed`, nothing gets a site: that is for claims, defaults and constants."""

    def __init__(self, context: Context, parsed: Parsed | None = None) -> None:
        self.context = context
        self.parsed = parsed
        self.draft = UnitDraft()
        self.class_name = context.class_name
        self.generics: set[str] = set()
        self.volatile: set[str] = set()
        self._scopes = [Scope()]
        self._within: Span | None = None

    @property
    def scope(self) -> Scope:
        return self._scopes[-1]

    @contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        self._scopes.append(scope)
        try:
            yield
        finally:
            self._scopes.pop()

    @contextmanager
    def without_sites(self) -> Iterator[None]:
        parsed, self.parsed = self.parsed, None
        try:
            yield
        finally:
            self.parsed = parsed

    @contextmanager
    def within_string(self, string: ast.expr) -> Iterator[None]:
        """Python 3.11 misplaces some nodes in f-strings; they get the string's own place."""
        outer = self._within
        self._within = outer or (self.parsed.span(string) if self.parsed else None)
        try:
            yield
        finally:
            self._within = outer

    def site(self, first: Located, last: Located | None = None) -> Site:
        if self.parsed is None:
            return NO_SITE
        try:
            span = self.parsed.span(first)
            end = span.end if last is None else self.parsed.span(last).end
        except IndexError:
            span, end = Span(-1, -1), -1
        if self._within and not self._within.start <= span.start <= end <= self._within.end:
            return self.draft.site(self._within.start, self._within.end)
        return self.draft.site(span.start, end)

    def declare(self, names: Iterable[str]) -> None:
        for name in names:
            local = code.Local(self.draft.names.unique(name))
            self.scope.names[name] = local
            self.scope.variables.append(local.name)

    def temporary(self) -> code.Local:
        local = code.Local(self.draft.temporary())
        self.scope.variables.append(local.name)
        return local

    def variable(self, name: str) -> code.Local | code.Global:
        for scope in reversed(self._scopes):
            if name in scope.names:
                return scope.names[name]
        return code.Global(self.attribute(name))

    def is_local(self, name: str) -> bool:
        return isinstance(self.variable(name), code.Local)

    def visible_locals(self) -> tuple[code.Local, ...]:
        found = (each for scope in self._scopes for each in scope.names.values())
        return tuple(each for each in found if isinstance(each, code.Local))

    def attribute(self, name: str) -> str:
        return mangled(name, self.class_name) if name.startswith("__") else name

    def global_path(self, node: ast.AST | None) -> str:
        """A dotted name as the context would resolve it, or "" if it starts at a local."""
        first, dot, rest = dotted(node).partition(".")
        if not first or isinstance(found := self.variable(first), code.Local):
            return ""
        return f"{found.name}|{rest}" if found.name.startswith("import:") else first + dot + rest

    def external(self, node: ast.AST | None) -> str:
        return self.context.external(self.global_path(node))

    def annotation(self, node: ast.expr) -> Type:
        text = ast.unparse(node)
        words = set(re.findall(r"(?<![\w.])[^\W\d]\w*", text))
        # A signature is read before its parameters are declared, so these are outer locals.
        if any(self.variable(word) != code.Global(word) for word in words - self.generics):
            return Basic.ANY
        for name in words & self.generics:
            text = re.sub(rf"(?<![\w.]){name}\b", TYPE_PARAMETER, text)
        return self.context.type_of(text)

    def held(self, value: code.Expr, steps: list[code.Stmt]) -> code.Expr:
        """An expression that gives this value each time, after the steps that are added."""
        if isinstance(value, code.Const):
            return value
        if isinstance(value, code.Local) and value.name.partition("#")[0] not in self.volatile:
            return value
        temporary = self.temporary()
        steps.append(code.Assign(temporary, value))
        return temporary


def again(value: code.Expr) -> code.Expr:
    """A held value, read a second time: any check on it has been made."""
    return code.Local(value.name) if isinstance(value, code.Local) else value


def unknown_choice(reason: str, *operands: code.Expr) -> code.Expr:
    return code.Unknown(reason, operands, Basic.BOOL, pure=True)
