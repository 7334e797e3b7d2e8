"""Whole reports, so that checking an unchanged file needs no parser and no worker."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

from provekit_lsp.analysis.cache.traces import Trace
from provekit_lsp.analysis.cache.version import engine_digest
from provekit_lsp.analysis.checking.request import Reply
from provekit_lsp.analysis.reports import FileReport, FunctionReport, Notice, Stage
from provekit_lsp.analysis.workers.host import Host, Session
from provekit_lsp.ir.codec import CodecError, decode, encode
from provekit_lsp.ir.digest import digest

T = TypeVar("T")

Digests: TypeAlias = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class _Stored:
    """`scanned` is the key of the digests that `scan` was read from. Many files share those."""

    reads: Digests
    scan: Trace
    scanned: str
    functions: tuple[FunctionReport, ...]
    notices: tuple[Notice, ...]


class FileCache:
    """The stored reports, held against one snapshot."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._scan_keys: dict[frozenset[str], str] = {}
        self._scans_hold: dict[str, bool] = {"": True}

    def find(self, blank: FileReport, host: Host) -> Reply | None:
        """Fill in a report of the same file and stage. Only a changed scan calls the worker."""
        stored = self._load(self._key(blank), _Stored)
        if stored is None or not self._unchanged(stored.reads):
            return None
        if not self._scan_holds(stored.scanned):
            scanned = host.run(
                "provekit_lsp.analysis.checking.jobs:rescan", blank.path, stored.scan
            )
            if scanned is None:
                return None
            renewed = replace(stored, scanned=self._keep_scan(scanned))
            self._session.store.put(self._key(blank), encode(renewed))
        report = replace(blank, functions=stored.functions, notices=stored.notices)
        return Reply(report, frozenset(path for path, _ in stored.reads), stored.scan)

    def keep(self, reply: Reply) -> None:
        report, reads = reply.report, self._digests(reply.reads)
        scanned = self._keep_scan(reply.scanned) if reply.scan else ""
        stored = _Stored(reads, reply.scan, scanned, report.functions, report.notices)
        self._session.store.put(self._key(report), encode(stored))

    def _key(self, report: FileReport) -> str:
        session = self._session
        text, settings = session.snapshot.digest(report.path), session.workspace.settings
        runs = report.stage > Stage.SOLVER and session.user.run_conditions(report.root)
        return digest(engine_digest(), "file", report.path, text, settings, runs)

    def _scan_holds(self, key: str) -> bool:
        if key not in self._scans_hold:
            digests = self._load(key, tuple)
            self._scans_hold[key] = digests is not None and self._unchanged(digests)
        return self._scans_hold[key]

    def _keep_scan(self, paths: frozenset[str]) -> str:
        if paths not in self._scan_keys:
            digests = self._digests(paths)
            self._session.store.put(key := digest("scan", digests), encode(digests))
            self._scan_keys[paths] = key
        return self._scan_keys[paths]

    def _digests(self, paths: frozenset[str]) -> Digests:
        return tuple((path, self._session.snapshot.digest(path)) for path in sorted(paths))

    def _unchanged(self, digests: Digests) -> bool:
        return all(self._session.snapshot.digest(path) == was for path, was in digests)

    def _load(self, key: str, kind: type[T]) -> T | None:
        data = self._session.store.get(key)
        with suppress(CodecError):
            if data is not None and isinstance(value := decode(data), kind):
                return value
        return None
