"""A project as it stands now: its root, its settings, and its files with unsaved text on top."""

import os
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from provekit_lsp.engine.files.decoding import normalize_text
from provekit_lsp.engine.files.discovery import walk_project
from provekit_lsp.engine.files.disk import Disk
from provekit_lsp.engine.files.ignoring import ignores_of, match_patterns
from provekit_lsp.engine.files.roots import Root, find_root
from provekit_lsp.engine.files.snapshot import Snapshot
from provekit_lsp.engine.settings.project import Settings, load_settings
from provekit_lsp.errors import AnalysisError
from provekit_lsp.languages.language import LANGUAGES, Language, language_of

_UNTITLED = Path(os.path.abspath(os.sep), ".provekit-untitled")


def untitled_path(name: str, suffix: str) -> Path:
    """Where to put the overlay of a buffer that has no file. Nothing is ever written there."""
    return _UNTITLED / (re.sub(r"\W", "_", name) + suffix)


def absolute(path: Path) -> Path:
    """Links are left as they are, so that results name a file as the editor does."""
    return Path(os.path.abspath(path))


def require_language(file: Path) -> Language:
    language = language_of(file.name)
    if language is None:
        suffixes = ", ".join(suffix for each in LANGUAGES for suffix in each.suffixes)
        raise AnalysisError(f"{file}: ProveKit only checks files that end in {suffixes}.")
    return language


def _is_source(entry: Path) -> bool:
    return language_of(entry.name) is not None and not os.path.isdir(entry)


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: Settings
    lone: bool
    _disk: Disk
    _overlays: Mapping[Path, bytes]

    def relative(self, path: Path) -> str:
        return absolute(path).relative_to(self.root).as_posix()

    def includes(self, path: Path) -> bool:
        """Whether a check of the whole project would take this file."""
        if language_of(path.name) is None or not absolute(path).is_relative_to(self.root):
            return False
        relative = self.relative(path)
        hidden = ignores_of(self.root).hidden_part(relative, is_folder=False)
        return hidden is None and not self.excludes(relative)

    def excludes(self, path: str) -> bool:
        """An excluded file is not checked, but is still read for the files that use it."""
        return bool(match_patterns(self.settings.exclude, path))

    def sources(self, named: Iterable[str] = (), texts: Mapping[str, bytes] = {}) -> Snapshot:
        inside = (item for item in self._overlays.items() if item[0].is_relative_to(self.root))
        unsaved = {self.relative(file): text for file, text in inside}
        return Snapshot(_Saved(self), {**unsaved, **texts}, named, self._disk.words)


@dataclass(frozen=True)
class _Saved:
    workspace: Workspace

    def read(self, path: str) -> bytes | None:
        return self.workspace._disk.read(path)

    def paths(self) -> Sequence[str]:
        return self.workspace._disk.paths(packages_only=self.workspace.lone)


class Workspaces:
    """Finds each file's project afresh, so that new settings and markers take effect at once."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._lock = threading.Lock()
        self._overlays: dict[Path, bytes] = {}
        self._disks: dict[tuple[Path, str], Disk] = {}
        self.open(folders)

    def open(self, folders: Iterable[Path]) -> None:
        self._folders = tuple(map(absolute, folders))

    def set_overlay(self, path: Path, text: str | None) -> None:
        with self._lock:
            others = {file: old for file, old in self._overlays.items() if file != absolute(path)}
            new = {} if text is None else {absolute(path): normalize_text(text)}
            self._overlays = others | new

    def of(self, path: Path) -> Workspace:
        path = absolute(path)
        return self._at(find_root(path if os.path.isdir(path) else path.parent, self._folders))

    def group(self, files: Iterable[Path]) -> list[tuple[Workspace, list[Path]]]:
        roots: dict[Path, Root] = {}
        groups: dict[Root, list[Path]] = {}
        for file in map(absolute, files):
            if file.parent not in roots:
                roots[file.parent] = find_root(file.parent, self._folders)
            groups.setdefault(roots[file.parent], []).append(file)
        return [(self._at(root), members) for root, members in groups.items()]

    def discover(self, paths: Iterable[Path]) -> list[Path]:
        """The files under these folders. A file that is named itself is always taken."""
        found: set[Path] = set()
        for path in paths:
            if os.path.isdir(path):
                found.update(filter(_is_source, self.entries_under(path)))
            elif os.path.exists(path):
                require_language(path)
                found.add(absolute(path))
            else:
                raise AnalysisError(f"{path}: no such file or folder.")
        return sorted(found)

    def entries_under(self, folder: Path) -> Iterable[Path]:
        """What `walk_project` gives, less what is excluded."""
        folder = absolute(folder)
        if not os.access(folder, os.R_OK | os.X_OK):
            raise AnalysisError(f"{folder}: permission denied.")
        with self._lock:
            self._folders = tuple(dict.fromkeys((*self._folders, folder)))
        outer = self.of(folder)
        start = "" if folder == outer.root else outer.relative(folder)
        paths = filterfalse(outer.excludes, walk_project(ignores_of(outer.root), start))
        # A folder further down may be a project with excludes of its own.
        for inner, files in self.group(outer.root / path for path in paths):
            yield from (file for file in files if not inner.excludes(inner.relative(file)))

    def _at(self, root: Root) -> Workspace:
        disk = self._disks.setdefault((root.path, root.only), Disk(root.path, root.only))
        return Workspace(root.path, load_settings(root.path), root.lone, disk, self._overlays)
