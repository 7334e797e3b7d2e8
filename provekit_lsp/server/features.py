"""Every message that the server answers, and who handles it."""

from collections.abc import Sequence
from typing import Any

from lsprotocol import types

from provekit_lsp.server.lifetime import Server
from provekit_lsp.server.names import Command

_ACTIONS = types.CodeActionOptions(
    code_action_kinds=[types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite],
    resolve_provider=True,
)
_ANY_FILE = types.FileOperationRegistrationOptions(
    filters=[types.FileOperationFilter(scheme="file", pattern=types.FileOperationPattern("**/*"))]
)


def create_server() -> Server:
    server = Server()
    _register_lifetime(server)
    _register_documents(server)
    _register_workspace(server)
    _register_requests(server)
    for command in Command:
        _register_command(server, command)
    return server


def _register_lifetime(server: Server) -> None:
    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.begin(params)

    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        server.session.start()

    @server.feature(types.SHUTDOWN)
    def shutdown(_: None) -> None:
        server.session.close()

    @server.feature(types.EXIT)
    def exit_(_: None) -> None:
        server.leave()


def _register_documents(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.session.opened(params.text_document)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        uri, version = params.text_document.uri, params.text_document.version
        server.session.editing.changed(uri, version, server.workspace.get_text_document(uri).source)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        server.session.editing.saved(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.session.editing.closed(params.text_document.uri)


def _register_workspace(server: Server) -> None:
    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def configured(params: types.DidChangeConfigurationParams) -> None:
        server.session.settings_changed(params.settings)

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(_: types.DidChangeWorkspaceFoldersParams) -> None:
        server.session.project.folders_changed()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(params: types.DidChangeWatchedFilesParams) -> None:
        for change in params.changes:
            server.session.project.file_changed(change.uri, change.type)

    @server.feature(types.WORKSPACE_DID_RENAME_FILES, _ANY_FILE)
    def renamed(params: types.RenameFilesParams) -> None:
        for file in params.files:
            server.session.project.file_changed(file.old_uri, types.FileChangeType.Deleted)
            server.session.project.file_changed(file.new_uri, types.FileChangeType.Created)

    @server.feature(types.WORKSPACE_DID_DELETE_FILES, _ANY_FILE)
    def deleted(params: types.DeleteFilesParams) -> None:
        for file in params.files:
            server.session.project.file_changed(file.uri, types.FileChangeType.Deleted)


def _register_requests(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        return server.session.hover(params)

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def lenses(params: types.CodeLensParams) -> Sequence[object]:
        return server.session.lenses(params)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, _ACTIONS)
    async def actions(params: types.CodeActionParams) -> Sequence[types.CodeAction | types.Command]:
        return await server.session.code_actions(params)

    @server.feature(types.CODE_ACTION_RESOLVE)
    def resolve(action: types.CodeAction) -> types.CodeAction:
        return server.session.actions.resolve(action)


def _register_command(server: Server, command: Command) -> None:
    @server.command(command.value)
    async def execute(*arguments: Any) -> str | None:
        return await server.session.commands.execute(command, arguments)
