"""Wires together the parts of the server for one client."""

import uuid
from collections.abc import Mapping, Sequence

from lsprotocol import types

from provekit_lsp.errors import AnalysisError
from provekit_lsp.server.actions import Actions
from provekit_lsp.server.checker import Checker
from provekit_lsp.server.commands import Commands
from provekit_lsp.server.display.diagnostics import Diagnostics
from provekit_lsp.server.display.dismissal import dismissals
from provekit_lsp.server.display.hover import hover
from provekit_lsp.server.display.lenses import lenses
from provekit_lsp.server.documents import Documents
from provekit_lsp.server.editing import Editing
from provekit_lsp.server.editor import Editor
from provekit_lsp.server.heads import Heads
from provekit_lsp.server.lifetime import Server
from provekit_lsp.server.names import SOURCE
from provekit_lsp.server.project import WATCHERS, Project
from provekit_lsp.server.protocol import PlainList
from provekit_lsp.server.publisher import Publisher
from provekit_lsp.server.settings import EditorSettings, read_editor_settings


class Session:
    """Everything here runs on the event loop. The work itself is done in the analysis's workers."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._editor = editor = Editor(server, server.protocol, server.options)
        self._documents = documents = Documents()
        diagnostics = Diagnostics(documents, editor.can)
        self._publisher = publisher = Publisher(editor, diagnostics)
        self._checker = checker = Checker(editor, documents, publisher)
        self._heads = Heads(checker.compare_again)
        self.editing = Editing(editor, documents, checker, publisher)
        self.project = Project(editor, documents, checker)
        self.actions = Actions(editor, documents, checker, diagnostics)
        self.commands = Commands(editor, documents, checker, publisher, self.project, self.actions)

    def start(self) -> None:
        self._apply_settings(None)
        self.settings_changed(None)
        self._editor.spawn(self._register())
        self._editor.spawn(self._heads.watch())
        try:
            self._checker.analysis.warm_up()
        except AnalysisError as error:
            self._editor.complain_once(str(error))

    def close(self) -> None:
        self._editor.close()
        self._checker.close()

    def opened(self, item: types.TextDocumentItem) -> None:
        self._heads.follow(item.uri)
        self.editing.opened(item)

    async def code_actions(
        self, params: types.CodeActionParams
    ) -> Sequence[types.CodeAction | types.Command]:
        offered = await self.actions.offer(params)
        document = self._documents.find(params.text_document.uri)
        return [*offered, *(dismissals(document, params, self._editor.can) if document else ())]

    def hover(self, params: types.HoverParams) -> types.Hover | None:
        document = self._documents.find(params.text_document.uri)
        return hover(document, params.position, self._editor.can) if document else None

    def lenses(self, params: types.CodeLensParams) -> PlainList:
        document = self._documents.find(params.text_document.uri)
        return PlainList(lenses(document, self._editor.settings.lens) if document else ())

    def settings_changed(self, pushed: object) -> None:
        """Some clients send their settings with the notification, and others wait to be asked."""
        if isinstance(pushed, Mapping) and SOURCE in pushed:
            self._apply_settings(pushed[SOURCE])
        elif self._editor.can.configuration:
            self._editor.spawn(self._fetch_settings())

    async def _fetch_settings(self) -> None:
        params = types.ConfigurationParams([types.ConfigurationItem(section=SOURCE)])
        if sections := await self._editor.ask(self._server.workspace_configuration_async(params)):
            self._apply_settings(sections[0])

    def _apply_settings(self, section: object) -> None:
        old = self._editor.settings
        try:
            base = read_editor_settings(self._server.options, EditorSettings())
            self._editor.settings = read_editor_settings(section, base)
        except AnalysisError as error:
            self._editor.complain_once(str(error))
        if self._editor.settings.lens is not old.lens:
            self._editor.spawn(self._publisher.refresh_lenses())
        if self._editor.settings.compare_with_head != old.compare_with_head:
            self._checker.compare_again()

    async def _register(self) -> None:
        wanted: dict[str, object] = {}
        if self._editor.can.watches_files:
            watched = types.DidChangeWatchedFilesRegistrationOptions(WATCHERS)
            wanted[types.WORKSPACE_DID_CHANGE_WATCHED_FILES] = watched
        if self._editor.can.registers_configuration:
            wanted[types.WORKSPACE_DID_CHANGE_CONFIGURATION] = None
        registrations = [types.Registration(str(uuid.uuid4()), *each) for each in wanted.items()]
        if registrations:
            params = types.RegistrationParams(registrations)
            await self._editor.ask(self._server.client_register_capability_async(params))
