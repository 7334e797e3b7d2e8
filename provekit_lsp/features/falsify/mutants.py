"""Versions of a function with one operator or number changed."""

import re
from collections.abc import Iterator
from random import Random

from provekit_lsp.features.falsify.versions import Version

_SWAPS = {
    b"<": b"<=", b"<=": b"<", b">": b">=", b">=": b">",
    b"==": b"!=", b"!=": b"==", b"===": b"!==", b"!==": b"===",
    b"+": b"-", b"-": b"+", b"*": b"+", b"/": b"*", b"//": b"*", b"%": b"*",
    b"+=": b"-=", b"-=": b"+=", b"*=": b"+=",
    b"and": b"or", b"or": b"and", b"&&": b"||", b"||": b"&&", b"??": b"||",
}  # fmt: skip

# This only proposes. A change inside a comment leaves the lowered code as it was, and is dropped.
_TOKEN = re.compile(
    rb"""(?P<text>\"\"\".*?\"\"\"|/\*.*?\*/|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
    rb"|(?<=\s)(?P<operator>[-+*/%<>=!&|?]+|and|or)(?=\s)"
    rb"|(?<![\w.])(?P<number>\d+)(?![\w.])",
    re.DOTALL,
)


def mutants(version: Version, limit: int, seed: int = 0) -> Iterator[Version]:
    """Up to `limit` of them, in a seeded order. Each can be read, and differs from the original."""
    changes = list(_changes(version))
    Random(seed).shuffle(changes)
    original = [unit.digest for unit in version.units]
    for start, end, new in changes:
        if limit <= 0:
            return
        line = version.text.count(b"\n", 0, start) + 1
        label = f"line {line}: {version.text[start:end].decode()} to {new.decode()}"
        mutant = version.with_text(label, version.text[:start] + new + version.text[end:])
        is_readable = len(mutant.units) == len(original) and not any(u.broken for u in mutant.units)
        if is_readable and [unit.digest for unit in mutant.units] != original:
            limit -= 1
            yield mutant


def _changes(version: Version) -> Iterator[tuple[int, int, bytes]]:
    for unit in version.units:
        outline = version.outline(unit.ref)
        for token in _TOKEN.finditer(version.text, outline.name_span.end, outline.span.end):
            if token["number"]:
                yield *token.span(), b"%d" % (int(token["number"]) + 1)
            elif token["operator"] in _SWAPS:
                yield *token.span(), _SWAPS[token["operator"]]
