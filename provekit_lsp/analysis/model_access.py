"""What the model's stage may use. It runs on a thread of the main process, and may block."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, TypeVar

from provekit_lsp.analysis.errors import describe_crash
from provekit_lsp.analysis.pipeline import FileCheck
from provekit_lsp.analysis.reports import FileReport, Notice, NoticeKind
from provekit_lsp.analysis.tasks import Priority, Task
from provekit_lsp.analysis.workers.host import Host
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.source import Ref
from provekit_lsp.llm.secrets import redact

if TYPE_CHECKING:
    from provekit_lsp.analysis.model.session import ModelSession

T = TypeVar("T")

_FILES_AT_ONCE = threading.Semaphore(4)


class ModelAccess:
    """After a cancellation, jobs raise `CancelledError`."""

    def __init__(self, check: FileCheck) -> None:
        self._check = check
        self._session = check.batch.session
        self.root = self._session.workspace.root

    def run(self, job: Callable[..., T], *arguments: object) -> T:
        """Call `job(context, *arguments)` in a worker, on the file as it was checked."""
        path, session = self._check.path, self._session
        task: Task[T] = self._check.batch.pool.submit(
            lambda worker: Host(session, worker).run(job, path, *arguments), Priority.BACKGROUND
        )
        return self._await(task)

    def recheck(self, advice: Mapping[Ref, Advice]) -> FileReport:
        return self._await(self._check.recheck(advice))

    def cancelled(self) -> bool:
        return self._check.task.done()

    def _await(self, task: Task[T]) -> T:
        self._check.task.own(task)
        return task.result()


def start_review(model: "ModelSession", check: FileCheck, report: FileReport) -> Task[FileReport]:
    """Whatever goes wrong with the model, the report that was made without it stands."""
    task: Task[FileReport] = Task()

    def work() -> None:
        try:
            from provekit_lsp.analysis.model.review import review

            with _FILES_AT_ONCE:
                task.finish(report if task.done() else review(model, ModelAccess(check), report))
        except CancelledError:
            task.cancel()
        except Exception as error:
            message = redact(f"The model's review failed: {describe_crash(error)}.")
            model.notify(Notice(NoticeKind.INTERNAL_ERROR, message))
            task.finish(report)

    threading.Thread(target=work, daemon=True).start()
    return task
