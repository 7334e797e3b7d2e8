"""A snapshot of a project as a worker sees it, and what each job reads of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from provekit_lsp.engine.files.snapshot import Read
from provekit_lsp.engine.workers.host import Host
from provekit_lsp.engine.workers.link import Link
from provekit_lsp.environment.sources import Searchable, has_word

_READS_BEFORE_ALL = 24
"""The edited function alone needs few, and its finding should not wait for the rest."""


class RemoteSources:
    """The main process's snapshot. Each answer crosses the pipe once.

    A save reads what the one before it did, so the `likely` paths come in one message.
    """

    def __init__(self, link: Link, likely: Sequence[str] = ()) -> None:
        self.asked: set[str] = set()
        self._link = link
        self._likely = likely
        self._texts: dict[str, bytes | None] = {}
        self._mentions: dict[str, Sequence[str]] = {}
        self._paths: Sequence[str] | None = None

    def read(self, path: str) -> bytes | None:
        self.asked.add(path)
        if self._likely and len(self.asked) > _READS_BEFORE_ALL:
            texts = self._link.ask(Host.read_all, self._likely)
            self._texts.update(zip(self._likely, texts, strict=True))
            self._likely = ()
        if path not in self._texts:
            self._texts[path] = self._link.ask(Host.read, path)
        return self._texts[path]

    def paths(self) -> Sequence[str]:
        if self._paths is None:
            self._paths = self._link.ask(Host.paths)
        return self._paths

    def mentioning(self, word: str) -> Sequence[str]:
        if word not in self._mentions:
            self._mentions[word] = self._link.ask(Host.mentioning, word)
        return self._mentions[word]


@dataclass(frozen=True)
class EditedSources:
    """With one file replaced or added."""

    base: Searchable
    path: str
    text: bytes

    def read(self, path: str) -> bytes | None:
        return self.text if path == self.path else self.base.read(path)

    def paths(self) -> Sequence[str]:
        return sorted({*self.base.paths(), self.path})

    def mentioning(self, word: str) -> Sequence[str]:
        others = [path for path in self.base.mentioning(word) if path != self.path]
        return sorted([*others, self.path]) if has_word(self.text, word) else others


class WatchedSources:
    """Notes everything that is asked for, even a file that does not exist."""

    def __init__(self, base: Searchable) -> None:
        self._base = base
        self.reads: set[Read] = set()

    def read(self, path: str) -> bytes | None:
        self.reads.add(("read", path))
        return self._base.read(path)

    def paths(self) -> Sequence[str]:
        self.reads.add(("paths", ""))
        return self._base.paths()

    def mentioning(self, word: str) -> Sequence[str]:
        self.reads.add(("mentioning", word))
        return self._base.mentioning(word)
