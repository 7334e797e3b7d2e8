"""The way of one file through the stages, as the main process drives it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from provekit_lsp.engine.cache.files import find_report, keep_report
from provekit_lsp.engine.checking.request import Reply, Request
from provekit_lsp.engine.dependencies import Dependencies
from provekit_lsp.engine.files.decoding import TooLarge, Unreadable
from provekit_lsp.engine.files.generated import reason_to_skip
from provekit_lsp.engine.preparation import sandbox_build
from provekit_lsp.engine.tasks import Priority, Task
from provekit_lsp.engine.workers.host import Session
from provekit_lsp.engine.workers.messages import Activity, Failure
from provekit_lsp.engine.workers.pool import Pool
from provekit_lsp.engine.workers.process import Worker
from provekit_lsp.engine.workers.supervision import Supervisor
from provekit_lsp.engine.workspace import require_language
from provekit_lsp.errors import JobCrashError, JobTimeoutError
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.language import PYTHON
from provekit_lsp.results.reports import FileReport, Notice, NoticeKind, Stage, Status

_RETIRING_BYTES = {Priority.INTERACTIVE: 400 * 2**20, Priority.BACKGROUND: 150 * 2**20}
"""A restart loses all that is loaded, which a save needs again and a closed file does not."""


@dataclass(frozen=True)
class Batch:
    """What the files of one project share in one check.

    `stages` are those that workers do. `overran` holds the timeouts of each file's last check.
    """

    session: Session
    pool: Pool
    dependencies: Dependencies
    overran: dict[Path, dict[Activity, Failure]]
    stages: tuple[Stage, ...]
    priority: Priority
    previous: bytes | None
    on_report: Callable[[FileReport], None] | None
    review: "Review | None"


class FileCheck:
    """`task` gives the last report. `rank` orders it among the work of the same priority."""

    def __init__(self, batch: Batch, path: str, rank: tuple[int, ...]) -> None:
        self.batch = batch
        self.path = path
        self.task: Task[FileReport] = Task()
        self._file = batch.session.workspace.root / path
        self._rank = rank
        self._solved: set[Ref] = set()

    def start(self) -> Task[FileReport]:
        self.batch.dependencies.begin(self._file)
        self._submit(self._first_stage, self.batch.priority)
        return self.task

    def recheck(self, advice: Mapping[Ref, Advice]) -> Task[FileReport]:
        request = Request(self.batch.stages[-1], advice=advice)
        solving = self.batch.pool.submit(partial(self._solve, request), Priority.BACKGROUND)
        return solving.map(lambda reply: self._stamped(reply.report))

    def _submit(self, stage: Callable[[Worker], None], priority: Priority) -> None:
        self.task.follow(self.batch.pool.submit(stage, priority, self._rank), lambda _: None)

    def _first_stage(self, worker: Worker) -> None:
        blank = self._blank()
        if blank.notices:
            self.batch.dependencies.note(Reply(blank), self.batch.session.snapshot)
            self._deliver(blank)
            self.task.finish(blank)
        elif known := find_report(self.batch.session, blank):
            self._conclude(known)
        elif len(self.batch.stages) > 1 or self._overran_before() or self._sandbox_build():
            self._solver_first(worker)
        else:
            self._last_stage(worker, self.batch.previous)

    def _solver_first(self, worker: Worker) -> None:
        """Functions that overran last time are only tried again once the others have been shown."""
        session = self.batch.session
        if overran := self._overran_before():
            session = replace(session, failures=dict(overran))
        request = self._request(Stage.SOLVER, final=False, previous=self.batch.previous)
        may_run = len(self.batch.stages) > 1 and not self._sandbox_build()
        request = replace(request, may_run_edited=may_run)
        reply = self._solve(request, worker, session)
        self._publish(reply, final=False)
        for_editor = self.batch.pool.for_editor
        is_split = for_editor and reply.has_some_runs and not overran
        stage = self._new_runs_first if is_split else self._last_stage
        priority = Priority.BACKGROUND if for_editor else self.batch.priority
        if build := self._sandbox_build():
            self.task.follow(build, lambda _: self._submit(stage, priority))
        else:
            self._submit(stage, priority)

    def _sandbox_build(self) -> Task[None] | None:
        is_run = (
            self.batch.stages[-1] is not Stage.SOLVER and require_language(self._file) is PYTHON
        )
        return sandbox_build(self.batch.session) if is_run else None

    def _overran_before(self) -> dict[Activity, Failure]:
        return self.batch.overran.get(self._file, {}) if self.batch.pool.for_editor else {}

    def _new_runs_first(self, worker: Worker) -> None:
        """The edited function's runs are shown before those of its neighbours are renewed."""
        request = self._request(Stage.RUNS, final=False, previous=self.batch.previous)
        self._publish(self._solve(request, worker), final=False)
        self._last_stage(worker)

    def _last_stage(self, worker: Worker, previous: bytes | None = None) -> None:
        reply = self._solve(self._request(self.batch.stages[-1], previous=previous), worker)
        failures = self.batch.session.failures.copy().items()
        overran = {what: why for what, why in failures if why.status is Status.TIMEOUT}
        self.batch.overran[self._file] = {} if reply.repeatable else overran
        self._conclude(reply, keep=reply.repeatable)

    def _request(
        self, stage: Stage, *, final: bool = True, previous: bytes | None = None
    ) -> Request:
        shown = self.batch.previous
        return Request(
            stage, final, previous=previous, gradual=shown is not None, is_after_edit=bool(shown)
        )

    def _conclude(self, reply: Reply, *, keep: bool = False) -> None:
        review = self.batch.review
        if not self.task.done():
            self.batch.dependencies.note(reply, self.batch.session.snapshot)
        report = self._publish(reply, final=review is None)
        if keep:
            keep_report(self.batch.session, reply)
        self.batch.session.store.flush()
        if review is None:
            self.task.finish(report)
        else:
            self.task.follow(review(self, report), self._finish_review)

    def _finish_review(self, report: FileReport) -> None:
        report = replace(report, stage=Stage.MODEL, final=True)
        self._deliver(report)
        self.batch.session.store.flush()
        self.task.finish(report)

    def _publish(self, reply: Reply, *, final: bool) -> FileReport:
        report = replace(self._stamped(reply.report), final=final)
        self._deliver(report)
        return report

    def _deliver(self, report: FileReport) -> None:
        if self.batch.on_report is not None and not self.task.done():
            self.batch.on_report(report)

    def _stamped(self, report: FileReport) -> FileReport:
        """Only the main process knows which proofs were solved in this check, by any worker."""
        functions = (
            replace(each, cached=False) if each.ref in self._solved else each
            for each in report.functions
        )
        return replace(report, functions=tuple(functions))

    def _blank(self, *notices: Notice) -> FileReport:
        """A report without results. If the file is not to be checked, a notice says why."""
        session = self.batch.session
        root, text = session.workspace.root, session.snapshot.load(self.path)
        refusal = _refusal(self.path, text)
        return FileReport(
            root=root,
            path=self.path,
            language=require_language(self._file).name,
            text=text if isinstance(text, bytes) else b"",
            stage=self.batch.stages[-1],
            notices=(refusal,) if refusal else notices,
        )

    def _solve(self, request: Request, worker: Worker, session: Session | None = None) -> Reply:
        worker.retiring_bytes = _RETIRING_BYTES.get(self.batch.priority, worker.retiring_bytes)
        supervisor = Supervisor(session or self.batch.session, self.batch.pool, self.path, request)
        try:
            return supervisor.report(worker, self._deliver)
        except (JobCrashError, JobTimeoutError) as error:
            return Reply(self._blank(_file_failure(error)), repeatable=False)
        finally:
            self._solved |= supervisor.solved


Review: TypeAlias = Callable[[FileCheck, FileReport], Task[FileReport]]


def _file_failure(error: Exception) -> Notice:
    if isinstance(error, JobTimeoutError):
        return Notice(NoticeKind.TIMEOUT, f"This file was not checked: {error}.")
    message = f"This file was not checked: ProveKit failed on it: {error}."
    return Notice(NoticeKind.INTERNAL_ERROR, message, unread=True)


def _refusal(path: str, text: bytes | Unreadable | None) -> Notice | None:
    if isinstance(text, bytes):
        reason, kind = reason_to_skip(path, text), NoticeKind.SKIPPED
    else:
        reason = str(text or "it does not exist")
        kind = NoticeKind.SKIPPED if isinstance(text, TooLarge) else NoticeKind.UNREADABLE
    unread = not isinstance(text, bytes)
    return Notice(kind, f"This file was not checked: {reason}.", unread=unread) if reason else None
