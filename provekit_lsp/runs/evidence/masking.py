"""Takes out of recorded calls whatever may be a secret, before anything else can see it.

A masked value keeps its shape, so a date is still a date and an address still has its `@`.
"""

import re

from provekit_lsp.environment.sources import Sources, mentioning
from provekit_lsp.ir import code
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.values import Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.search.anatomy import Part, rewrite

_SEPARATORS = frozenset(" \t\r\n-_.,:;/=@\"'()[]{}")
_MOST_DIGITS = 3
"""A longer number may be a PIN, an account or a place."""


def masked(witness: Witness, unit: Unit, sources: Sources) -> Witness:
    """Text that stands in the project's source is kept, and so are the function's own literals."""
    constants = (node.value for node in walk(unit.function) if isinstance(node, code.Const))
    literals = {each for each in constants if isinstance(each, str) and each}
    words = sorted((it for it in literals if len(it) > 1 or not it.isalnum()), key=len)
    piece = re.compile("({})|.".format("|".join(map(re.escape, words[::-1])) or "(?!)"), re.DOTALL)

    def is_public(text: str) -> bool:
        data = text.encode("utf-8", "replace")
        return any(data in (sources.read(path) or b"") for path in mentioning(sources, text))

    def mask(text: str) -> str:
        return text if is_public(text) else piece.sub(lambda it: it[1] or _blank(it[0]), text)

    def change(part: Part) -> Part:
        match part:
            case str():
                return mask(part)
            case bytes():
                return mask(part.decode("latin-1")).encode("latin-1")
            case int() | float() if len(re.findall(r"\d", repr(part))) > _MOST_DIGITS:
                digits, e, exponent = repr(part).partition("e")
                blank = re.sub(r"\d", "1", digits) + e + exponent
                return part if is_public(repr(part)) else type(part)(blank)
        return part

    return rewrite(witness, change)


def _blank(character: str) -> str:
    if character in _SEPARATORS:
        return character
    return "1" if character.isdigit() else "A" if character.isupper() else "a"
