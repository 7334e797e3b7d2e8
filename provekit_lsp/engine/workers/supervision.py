"""Getting a file's report from the workers, whatever happens to them on the way."""

from collections.abc import Callable
from dataclasses import replace

from provekit_lsp.engine import jobs
from provekit_lsp.engine.checking.request import Reply, Request
from provekit_lsp.engine.jobs import job, run_job
from provekit_lsp.engine.tasks import Priority
from provekit_lsp.engine.workers.host import Host, Session
from provekit_lsp.engine.workers.messages import Activity, Failure
from provekit_lsp.engine.workers.pool import Pool
from provekit_lsp.engine.workers.process import Worker
from provekit_lsp.engine.workers.sharing import Board
from provekit_lsp.errors import JobCrashError, JobTimeoutError
from provekit_lsp.ir.source import Ref
from provekit_lsp.results.reports import FileReport, Status

_MOST_UNEXPLAINED = 3


class Supervisor:
    """Starts again after each death of a worker, which loses little: results are cached singly.

    An activity is left out once it has overrun or has crashed twice. A first crash may be no fault
    of its own, as when the system kills a process for its memory.
    """

    def __init__(self, session: Session, pool: Pool, path: str, request: Request) -> None:
        self._session = session
        self._pool = pool
        self._path = path
        self._request = request
        self._board = Board(pool, self._call_for_help)
        self._suspects: set[Activity] = set()

    @property
    def solved(self) -> set[Ref]:
        return self._board.solved

    def report(self, worker: Worker, on_partial: Callable[[FileReport], None]) -> Reply:
        """Raises `JobCrashError` or `JobTimeoutError` if the fault is in no single function."""
        host = Host(self._session, worker, on_partial, self._board)
        unexplained = 0
        try:
            while True:
                request = replace(self._request, careful=unexplained > 0)
                try:
                    return run_job(host, job(jobs.report_file, request), self._path)
                except (JobCrashError, JobTimeoutError) as error:
                    if not self._blame(host, error):
                        unexplained += 2 if isinstance(error, JobTimeoutError) else 1
                    if unexplained >= _MOST_UNEXPLAINED:
                        raise
        finally:
            self._board.is_open = False

    def _call_for_help(self) -> None:
        for _ in range(self._pool.size - 1):
            self._pool.submit(self._help, Priority.SPARE)

    def _help(self, worker: Worker) -> None:
        host = Host(self._session, worker, board=self._board, lead=False)
        try:
            if self._board.is_open:
                run_job(host, job(jobs.help_with_units, self._request), self._path)
        except (JobCrashError, JobTimeoutError) as error:
            self._blame(host, error)
        finally:
            self._board.release(worker)

    def _blame(self, host: Host, error: Exception) -> bool:
        """False if another try has no better prospects than this one had."""
        failures = self._session.failures
        if not host.activities or host.activities[-1] in host.left_out:
            return False
        activity = host.activities[-1]
        if isinstance(error, JobTimeoutError):
            reason = f"it took more than {self._session.timeout:g} s"
            failures[activity] = Failure(Status.TIMEOUT, reason)
        elif activity in self._suspects:
            failures[activity] = Failure(Status.ERROR, str(error))
        self._suspects.add(activity)
        return True
