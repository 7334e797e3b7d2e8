"""Frozen values to JSON and back.

Anything that JSON lacks is an object with one member, whose name says what to build from its
items. Reading can only build ProveKit's own frozen dataclasses, named tuples and enums, so a
planted document runs no code.
"""

import dataclasses
import json
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache
from importlib import import_module
from operator import attrgetter
from typing import Any

_PACKAGE = "provekit_lsp"
_PLAIN = frozenset({str, bool, float, type(None)})
_LARGEST_PLAIN_INT = 2**63

_BUILT_IN: dict[str, Callable[[list[Any]], object]] = {
    "tuple": tuple,
    "frozenset": frozenset,
    "dict": dict,
    "bytes": lambda items: bytes.fromhex(items[0]),
    "int": lambda items: int(items[0], 16),
}


class CodecError(ValueError):
    """The bytes are not something that `encode` wrote."""


def encode(value: object) -> bytes:
    text = json.dumps(_plain(value), ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> Any:
    try:
        return json.loads(data.decode("utf-8", "surrogatepass"), object_hook=_build)
    except (ValueError, TypeError, LookupError, AttributeError, ImportError, RecursionError) as e:
        raise CodecError(str(e)) from e


def _plain(value: Any) -> object:
    kind: Any = type(value)
    if kind in _PLAIN or (kind is int and abs(value) < _LARGEST_PLAIN_INT):
        return value
    if kind is list:
        return [_plain(item) for item in value]
    tag, items_of = _writer(kind)
    return {tag: [item if type(item) in _PLAIN else _plain(item) for item in items_of(value)]}


@cache
def _writer(kind: Any) -> tuple[str, Callable[[Any], Iterable[object]]]:
    built_in: dict[type, Callable[[Any], Iterable[object]]] = {
        tuple: iter,
        frozenset: lambda value: sorted(value, key=repr),
        dict: dict.items,
        bytes: lambda value: (value.hex(),),
        int: lambda value: (hex(value),),
    }
    if kind in built_in:
        return kind.__name__, built_in[kind]
    tag = f"{kind.__module__.removeprefix(_PACKAGE)}:{kind.__qualname__}"
    _reader(tag)  # Refuse now what could not be read back.
    if issubclass(kind, Enum):
        return tag, lambda value: (value.name,)
    if issubclass(kind, tuple):
        return tag, iter
    if _is_sparse(kind):
        defaults = {field.name: field.default for field in dataclasses.fields(kind)}
        return tag, lambda value: [
            part
            for name, item in vars(value).items()
            if name in defaults and item != defaults[name]
            for part in (name, item)
        ]
    names = [field.name for field in dataclasses.fields(kind)]
    if len(names) > 1:
        return tag, attrgetter(*names)
    return tag, lambda value: [getattr(value, name) for name in names]


def _is_sparse(kind: Any) -> bool:
    """Such a class has many fields, mostly at their defaults. Only the others are written."""
    return not hasattr(kind, "__slots__") and all(it.kw_only for it in dataclasses.fields(kind))


def _build(tagged: dict[str, list[Any]]) -> object:
    ((tag, items),) = tagged.items()
    return _reader(tag)(items)


@cache
def _reader(tag: str) -> Callable[[list[Any]], object]:
    if tag in _BUILT_IN:
        return _BUILT_IN[tag]
    module, _, name = tag.partition(":")
    if not module.startswith(".") or "__" in module:
        raise CodecError(f"{tag} is not one of ProveKit's values")
    kind: Any = getattr(import_module(_PACKAGE + module), name)
    if not isinstance(kind, type) or kind.__module__ != _PACKAGE + module:
        raise CodecError(f"{tag} is not one of ProveKit's values")
    if issubclass(kind, Enum):
        members = dict(kind.__members__)
        return lambda items: members[items[0]]
    if issubclass(kind, tuple):
        return lambda items: tuple.__new__(kind, items)
    return _dataclass_reader(kind)


def _dataclass_reader(kind: Any) -> Callable[[list[Any]], object]:
    if not hasattr(kind, "__dataclass_params__") or not kind.__dataclass_params__.frozen:
        raise CodecError(f"{kind.__name__} is not a frozen dataclass")
    if not _is_sparse(kind):
        # A field that was added since the value was stored takes its default.
        return lambda items: kind(*items)
    needed = {it.name for it in dataclasses.fields(kind) if it.default is dataclasses.MISSING}

    def fill(items: list[Any]) -> object:
        value, parts = object.__new__(kind), iter(items)
        value.__dict__.update(zip(parts, parts, strict=True))
        if not needed <= value.__dict__.keys():
            raise CodecError(f"{kind.__name__} lacks a field")
        return value

    return fill
