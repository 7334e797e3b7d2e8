"""What a run asks of the outside, and what the witness has it answer."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Sequence
from types import FrameType

from ...link import Json
from ..sites import Site, site_at

_MOST_QUESTIONS = 48
_LONGEST_CALL = 160


class Choices:
    """`touched` says why a stand-in was first needed.

    The run has `guessed` once it goes on with a made-up value. With `made_data` it has only made
    up a table, which could be real but for the types of its columns.
    """

    def __init__(self, given: dict[str, str], *, allowed: bool, loading: bool = False) -> None:
        self.allowed = allowed
        self.loading = loading
        self.touched = ""
        self.guessed = False
        self.made_data = False
        self.rounds: dict[str, int] = {}
        self._given = given
        self._asked: dict[str, tuple[Sequence[str], bool, str]] = {}

    def choose(self, call: str, *answers: str, ordinary: bool = True, word: str = "") -> int:
        """The index of the answer. The question only matters to code that mentions `word`."""
        call = " ".join(call.split())[:_LONGEST_CALL]
        if ordinary or call not in self._asked:
            self._asked[call] = answers, ordinary, word
        wanted = self._given.get(call)
        return answers.index(wanted) if wanted in answers else 0

    def asked(self, entered: Callable[[], str]) -> Json:
        """The questions that matter to the code that ran."""
        kept, code = [], entered() if self._asked else ""
        for call, ((usual, *others), ordinary, word) in self._asked.items():
            if len(others) > 1 and word:
                others = [each for each in others if each.strip("'") in code]
            if word in code:
                kept.append([call, [usual, *others], ordinary])
        return kept[:_MOST_QUESTIONS]


current = Choices({}, allowed=False)


def choose(call: str, *answers: str, ordinary: bool = True, word: str = "") -> int:
    return current.choose(call, *answers, ordinary=ordinary, word=word)


def touch(reason: str) -> None:
    current.touched = current.touched or reason


def guess(reason: str) -> None:
    touch(reason)
    current.guessed = True


def project_frame() -> tuple[Site, FrameType] | None:
    """The innermost operation of the project that is under way."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if site := site_at(frame, frame.f_lineno):
            return site, frame
        frame = frame.f_back
    return None


def is_trying() -> bool:
    """Whether the project's operation is ready for an ImportError."""
    found = project_frame()
    return found is not None and found[0].source.is_tried(found[0].start)


def here() -> str:
    """The source of that operation, or for a loop, of what it runs over."""
    found = project_frame()
    if found is None:
        return "the framework"
    site = found[0]
    is_callee = site.whole is not None and isinstance(site.whole.node, ast.Call)
    return (site.subject or (site.whole if is_callee else None) or site).text
