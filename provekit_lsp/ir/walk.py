"""Generic traversal of lowered code."""

from collections.abc import Iterator
from dataclasses import is_dataclass

from provekit_lsp.ir import code

_NOT_CODE = ("type", "result")


def walk(root: object, *, into_closures: bool = True) -> Iterator[object]:
    """Every expression and statement under `root`, parents first and in source order."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, tuple):
            pending.extend(reversed(node))
        elif is_dataclass(node):
            yield node
            if into_closures or not isinstance(node, code.Closure):
                names: tuple[str, ...] = getattr(node, "__slots__", ())
                pending.extend(getattr(node, n) for n in reversed(names) if n not in _NOT_CODE)


def children(node: object) -> tuple[object, ...]:
    if isinstance(node, tuple):
        return node
    names: tuple[str, ...] = getattr(node, "__slots__", ()) if is_dataclass(node) else ()
    return tuple(getattr(node, name) for name in names if name not in _NOT_CODE)
