"""What a check of some paths cannot read, apart from the source files themselves."""

import os
from collections.abc import Sequence
from pathlib import Path

from provekit_lsp.engine.workspace import Workspace, Workspaces, absolute
from provekit_lsp.environment.node_imports import Resolver
from provekit_lsp.languages.language import TYPESCRIPT, language_of
from provekit_lsp.results.reports import FileReport, Notice, NoticeKind


def find_omissions(workspaces: Workspaces, paths: Sequence[Path]) -> list[FileReport]:
    """Reports that have a notice and no language."""
    entries = {
        entry
        for path in paths
        for entry in (workspaces.entries_under(path) if os.path.isdir(path) else [absolute(path)])
    }
    return [
        FileReport(root=workspace.root, path=path, language="", notices=(notice,))
        for workspace, members in workspaces.group(entries)
        for path, notice in sorted(_notices(workspace, members).items())
        if not workspace.excludes(path)
    ]


def _notices(workspace: Workspace, entries: Sequence[Path]) -> dict[str, Notice]:
    resolver, notices = Resolver(workspace.sources()), {}
    for entry in entries:
        path = workspace.relative(entry)
        if os.path.isdir(entry):
            message = "This folder was not checked: it cannot be read."
            notices[path] = Notice(NoticeKind.UNREADABLE, message, unread=True)
        elif language_of(path) is None:
            message = f"This file was not checked: ProveKit does not read {entry.suffix} files."
            notices[path] = Notice(NoticeKind.SKIPPED, message)
        elif language_of(path) is TYPESCRIPT:
            for config, problem in resolver.broken_configs(path).items():
                message = f"Imports that rest on this file were not followed: {problem}."
                notices[config] = Notice(NoticeKind.UNREADABLE, message, unread=True)
    return notices
