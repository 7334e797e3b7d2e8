"""One unchanging view of a project, which every job of a check shares."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import count
from typing import Literal, TypeAlias

from provekit_lsp.engine.files.decoding import Unreadable
from provekit_lsp.engine.files.words import WordIndex
from provekit_lsp.environment.sources import Sources
from provekit_lsp.languages.language import language_of

Read: TypeAlias = tuple[Literal["read", "paths", "mentioning"], str]
"""A method of the sources and its argument, which is empty for `paths`."""

Digests: TypeAlias = tuple[tuple[Read, str], ...]

_serials = count()


class Snapshot:
    """Gives each file as it was when first asked for. To an import, an unreadable one is absent.

    `texts` replace files, and `named` are listed even if the project ignores them.
    """

    def __init__(
        self,
        base: Sources,
        texts: Mapping[str, bytes] | None = None,
        named: Iterable[str] = (),
        words: WordIndex | None = None,
    ) -> None:
        self.serial = next(_serials)
        self._base = base
        self._texts: dict[str, bytes | Unreadable | None] = dict(texts or {})
        self._named = {path for path in (*self._texts, *named) if language_of(path)}
        self._words = words or WordIndex()
        self._mentions: dict[str, tuple[str, ...]] = {}
        self._digests: dict[Read, str] = {}
        self._paths: tuple[str, ...] | None = None

    def read(self, path: str) -> bytes | None:
        text = self.load(path)
        return None if isinstance(text, Unreadable) else text

    def load(self, path: str) -> bytes | Unreadable | None:
        # `setdefault` lets the first of two racing threads decide what the file holds.
        if path not in self._texts:
            try:
                self._texts.setdefault(path, self._base.read(path))
            except Unreadable as error:
                self._texts.setdefault(path, error.with_traceback(None))
        return self._texts[path]

    def paths(self) -> Sequence[str]:
        if self._paths is None:
            listed = set(self._base.paths())
            listed.update(path for path in self._named - listed if self.read(path) is not None)
            self._paths = self._paths or tuple(sorted(listed))
        return self._paths

    def mentioning(self, word: str) -> Sequence[str]:
        if word not in self._mentions:
            self._mentions[word] = self._words.search(self._paths_by_text, word)
        return self._mentions[word]

    def digest(self, read: Read) -> str:
        """A hash of the answer. It is empty for a file that is not there."""
        if read not in self._digests:
            method, argument = read
            if method == "read":
                data = self.read(argument)
            else:
                data = ascii(self.mentioning(argument) if argument else self.paths()).encode()
            self._digests[read] = "" if data is None else blake2b(data, digest_size=12).hexdigest()
        return self._digests[read]

    def digests(self, reads: Iterable[Read]) -> Digests:
        """Files come first, since they are the cheapest to compare."""
        return tuple((read, self.digest(read)) for read in sorted(reads, reverse=True))

    def matches(self, digests: Digests) -> bool:
        return all(self.digest(read) == was for read, was in digests)

    @cached_property
    def _paths_by_text(self) -> dict[bytes, list[str]]:
        found: dict[bytes, list[str]] = {}
        for path in self.paths():
            found.setdefault(self.read(path) or b"", []).append(path)
        return found
