"""What the measurements share."""

import os
import sys
import tempfile
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import psutil

T = TypeVar("T")

OUR_PROGRAMS = Path(sys.executable).parent


@dataclass(frozen=True)
class Row:
    """A line of the table. `value` is held to whichever of the bounds is given."""

    measure: str
    ours: str
    against: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least or 0) <= self.value <= (self.at_most or self.value)

    def __str__(self) -> str:
        target = f"≥ {self.at_least:g}" if self.at_least else f"≤ {self.at_most:g}"
        ratio = f"{self.value:.2f}" if self.value < 10 else f"{self.value:.0f}"
        cells = (self.measure, self.ours, self.against, ratio, target, "yes" if self.met else "no")
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Bench:
    scratch: Path
    peers: Path
    lines: int
    rounds: int
    saves: int
    files: tuple[Path, ...] = ()
    _taken: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, measure: Callable[..., T], *arguments: Hashable) -> T:
        """Several parts need the same slow measurement."""
        if (measure, arguments) not in self._taken:
            self._taken[measure, arguments] = measure(self, *arguments)
        result: T = self._taken[measure, arguments]
        return result

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def environment(self) -> dict[str, str]:
        """With an empty cache, and none of the user's settings."""
        home = self.folder()
        kept = {key: value for key, value in os.environ.items() if not key.startswith("PROVEKIT_")}
        return kept | {"PROVEKIT_CACHE_DIR": str(home), "PROVEKIT_CONFIG": str(home / "none")}


def family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def resident_megabytes(pid: int) -> float:
    """Of a process and all under it. Shared pages count once for each, so this errs high."""
    total = 0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


def cpu_seconds(pid: int) -> float:
    total = 0.0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{seconds:.{2 if seconds < 10 else 1}f} s"
