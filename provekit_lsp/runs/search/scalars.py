"""Draws and changes numbers and strings, favouring boundaries and the code's own literals."""

import re
from random import Random
from typing import Literal, TypeAlias, TypeVar

from provekit_lsp.runs.search.hints import Hints

T = TypeVar("T")

Style: TypeAlias = Literal["mixed", "prices", "scales"]
"""Rounding errors show when every float is a decimal, or when tiny ones meet large ones."""

WORD = re.compile(r"[0-9]+|[A-Za-z]+")
"""A field of a structured text, which can change while the structure stays."""

_SMALL = (0, 1, 0, 1, 2, 3, -1, 2, 5, 10)
_ROUND = (4, 7, -2, 12, 24, 31, 60, 100, 101, 255, 256, 360, 1000, -100)
_LARGE = (10**6, 10**9, 2**31 - 1, 2**31, 2**32, 10**12, 10**15, 2**53 - 1, 2**53, 2**53 + 3)
_FRACTIONS = (0.5, 0.1, 1.5, 0.25, 0.999, -0.5, 0.001, 1e-9)
_SCALES = (1e-9, 1e-9, 1e-12, 1.0, 1e9, 1e15)
_WORDS = ("", "a", "b", " ", "ab", "a b", "A", "1", "0", "abc")
_CHARACTERS = "ab1A0  \n\t.,-_/:=#\"'(<*\\)"
# Accented, wide, combining, invisible and astral: where length and width part ways.
_ODD_CHARACTERS = "\u00e9\u4e00\u0301\x1b\U0001f600"
_LONGEST = 300
_MODEST = 5000


class Scalars:
    """Large numbers make many runs slow, so they are drawn only while `bold` is set."""

    def __init__(self, random: Random, hints: Hints, *, bold: bool) -> None:
        self.random = random
        self.hints = hints
        self.bold = bold
        self.style: Style = "mixed"

    def integer(self) -> int:
        roll = self.random.random()
        if roll < 0.5:
            return self.random.choice(_SMALL)
        if roll < 0.8 and self.hints.numbers:
            return int(self._literal()) + self.random.choice((0, 0, 1, -1))
        if roll > 0.94 and self.bold:
            return self.random.choice(_LARGE)
        return self.random.choice(_ROUND) if roll < 0.9 else self.random.randint(0, 400)

    def number(self) -> float:
        if self.style == "prices":
            return self._price()
        if self.style == "scales":
            largest = max((abs(n) for n in self.hints.numbers if abs(n) < 2**53), default=1)
            return float(self.random.choice((*_SCALES, largest, largest)))
        roll = self.random.random()
        if roll < 0.65:
            return float(self.integer())
        if roll < 0.75 and self.hints.numbers:
            return float(self._literal())
        if roll < 0.87:
            return self.random.choice(_FRACTIONS)
        return self._price()

    def _price(self) -> float:
        return self.random.randint(1, self.random.choice((100, 1000, 10_000))) / 100

    def _literal(self) -> int | float:
        value = self._near(self.hints.numbers)
        return value if abs(value) <= (2**64 if self.bold else _MODEST) else 1

    def string(self) -> str:
        roll = self.random.random()
        if roll < 0.3:
            return self.random.choice(_WORDS)
        if roll < 0.6:
            return self._piece()
        if roll < 0.67:
            return "a" * min(abs(self.integer()), _LONGEST)
        return "".join(self._piece() for _ in range(self.random.randint(2, 4)))

    def _piece(self) -> str:
        roll = self.random.random()
        if roll < 0.2 and self.hints.marks:
            return self.random.choice(self.hints.marks)
        if roll < 0.6 and self.hints.strings:
            return self._near(self.hints.strings)
        return self.random.choice(_ODD_CHARACTERS if roll > 0.9 else _CHARACTERS)

    def _near(self, hints: list[T]) -> T:
        """Earlier hints come from nearer the entry, and are likelier."""
        return hints[int(self.random.random() ** 2 * len(hints))]

    def near_integer(self, value: int) -> int:
        nearby = (value + 1, value - 1, value * 2, value // 2, -value, 0, value + self.integer())
        return self.random.choice(nearby)

    def near_number(self, value: float) -> float:
        nearby = (value + 1, value - 1, value * 2, value / 2, -value, 0.0, value + self.number())
        return round(self.random.choice(nearby), 10) or 0.0  # Never -0.0.

    def near_string(self, text: str) -> str:
        words = list(WORD.finditer(text))
        if len(words) > 1 and self.random.random() < 0.3:
            word = self.random.choice(words)
            new = str(self.integer()) if word[0].isdigit() else self._piece()
            return text[: word.start()] + new + text[word.end() :]
        cut = self.random.randint(0, len(text))
        head, tail = text[:cut], text[cut:]
        nearby = (
            head,
            tail,
            head + tail[1:],
            head + self._piece() + tail,
            head + self._piece() + tail[1:],
            text + self._piece(),
            text + head,
            text + self.random.choice("\n\n ,") + (head or text),
            text.swapcase(),
        )
        return self.random.choice(nearby)[:_LONGEST]
