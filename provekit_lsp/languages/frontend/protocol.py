"""What a language gives to the rest of ProveKit."""

from dataclasses import dataclass
from typing import Protocol

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.program import Outline, Program
from provekit_lsp.ir.source import Span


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
