"""What happens when a document is opened, changed, saved and closed."""

import asyncio

from lsprotocol import types

from provekit_lsp.server.checker import Checker
from provekit_lsp.server.display.text import Text
from provekit_lsp.server.documents import Document, Documents
from provekit_lsp.server.editor import Editor
from provekit_lsp.server.publisher import Publisher

_SECONDS_TO_FOLLOW = 0.05
_SECONDS_OF_PAUSE = 0.3


class Editing:
    def __init__(
        self, editor: Editor, documents: Documents, checker: Checker, publisher: Publisher
    ) -> None:
        self._editor, self._documents = editor, documents
        self._checker, self._publisher = checker, publisher
        self._following: dict[Document, asyncio.Task[None]] = {}

    def opened(self, item: types.TextDocumentItem) -> None:
        if document := self._documents.open(item.uri, item.language_id):
            document.edit(item.version, Text(item.text, self._editor.can.encoding))
            self._checker.submit(document)

    def changed(self, uri: str, version: int, source: str) -> None:
        if document := self._documents.find(uri):
            document.edit(version, Text(source, self._editor.can.encoding))
            self._stop_following(document)
            self._following[document] = self._editor.spawn(self._follow(document))

    def saved(self, uri: str) -> None:
        if document := self._documents.find(uri):
            self._stop_following(document)
            self._checker.submit(document)

    def closed(self, uri: str) -> None:
        document = self._documents.find(uri)
        if document is None:
            return
        self._stop_following(document)
        document.version, document.text, document.forced = None, None, False
        if document.listed and document.path.exists():
            self._checker.submit(document)
        else:
            self._checker.drop(document)

    async def _follow(self, document: Document) -> None:
        """Move the results with their lines and, after a pause, check if that is called for."""
        await asyncio.sleep(_SECONDS_TO_FOLLOW)
        if document.view:
            self._publisher.publish(document)
        await asyncio.sleep(_SECONDS_OF_PAUSE)
        if not document.has_unchecked_text:
            return
        # An editor that reloads a file, as after a change of branch, sends no save.
        if document.matches_disk():
            self._checker.submit(document)
        elif self._editor.settings.check_while_typing or document.file is None:
            self._checker.submit(document, typing=True)

    def _stop_following(self, document: Document) -> None:
        if following := self._following.pop(document, None):
            following.cancel()
