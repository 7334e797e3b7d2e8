"""The client as the rest of the server sees it: what it can do, and how to tell it things."""

import asyncio
import logging
import shutil
import tempfile
from collections.abc import Awaitable, Coroutine
from functools import cached_property
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from provekit_lsp.server.abilities import read_abilities
from provekit_lsp.server.documents import file_of
from provekit_lsp.server.names import SHOW_TEXT
from provekit_lsp.server.protocol import Protocol
from provekit_lsp.server.settings import EditorSettings

_log = logging.getLogger(__name__)


class Editor:
    def __init__(self, server: LanguageServer, protocol: Protocol, options: object) -> None:
        self.server, self.protocol, self.options = server, protocol, options
        encoding = server.workspace.position_encoding or types.PositionEncodingKind.Utf16
        self.can = read_abilities(server.client_capabilities, encoding)
        self.settings = EditorSettings()
        self._complaints: set[str] = set()
        self._background: set[asyncio.Task[None]] = set()
        # A client that knows of folders may remove them all, and then its old root is gone too.
        self._root = None if server.workspace.folders else server.workspace.root_uri

    def folders(self) -> list[Path]:
        uris = [*self.server.workspace.folders, *filter(None, [self._root])]
        return list(filter(None, map(file_of, uris)))

    def say(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.server.window_show_message(types.ShowMessageParams(kind, _without_links(message)))

    def log(self, message: str) -> None:
        self.server.window_log_message(types.LogMessageParams(types.MessageType.Info, message))

    def complain_once(self, message: str) -> None:
        """For a fault that every file would meet again, such as a broken settings file."""
        if message not in self._complaints:
            self._complaints.add(message)
            self.say(f"ProveKit: {message}", types.MessageType.Warning)

    def withdraw_complaint(self, message: str) -> None:
        """The fault is mended, so it is news if it comes back."""
        self._complaints.discard(message)

    async def show_text(self, name: str, language: str, text: str) -> None:
        """Show a longer text in the best way that the client has."""
        if self.can.shows_text:
            shown = {"name": name, "language": language, "text": text}
            return self.protocol.send_plain(SHOW_TEXT, shown)
        await self.show_file(name, text)
        return None

    async def show_file(self, name: str, text: str, *, external: bool | None = None) -> Path:
        """The file lasts as long as the server. An `external` one is for a browser."""
        file = self._scratch / name
        file.write_text(text, encoding="utf-8")
        if self.can.shows_documents:
            params = types.ShowDocumentParams(uri=file.as_uri(), external=external, take_focus=True)
            answer = await self.ask(self.server.window_show_document_async(params))
            if answer and answer.success:
                return file
        self.say(f"ProveKit wrote {file}")
        return file

    async def ask(self, request: Awaitable[Any]) -> Any:
        """The client's answer, or None if it refuses. Nothing that we ask of it is vital."""
        try:
            return await request
        except JsonRpcException as error:
            _log.warning("The editor refused a request: %s", error)
            return None

    def spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        """Run something in the background. The loop itself holds tasks only weakly."""
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._finished)
        return task

    def close(self) -> None:
        for task in self._background:
            task.cancel()
        if "_scratch" in vars(self):
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _finished(self, task: "asyncio.Task[None]") -> None:
        self._background.discard(task)
        if not task.cancelled() and (error := task.exception()):
            _log.error("Internal error", exc_info=error)
            self.complain_once(f"internal error: {error!r}. The server's log has the details.")

    @cached_property
    def _scratch(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="provekit-"))


def _without_links(message: str) -> str:
    """Messages quote user code, and VS Code would make a link of `[text](command:...)`."""
    return message.replace("](", "]\N{ZERO WIDTH SPACE}(")
