"""The state of one unit while it is lowered: its scopes, sites and ways out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE, Site
from provekit_lsp.ir.types import Basic, Sequence, Type
from provekit_lsp.languages.frontend.units import UnitDraft
from provekit_lsp.languages.typescript.frontend.lowering.surroundings import Surroundings
from provekit_lsp.languages.typescript.frontend.nodes import spoken
from provekit_lsp.languages.typescript.frontend.types.annotations import TypeReader

UNDEFINED = code.Const(code.UNDEFINED)


@dataclass(frozen=True, slots=True)
class Exit:
    """A statement that `break` can leave. `names` are its labels in the source."""

    label: str
    names: tuple[str, ...] = ()
    is_loop: bool = False
    is_implicit: bool = True


@dataclass(slots=True)
class FunctionScope:
    """One function. `unbound` lists `this` and `arguments`, if it uses them and takes neither.

    `after_super` holds the field initialisers of a derived class's constructor.
    """

    is_arrow: bool = False
    is_method: bool = False
    variables: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    implicit: dict[str, str] = field(default_factory=dict)
    unbound: list[str] = field(default_factory=list)
    exits: list[Exit] = field(default_factory=list)
    after_super: code.Block = ()

    def prologue(self, parameters: Iterable[code.Parameter] = ()) -> code.Block:
        """Whatever was passed can be reached, and changed, through `arguments`."""
        passed = tuple(code.Local(each.name) for each in parameters)
        items = Sequence(Basic.ANY, "sequence")
        values = {
            "this": code.Unknown("the receiver of a plain function", pure=True),
            "arguments": code.Unknown("the `arguments` object", passed, items, pure=True),
        }
        return tuple(code.Assign(code.Local(self.implicit[n]), values[n]) for n in self.unbound)


class Context(ABC):
    """`offset` is added to every position, and `units` names the functions that are units.

    `asserted` holds the condition of each assertion as text.
    A scope maps a name to its local, or in a contract to the expression that it stands for.
    """

    def __init__(self, draft: UnitDraft, around: Surroundings) -> None:
        self.draft = draft
        self.around = around
        self.types = TypeReader(around, {})
        self.frames: list[FunctionScope] = []
        self.scopes: list[dict[str, str | code.Expr]] = []
        self.annotated: dict[str, Type] = {}
        self.asserted: dict[Site, str] = {}
        self.units: Mapping[int, str] = {}
        self.offset = 0
        self.has_sites = True
        self.in_postcondition = False

    @abstractmethod
    def expression(self, node: Node) -> code.Expr: ...

    @abstractmethod
    def statement(self, node: Node) -> code.Block: ...

    @abstractmethod
    def block(self, statements: list[Node]) -> code.Block:
        """Statements in the current scope, with their declarations hoisted."""

    @abstractmethod
    def closure(self, node: Node) -> code.Expr: ...

    @property
    def frame(self) -> FunctionScope:
        return self.frames[-1]

    def site(self, node: Node, last: Node | None = None) -> Site:
        return self.site_at(node.start_byte, (last or node).end_byte)

    def site_at(self, start: int, end: int) -> Site:
        return (
            self.draft.site(start + self.offset, end + self.offset) if self.has_sites else NO_SITE
        )

    @contextmanager
    def function(self, frame: FunctionScope) -> Iterator[None]:
        self.frames.append(frame)
        try:
            with self.scope():
                yield
        finally:
            self.frames.pop()

    @contextmanager
    def scope(self, names: Iterable[str] = ()) -> Iterator[None]:
        types = self.types
        self.scopes.append({})
        for name in names:
            self.declare(name)
        try:
            yield
        finally:
            self.scopes.pop()
            self.types = types

    @contextmanager
    def leaving_by(self, way_out: Exit) -> Iterator[None]:
        self.frame.exits.append(way_out)
        yield
        self.frame.exits.pop()

    def declare(self, name: str) -> str:
        """The local for a name of the innermost scope."""
        known = self.scopes[-1].get(name)
        if isinstance(known, str):
            return known
        local = self.scopes[-1][name] = self.draft.names.unique(name)
        self.frame.variables.append(local)
        return local

    def lookup(self, name: str) -> str | code.Expr | None:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        return None

    def temporary(self) -> code.Local:
        self.frame.variables.append(self.draft.temporary())
        return code.Local(self.frame.variables[-1])

    def implicit(self, name: str) -> code.Local:
        """`this` or `arguments`, which an arrow takes from the function around it."""
        frame = self.receiver_frame()
        if name not in frame.implicit:
            local = frame.implicit[name] = self.draft.names.unique(name)
            frame.variables.append(local)
            frame.unbound.append(name)
        return code.Local(frame.implicit[name])

    def receiver_frame(self) -> FunctionScope:
        return next((each for each in reversed(self.frames) if not each.is_arrow), self.frames[0])

    def held(self, value: code.Expr, source: Node) -> tuple[code.Block, code.Expr]:
        """Steps that evaluate once, and an expression that gives the value again under its text."""
        local = self.temporary()
        return (code.Assign(local, value),), code.Sequenced((), local, spoken(source))

    def shared(self, value: code.Expr, source: Node) -> tuple[code.Block, code.Expr]:
        """As `held`, for when nothing that could rebind a variable runs between the uses."""
        return (
            ((), value) if isinstance(value, code.Local | code.Const) else self.held(value, source)
        )

    def havoc(self, reason: str, names: Iterable[str] | None = None) -> code.Havoc:
        visible = (
            each for scope in self.scopes for each in scope.values() if isinstance(each, str)
        )
        return code.Havoc(tuple(visible if names is None else names), reason)


def sequenced(steps: code.Block, value: code.Expr, source: Node) -> code.Expr:
    return code.Sequenced(steps, value, spoken(source)) if steps else value


def operator(name: str, *operands: code.Expr) -> code.Operator:
    """An operator that the source does not spell."""
    return code.Operator(name, operands, NO_SITE)
