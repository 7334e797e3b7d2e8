"""The parsed files of a project, and those that mention a word."""

import re

from provekit_lsp.environment.python_imports import PythonImports
from provekit_lsp.environment.sources import Sources, mentioning
from provekit_lsp.languages.python.frontend.reading.files import File, file_of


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

    def mentioning(self, word: str) -> list[str]:
        if word not in self._mentions:
            found = mentioning(self._sources, word)
            self._mentions[word] = [path for path in found if path.endswith(".py")]
        return self._mentions[word]
