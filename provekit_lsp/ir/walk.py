"""Generic traversal of lowered code."""

from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from operator import attrgetter
from typing import Any

from provekit_lsp.ir import code

_NOT_CODE = ("type", "result")


class _Parts(dict[type, Callable[[Any], tuple[object, ...]] | None]):
    """For each kind of node, what gives its parts from last to first. Other kinds have None."""

    def __missing__(self, kind: type) -> Callable[[Any], tuple[object, ...]] | None:
        names = [it for it in reversed(getattr(kind, "__slots__", ())) if it not in _NOT_CODE]
        if not is_dataclass(kind):
            self[kind] = _backwards if issubclass(kind, tuple) else None
        elif len(names) > 1:
            self[kind] = attrgetter(*names)
        else:
            self[kind] = lambda node: tuple(getattr(node, name) for name in names)
        return self[kind]


def _backwards(items: Any) -> tuple[object, ...]:
    return tuple(reversed(items))


_PARTS = _Parts()


def walk(root: object, *, into_closures: bool = True) -> Iterator[object]:
    """Every expression and statement under `root`, parents first and in source order."""
    pending = [root]
    while pending:
        node = pending.pop()
        parts = _PARTS[type(node)]
        if parts is None:
            continue
        if parts is not _backwards:
            yield node
        if into_closures or type(node) is not code.Closure:
            pending += parts(node)


def children(node: object) -> tuple[object, ...]:
    parts = _PARTS[type(node)]
    return parts(node)[::-1] if parts else ()
