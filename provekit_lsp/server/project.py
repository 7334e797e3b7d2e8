"""The files beyond those that are open: checking them all, and following changes on disk."""

import asyncio
from pathlib import Path

from lsprotocol import types

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import LANGUAGES, language_of
from provekit_lsp.server.checker import Checker
from provekit_lsp.server.documents import Document, Documents, file_of
from provekit_lsp.server.editor import Editor
from provekit_lsp.server.progress import Progress

_SUFFIXES = ",".join(suffix[1:] for language in LANGUAGES for suffix in language.suffixes)
_SETTINGS = "provekit.toml,pyproject.toml,package.json,tsconfig*.json,jsconfig.json,.gitignore"

WATCHERS = [
    types.FileSystemWatcher(f"**/*.{{{_SUFFIXES}}}"),
    types.FileSystemWatcher(f"**/{{{_SETTINGS}}}"),
    types.FileSystemWatcher("**/.provekit/**"),
    # A folder that goes is reported by its own name alone.
    types.FileSystemWatcher("**/*", types.WatchKind.Delete),
]

_FOREIGN_FOLDERS = frozenset({".git", "node_modules", "site-packages", "__pycache__"})
_SECONDS_TO_GATHER = 0.1


class Project:
    def __init__(self, editor: Editor, documents: Documents, checker: Checker) -> None:
        self._editor, self._documents, self._checker = editor, documents, checker
        self._changes: dict[Path, types.FileChangeType] = {}
        self._checked_whole = False

    async def check_whole(self) -> list[Document]:
        """Check every file, and from then on keep the results of them all up to date."""
        with Progress(self._editor, "ProveKit: checking the workspace", cancellable=True) as bar:
            documents = await self._enlist()
            for document in documents:
                self._checker.check(document)
            try:
                for done, document in enumerate(documents):
                    bar.report(f"{done} of {len(documents)} files", done / len(documents))
                    await self._checker.settled(document)
            except asyncio.CancelledError:
                self._drop_unchecked()
                raise
        self._checked_whole = True
        return documents

    def file_changed(self, uri: str, change: types.FileChangeType) -> None:
        """Changes are gathered, since a change of branch brings thousands."""
        file = file_of(uri)
        if file is None or _FOREIGN_FOLDERS.intersection(file.parts):
            return
        if not self._changes:
            self._editor.spawn(self._take_changes())
        if change != types.FileChangeType.Changed or file not in self._changes:
            self._changes[file] = change

    def folders_changed(self) -> None:
        self._editor.spawn(self._take_folders())

    async def _take_folders(self) -> None:
        try:
            self._checker.reconfigure()
        except AnalysisError as error:
            self._editor.complain_once(str(error))
        await self._start_over()

    async def _take_changes(self) -> None:
        await asyncio.sleep(_SECONDS_TO_GATHER)
        changes, self._changes = self._changes, {}
        if any(self._reshapes(file, change) for file, change in changes.items()):
            await self._start_over()
        edited = []
        for file in (file for file in changes if language_of(file.name)):
            document = self._documents.at(file)
            if document and document.is_open:
                if document.has_unchecked_text and document.matches_disk():
                    self._checker.submit(document)
                continue
            edited.append(file)
            if document:
                self._checker.check(document)
        if edited:
            self._checker.check_dependants(edited)

    def _reshapes(self, file: Path, change: types.FileChangeType) -> bool:
        """Whether a change can alter the settings, the set of files, or what imports mean."""
        if language_of(file.name):
            # An editor that saves by renaming seems to create the file that it has open.
            replaced = self._documents.at(file) is not None and file.exists()
            return change != types.FileChangeType.Changed and not replaced
        if ".provekit" in file.parts:
            # `provekit run` writes its CSV all the time, and no check reads it.
            return file.suffix != ".csv"
        return any(map(file.match, _SETTINGS.split(","))) or not file.suffix

    async def _start_over(self) -> None:
        try:
            kept = set(await self._enlist()) if self._checked_whole else set()
        except AnalysisError as error:
            self._editor.complain_once(str(error))
            kept = set(self._documents)
        for document in self._documents:
            if document.listed and document not in kept and not self._is_present(document):
                self._unlist(document)
        self._checker.check_all()

    def _is_present(self, document: Document) -> bool:
        """For the files of a workspace check that was cut short, or is still running."""
        inside = any(map(document.path.is_relative_to, self._editor.folders()))
        return not self._checked_whole and inside and document.path.exists()

    async def _enlist(self) -> list[Document]:
        folders = [folder for folder in self._editor.folders() if folder.is_dir()]
        files = await asyncio.to_thread(self._checker.analysis.discover, folders)
        return [self._documents.enlist(file) for file in files]

    def _drop_unchecked(self) -> None:
        for document in self._documents:
            if document.listed and not (document.view or document.shelved):
                self._unlist(document)

    def _unlist(self, document: Document) -> None:
        document.listed = False
        if not document.is_open:
            self._checker.drop(document)
