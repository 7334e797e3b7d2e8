"""Which files a change can affect."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from provekit_lsp.analysis.cache.traces import Trace
from provekit_lsp.analysis.checking.request import Reply
from provekit_lsp.analysis.files.snapshot import LISTING, Snapshot
from provekit_lsp.analysis.workers.host import Host

_JOBS = "provekit_lsp.analysis.checking.jobs"


@dataclass(frozen=True)
class _Reads:
    """`listing` is the digest of the list of files, if that was read."""

    paths: frozenset[str]
    listing: str
    scan: Trace


class Dependencies:
    """Remembers what each file's last check read. For any other file it follows the imports."""

    def __init__(self) -> None:
        self._known: dict[Path, _Reads] = {}
        self._unfinished: set[Path] = set()

    def begin(self, file: Path) -> None:
        """Until its check ends, a file may turn out to depend on anything."""
        self._unfinished.add(file)

    def note(self, reply: Reply, snapshot: Snapshot) -> None:
        self._unfinished.discard(reply.report.file)
        self._known.pop(reply.report.file, None)
        if reply.reads:
            listing = snapshot.digest(LISTING) if LISTING in reply.reads else ""
            self._known[reply.report.file] = _Reads(reply.reads, listing, reply.scan)

    def affected(self, host: Host, changed: Collection[str], among: Sequence[str]) -> list[str]:
        root = host.session.workspace.root
        unfinished = [path for path in among if root / path in self._unfinished]
        known = {path: self._known.get(root / path) for path in set(among).difference(unfinished)}
        unknown = [path for path, reads in known.items() if reads is None]
        graph = host.run(f"{_JOBS}:imports", unknown[0], unknown) if unknown else {}
        importers = _importers(graph, changed)
        return unfinished + [
            path
            for path, reads in known.items()
            if (path in importers if reads is None else _is_stale(host, path, reads, changed))
        ]


def _is_stale(host: Host, path: str, reads: _Reads, changed: Collection[str]) -> bool:
    if not reads.paths.isdisjoint(changed):
        return True
    if reads.listing and reads.listing != host.session.snapshot.digest(LISTING):
        return True
    return bool(reads.scan) and host.run(f"{_JOBS}:rescan", path, reads.scan) is None


def _importers(
    graph: Mapping[str, tuple[frozenset[str], frozenset[str]]], changed: Collection[str]
) -> set[str]:
    """Paths that were only tried count too, which finds the importers of a deleted file."""
    users: dict[str, list[str]] = {}
    for path, (imported, tried) in graph.items():
        for used in imported | tried.intersection(changed):
            users.setdefault(used, []).append(path)
    found: set[str] = set()
    pending = list(changed)
    while pending:
        fresh = set(users.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found
