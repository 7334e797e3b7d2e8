"""Concrete values, and the calls that witnesses are made of."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from provekit_lsp.ir import types
from provekit_lsp.ir.code import Scalar
from provekit_lsp.ir.source import Ref


@dataclass(frozen=True, slots=True)
class Collection:
    kind: Literal["list", "tuple", "set", "deque", "iterator"]
    items: tuple[Value, ...]


MappingKind: TypeAlias = Literal["dict", "object", "ordered", "of int", "of list", "of set"]


@dataclass(frozen=True, slots=True)
class Mapping:
    """A `dict` is JavaScript's `Map`. An `object` is its plain object, or Python's namespace.

    An `ordered` one is an `OrderedDict`, and one `of int` a `defaultdict(int)`.
    """

    kind: MappingKind
    entries: tuple[tuple[Value, Value], ...]


def mapping_kind(of: types.Map) -> MappingKind:
    """A plain dict has to stand in for a `defaultdict` whose factory its type does not show."""
    match of:
        case types.Map(kind="object" | "ordered" as kind):
            return kind
        case types.Map(_, types.Basic.INT | types.Basic.FLOAT, "defaultdict"):
            return "of int"
        case types.Map(_, types.Sequence(kind="list"), "defaultdict"):
            return "of list"
        case types.Map(_, types.Set(), "defaultdict"):
            return "of set"
    return "dict"


@dataclass(frozen=True, slots=True)
class Arguments:
    positional: tuple[Value, ...] = ()
    keywords: tuple[tuple[str, Value], ...] = ()


@dataclass(frozen=True, slots=True)
class Step:
    """A call of a method, by its name. A getter takes no arguments and a setter one."""

    name: str
    arguments: Arguments = Arguments()
    access: Literal["call", "get", "set"] = "call"


@dataclass(frozen=True, slots=True)
class Constructed:
    """An object made by its constructor, and then by public steps."""

    cls: Ref
    arguments: Arguments = Arguments()
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, slots=True)
class EnumMember:
    cls: Ref
    name: str


@dataclass(frozen=True, slots=True)
class Callback:
    """A function that gives `result`, or its own argument number `echoes` if that is set."""

    result: Value = None
    echoes: int | None = None
    is_async: bool = False


@dataclass(frozen=True, slots=True)
class Shared:
    """One object in several places: every `Shared` with this name in a witness is the same."""

    name: str
    value: Value


@dataclass(frozen=True, slots=True)
class Source:
    """An expression of ProveKit's own, for a library type: `new Date(0)`. Never user text."""

    text: str


@dataclass(frozen=True, slots=True)
class Outside:
    """An object that a framework or a package passes in, such as a request or a connection.

    The run makes one of the `type`, if it can, and otherwise a stand-in.
    """

    name: str
    type: str = ""


Value: TypeAlias = (
    Scalar | Collection | Mapping | Constructed | EnumMember | Callback | Shared | Source | Outside
)


@dataclass(frozen=True, slots=True)
class Given:
    """What the world outside the project answers to a call or a read, both as source text.

    A `usual` answer is the one that a run gets unless it is told otherwise.
    """

    call: str
    returns: str
    usual: bool = False


@dataclass(frozen=True, slots=True)
class Witness:
    """A call that a person could make.

    `receiver` is set for a method, and is not among the arguments. `then` calls the methods of what
    the function returned, and a step without a name calls the result itself.
    """

    function: Ref
    arguments: Arguments = Arguments()
    receiver: Value = None
    then: tuple[Step, ...] = ()
    given: tuple[Given, ...] = ()
