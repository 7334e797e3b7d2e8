"""The code action that takes away the mark of a falsified function."""

from lsprotocol import types

from provekit_lsp.server.abilities import Abilities
from provekit_lsp.server.documents import Document
from provekit_lsp.server.names import Command
from provekit_lsp.server.targets import target_argument

_KIND = types.CodeActionKind.QuickFix


def dismissals(
    document: Document, params: types.CodeActionParams, can: Abilities
) -> list[types.CodeAction | types.Command]:
    view, only = document.view, params.context.only
    function = view.function_named_on(view.text.span(params.range)) if view else None
    if function is None or not document.kill_of(function) or (only and _KIND not in only):
        return []
    title = "Dismiss what Falsify found"
    argument = target_argument(document.uri, function.report.ref.name)
    command = types.Command(title=title, command=Command.DISMISS.value, arguments=[argument])
    if not can.action_literals:
        return [command]
    return [types.CodeAction(title=title, kind=_KIND, command=command)]
