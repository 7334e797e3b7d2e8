"""A project as the prover sees it: units of code, classes, and what names stand for."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, TypeAlias

from provekit_lsp.ir.code import Claim, Expr, Function, Parameter, Passing
from provekit_lsp.ir.source import Ref, Site, Span
from provekit_lsp.ir.types import Basic, Type


@dataclass(frozen=True, slots=True)
class Problem:
    """A contract that cannot be read."""

    site: Site
    message: str


@dataclass(frozen=True, slots=True)
class Unit:
    """What is checked and cached as one: a function, a method, or a module's own code.

    `sites` are relative to the start of the unit's `Outline.span`, so a unit that moves is the
    same unit. `digest` hashes everything but them. `broken` says why the body could not be
    lowered, as for a syntax error; `function` is then a stub.

    In a module's unit, a variable that no function rebinds is a `Local`. Functions, classes and
    imports are `Global` there too, and their definitions are left out.
    """

    ref: Ref
    function: Function
    sites: tuple[Span, ...]
    digest: str
    owner: Ref | None = None
    problems: tuple[Problem, ...] = ()
    broken: str = ""


@dataclass(frozen=True, slots=True)
class Outline:
    """Where a unit stands, and who can call it.

    `span` includes decorators and a leading documentation comment; a module's is the whole file.
    `escapes` says that the file uses the function other than by calling it. `callers` names the
    units of this file that may call it.
    """

    ref: Ref
    span: Span
    name_span: Span
    public: bool
    escapes: bool = False
    callers: tuple[str, ...] = ()
    is_test: bool = False


@dataclass(frozen=True, slots=True)
class Field:
    """`guessed` marks a type inferred from assignments. `private` means so by the language's rule.

    `default` belongs to a generated constructor, and `generated` says that it takes the field.
    One that is `preset` is declared by the class itself, and not only by assignments in methods.
    """

    name: str
    type: Type = Basic.ANY
    guessed: bool = False
    private: bool = False
    default: Expr | None = None
    generated: bool = False
    preset: bool = False
    keyword_only: bool = False
    stored_elsewhere: bool = False

    @property
    def parameter(self) -> Parameter:
        passing = Passing.KEYWORD if self.keyword_only else Passing.EITHER
        return Parameter(self.name, self.type, self.guessed, self.default, passing)


class ClassKind(StrEnum):
    PLAIN = "plain"
    DATA = "data"
    FROZEN_DATA = "frozen-data"
    NAMED_TUPLE = "named-tuple"
    ENUM = "enum"
    VALUE_ENUM = "value-enum"
    """An enum whose members are also numbers or strings."""


@dataclass(frozen=True, slots=True)
class Class:
    """A class, with everything that it inherits from the project folded in.

    `ancestors` is the resolution order without the class itself. `foreign` names the bases from
    outside the project, and decorators, metaclasses or attribute hooks that may change behaviour.
    A setter is in `methods` as "name=". `constructor` is None when it is generated or absent;
    JavaScript's field initialisers and parameter properties are part of it. `constants` holds an
    enum's members, or class attributes that are never rebound or changed. Each invariant comes
    with the class that states it, and reads the receiver from the local `self` or `this`.
    One that `takes_fields` has a library's constructor, which stores what it is given if that
    meets the invariants. `columns` is what a framework's declarations say that its attributes
    give, which proofs do not rely on.
    """

    ref: Ref
    kind: ClassKind = ClassKind.PLAIN
    ancestors: tuple[Ref, ...] = ()
    foreign: tuple[str, ...] = ()
    fields: tuple[Field, ...] = ()
    methods: Mapping[str, Ref] = dataclasses.field(default_factory=dict)
    constructor: Ref | None = None
    constants: tuple[tuple[str, Expr], ...] = ()
    invariants: tuple[tuple[Ref, Claim], ...] = ()
    public: bool = True
    abstract: bool = False
    takes_fields: bool = False
    columns: tuple[tuple[str, Type], ...] = ()

    def field(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name == name), None)

    def method(self, name: str) -> Ref | None:
        return self.methods.get(name)


@dataclass(frozen=True, slots=True)
class FunctionBinding:
    ref: Ref


@dataclass(frozen=True, slots=True)
class ClassBinding:
    ref: Ref


@dataclass(frozen=True, slots=True)
class ConstantBinding:
    """Bound once, and its value never changed or handed out. `value` reads the names of `ref.path`.

    It has no sites and no locals of its own, apart from temporaries.
    """

    ref: Ref
    value: Expr
    type: Type = Basic.ANY


@dataclass(frozen=True, slots=True)
class VariableBinding:
    """May change. `type` is declared, or follows from a name that is bound once to a display.

    `likely` is what it is unless a `*` import hides that. No proof may rest on it.
    """

    ref: Ref
    type: Type = Basic.ANY
    may_be_unset: bool = False
    is_never_set: bool = False
    likely: "Binding | None" = None


@dataclass(frozen=True, slots=True)
class ModuleBinding:
    """A file of the project. Its attributes are `Program.export(path, name)`."""

    path: str


@dataclass(frozen=True, slots=True)
class ExternalBinding:
    """From outside the project, by dotted name: `builtins.len`, `os.path`, `Math`, `react.memo`."""

    name: str


Binding: TypeAlias = (
    FunctionBinding
    | ClassBinding
    | ConstantBinding
    | VariableBinding
    | ModuleBinding
    | ExternalBinding
)


@dataclass(frozen=True, slots=True)
class Use:
    """A read or a call of something from outside the project, whose declared type is wanted.

    Without a `holder`, `name` is dotted, as in `ExternalBinding`. A read has no `arguments`. A call
    that `is_spread` has more than are listed. `path` is the file that it stands in.
    """

    path: str
    holder: Type | None
    name: str
    arguments: tuple[Type, ...] | None = None
    keywords: tuple[tuple[str, Type], ...] = ()
    is_spread: bool = False
    is_awaited: bool = False


class Program(Protocol):
    """Everything that a proof may read. Answers have no positions, so they can key the cache."""

    def unit(self, ref: Ref) -> Unit | None: ...

    def class_(self, ref: Ref) -> Class | None: ...

    def binding(self, path: str, name: str) -> Binding:
        """What a `Global` means in a file, with imports and re-exports followed to their end."""

    def export(self, path: str, name: str) -> Binding:
        """What another file gets when it asks this one for a name."""

    def overrides(self, cls: Ref, name: str) -> tuple[Ref, ...] | None:
        """The methods that replace this one in the project's subclasses.

        None if something other than a method may: a field, or an assignment to the attribute.
        """

    def accessors(self, name: str, below: Ref | None) -> tuple[Ref, ...]:
        """The project's classes in which reading a member of this name runs code.

        They are those that may stand for `below`: its subclasses, or any where types are forms.
        """

    def claim(self, ref: Ref, text: str) -> Claim | None:
        """Lower a condition in the scope of a unit's parameters and result, if it can be read."""
