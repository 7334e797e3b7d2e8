"""One unchanging view of a project, which every job of a check shares."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from itertools import count

from provekit_lsp.analysis.files.decoding import Unreadable
from provekit_lsp.languages.language import language_of
from provekit_lsp.languages.protocol import Sources

LISTING = "/"
"""Stands for the list of files among the paths that a result was read from."""

_serials = count()


class Snapshot:
    """Gives each file as it was when first asked for. To an import, an unreadable one is absent.

    `texts` replace files, and `named` are listed even if the project ignores them.
    """

    def __init__(
        self, base: Sources, texts: Mapping[str, bytes] | None = None, named: Iterable[str] = ()
    ) -> None:
        self.serial = next(_serials)
        self._base = base
        self._texts: dict[str, bytes | Unreadable | None] = dict(texts or {})
        self._named = {path for path in (*self._texts, *named) if language_of(path)}
        self._digests: dict[str, str] = {}
        self._paths: tuple[str, ...] | None = None

    def read(self, path: str) -> bytes | None:
        text = self.load(path)
        return None if isinstance(text, Unreadable) else text

    def load(self, path: str) -> bytes | Unreadable | None:
        # `setdefault` lets the first of two racing threads decide what the file holds.
        if path not in self._texts:
            try:
                self._texts.setdefault(path, self._base.read(path))
            except Unreadable as error:
                self._texts.setdefault(path, error.with_traceback(None))
        return self._texts[path]

    def paths(self) -> Sequence[str]:
        if self._paths is None:
            listed = set(self._base.paths())
            listed.update(path for path in self._named - listed if self.read(path) is not None)
            self._paths = self._paths or tuple(sorted(listed))
        return self._paths

    def digest(self, path: str) -> str:
        """A hash of a file or of `LISTING`. It is empty for a file that is not there."""
        if path not in self._digests:
            listing = path == LISTING
            text = ascii(self.paths()).encode() if listing else self.read(path)
            self._digests[path] = "" if text is None else blake2b(text, digest_size=16).hexdigest()
        return self._digests[path]
