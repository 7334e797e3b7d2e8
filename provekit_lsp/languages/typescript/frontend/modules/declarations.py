"""What a top-level statement brings into its module. Offsets count from the statement's start."""

from dataclasses import dataclass, field
from enum import Enum, auto

from tree_sitter import Node

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.source import Span

DEFAULT = "default"
MODULE_EXPORTS = "module.exports"


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    """A function that is a unit.

    `node` is None for a constructor that only field initialisers imply, and for a function that
    is too broken to parse. `holder` is the top-level name through which others reach it, and
    `owner` its class. `annotation` is that of the variable or field that holds the function.
    """

    name: str
    node: Node | None
    span: Span
    name_span: Span
    holder: str
    role: Role = Role.FUNCTION
    doc: Node | None = None
    owner: str = ""
    class_node: Node | None = None
    annotation: Node | None = None
    namespace: str = ""
    private: bool = False
    wrapped: str = ""
    broken: str = ""

    @property
    def word(self) -> str:
        """The last part of its name, which is what a call of it spells."""
        return self.name.rpartition(".")[2]


class Kind(Enum):
    FUNCTION = auto()
    CLASS = auto()
    VARIABLE = auto()
    ALIAS = auto()
    IMPORT = auto()
    REQUIRE = auto()
    ENUM = auto()
    NAMESPACE = auto()
    TYPE = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Declaration:
    """A name of the module. A member of a namespace, an object or `exports` has a dotted name.

    `node` is a variable's first value, or the declaration itself. An import or alias reads
    `members` in turn from `source`, which is a specifier or another name. `binder` is where the
    statement spells the name, and `is_const` says that the language forbids rebinding it.
    """

    name: str
    kind: Kind
    node: Node | None = None
    binder: Node | None = None
    annotation: Node | None = None
    definition: Definition | None = None
    doc: Node | None = None
    source: str = ""
    members: tuple[str, ...] = ()
    namespace: str = ""
    is_const: bool = False


@dataclass(slots=True)
class Contents:
    """`exports` pairs an exported name with a declared one, and `stars` holds specifiers.

    `code` lists what runs when the module loads, each with the namespace that it stands in.
    """

    definitions: list[Definition] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    exports: list[tuple[str, str]] = field(default_factory=list)
    stars: list[str] = field(default_factory=list)
    specifiers: list[str] = field(default_factory=list)
    code: list[tuple[Node, str]] = field(default_factory=list)
