"""The types that TypeScript's own library declares."""

import re
from collections.abc import Callable

from provekit_lsp.ir import types
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.typescript.frontend.types import algebra

BIGINT = types.Opaque("bigint")
FUNCTION = types.Callable((), Basic.ANY)

PRIMITIVES: dict[str, Type] = {
    "number": Basic.FLOAT,
    "string": Basic.STR,
    "boolean": Basic.BOOL,
    "null": Basic.NONE,
    "undefined": Basic.UNDEFINED,
    "void": Basic.UNDEFINED,
    "unknown": Basic.GENERIC,
    "never": types.NEVER,
    "bigint": BIGINT,
    "symbol": types.Opaque("symbol"),
    "object": algebra.OBJECT,
}

KEY_ARGUMENT = {"Record": 0, "Pick": 1, "Omit": 1, "Exclude": 1}
"""Where a wider argument gives a narrower result, so that a type variable's bound will not do."""

_GENERIC: dict[str, Callable[[Type, Type], Type]] = {
    "Array": lambda item, _: types.Sequence(item),
    "ReadonlyArray": lambda item, _: types.Sequence(item),
    "ArrayLike": lambda item, _: types.Sequence(item, "sequence"),
    "Iterable": lambda item, _: types.Sequence(item, "iterable"),
    "IterableIterator": lambda item, _: types.Sequence(item, "iterable"),
    "Generator": lambda item, _: types.Sequence(item, "iterable"),
    "Set": lambda item, _: types.Set(item),
    "ReadonlySet": lambda item, _: types.Set(item),
    "Map": types.Map,
    "ReadonlyMap": types.Map,
    "Record": lambda key, value: algebra.keyed(key, lambda _: value),
    "Readonly": lambda of, _: of,
    "NoInfer": lambda of, _: of,
    "Partial": lambda of, _: algebra.partial(of),
    "Required": lambda of, _: algebra.required(of),
    "Pick": lambda of, key: algebra.picked(of, key, keep=True),
    "Omit": lambda of, key: algebra.picked(of, key, keep=False),
    "NonNullable": lambda of, _: algebra.present(of),
    "Exclude": lambda of, gone: algebra.without(of, set(types.options(gone)) - {Basic.ANY}),
    "Function": lambda _, __: FUNCTION,
    "ReturnType": lambda of, _: algebra.returned(of),
    "Awaited": lambda of, _: algebra.awaited(of),
    "PropertyKey": lambda _, __: types.union([algebra.KEY, PRIMITIVES["symbol"]]),
}
_STRINGS = ("Uppercase", "Lowercase", "Capitalize", "Uncapitalize")
_OBJECTS = re.compile(
    r"Date|RegExp|\w*Error|Promise|PromiseLike|Weak(?:Map|Set|Ref)|ArrayBuffer|DataView|Buffer"
    r"|(?:Big)?(?:Int|Uint|Float)\d+(?:Clamped)?Array|URL(?:SearchParams)?|Abort(?:Signal|Controller)"
    r"|(?:HTML|SVG)?\w*Element|\w*Event|Document|Window|Blob|File|FormData|Headers|Request|Response"
)


def builtin_type(name: str, arguments: tuple[Type, ...]) -> Type:
    if name in _GENERIC:
        first, second, *_ = (*arguments, Basic.ANY, Basic.ANY)
        return _GENERIC[name](first, second)
    if name in _STRINGS:
        return Basic.STR
    return types.Opaque(name) if _OBJECTS.fullmatch(name) else PRIMITIVES.get(name, Basic.ANY)
