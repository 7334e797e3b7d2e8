"""Describe values without running any of the project's code, and without addresses."""

from __future__ import annotations

import re
import sys
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum
from itertools import islice
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any
from zlib import crc32

from ..link import Json

_MOST_NODES = 400
_MOST_DEPTH = 8
_MOST_LIBRARY_DEPTH = 1
"""A session or a request leads to the whole framework."""
_MOST_TEXT = 2000
_PRINTABLE_MODULES = frozenset(
    ("datetime", "decimal", "fractions", "pathlib", "pathlib._local", "uuid", "re", "ipaddress")
)
_REFERENCE = re.compile(r"(?<![\w.'\"])([^\W\d]\w*)((?:\.\w+)*)(?![\w'\"(])")


def snapshot(value: object) -> Json:
    """A template and its numbers, as the host's `Snapshot` holds them."""
    printer = _Printer()
    return [printer.show(value, 0), printer.numbers]


def brief(value: object) -> str:
    template, numbers = snapshot(value)
    text = "".join(piece + number for piece, number in zip(template.split("\0"), [*numbers, ""]))
    return text if len(text) <= 80 else text[:77] + "..."


def values_in(text: str, scope: Mapping[str, Any]) -> list[list[str]]:
    """The first few variables and fields that a piece of source mentions, with their values."""
    found: dict[str, str] = {}
    for name, fields in _REFERENCE.findall(text):
        if name not in scope:
            continue
        value = scope[name]
        for field in fields.split(".")[1:]:
            if field not in fields_of(value):
                break
            name, value = f"{name}.{field}", fields_of(value)[field]
        if name != "self" and not callable(value) and not issubclass(type(value), ModuleType):
            found[name] = brief(value)
    return [list(pair) for pair in islice(found.items(), 4)]


def fields_of(value: object) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    with suppress(AttributeError):
        fields.update(object.__getattribute__(value, "__dict__"))
    for cls in type(value).__mro__:
        for name, member in vars(cls).items() if "__slots__" in vars(cls) else ():
            if isinstance(member, MemberDescriptorType):
                with suppress(AttributeError):
                    fields[name] = member.__get__(value)
    return fields


class _Printer:
    def __init__(self) -> None:
        self.numbers: list[str] = []
        self._left = _MOST_NODES
        self._open: set[int] = set()

    def show(self, value: Any, depth: int) -> str:
        self._left -= 1
        kind = type(value)
        if kind is float or (kind is int and value.bit_length() < 1000):
            self.numbers.append(repr(value))
            return "\0"
        if kind is int:
            return f"<an integer of {value.bit_length()} bits, {value % 1_000_000_007:x}>"
        if value is None or kind in (bool, str, bytes, bytearray, complex, range, slice):
            return _shortened(repr(value))
        if self._left < 0 or depth > _MOST_DEPTH or id(value) in self._open:
            return "..."
        self._open.add(id(value))
        text = self._compound(value, depth + 1)
        self._open.remove(id(value))
        return text

    def _compound(self, value: Any, depth: int) -> str:
        kind = type(value)
        name = kind.__name__
        if hasattr(kind, "__provekit_may_be_empty__"):
            return "..."
        if issubclass(kind, Enum):
            return f"{name}.{value._name_}"
        if issubclass(kind, dict):
            keys = sorted(dict.keys(value), key=_order)
            pairs = (f"{self.show(k, depth)}: {self.show(dict.get(value, k), depth)}" for k in keys)
            return "{" + self._joined(pairs, len(keys)) + "}"
        if issubclass(kind, (set, frozenset)):
            return "{" + self._items(sorted(value, key=_order), depth) + "}" if value else "set()"
        if issubclass(kind, tuple):
            items = list(tuple.__iter__(value))
            comma = "," if len(items) == 1 else ""
            return f"{'' if kind is tuple else name}({self._items(items, depth)}{comma})"
        if issubclass(kind, list):
            return f"[{self._items(list.copy(value), depth)}]"
        if kind is deque:
            return f"deque([{self._items(list(value), depth)}])"
        return self._object(value, depth)

    def _object(self, value: Any, depth: int) -> str:
        kind = type(value)
        if kind.__module__ in _PRINTABLE_MODULES:
            return _shortened(repr(value))
        if issubclass(kind, (FunctionType, ModuleType, type)):
            return "<function>" if kind is FunctionType else f"<{value.__name__}>"
        for base in (str, int, float, bytes, BaseException):
            if issubclass(kind, base):
                return f"{kind.__name__}({_shortened(base.__repr__(value))})"
        if kind.__module__.partition(".")[0] in ("pandas", "numpy"):
            return " ".join(_shortened(repr(value)).split())
        package = getattr(sys.modules.get(kind.__module__), "__dict__", {}).get("__file__") or ""
        if depth > _MOST_LIBRARY_DEPTH and "packages" in package:
            return f"{kind.__name__}(...)"
        fields = fields_of(value)
        pairs = (f"{name}={self.show(fields[name], depth)}" for name in sorted(fields, key=str))
        return f"{kind.__name__}({self._joined(pairs, len(fields))})"

    def _items(self, items: list[Any], depth: int) -> str:
        return self._joined((self.show(item, depth) for item in items), len(items))

    def _joined(self, parts: Iterable[str], count: int) -> str:
        shown = []
        for part in parts:
            shown.append(part)
            if self._left < 0 and len(shown) < count:
                shown.append(f"... {count - len(shown)} more")
                break
        return ", ".join(shown)


def _order(key: object) -> tuple[int, Any]:
    if type(key) in (int, float, str):
        return type(key) is str, key
    printer = _Printer()
    is_nested = type(key) in (tuple, frozenset)
    return 2, (printer.show(key, _MOST_DEPTH - 1 - is_nested), printer.numbers)


def _shortened(text: str) -> str:
    if len(text) <= _MOST_TEXT:
        return text
    return f"{text[:_MOST_TEXT]}... <{crc32(text.encode(errors='replace')):08x}>"
