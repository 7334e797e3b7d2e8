"""The one door to the analysis, for the server and the command line.

Paths that come in are absolute, or relative to the working directory. Each file finds its own
project and settings. Every method may be called from any thread.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from provekit_lsp.analysis.reports import (
    CacheInfo,
    FileReport,
    Fix,
    Notice,
    ReportedCheck,
    Stage,
)
from provekit_lsp.analysis.tasks import Priority, Task
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.protocol import Sources

P = ParamSpec("P")
T = TypeVar("T")


class Analysis:
    """Owns the workers and the cache. Close it, or use it in a `with` block."""

    def __init__(
        self,
        user: "UserSettings | None" = None,
        *,
        folders: Iterable[Path] = (),
        on_notice: Callable[[Notice], None] | None = None,
    ) -> None:
        """`folders` are the roots for files that belong to no project. Nothing starts yet."""

    def reconfigure(self, user: "UserSettings", folders: Iterable[Path]) -> None: ...
    def warm_up(self) -> None: ...
    def close(self) -> None: ...
    def workspace(self, path: Path) -> "Workspace": ...
    def discover(self, paths: Iterable[Path]) -> list[Path]: ...
    def set_overlay(self, path: Path, text: str | None) -> None: ...
    def dependants(self, changed: Iterable[Path], among: Iterable[Path]) -> Task[list[Path]]: ...
    def check(
        self,
        files: Iterable[Path],
        *,
        on_report: Callable[[FileReport], None] | None = None,
        until: Stage = Stage.MODEL,
        priority: Priority = Priority.NORMAL,
        timeout: float | None = None,
        sources: Sources | None = None,
    ) -> Task[list[FileReport]]: ...
    def smt_text(self, report: FileReport, ref: Ref, check: CheckId) -> Task[str]: ...
    def rerun(self, report: FileReport, check: ReportedCheck) -> Task[str]: ...
    def fixes(self, report: FileReport, check: ReportedCheck) -> Task[tuple[Fix, ...]]: ...
    def run(
        self, job: "Callable[Concatenate[JobContext, P], T]", file: Path, *arguments: object
    ) -> Task[T]: ...
    def cache_info(self) -> CacheInfo: ...
    def clear_cache(self) -> None: ...
