"""Where a project's npm packages are installed."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_NAME = "node_modules"
_WORKSPACE_DEPTH = 2


@dataclass(frozen=True, slots=True)
class NodeModules:
    """`folder` serves the project's files under `owner`. `stamp` changes with its packages."""

    owner: str
    folder: str
    stamp: int


def find_node_modules(root: Path) -> tuple[NodeModules, ...]:
    """Those of the workspaces come before the project's, and then come those above it."""
    owners = [(path.relative_to(root).as_posix() + "/", path) for path in _workspaces(root, 1)]
    found = []
    for owner, path in (*owners, *(("", each) for each in (root, *root.parents))):
        with suppress(OSError):
            folder = (path / _NAME).resolve(strict=True)
            # Runs may read this folder, so a link must not lead to just any other.
            if folder.name == _NAME:
                found.append(NodeModules(owner, str(folder), folder.stat().st_mtime_ns))
    return tuple(found)


def _workspaces(folder: Path, depth: int) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = sorted(each.name for each in entries if each.is_dir(follow_symlinks=False))
    except OSError:
        return []
    inner = [folder / name for name in names if name != _NAME and not name.startswith(".")]
    deeper = (_workspaces(each, depth + 1) for each in inner if depth < _WORKSPACE_DEPTH)
    own = (each for each in inner if os.path.lexists(each / _NAME))
    return [*(path for paths in deeper for path in paths), *own]
