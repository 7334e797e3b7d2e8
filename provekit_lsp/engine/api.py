"""Checks files, and runs jobs on them in workers.

Paths that come in are absolute, or relative to the working directory. Each file finds its own
project and settings. Every method may be called from any thread, and none waits for a worker.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import Any, Self, TypeVar

from provekit_lsp.engine import jobs
from provekit_lsp.engine.cache.store import Store
from provekit_lsp.engine.dependencies import Dependencies
from provekit_lsp.engine.files.snapshot import Snapshot
from provekit_lsp.engine.jobs import Job, job, run_job
from provekit_lsp.engine.omissions import find_omissions
from provekit_lsp.engine.pipeline import Batch, FileCheck, Review
from provekit_lsp.engine.settings.user import UserSettings, load_user_settings
from provekit_lsp.engine.tasks import Priority, Task, gather
from provekit_lsp.engine.workers.host import Host, Session
from provekit_lsp.engine.workers.messages import Activity, Failure
from provekit_lsp.engine.workers.pool import Pool
from provekit_lsp.engine.workers.process import Worker
from provekit_lsp.engine.workspace import (
    Workspace,
    Workspaces,
    absolute,
    require_language,
    untitled_path,
)
from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.source import Ref
from provekit_lsp.results.reports import (
    CacheInfo,
    FileReport,
    Notice,
    NoticeKind,
    ReportedCheck,
    Stage,
)

T = TypeVar("T")

_JOB_SECONDS = 60.0


class Engine:
    """Owns the workers and the cache. Close it, or use it in a `with` block."""

    def __init__(
        self,
        user: UserSettings | None = None,
        *,
        folders: Iterable[Path] = (),
        on_notice: Callable[[Notice], None] | None = None,
    ) -> None:
        """`folders` are the roots for files that belong to no project. Nothing starts yet."""
        self.user = user or load_user_settings()
        self._on_notice = on_notice
        self._notices: dict[str, Notice] = {}
        self._workspaces = Workspaces(folders)
        self._pool = Pool(self.user.jobs)
        self._store = self._open_store()
        self._dependencies = Dependencies()
        self._overran: dict[Path, dict[Activity, Failure]] = {}
        self._serials = count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.close()
        self._store.close()

    def reconfigure(self, user: UserSettings, folders: Iterable[Path]) -> None:
        old, self.user = self.user, user
        self._workspaces.open(folders)
        self._pool.resize(user.jobs)
        cache_settings = attrgetter("cache", "cache_dir", "cache_size")
        if cache_settings(old) != cache_settings(user):
            self._store.close()
            self._store = self._open_store()

    def warm_up(self) -> None:
        """Prepare for an editor: start a worker, and keep it free of background work."""
        self._pool.for_editor = True
        self.run(jobs.warm_up, untitled_path("warm", ""))

    def workspace(self, path: Path) -> Workspace:
        return self._workspaces.of(path)

    def discover(self, paths: Iterable[Path]) -> list[Path]:
        return self._workspaces.discover(paths)

    def omissions(self, paths: Sequence[Path]) -> list[FileReport]:
        return find_omissions(self._workspaces, paths)

    def set_overlay(self, path: Path, text: str | None) -> None:
        """Use unsaved text in place of a file, or with None go back to the disk."""
        self._workspaces.set_overlay(path, text)

    def check(
        self,
        files: Iterable[Path],
        *,
        on_report: Callable[[FileReport], None] | None = None,
        staged: bool = True,
        previous: bytes | None = None,
        until: Stage = Stage.MODEL,
        priority: Priority = Priority.NORMAL,
        timeout: float | None = None,
        sources: Sources | None = None,
    ) -> Task[list[FileReport]]:
        """Give each file's last report, in the order of `files`.

        `on_report` is called on another thread as each stage ends. Unless `staged`, the solver's
        results wait for the runs, which saves some work. `timeout` is in seconds for each function.
        `sources` stand in for the disk, with paths from the project's root. Given the
        `previous` text of a file, empty if there was none, partial reports may come first.
        """
        wanted = list(dict.fromkeys(map(absolute, files)))
        for file in wanted:
            require_language(file)
        stages = self._stages(until, staged=staged and on_report is not None)
        review = self._review() if until is Stage.MODEL else None
        serial = next(self._serials)
        checks: dict[Path, FileCheck] = {}
        for workspace, members in self._workspaces.group(wanted):
            paths = [workspace.relative(file) for file in members]
            snapshot = Snapshot(sources) if sources else workspace.sources(paths)
            session = self._session(workspace, snapshot, timeout or workspace.settings.timeout)
            batch = Batch(
                session=session,
                pool=self._pool,
                dependencies=Dependencies() if sources else self._dependencies,
                overran=self._overran,
                stages=stages,
                priority=priority,
                previous=previous,
                on_report=on_report,
                review=review,
            )
            for file, path in zip(members, paths, strict=True):
                checks[file] = FileCheck(batch, path, (priority, serial, len(checks)))
        return gather([checks[file].start() for file in wanted])

    def dependants(self, changed: Iterable[Path], among: Iterable[Path]) -> Task[list[Path]]:
        """Those of `among`, other than the changed files, whose results the change can affect."""
        moved = set(map(absolute, changed))

        def find(workspace: Workspace, files: list[Path], worker: Worker) -> list[Path]:
            inside = {workspace.relative(it) for it in moved if it.is_relative_to(workspace.root)}
            paths = [workspace.relative(file) for file in files]
            host = Host(self._session(workspace, workspace.sources(paths), _JOB_SECONDS), worker)
            found = self._dependencies.affected(host, inside, paths) if inside else []
            return [workspace.root / path for path in found]

        groups = self._workspaces.group(set(map(absolute, among)) - moved)
        searches = [self._pool.submit(partial(find, *group), Priority.NORMAL) for group in groups]
        return gather(searches).map(lambda found: sorted(it for files in found for it in files))

    def smt_text(self, report: FileReport, ref: Ref, check: CheckId) -> Task[str]:
        return self.run_on(report, job(jobs.smt_text, ref, check))

    def rerun(self, report: FileReport, check: ReportedCheck) -> Task[str]:
        """Run a witness again, and say in a sentence what it did."""
        return self.run_on(report, job(jobs.rerun, check))

    def run(
        self,
        work: Job[T],
        file: Path,
        *,
        on_progress: Callable[[Any], None] | None = None,
        timeout: float = _JOB_SECONDS,
        priority: Priority = Priority.NORMAL,
        sources: Sources | None = None,
    ) -> Task[T]:
        """Run a job in a worker, with a `JobContext` for the file.

        The job is killed if `timeout` seconds pass without a sign of progress.
        """
        workspace = self.workspace(file)
        path = workspace.relative(file)
        snapshot = Snapshot(sources) if sources else workspace.sources([path])
        session = self._session(workspace, snapshot, timeout)
        return self._pool.submit(
            lambda worker: run_job(Host(session, worker, on_progress), work, path), priority
        )

    def cache_info(self) -> CacheInfo:
        return self._store.info()

    def clear_cache(self) -> None:
        self._store.clear()

    def worker_pids(self) -> list[int]:
        return self._pool.pids()

    def _review(self) -> Review | None:
        """The stage that follows the runs, if there is one."""
        return None

    def run_on(
        self, report: FileReport, work: Job[T], unsaved: Mapping[Path, bytes] = {}
    ) -> Task[T]:
        """Run a job on the text that a report was made from, whatever has been typed since."""
        workspace = self.workspace(report.file)
        inside = (file for file in unsaved if file.is_relative_to(workspace.root))
        texts = {workspace.relative(file): unsaved[file] for file in inside}
        sources = workspace.sources(texts=texts | {report.path: report.text})
        return self.run(work, report.file, priority=Priority.INTERACTIVE, sources=sources)

    def _session(self, workspace: Workspace, snapshot: Snapshot, timeout: float) -> Session:
        return Session(workspace, snapshot, self.user, self._store, timeout, self._notify)

    def _stages(self, until: Stage, *, staged: bool) -> tuple[Stage, ...]:
        if until is Stage.SOLVER or not self.user.replay:
            return (Stage.SOLVER,)
        return (Stage.SOLVER, Stage.RUNS) if staged else (Stage.RUNS,)

    def _open_store(self) -> Store:
        def warn(message: str) -> None:
            self._notify(Notice(NoticeKind.ENVIRONMENT, message))

        return Store(self.user.cache_dir, self.user.cache_size, enabled=self.user.cache, warn=warn)

    def _notify(self, notice: Notice) -> None:
        is_new = notice.message not in self._notices
        if (
            is_new
            and self._notices.setdefault(notice.message, notice) is notice
            and self._on_notice
        ):
            self._on_notice(notice)
