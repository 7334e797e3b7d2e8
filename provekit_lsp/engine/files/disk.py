"""Reading files from the disk, and not again until they change."""

import errno
import os
import re
import stat
import time
from pathlib import Path

from provekit_lsp.engine.files.decoding import MAX_FILE_BYTES, TooLarge, Unreadable, normalize
from provekit_lsp.engine.files.discovery import source_files
from provekit_lsp.engine.files.ignoring import ignores_of
from provekit_lsp.engine.files.words import WordIndex

# Some file systems keep times to two seconds, so a younger file may change without a trace.
_SETTLED_NANOSECONDS = 2 * 10**9
# An import must not lead ProveKit to files outside the project.
_OUTSIDE = re.compile(r"^([A-Za-z]:)?[/\\]|(^|[/\\])\.\.([/\\]|$)")
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)


class Disk:
    """The files under one root, or under `only` one of its folders."""

    def __init__(self, root: Path, only: str = "") -> None:
        self._only = only
        self._root = str(root)
        self.words = WordIndex()
        self._known: dict[str, tuple[tuple[int, ...], bytes]] = {}

    def read(self, path: str) -> bytes | None:
        """The normalised text, or None if there is no such file. Raises `Unreadable`."""
        if _OUTSIDE.search(path) or (self._only and not path.startswith(self._only + "/")):
            return None
        try:
            return self._read(path, os.path.join(self._root, path))
        except ValueError:
            return None
        except OSError as error:
            self._known.pop(path, None)
            if error.errno in _ABSENT:
                return None
            raise Unreadable((error.strerror or str(error)).lower()) from None

    def paths(self, *, packages_only: bool) -> list[str]:
        ignores, packages_only = ignores_of(Path(self._root)), packages_only and not self._only
        return sorted(source_files(ignores, self._only, packages_only=packages_only))

    def _read(self, path: str, file: str) -> bytes | None:
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > MAX_FILE_BYTES:
            raise TooLarge
        stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        known = self._known.get(path)
        if known is not None and known[0] == stamp:
            return known[1]
        with open(file, "rb") as stream:
            text = normalize(path, stream.read(MAX_FILE_BYTES + 1))
        if time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) > _SETTLED_NANOSECONDS:
            self._known[path] = (stamp, text)
        return text
