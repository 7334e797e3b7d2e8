"""A fix as an edit that fits the files as the editor has them now."""

from pathlib import Path
from typing import TypeAlias

from lsprotocol import types

from provekit_lsp.results.reports import FileChange, Fix
from provekit_lsp.server.abilities import Abilities
from provekit_lsp.server.display.drift import Drift
from provekit_lsp.server.display.text import Text
from provekit_lsp.server.documents import Documents, saved_data

_Step: TypeAlias = types.CreateFile | types.TextDocumentEdit


def workspace_edit(
    fix: Fix, root: Path, documents: Documents, can: Abilities
) -> types.WorkspaceEdit | None:
    """None if the code that it changes was edited since, or if the client could not apply it."""
    steps: list[_Step] = []
    for change in fix.changes:
        more = _steps(change, root / change.path, documents, can)
        if more is None:
            return None
        steps += more
    if can.versioned_edits:
        return types.WorkspaceEdit(document_changes=steps)
    changes = {
        step.text_document.uri: [edit for edit in step.edits if isinstance(edit, types.TextEdit)]
        for step in steps
        if isinstance(step, types.TextDocumentEdit)
    }
    return types.WorkspaceEdit(changes=changes)


def _steps(
    change: FileChange, path: Path, documents: Documents, can: Abilities
) -> list[_Step] | None:
    document, uri = documents.at(path), documents.uri_of(path)
    text = document.text if document and document.text else _saved_text(path, can)
    creation: list[_Step] = []
    if change.text is None:
        if path.exists() or text or not (can.creates_files and can.versioned_edits):
            return None
        creation, text = [types.CreateFile(uri=uri)], Text("", can.encoding)
    edits = _text_edits(change, text) if text else None
    if edits is None:
        return None
    version = document.version if document else None
    identifier = types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=version)
    return [*creation, types.TextDocumentEdit(identifier, edits)]


def _text_edits(change: FileChange, text: Text) -> list[types.TextEdit] | None:
    drift = Drift(change.text or b"", text.data)
    edits = []
    for edit in change.edits:
        span = drift.follow_intact(edit.span)
        if span is None:
            return None
        edits.append(types.TextEdit(text.range(span), edit.text.replace("\n", text.line_end)))
    return edits


def _saved_text(path: Path, can: Abilities) -> Text | None:
    data = saved_data(path)
    if data is None:
        return None
    line_end = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
    return Text(data.decode().replace("\n", line_end), can.encoding)
