"""Damages text in the ways that typing, pasting and merging do."""

import re
from random import Random

_TOKEN = re.compile(r"\w+|\s+|[^\w\s]")
_FRAGMENTS = (
    *"()[]{}<>,.:;=*/\\'\"`@#?!|&\n\t\f",
    *("'''", "${", "/*", "*/", "=>", "...", ":=", "?.", "**", "é", "😀", "\u2028", "\\N{", "\\u{"),
    *("1e999", "0x", "0_", "09", "9" * 5000, "-0", "1n", "1j"),
    *(f" {word} " for word in ("async", "await", "yield", "lambda", "class", "def", "function")),
    *(f" {word} " for word in ("return", "break", "else", "case", "import", "export", "as", "in")),
    *('\n    """pre: ', '\n    """post: __old__.', "\n    inv: ", "\n    raises: ", "\n@deal.pre("),
    *("/** @requires ", "/** @ensures old(", "/** @invariant ", "/** @param {", "/** @type {"),
    "\n<<<<<<< HEAD\n",
)


def mutate(text: str, rng: Random) -> str:
    tokens = _TOKEN.findall(text) or [""]
    for _ in range(rng.choice((1, 1, 2, 4, 16))):
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        length = rng.choice((1, 1, 1, 3, 20))
        match rng.randrange(6):
            case 0:
                tokens[at : at + length] = [""]
            case 1:
                tokens[at] = tokens[other]
            case 2:
                tokens[at:at] = tokens[other : other + length]
            case 3:
                tokens[at:at] = tokens[at : at + length] * rng.choice((1, 2, 200))
            case _:
                tokens.insert(at, rng.choice(_FRAGMENTS))
    return "".join(tokens[: rng.randrange(len(tokens))] if rng.random() < 0.05 else tokens)
