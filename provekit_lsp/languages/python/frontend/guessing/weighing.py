"""From clues to a type. A wide guess is better than a wrong one, and `ANY` is the widest."""

from collections.abc import Callable, Collection

from provekit_lsp.ir import types
from provekit_lsp.ir.types import Basic, Map, Sequence, Set, Type, options, union
from provekit_lsp.languages.python.frontend.guessing.idioms import Clue

NUMBER = union([Basic.INT, Basic.FLOAT])
BYTES = Sequence(Basic.INT, "bytes")

_MAX_DEPTH = 3


def weigh(clues: Collection[Clue], place: str, class_type: Callable[[str], Type]) -> Type:
    """`class_type` reads the name of a class that the value is tested against."""
    kinds = {kind for at, kind in clues if at == place}
    if not kinds or place.count("[]") >= _MAX_DEPTH:
        return Basic.ANY
    if "none" in kinds:
        kinds |= {kind.removeprefix("assigned ") for kind in kinds}
    tested = [
        class_type(kind[3:]) if kind[3:] else Basic.ANY
        for kind in sorted(kinds)
        if kind[:3] == "is "
    ]
    used = _from_uses(kinds, lambda: weigh(clues, place + "[]", class_type))
    found = [*tested, used]
    if tested and used is not Basic.ANY and set(options(used)) <= set(options(union(tested))):
        # The uses are those under the tests, so they say nothing about what else may come.
        found.append(Basic.ANY)
    return union([*found, Basic.NONE] if "none" in kinds else found)


def _from_uses(kinds: set[str], item: Callable[[], Type]) -> Type:
    called = sorted(kind for kind in kinds if kind.startswith("callable "))
    if "other" in kinds:
        return Basic.ANY
    if called:
        return types.Callable((Basic.ANY,) * int(called[0].split()[1]), Basic.ANY)
    container = _container(kinds, item)
    number = _number(kinds)
    if container is not None and number is not None and kinds & {"number", "int", "float"}:
        return Basic.ANY
    return container or number or (Basic.BOOL if "bool" in kinds else Basic.ANY)


def _container(kinds: set[str], item: Callable[[], Type]) -> Type | None:
    if "bytes" in kinds:
        return BYTES
    if "str" in kinds and not kinds & {"list", "dict", "changed"}:
        return Basic.STR
    if kinds & {"dict", "maybe dict"} and "list" not in kinds:
        return Map(Basic.ANY, Basic.ANY, "dict" if "changed" in kinds else "mapping")
    if "set" in kinds:
        return Set(item())
    if "deque" in kinds:
        return Sequence(item(), "deque")
    if "list" in kinds or ("sequence" in kinds and kinds & {"changed", "maybe list"}):
        return Sequence(item())
    if "maybe str" in kinds and "changed" not in kinds:
        return Basic.STR
    if {"indexed", "tested"} <= kinds and "sequence" not in kinds:
        return Map(Basic.ANY, item(), "dict" if "changed" in kinds else "mapping")
    if {"iterable", "indexed", "changed"} <= kinds:
        return Sequence(item())
    if "sequence" in kinds or {"iterable", "indexed"} <= kinds:
        return Sequence(item(), "sequence")
    if "iterable" in kinds and "maybe list" not in kinds:
        return Sequence(item(), "iterable")
    return None


def _number(kinds: set[str]) -> Type | None:
    if "int" in kinds or {"key", "number"} <= kinds:
        return Basic.INT
    return NUMBER if kinds & {"number", "float", "maybe number"} else None
