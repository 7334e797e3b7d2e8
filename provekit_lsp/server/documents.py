"""The files that have results on show: those that are open, and those of a workspace check."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pygls.uris import to_fs_path

from provekit_lsp.features.analysis import (
    TestCase,
    Unreadable,
    absolute,
    language_of,
    normalize,
    untitled_path,
)
from provekit_lsp.results.behaviour import Behaviour
from provekit_lsp.results.positions import Encoding
from provekit_lsp.results.reports import FileReport
from provekit_lsp.server.display.text import Text
from provekit_lsp.server.display.view import Freshness, PlacedFunction, View
from provekit_lsp.server.shelf import Shelved

_SUFFIXES = {
    "python": ".py",
    "typescript": ".ts",
    "typescriptreact": ".tsx",
    "tsx": ".tsx",
    "javascript": ".js",
    "javascriptreact": ".jsx",
    "jsx": ".jsx",
}


@dataclass(frozen=True, slots=True)
class Kill:
    """What falsify found. It stands while the function, and all that it uses, keep this key."""

    key: str
    message: str
    case: TestCase | None


@dataclass(eq=False)
class Document:
    """`path` names it to the analysis, and `file` is its place on disk, if it has one.

    `version` is None unless it is open. `submitted` is the text that the analysis has for it.
    `early` has a partial report, until a whole one replaces `view`. Before the first whole one,
    `view` has it. `settled` has the last final report, while `view` has one that is not final.
    `listed` keeps its results on show when it is closed, and `forced` has it checked although the
    project leaves it out. `slow` says that its check has run long enough to show, and `problem`
    why it has no results. `hunted` names the functions that are being falsified. A closed file's
    report is `shelved`, and it has no `view`.
    """

    uri: str
    path: Path
    file: Path | None
    version: int | None = None
    text: Text | None = None
    submitted: bytes | None = None
    view: View | None = None
    early: View | None = None
    settled: View | None = None
    shelved: Shelved | None = None
    listed: bool = False
    forced: bool = False
    slow: bool = False
    problem: str = ""
    kills: dict[str, Kill] = field(default_factory=dict)
    hunted: list[str] = field(default_factory=list)
    behaviours: dict[str, tuple[str, Behaviour]] = field(default_factory=dict)
    """Each with the key that its function had when it was compared."""
    check: "asyncio.Task[None] | None" = None
    comparison: "asyncio.Task[None] | None" = None

    @property
    def is_open(self) -> bool:
        return self.text is not None

    @property
    def has_unchecked_text(self) -> bool:
        return self.text is not None and self.text.data != self.submitted

    @property
    def shown_text(self) -> bytes:
        """The text that `view` is a whole report of. Empty while there is none."""
        return self.view.report.text if self.view and not self.view.report.partial else b""

    def matches_disk(self) -> bool:
        return self.text is not None and self.text.data == saved_data(self.file)

    def shelve(self) -> None:
        if self.view and self.view.report.final and not self.is_open:
            self.shelved, self.view = Shelved.of(self.view), None

    def unshelve(self) -> None:
        if self.shelved:
            view, self.shelved = self.shelved.view(), None
            self.view = view.over(self.text) if self.text else view

    def edit(self, version: int, text: Text) -> None:
        self.version, self.text = version, text
        self.unshelve()
        self.view = self.view and self.view.over(text)
        self.early = self.early and self.early.over(text)
        self.settled = self.settled and self.settled.over(text)

    def show(self, report: FileReport, encoding: Encoding) -> None:
        self.unshelve()
        view = View(report, self.text or Text(report.text.decode(), encoding))
        if report.partial and self.shown_text:
            self.early = view
            return
        if self.view and self.view.report.final:
            self.settled = self.view
        if report.final:
            self.settled = None
        self.view, self.early, self.problem = view, None, ""

    def clear(self, problem: str = "") -> None:
        self.view, self.early, self.settled, self.problem = None, None, None, problem
        self.shelved = None

    def freshness(self, function: PlacedFunction) -> Freshness:
        if not function.edited:
            return Freshness.CURRENT
        return Freshness.RUNNING if self.slow and not self.has_unchecked_text else Freshness.STALE

    def behaviour_of(self, function: PlacedFunction) -> Behaviour | None:
        key, found = self.behaviours.get(function.report.ref.name, ("", None))
        return found if key == function.report.key and not function.edited else None

    def kill_of(self, function: PlacedFunction) -> Kill | None:
        kill = self.kills.get(function.report.ref.name)
        return kill if kill and kill.key == function.report.key else None


class Documents:
    """Looked up by path, since clients escape one URI in several ways."""

    def __init__(self) -> None:
        self._by_path: dict[Path, Document] = {}
        self._aliases: dict[str, Path] = {}

    def __iter__(self) -> Iterator[Document]:
        return iter(list(self._by_path.values()))

    def at(self, path: Path) -> Document | None:
        return self._by_path.get(path)

    def find(self, uri: str) -> Document | None:
        path = self._aliases.get(uri) or file_of(uri)
        return self._by_path.get(path) if path else None

    def open(self, uri: str, language_id: str) -> Document | None:
        """None for a file in a language that is not ours."""
        path = file = file_of(uri)
        if path is None or language_of(path.name) is None:
            if language_id not in _SUFFIXES:
                return None
            # An untitled buffer, or a script with no suffix, is checked by itself.
            path = self._aliases[uri] = untitled_path(uri, _SUFFIXES[language_id])
        document = self._by_path.setdefault(path, Document(uri, path, file))
        document.uri = uri
        return document

    def enlist(self, file: Path) -> Document:
        document = self._by_path.setdefault(file, Document(file.as_uri(), file, file))
        document.listed = True
        return document

    def remove(self, document: Document) -> None:
        self._by_path.pop(document.path, None)
        self._aliases.pop(document.uri, None)

    def uri_of(self, path: Path) -> str:
        known = self.at(path)
        return known.uri if known else path.as_uri()

    def unsaved(self) -> dict[Path, bytes]:
        """The texts that have been typed since the analysis was last given them."""
        return {each.path: each.text.data for each in self if each.text and each.has_unchecked_text}

    def text_of(self, path: Path) -> bytes | None:
        known = self.at(path)
        return known.text.data if known and known.text else saved_data(path)


def file_of(uri: str) -> Path | None:
    path = to_fs_path(uri)
    return absolute(Path(path)) if path else None


def saved_data(file: Path | None) -> bytes | None:
    """A file's text as the analysis would read it, if it can be read."""
    try:
        return normalize(file.name, file.read_bytes()) if file and file.is_file() else None
    except (OSError, Unreadable):
        return None
