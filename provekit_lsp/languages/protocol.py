"""What a language gives to the rest of ProveKit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from provekit_lsp.ir.program import Outline, Program
from provekit_lsp.ir.source import Span


class Sources(Protocol):
    """One unchanging view of a project's files, by POSIX paths from its root."""

    def read(self, path: str) -> bytes | None:
        """The text as UTF-8 with line feeds and no BOM, or None if there is no such file."""

    def paths(self) -> Sequence[str]:
        """Every source file of the project, sorted."""


@dataclass(frozen=True, slots=True)
class Comment:
    """A comment's text, with its markers."""

    span: Span
    text: str


@dataclass(frozen=True, slots=True)
class FileOutline:
    """A file's units in source order, the module's own first, and where it fails to parse."""

    units: tuple[Outline, ...]
    comments: tuple[Comment, ...] = ()
    syntax_errors: tuple[Span, ...] = ()


class Project(Program, Protocol):
    """The files of one language in one view of a project. It reads and lowers on demand."""

    def outline(self, path: str) -> FileOutline: ...

    def imports(self, path: str) -> tuple[str, ...]:
        """The files of the project that this one imports directly."""


class FrontEnd(Protocol):
    """Lives as long as its process, and remembers by content what it has parsed and lowered."""

    def open(self, sources: Sources) -> Project: ...
