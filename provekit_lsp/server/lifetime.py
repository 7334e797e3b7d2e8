"""The server object, from `initialize` to the end of the process."""

from __future__ import annotations

import asyncio
import os
import signal
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

from lsprotocol import types
from pygls.exceptions import FeatureRequestError
from pygls.lsp.server import LanguageServer

from provekit_lsp import __version__
from provekit_lsp.server.protocol import Protocol, tolerant_converter

if TYPE_CHECKING:
    from pygls.server import ServerErrors

    from provekit_lsp.server.session import Session

_SECONDS_BETWEEN_LOOKS = 2.0


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        # pygls splits lines at U+2028 too, so incremental edits would corrupt its copy of a file.
        sync = types.TextDocumentSyncKind.Full
        super().__init__(
            "provekit",
            __version__,
            sync,
            protocol_cls=Protocol,
            converter_factory=tolerant_converter,
        )
        self.options: object = None

    @cached_property
    def session(self) -> Session:
        """Made on first use, so that the reply to `initialize` waits for none of its imports."""
        from provekit_lsp.server.session import Session

        return Session(self)

    def begin(self, params: types.InitializeParams) -> None:
        self.options = params.initialization_options
        # Elsewhere a signal 0 would end the editor, and the end of input has to do.
        if os.name != "posix":
            return
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self.leave)
        # An editor outside our container names a process that we cannot see.
        if params.process_id and _is_alive(params.process_id):
            self._watch(params.process_id)

    def leave(self) -> NoReturn:
        """End the process at once. An orderly exit would wait for the thread that reads input."""
        try:
            if "session" in vars(self):
                self.session.close()
        finally:
            os._exit(0 if self.protocol.was_shut_down else 1)

    def shutdown(self) -> None:
        """pygls calls this when the input ends."""
        self.leave()

    def report_server_error(self, error: Exception, source: ServerErrors) -> None:
        """A failed request has its own reply. Anything else goes to the log, not to a pop-up."""
        if source is not FeatureRequestError:
            detail = getattr(error, "data", None) or ""
            message = f"{error} {detail}".strip()
            self.window_log_message(types.LogMessageParams(types.MessageType.Error, message))

    def _watch(self, editor: int) -> None:
        """A dead editor's children may hold our input open, so its end is not enough."""
        if not _is_alive(editor):
            self.leave()
        asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_LOOKS, self._watch, editor)


def _is_alive(process: int) -> bool:
    try:
        with suppress(PermissionError):
            os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True
