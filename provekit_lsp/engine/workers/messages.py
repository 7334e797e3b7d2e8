"""What the main process and a worker tell each other about a job."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from provekit_lsp.engine.settings.project import Settings
from provekit_lsp.engine.settings.user import UserSettings
from provekit_lsp.ir.source import Ref
from provekit_lsp.results.reports import Status


class Activity(NamedTuple):
    """A piece of work with a deadline of its own, which takes the blame if its worker dies."""

    kind: Literal[
        "reading",
        "summary",
        "invariants",
        "proof",
        "doubts",
        "runs",
        "entrance",
        "principles",
        "substitute",
    ]
    ref: Ref


class Failure(NamedTuple):
    status: Status
    reason: str


@dataclass(frozen=True)
class Setup:
    """Where a job runs.

    `view` names the snapshot. `epoch` changes when the cache is cleared, and `salt` goes into
    every key. `failures` are the activities that killed a worker in this check.
    """

    root: Path
    path: str
    settings: Settings
    user: UserSettings
    view: int
    epoch: int
    salt: str
    failures: dict[Activity, Failure] = field(default_factory=dict)
