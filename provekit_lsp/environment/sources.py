"""A project's files, and which of them have a word in them."""

import re
from collections.abc import Sequence
from typing import Protocol, cast

_WORD = re.compile(rb"[\w\x80-\xff]+")


class Sources(Protocol):
    """One unchanging view of a project's files, by POSIX paths from its root."""

    def read(self, path: str) -> bytes | None:
        """The text as UTF-8 with line feeds and no BOM, or None if there is no such file."""

    def paths(self) -> Sequence[str]:
        """Every source file of the project, sorted."""


class Searchable(Sources, Protocol):
    """Sources with an index. Asking it does not make a result depend on every file's text."""

    def mentioning(self, word: str) -> Sequence[str]: ...


def mentioning(sources: Sources, word: str) -> Sequence[str]:
    """The source files, in order, that have the word. `a.b` and `$a` count as their parts."""
    if hasattr(sources, "mentioning"):
        return cast(Searchable, sources).mentioning(word)
    return [path for path in sources.paths() if has_word(sources.read(path) or b"", word)]


def has_word(text: bytes, word: str) -> bool:
    return all(_stands_alone(text, part) for part in words_of(word.encode("utf-8", "replace")))


def words_of(text: bytes) -> set[bytes]:
    return set(_WORD.findall(text))


def _stands_alone(text: bytes, word: bytes) -> bool:
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        if not _WORD.search(text[max(start - 1, 0) : start] + text[end : end + 1]):
            return True
        start = text.find(word, start + 1)
    return False
