"""The findings that a team has accepted for now, so that only new ones alarm.

The file is JSON Lines: a version, then one entry a line, sorted and without positions. Git merges
two branches' files by keeping the lines of both, so order and repeats do not matter to the reader.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.atomic import replace_file
from provekit_lsp.features.saved_text import read_saved_text
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.reports import (
    FileReport,
    FunctionReport,
    Notice,
    NoticeKind,
    ReportedCheck,
    Severity,
    Status,
    is_withheld,
    released,
)

BASELINE_PATH = ".provekit/baseline.jsonl"
SILENCED_BY_BASELINE = "the baseline"
VERSION = 1

_WHOLE_FILE = "<file>"
_CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


@dataclass(frozen=True, order=True)
class Entry:
    """The fingerprint identifies the finding, and `ways` the accepted ways to reach its failure.

    With no ways, any is accepted. The other fields are for whoever reviews the file.
    """

    path: str
    function: str
    rule: str
    fingerprint: str
    ways: tuple[str, ...] = ()


def apply_baseline(report: FileReport, earlier: Sequence[FileReport] = ()) -> FileReport:
    """Silence the findings that the project's baseline holds. Raises if that file is damaged.

    An entry that lists no ways accepts those of the `earlier` versions of the file, if any.
    """
    return load_baseline(report.root).narrowed(earlier, report.path).silence(report)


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
        # A merge of two branches may leave two entries for one finding.
        self._accepted: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            self._accepted[entry.fingerprint].append(entry)
        self.loose = {entry.fingerprint for entry in self.entries if not entry.ways}

    def narrowed(self, reports: Sequence[FileReport], path: str | None = None) -> "Baseline":
        """A copy in which the entries that list no ways have those that the reports show."""
        own = [each for each in reports if each.root == self.root and path in (None, each.path)]
        seen = Baseline(self.root, entries_of(own))._accepted
        if not seen:
            return self
        loose = {entry for entry in self.entries if not entry.ways and entry.fingerprint in seen}
        exact = {found for entry in loose for found in seen[entry.fingerprint]}
        return Baseline(self.root, self.entries - loose | exact)

    def silence(self, report: FileReport) -> FileReport:
        if not self.entries:
            return report
        alarms = {check.operation: check for check in report.checks() if check.is_shown}

        def judged(function: FunctionReport, check: ReportedCheck) -> ReportedCheck:
            alarm = check if check.is_shown else alarms.get(check.operation)
            entries = self._accepted.get(alarm.fingerprint) if alarm else None
            if not entries or not (check.is_shown or is_withheld(check)):
                return check
            accepted = {way for entry in entries for way in entry.ways}
            if entries[0].fingerprint not in self.loose and not _ways(function, check) <= accepted:
                return released(check)
            return replace(check, severity=Severity.NONE, silenced=SILENCED_BY_BASELINE)

        notices = (
            replace(each, silenced=SILENCED_BY_BASELINE)
            if each.unread and _gap_entry(report, each).fingerprint in self._accepted
            else each
            for each in report.notices
        )
        return replace(report.with_checks(judged), notices=tuple(notices))

    def stale(self, reports: Sequence[FileReport]) -> list[Entry]:
        """The entries whose file is gone, or whose finding is gone from these unsilenced reports.

        A function that was not both checked and run speaks only for what it has proven.
        """
        found = {entry.fingerprint for entry in entries_of(reports)}
        read = {report.path: report for report in reports if report.functions}

        def is_stale(entry: Entry) -> bool:
            report = read.get(entry.path)
            if report is None or entry.fingerprint in found:
                return not (self.root / entry.path).exists()
            function = next((f for f in report.functions if f.ref.name == entry.function), None)
            if function is None or entry.rule in list(NoticeKind):
                return not any(notice.unread for notice in report.notices)
            proofs = (
                each.fingerprint for each in function.checks if each.verdict is Verdict.PROVEN
            )
            is_complete = function.status is Status.CHECKED and function.was_run
            return is_complete or entry.fingerprint in proofs

        return sorted(filter(is_stale, self.entries))

    def save(self) -> None:
        if self.file.parent.is_symlink():
            raise AnalysisError(f"cannot write {self.file}: its folder is a symbolic link")
        records = [{"version": VERSION}, *map(asdict, sorted(self.entries))]
        replace_file(self.file, "".join(json.dumps(record) + "\n" for record in records))
        attributes = self.file.with_name(".gitattributes")
        if not attributes.exists():
            replace_file(attributes, f"{self.file.name} merge=union\n")


def entries_of(reports: Iterable[FileReport]) -> set[Entry]:
    entries = set()
    for report in reports:
        entries |= {_gap_entry(report, notice) for notice in report.notices if notice.unread}
        checks = [(function, check) for function in report.functions for check in function.checks]
        for function, alarm in (pair for pair in checks if pair[1].is_shown):
            ways = _ways(function, alarm).union(
                *(
                    _ways(f, c)
                    for f, c in checks
                    if is_withheld(c) and c.operation == alarm.operation
                )
            )
            name, listed = function.ref.name, tuple(sorted(ways))
            entries.add(Entry(report.path, name, alarm.rule, alarm.fingerprint, listed))
    return entries


def _ways(function: FunctionReport, check: ReportedCheck) -> set[str]:
    return {digest(function.ref.name, way)[:8] for way in ("", *check.ways)}


def _gap_entry(report: FileReport, notice: Notice) -> Entry:
    names = (report.path, notice.function or _WHOLE_FILE, notice.kind.value)
    return Entry(*names, digest(*names)[:20])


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
    for name in ("path", "function", "rule", "fingerprint"):
        value = record.get(name)
        if not isinstance(value, str) or not value:
            raise ValueError(f'the baseline is damaged: this entry has no "{name}"')
        values.append(value)
    ways = record.get("ways", [])
    if not isinstance(ways, list) or not all(isinstance(way, str) for way in ways):
        raise ValueError('the baseline is damaged: "ways" is not a list of strings')
    entry = Entry(values[0], values[1], values[2], values[3], tuple(ways))
    path = PurePosixPath(entry.path)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"{entry.path} is not a path inside the project")
    return entry
