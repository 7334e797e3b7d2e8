"""Whole reports, so that checking an unchanged file needs no parser and no worker."""

from contextlib import suppress
from dataclasses import dataclass, replace

from provekit_lsp.engine.checking.request import Reply
from provekit_lsp.engine.files.snapshot import Digests
from provekit_lsp.engine.workers.host import Session
from provekit_lsp.ir.codec import CodecError, decode, encode
from provekit_lsp.ir.digest import digest
from provekit_lsp.results.reports import FileReport, FunctionReport, Notice, Stage
from provekit_lsp.runs.evidence.observations import observed_stamp


@dataclass(frozen=True)
class _Stored:
    reads: Digests
    functions: tuple[FunctionReport, ...]
    notices: tuple[Notice, ...]


def find_report(session: Session, blank: FileReport) -> Reply | None:
    """Fill in a report of the same file and stage, if all that it read is as it was."""
    data = session.store.get(_key(session, blank))
    with suppress(CodecError):
        stored = data and decode(data)
        if isinstance(stored, _Stored) and session.snapshot.matches(stored.reads):
            report = replace(blank, functions=stored.functions, notices=stored.notices)
            return Reply(report, frozenset(read for read, _ in stored.reads))
    return None


def keep_report(session: Session, reply: Reply) -> None:
    report = reply.report
    stored = _Stored(session.snapshot.digests(reply.reads), report.functions, report.notices)
    session.store.put(_key(session, report), encode(stored))


def _key(session: Session, report: FileReport) -> str:
    user, root, path = session.user, report.root, report.path
    runs = observed_stamp(user.cache_dir, root, path) if report.stage > Stage.SOLVER else None
    text, installed = session.snapshot.digest(("read", path)), session.run_conditions
    return digest(session.file_salt, path, text, installed, report.stage > Stage.SOLVER, runs)
