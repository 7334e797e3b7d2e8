"""The parsed files of a project, and those that mention a word."""

import re
from hashlib import blake2b

from provekit_lsp.environment.python_imports import PythonImports
from provekit_lsp.environment.sources import Sources, mentioning, words_of
from provekit_lsp.languages.frontend.memo import Recent
from provekit_lsp.languages.python.frontend.reading.files import File, file_of

_WORDS: Recent[tuple[re.Pattern[bytes], bytes], frozenset[str]] = Recent(100_000)


class Modules(PythonImports):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._files: dict[str, File | None] = {}
        self._mentions: dict[str, list[str]] = {}

    def file(self, path: str) -> File | None:
        if path not in self._files:
            text = self._text(path)
            self._files[path] = None if text is None else file_of(path, text)
        return self._files[path]

    def search(self, pattern: re.Pattern[bytes], path: str) -> bool:
        return pattern.search(self._text(path) or b"") is not None

    def words(self, pattern: re.Pattern[bytes], path: str) -> frozenset[str]:
        """Those within the pattern's matches. They are remembered for longer than parsed files."""
        text = self._text(path) or b""
        key = (pattern, blake2b(text, digest_size=16).digest())
        if (known := _WORDS.get(key)) is None:
            found = words_of(b" ".join(pattern.findall(text)))
            known = frozenset(each.decode(errors="replace") for each in found)
            _WORDS.put(key, known, len(known) + 5)
        return known

    def mentioning(self, word: str) -> list[str]:
        if word not in self._mentions:
            found = mentioning(self._sources, word)
            self._mentions[word] = [path for path in found if path.endswith(".py")]
        return self._mentions[word]
