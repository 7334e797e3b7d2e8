"""Which of a project's files have a word in them."""

import re
from collections.abc import Sequence
from typing import Protocol, cast

from provekit_lsp.languages.protocol import Sources

_WORD = re.compile(rb"[\w\x80-\xff]+")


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
