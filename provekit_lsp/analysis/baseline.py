"""The findings that a team has accepted for now, so that only new ones alarm.

The file is JSON Lines: a version, then one entry a line, sorted and without positions. Git merges
two branches' files by keeping the lines of both, so order and repeats do not matter to the reader.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

from provekit_lsp.analysis.atomic import replace_file
from provekit_lsp.analysis.errors import AnalysisError
from provekit_lsp.analysis.reports import FileReport, FunctionReport, Severity, Status
from provekit_lsp.analysis.saved_text import read_saved_text

BASELINE_PATH = ".provekit/baseline.jsonl"
SILENCED_BY_BASELINE = "the baseline"
VERSION = 1

_CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


@dataclass(frozen=True, order=True)
class Entry:
    """The fingerprint identifies the finding. The other fields are for whoever reviews the file."""

    path: str
    function: str
    rule: str
    fingerprint: str


def apply_baseline(report: FileReport) -> FileReport:
    """Silence the findings that the project's baseline holds. Raises if that file is damaged."""
    return load_baseline(report.root).silence(report)


def load_baseline(root: Path) -> "Baseline":
    """A project's baseline, which is empty if it has none. It is read again when it changes."""
    try:
        status = (root / BASELINE_PATH).stat()
    except (FileNotFoundError, NotADirectoryError):
        return Baseline(root, ())
    return _load(root, (status.st_mtime_ns, status.st_size, status.st_ino))


class Baseline:
    def __init__(self, root: Path, entries: Iterable[Entry]) -> None:
        self.root = root
        self.file = root / BASELINE_PATH
        self.entries = frozenset(entries)
        self._fingerprints = {entry.fingerprint for entry in self.entries}

    def silence(self, report: FileReport) -> FileReport:
        if not self.entries:
            return report
        return replace(report, functions=tuple(map(self._silence, report.functions)))

    def stale(self, reports: Sequence[FileReport]) -> list[Entry]:
        """The entries whose file is gone, or whose finding is gone from these unsilenced reports.

        A function that could not be checked says nothing about its entries.
        """
        found = {entry.fingerprint for entry in entries_of(reports)}
        read = {report.path for report in reports if report.functions}
        unchecked = {
            (report.path, function.ref.name)
            for report in reports
            for function in report.functions
            if function.status is not Status.CHECKED
        }

        def is_stale(entry: Entry) -> bool:
            if entry.path not in read:
                return not (self.root / entry.path).exists()
            return entry.fingerprint not in found and (entry.path, entry.function) not in unchecked

        return sorted(filter(is_stale, self.entries))

    def save(self) -> None:
        if self.file.parent.is_symlink():
            raise AnalysisError(f"cannot write {self.file}: its folder is a symbolic link")
        records = [{"version": VERSION}, *map(asdict, sorted(self.entries))]
        replace_file(self.file, "".join(json.dumps(record) + "\n" for record in records))
        attributes = self.file.with_name(".gitattributes")
        if not attributes.exists():
            replace_file(attributes, f"{self.file.name} merge=union\n")

    def _silence(self, function: FunctionReport) -> FunctionReport:
        checks = (
            replace(check, severity=Severity.NONE, silenced=SILENCED_BY_BASELINE)
            if check.is_shown and check.fingerprint in self._fingerprints
            else check
            for check in function.checks
        )
        return replace(function, checks=tuple(checks))


def entries_of(reports: Iterable[FileReport]) -> set[Entry]:
    return {
        Entry(report.path, function.ref.name, check.rule, check.fingerprint)
        for report in reports
        for function in report.functions
        for check in function.checks
        if check.is_shown
    }


@lru_cache(maxsize=16)
def _load(root: Path, _stamp: tuple[int, ...]) -> Baseline:
    file = root / BASELINE_PATH
    entries, has_version = [], False
    for number, line in enumerate(read_saved_text(file).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = _record(line)
            if "version" in record:
                _check_version(record["version"])
                has_version = True
            else:
                entries.append(_entry(record))
        except ValueError as error:
            raise AnalysisError(f"{file}:{number}: {error}") from error
    if not has_version:
        raise AnalysisError(
            f'{file}: the line {{"version": {VERSION}}} is missing. Restore the file, or delete it '
            "and run `provekit baseline`"
        )
    return Baseline(root, entries)


def _record(line: str) -> dict[str, object]:
    if line.startswith(_CONFLICT_MARKERS):
        raise ValueError("unresolved merge conflict. Keep both sides, and delete the markers")
    try:
        record = json.loads(line)
    except (json.JSONDecodeError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise ValueError("the baseline is damaged: each line must be one JSON object")
    return record


def _check_version(version: object) -> None:
    if version != VERSION:
        newer = isinstance(version, int) and version > VERSION
        advice = "upgrade ProveKit" if newer else "the baseline is damaged"
        raise ValueError(f"this ProveKit reads version {VERSION}, not {version!r}: {advice}")


def _entry(record: dict[str, object]) -> Entry:
    values = []
    for field in fields(Entry):
        value = record.get(field.name)
        if not isinstance(value, str) or not value:
            raise ValueError(f'the baseline is damaged: this entry has no "{field.name}"')
        values.append(value)
    entry = Entry(*values)
    path = PurePosixPath(entry.path)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"{entry.path} is not a path inside the project")
    return entry
