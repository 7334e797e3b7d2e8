"""A search over short texts, made of the marks that a parser's own code looks for."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from random import Random

from provekit_lsp.ir.runs import Returned
from provekit_lsp.ir.values import Arguments, Witness
from provekit_lsp.runs.search.explore import Budget, Search, Trial

_ROUND = 64
_LONGEST = 24
_LONGEST_MARK = 8
_FILLERS = ("a", "a", " ", " ", "\n", "\n", "\n", "\n\n", "1", "\t")


class Documents:
    """Only the text varies, so no failure comes of an odd way to set the parser up.

    `marks` gives those of the code that has run so far.
    """

    def __init__(self, search: Search, call: Witness, marks: Callable[[], Iterable[str]]) -> None:
        self._search = search
        self._call = call
        self._find_marks = marks
        self._random = Random(call.function.name)
        self._marks: list[str] = []
        self._texts = ["a"]
        self._covered: set[int] = set()

    def explore(self, known: Iterable[str], budget: Budget) -> None:
        first = self._attempt(["a", "", "1", *known])
        if not any(isinstance(it.run.outcome, Returned) and not it.run.guessed for it in first):
            return
        idle = 0
        for _ in range(budget.runs // _ROUND):
            if idle >= budget.patience or self._search.is_hopeless:
                break
            if not idle:
                found = (*self._find_marks(), *self._search.hints.strings)
                self._marks = list(dict.fromkeys(it for it in found if len(it) <= _LONGEST_MARK))
            count = len(self._texts)
            self._attempt([self._next() for _ in range(_ROUND)])
            idle = idle + _ROUND if len(self._texts) == count else 0

    def _attempt(self, texts: list[str]) -> list[Trial]:
        calls = (replace(self._call, arguments=Arguments((text,))) for text in texts)
        trials = self._search.attempt(calls)
        for trial in trials:
            if not trial.run.coverage <= self._covered:
                self._covered |= trial.run.coverage
                self._texts.append(str(trial.witness.arguments.positional[0]))
        return trials

    def _next(self) -> str:
        text = self._random.choice(self._texts)
        for _ in range(self._random.choice((1, 1, 2, 3))):
            text = self._changed(text)
        return text[:_LONGEST]

    def _changed(self, text: str) -> str:
        """Most slips are at the end of the input, or where one construct follows another."""
        random = self._random
        cut, other = random.randint(0, len(text)), random.choice(self._texts)
        piece = random.choice(self._marks if self._marks and random.random() < 0.6 else _FILLERS)
        return random.choice(
            (
                text[:cut] + piece + text[cut:],
                piece + random.choice(("", " ")) + text,
                text + piece,
                text + random.choice(_FILLERS),
                text[:cut],
                text + random.choice(_FILLERS) + text[:cut],
                text + random.choice(_FILLERS) + other,
            )
        )
