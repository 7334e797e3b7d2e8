"""Which files a change can affect."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from provekit_lsp.engine.checking.request import Reply
from provekit_lsp.engine.files.snapshot import Digests, Snapshot
from provekit_lsp.engine.jobs import imports, job, run_job
from provekit_lsp.engine.workers.host import Host


class Dependencies:
    """Remembers what each file's last check read. For any other file it follows the imports."""

    def __init__(self) -> None:
        self._known: dict[Path, Digests] = {}
        self._unfinished: set[Path] = set()

    def begin(self, file: Path) -> None:
        """Until its check ends, a file may turn out to depend on anything."""
        self._unfinished.add(file)

    def note(self, reply: Reply, snapshot: Snapshot) -> None:
        self._known[reply.report.file] = snapshot.digests(reply.reads)
        self._unfinished.discard(reply.report.file)

    def affected(self, host: Host, changed: Collection[str], among: Sequence[str]) -> list[str]:
        root, snapshot = host.session.workspace.root, host.session.snapshot
        found, unknown = [], []
        for path in among:
            reads = self._known.get(root / path)
            if root / path in self._unfinished or (reads and _is_stale(reads, snapshot, changed)):
                found.append(path)
            elif reads is None:
                unknown.append(path)
        graph = run_job(host, job(imports, unknown), unknown[0]) if unknown else {}
        return found + list(_importers(graph, changed).intersection(unknown))


def _is_stale(reads: Digests, snapshot: Snapshot, changed: Collection[str]) -> bool:
    touched = any(method == "read" and path in changed for (method, path), _ in reads)
    return touched or not snapshot.matches(reads)


def _importers(graph: Mapping[str, frozenset[str]], changed: Collection[str]) -> set[str]:
    users: dict[str, list[str]] = {}
    for path, imported in graph.items():
        for used in imported:
            users.setdefault(used, []).append(path)
    found: set[str] = set()
    pending = list(changed)
    while pending:
        fresh = set(users.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found
