"""What the model's stage may use. It runs on a thread of the main process, and may block."""

from collections.abc import Mapping
from typing import TypeVar

from provekit_lsp.engine.jobs import Job, run_job
from provekit_lsp.engine.pipeline import FileCheck
from provekit_lsp.engine.tasks import Priority, Task
from provekit_lsp.engine.workers.host import Host
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.source import Ref
from provekit_lsp.results.reports import FileReport

T = TypeVar("T")


class ModelAccess:
    """After a cancellation, jobs raise `CancelledError`."""

    def __init__(self, check: FileCheck) -> None:
        self._check = check
        self._session = check.batch.session
        self.root = self._session.workspace.root

    def run(self, work: Job[T]) -> T:
        """Run a job in a worker, on the file as it was checked."""
        path, session = self._check.path, self._session
        task: Task[T] = self._check.batch.pool.submit(
            lambda worker: run_job(Host(session, worker), work, path), Priority.BACKGROUND
        )
        return self._await(task)

    def recheck(self, advice: Mapping[Ref, Advice]) -> FileReport:
        return self._await(self._check.recheck(advice))

    def cancelled(self) -> bool:
        return self._check.task.done()

    def _await(self, task: Task[T]) -> T:
        self._check.task.own(task)
        return task.result()
