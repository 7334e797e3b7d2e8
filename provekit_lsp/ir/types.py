"""The types that annotations, documentation and guesses resolve to, in any language."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, TypeAlias

from provekit_lsp.ir.source import Ref


class Basic(StrEnum):
    ANY = "any"
    GENERIC = "generic"
    """A type variable, or TypeScript's `unknown`: any value, and the author meant that."""
    NONE = "none"
    """Python's None and JavaScript's null."""
    UNDEFINED = "undefined"
    BOOL = "bool"
    INT = "int"
    """Python's int. In JavaScript, a number that is known to be whole (never a bigint)."""
    FLOAT = "float"
    """A finite float. JavaScript's `number` is this."""
    NON_FINITE = "non-finite"
    """NaN or an infinity. No annotation resolves to it: only the code itself makes one."""
    STR = "str"


@dataclass(frozen=True, slots=True)
class Exactly:
    """A literal type. `of` keeps `True` and `1` apart, which Python's equality does not."""

    value: bool | int | float | str
    of: Basic


SequenceKind: TypeAlias = Literal[
    "list", "tuple", "bytes", "deque", "mutable", "sequence", "iterable"
]
"""A JavaScript array is a `list`. A `sequence` has a length and indexes; an `iterable` neither.
A `mutable` one is a `sequence` that can be changed, with no promise of what a change does."""


@dataclass(frozen=True, slots=True)
class Sequence:
    """That an `iterable` `is_iterator` matters only to what a run may pass for it."""

    item: Type
    kind: SequenceKind = "list"
    is_iterator: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Tuple:
    """A fixed number of items."""

    items: tuple[Type, ...]


MapKind: TypeAlias = Literal["dict", "ordered", "defaultdict", "mapping", "object"]
"""JavaScript's `Map` is a `dict`, and a type with an index signature is an `object`."""


@dataclass(frozen=True, slots=True)
class Map:
    key: Type
    value: Type
    kind: MapKind = "dict"


@dataclass(frozen=True, slots=True)
class Set:
    item: Type
    frozen: bool = False


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    type: Type
    optional: bool = False


@dataclass(frozen=True, slots=True)
class Record:
    """A structural type: an interface, an object type or a TypedDict. Cycles end in `Opaque`."""

    members: tuple[Member, ...]
    name: str = ""


@dataclass(frozen=True, slots=True)
class Instance:
    """An instance of a class of the project, or of a subclass. A Python enum is one too."""

    cls: Ref


@dataclass(frozen=True, slots=True)
class Callable:
    """If it `is_async`, `result` is what awaiting its call gives."""

    parameters: tuple[Type, ...]
    result: Type
    is_async: bool = False


@dataclass(frozen=True, slots=True)
class Opaque:
    """Present, and otherwise known only by a name such as `datetime.date`, `RegExp` or `bigint`."""

    name: str
    arguments: tuple[Type, ...] = ()


@dataclass(frozen=True, slots=True)
class Union:
    """Two or more alternatives, none a union. Build it with `union`. An empty one is `never`."""

    options: tuple[Type, ...]


Type: TypeAlias = (
    Basic | Exactly | Sequence | Tuple | Map | Set | Record | Instance | Callable | Opaque | Union
)

NEVER = Union(())


def union(types: Iterable[Type]) -> Type:
    """Flatten and deduplicate. `ANY` keeps its neighbours, which are evidence of what is passed."""
    found = tuple(dict.fromkeys(option for each in types for option in options(each)))
    return found[0] if len(found) == 1 else Union(found)


def options(of: Type) -> tuple[Type, ...]:
    return of.options if isinstance(of, Union) else (of,)


def exactly(value: bool | int | float | str) -> Exactly:
    kinds = {bool: Basic.BOOL, int: Basic.INT, float: Basic.FLOAT, str: Basic.STR}
    return Exactly(value, kinds[type(value)])


def is_optional(of: Type) -> bool:
    return any(option in (Basic.NONE, Basic.UNDEFINED) for option in options(of))
