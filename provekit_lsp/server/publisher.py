"""Tells the editor what has changed about a document."""

import asyncio

from lsprotocol import types

from provekit_lsp.server.display.diagnostics import Diagnostics
from provekit_lsp.server.display.lenses import status
from provekit_lsp.server.documents import Document
from provekit_lsp.server.editor import Editor
from provekit_lsp.server.names import STATUS

_SECONDS_TO_GATHER = 0.03


class Publisher:
    """Diagnostics go out at once. Statuses and lens refreshes are larger, and are gathered."""

    def __init__(self, editor: Editor, diagnostics: Diagnostics) -> None:
        self._editor = editor
        self._diagnostics = diagnostics
        self._waiting: dict[str, Document] = {}

    def publish(self, document: Document) -> None:
        self.publish_diagnostics(document)
        self.publish_status(document)

    def publish_diagnostics(self, document: Document) -> None:
        document.unshelve()
        params = types.PublishDiagnosticsParams(
            uri=document.uri, version=document.version, diagnostics=self._diagnostics.of(document)
        )
        self._editor.server.text_document_publish_diagnostics(params)

    def publish_status(self, document: Document) -> None:
        document.unshelve()
        if not self._waiting:
            self._editor.spawn(self._send_statuses())
        self._waiting[document.uri] = document

    async def refresh_lenses(self) -> None:
        if self._editor.can.lens_refresh:
            await self._editor.ask(self._editor.server.workspace_code_lens_refresh_async(None))

    async def _send_statuses(self) -> None:
        await asyncio.sleep(_SECONDS_TO_GATHER)
        documents, self._waiting = self._waiting.values(), {}
        if self._editor.can.status:
            for document in documents:
                self._editor.protocol.send_plain(STATUS, status(document))
        for document in documents:
            document.shelve()
        if any(document.is_open for document in documents):
            await self.refresh_lenses()
