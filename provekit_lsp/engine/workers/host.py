"""The main process's side of a job: it serves files and the cache, and keeps the deadline."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from provekit_lsp.engine.cache.store import Store
from provekit_lsp.engine.cache.version import engine_digest
from provekit_lsp.engine.files.snapshot import Snapshot
from provekit_lsp.engine.settings.user import UserSettings
from provekit_lsp.engine.workers.messages import Activity, Failure, Setup
from provekit_lsp.engine.workers.process import Worker
from provekit_lsp.engine.workers.sharing import Board
from provekit_lsp.engine.workspace import Workspace
from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.ir.digest import digest
from provekit_lsp.results.reports import Notice

_SECONDS_TO_READ = 60.0
"""For a worker's start and a file's parsing, which are no one function's time."""


@dataclass(frozen=True)
class Session:
    """What the jobs of one check, or one other job, have in common."""

    workspace: Workspace
    snapshot: Snapshot
    user: UserSettings
    store: Store
    timeout: float
    notify: Callable[[Notice], None]
    failures: dict[Activity, Failure] = field(default_factory=dict)

    @cached_property
    def file_salt(self) -> str:
        """A whole report depends on every setting, where a proof depends only on the effort."""
        return digest(engine_digest(), self.workspace.settings)

    @cached_property
    def run_conditions(self) -> RunConditions:
        return self.user.run_conditions(self.workspace.root)

    def setup(self, path: str) -> Setup:
        root, settings = self.workspace.root, self.workspace.settings
        salt = digest(engine_digest(), settings.effort)
        user = replace(self.user, model={})
        view, epoch = self.snapshot.serial, self.store.epoch
        return Setup(root, path, settings, user, view, epoch, salt, dict(self.failures))


class Host:
    """Serves one job, which calls these methods through its `Link`.

    With a `board`, the job shares a file's functions with others, and the `lead` one reports.
    """

    def __init__(
        self,
        session: Session,
        worker: Worker,
        on_progress: Callable[[Any], None] | None = None,
        board: Board | None = None,
        *,
        lead: bool = True,
    ) -> None:
        self.session = session
        self.worker = worker
        self.activities: list[Activity] = []
        self.left_out: frozenset[Activity] = frozenset()
        self._on_progress = on_progress
        self._board, self._lead = board, lead
        self._has_worked = False

    def prepare(self, path: str) -> Setup:
        self.activities.clear()
        self._extend_deadline()
        setup = self.session.setup(path)
        self.left_out = frozenset(setup.failures)
        return setup

    def read(self, path: str) -> bytes | None:
        return self.session.snapshot.read(path)

    def read_all(self, paths: Sequence[str]) -> list[bytes | None]:
        return [self.read(path) for path in paths]

    def paths(self) -> Sequence[str]:
        with self._clock_stopped():
            return self.session.snapshot.paths()

    def mentioning(self, word: str) -> Sequence[str]:
        with self._clock_stopped():
            return self.session.snapshot.mentioning(word)

    def fetch(self, keys: Sequence[str]) -> list[bytes | None]:
        return [self.session.store.get(key) for key in keys]

    def keep(self, key: str, data: bytes) -> None:
        self.session.store.put(key, data)

    def begin(self, activity: Activity) -> bool:
        if self._board and not self._may_begin(self._board, activity):
            return False
        self.activities.append(activity)
        self._extend_deadline()
        return True

    def end(self) -> None:
        self.activities.pop()
        self._extend_deadline()
        if self._board and not self.activities:
            self._board.release(self.worker)

    def wait_for_helpers(self) -> dict[Activity, Failure]:
        """Gives the failures so far, since a helper may have died of a function."""
        if self._board:
            with self._clock_stopped():
                self._board.close()
        return dict(self.session.failures)

    def progress(self, value: object) -> None:
        self._extend_deadline()
        if self._on_progress is not None and value is not None:
            self._on_progress(value)

    def notify(self, notice: Notice) -> None:
        self.session.notify(notice)

    def _may_begin(self, board: Board, activity: Activity) -> bool:
        # Between two functions nothing is lost by stopping, as the results so far are cached.
        if not self.activities and self._has_worked and board.pool.should_give_way(self.worker):
            self.worker.abandon()
            return False
        self._has_worked = True
        shared = activity.kind in ("proof", "runs")
        if shared and not board.claim(activity.ref, self.worker, lead=self._lead):
            return False
        if activity.kind == "proof":
            board.solved.add(activity.ref)
        return True

    @contextmanager
    def _clock_stopped(self) -> Iterator[None]:
        """Walking a large project is no function's own time."""
        self.worker.allow(None)
        yield
        self._extend_deadline()

    def _extend_deadline(self) -> None:
        is_reading = self._board is not None and not self.activities
        self.worker.allow(max(self.session.timeout, _SECONDS_TO_READ if is_reading else 0))
