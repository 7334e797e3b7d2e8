"""The main process's side of a job: it serves files and the cache, and keeps the deadline."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import Any

from provekit_lsp.analysis.cache.store import Store
from provekit_lsp.analysis.cache.version import engine_digest
from provekit_lsp.analysis.files.snapshot import Snapshot
from provekit_lsp.analysis.reports import Notice
from provekit_lsp.analysis.settings.user import UserSettings
from provekit_lsp.analysis.workers.messages import Activity, Failure, Setup
from provekit_lsp.analysis.workers.process import Worker
from provekit_lsp.analysis.workspace import Workspace
from provekit_lsp.ir.digest import digest

Job = Callable[..., Any] | str
"""A module's function. Given as "module:name", the main process never has to import it."""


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

    def setup(self, path: str) -> Setup:
        root, settings = self.workspace.root, self.workspace.settings
        salt = digest(engine_digest(), settings.effort)
        user = replace(self.user, model={})
        view, epoch = self.snapshot.serial, self.store.epoch
        return Setup(root, path, settings, user, view, epoch, salt, dict(self.failures))


class Host:
    """Runs one job. Its other public methods are those that the worker's `Link` calls."""

    def __init__(
        self, session: Session, worker: Worker, on_progress: Callable[[Any], None] | None = None
    ) -> None:
        self.session = session
        self.worker = worker
        self.activities: list[Activity] = []
        self.left_out: frozenset[Activity] = frozenset()
        self._on_progress = on_progress

    def run(self, job: Job, path: str, *arguments: object) -> Any:
        self.activities.clear()
        self._extend_deadline()
        named = _Named(job) if isinstance(job, str) else job
        enter = _Named("provekit_lsp.analysis.context:enter")
        setup = self.session.setup(path)
        self.left_out = frozenset(setup.failures)
        return self.worker.call(enter, (setup, named, arguments), self)

    def read(self, path: str) -> bytes | None:
        return self.session.snapshot.read(path)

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
        self.activities.append(activity)
        self._extend_deadline()
        return True

    def end(self) -> None:
        self.activities.pop()
        self._extend_deadline()

    def progress(self, value: object) -> None:
        self._extend_deadline()
        if self._on_progress is not None and value is not None:
            self._on_progress(value)

    def notify(self, notice: Notice) -> None:
        self.session.notify(notice)

    def idle_seconds(self) -> float:
        """The time allowed between activities."""
        return self.session.timeout

    @contextmanager
    def _clock_stopped(self) -> Iterator[None]:
        """Walking a large project is no function's own time."""
        self.worker.allow(None)
        yield
        self._extend_deadline()

    def _extend_deadline(self) -> None:
        self.worker.allow(self.session.timeout if self.activities else self.idle_seconds())


@dataclass(frozen=True)
class _Named:
    name: str

    def __call__(self, *arguments: object) -> Any:
        module, _, function = self.name.partition(":")
        return getattr(import_module(module), function)(*arguments)
