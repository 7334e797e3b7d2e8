"""A snapshot of a project as a worker sees it, and what each job reads of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from provekit_lsp.analysis.cache.traces import Trace, digest_of
from provekit_lsp.analysis.files.snapshot import LISTING
from provekit_lsp.analysis.workers.messages import Link
from provekit_lsp.ir.code import Claim
from provekit_lsp.ir.program import Binding, Class, Unit
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.language import Language
from provekit_lsp.languages.protocol import FileOutline, Project, Sources

MAX_PROJECT_FILES = 20_000
"""In a larger project subclasses are not looked for, so any method may have been replaced."""


class RemoteSources:
    """The main process's snapshot. Each file crosses the pipe once."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._texts: dict[str, bytes | None] = {}
        self._paths: Sequence[str] | None = None

    def read(self, path: str) -> bytes | None:
        if path not in self._texts:
            self._texts[path] = self._link.ask("read", path)
        return self._texts[path]

    def paths(self) -> Sequence[str]:
        if self._paths is None:
            self._paths = self._link.ask("paths")
        return self._paths


@dataclass(frozen=True)
class EditedSources:
    base: Sources
    texts: Mapping[str, bytes]

    def read(self, path: str) -> bytes | None:
        return self.texts[path] if path in self.texts else self.base.read(path)

    def paths(self) -> Sequence[str]:
        return sorted({*self.base.paths(), *self.texts})


class WatchedSources:
    """Notes every path that is asked for, whether it exists or not."""

    def __init__(self, base: Sources) -> None:
        self._base = base
        self.reads: set[str] = set()

    def read(self, path: str) -> bytes | None:
        self.reads.add(path)
        return self._base.read(path)

    def paths(self) -> Sequence[str]:
        self.reads.add(LISTING)
        return self._base.paths()


class View:
    """What the jobs on one snapshot share: its files, and the search for subclasses.

    That search reads the whole project. Kept apart, it is done once, and does not make each file
    that calls a method depend on every other file.
    """

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.scanned = WatchedSources(sources)
        self._projects: dict[Language, Project] = {}
        self._overrides: dict[tuple[Ref, str], tuple[Ref, ...] | None] = {}

    def overrides(self, language: Language, cls: Ref, name: str) -> tuple[Ref, ...] | None:
        if len(self.scanned.paths()) > MAX_PROJECT_FILES:
            return None
        if language not in self._projects:
            self._projects[language] = language.front_end().open(self.scanned)
        if (cls, name) not in self._overrides:
            self._overrides[cls, name] = self._projects[language].overrides(cls, name)
        return self._overrides[cls, name]


class FileProject:
    """A `Project` for the work on one file, whose `sources` then know what that depends on."""

    def __init__(self, view: View, language: Language) -> None:
        self.sources = WatchedSources(view.sources)
        self.view = view
        self._language = language
        self._own = language.front_end().open(self.sources)
        self._overrides: dict[tuple[Ref, str], tuple[Ref, ...] | None] = {}

    def __getattr__(self, name: str) -> Any:
        """A language's other parts may use more of its project than the protocol has."""
        return getattr(self._own, name)

    @property
    def scan_trace(self) -> Trace:
        """The questions that went to the whole project."""
        asked = self._overrides.items()
        return tuple((("overrides", *question), digest_of(found)) for question, found in asked)

    def overrides(self, cls: Ref, name: str) -> tuple[Ref, ...] | None:
        self._overrides[cls, name] = self.view.overrides(self._language, cls, name)
        return self._overrides[cls, name]

    def unit(self, ref: Ref) -> Unit | None:
        return self._own.unit(ref)

    def class_(self, ref: Ref) -> Class | None:
        return self._own.class_(ref)

    def binding(self, path: str, name: str) -> Binding:
        return self._own.binding(path, name)

    def export(self, path: str, name: str) -> Binding:
        return self._own.export(path, name)

    def claim(self, ref: Ref, text: str) -> Claim | None:
        return self._own.claim(ref, text)

    def outline(self, path: str) -> FileOutline:
        return self._own.outline(path)

    def imports(self, path: str) -> tuple[str, ...]:
        return self._own.imports(path)
