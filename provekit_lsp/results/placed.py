"""A check together with its function and file, for listings that cross files."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from provekit_lsp.results.positions import Location
from provekit_lsp.results.reports import FileReport, FunctionReport, ReportedCheck

_LONGEST_OPERATION = 60


@dataclass(frozen=True)
class Placed:
    report: FileReport
    function: FunctionReport
    check: ReportedCheck

    def path(self, location: Location | None = None) -> str:
        """The shown path of the check, or of a location that is related to it."""
        return _shown(os.getcwd(), self.report.root, (location or self.check.location).path)

    def operation(self) -> str:
        """The contract or the marked source, on one short line."""
        span = self.check.location.span
        source = self.report.text[span.start : span.end].decode("utf-8", "replace")
        text = " ".join((self.check.id.claim or source).split())
        return text if len(text) <= _LONGEST_OPERATION else text[: _LONGEST_OPERATION - 1] + "…"


def placed_checks(report: FileReport) -> list[Placed]:
    """A file's checks in the order of its text."""
    placed = (Placed(report, f, check) for f in report.functions for check in f.checks)
    return sorted(placed, key=lambda each: (each.check.location.span, each.check.rule))


def why_unchecked(report: FileReport) -> str:
    """For a file that has no functions in its report."""
    return " ".join(notice.message for notice in report.notices)


def shown_path(file: Path, base: Path | None = None) -> str:
    """A file's POSIX path from `base` or the working directory. In full if on another drive."""
    with suppress(ValueError):
        file = Path(os.path.relpath(file, base))
    return file.as_posix()


@lru_cache(maxsize=256)
def _shown(_working_directory: str, root: Path, path: str) -> str:
    return shown_path(root / path)
