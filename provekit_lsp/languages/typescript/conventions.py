"""What TypeScript and JavaScript callers pass, and which failures they expect."""

from provekit_lsp.ir.conventions import Conventions
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.types import Basic, Map, Sequence
from provekit_lsp.ir.values import Mapping, Source

_LIBRARY_VALUES = {
    "Date": ("new Date(0)", "new Date(2024, 1, 29)", "new Date(2023, 11, 31, 23, 59)"),
    "RegExp": ("/a/", "/(?:)/g"),
    "bigint": ("0n", "1n", "-1n", "10n"),
    "Error": ("new Error('a')",),
    "Buffer": ("Buffer.alloc(0)", "Buffer.from('a')", "Buffer.from([1, 2, 255])"),
    "URL": ("new URL('https://example.com')", "new URL('https://example.com/a/b?c=1')"),
    "URLSearchParams": ("new URLSearchParams()", "new URLSearchParams('a=1')"),
    "symbol": ("Symbol('a')",),
    "Uint8Array": ("new Uint8Array(0)", "new Uint8Array([1])", "new Uint8Array([1, 2, 255])"),
}


def create() -> Conventions:
    numbers = Sequence(Basic.INT)
    return Conventions(
        plausible=(
            Basic.FLOAT,
            Basic.STR,
            numbers,
            Sequence(Basic.STR),
            Sequence(numbers),
            Map(Basic.STR, Basic.INT, "object"),
        ),
        library_values={name: tuple(map(Source, texts)) for name, texts in _LIBRARY_VALUES.items()}
        | {"object": (Mapping("object", ()), Mapping("object", (("a", 1),)))},
        plain_objects=True,
        counts_are_floats=True,
        exceptions={Rule.NULL_DEREFERENCE: ("TypeError",), Rule.EMPTY_SEQUENCE: ("TypeError",)},
        sizes=(".length", ".size"),
        type_tests=("isArray",),
        item_readers=("get", "pop", "shift", "at", "charAt", "charCodeAt"),
        lookups=("get", "at"),
        key_tests=("get", "has", "includes"),
        map_classes=("Map", "WeakMap"),
        clamps=("min", "max", "floor", "round", "ceil", "trunc"),
        for_measures=(
            *("floor", "ceil", "round", "trunc", "toFixed"),
            *("sqrt", "log", "log2", "log10", "exp", "pow", "sin", "cos", "asin", "acos", "PI"),
        ),
        refusals={},
    )
