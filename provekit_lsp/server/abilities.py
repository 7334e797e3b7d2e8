"""What the client has declared that it can do."""

from dataclasses import dataclass
from typing import Any

from lsprotocol import types

from provekit_lsp.results.positions import Encoding
from provekit_lsp.server.names import SOURCE


@dataclass(frozen=True, slots=True, kw_only=True)
class Abilities:
    encoding: Encoding
    markdown_hover: bool
    related_information: bool
    code_description: bool
    unnecessary_tag: bool
    lens_refresh: bool
    action_literals: bool
    preferred_actions: bool
    resolves_edits: bool
    applies_edits: bool
    versioned_edits: bool
    creates_files: bool
    configuration: bool
    registers_configuration: bool
    watches_files: bool
    progress: bool
    shows_documents: bool
    status: bool
    shows_text: bool
    command_links: bool


def read_abilities(declared: types.ClientCapabilities, encoding: str) -> Abilities:
    def value(path: str) -> Any:
        found: object = declared
        for name in path.split("."):
            found = getattr(found, name, None)
        return found

    def has(path: str) -> bool:
        return bool(value(path))

    def lists(path: str, item: object) -> bool:
        return item in (value(path) or ())

    diagnostics, actions = "text_document.publish_diagnostics", "text_document.code_action"
    # The formats come in the client's order of preference.
    hover_formats = value("text_document.hover.content_format") or [types.MarkupKind.PlainText]
    versioned_edits = has("workspace.workspace_edit.document_changes")
    operations = "workspace.workspace_edit.resource_operations"
    extensions = _table(_table(declared.experimental).get(SOURCE))
    return Abilities(
        encoding=types.PositionEncodingKind(encoding).value,
        markdown_hover=hover_formats[0] == types.MarkupKind.Markdown,
        related_information=has(f"{diagnostics}.related_information"),
        code_description=has(f"{diagnostics}.code_description_support"),
        unnecessary_tag=lists(
            f"{diagnostics}.tag_support.value_set", types.DiagnosticTag.Unnecessary
        ),
        lens_refresh=has("workspace.code_lens.refresh_support"),
        action_literals=has(f"{actions}.code_action_literal_support"),
        preferred_actions=has(f"{actions}.is_preferred_support"),
        resolves_edits=has(f"{actions}.data_support")
        and lists(f"{actions}.resolve_support.properties", "edit"),
        applies_edits=has("workspace.apply_edit"),
        versioned_edits=versioned_edits,
        creates_files=lists(operations, types.ResourceOperationKind.Create),
        configuration=has("workspace.configuration"),
        registers_configuration=has("workspace.did_change_configuration.dynamic_registration"),
        watches_files=has("workspace.did_change_watched_files.dynamic_registration"),
        progress=has("window.work_done_progress"),
        shows_documents=has("window.show_document.support"),
        status=extensions.get("status") is True,
        shows_text=extensions.get("showText") is True,
        command_links=extensions.get("commandLinks") is True,
    )


def _table(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}
