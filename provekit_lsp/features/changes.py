"""Checking what a change touched, before it and after it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from provekit_lsp.engine.workspace import Workspace
from provekit_lsp.environment.sources import Sources
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.features.baseline import SILENCED_BY_BASELINE, apply_baseline
from provekit_lsp.features.git import Repository
from provekit_lsp.languages.language import language_of
from provekit_lsp.results.reports import (
    FileReport,
    FunctionReport,
    ReportedCheck,
    is_withheld,
    released,
)

CheckFiles = Callable[[Sequence[Path], Sources | None], list[FileReport]]


@dataclass(frozen=True)
class Versions:
    """The reports of the changed files and their dependants. A file may be on one side only.

    In a merge, `before` has a file's report for each parent.
    """

    before: list[FileReport]
    after: list[FileReport]

    def with_baseline(self) -> "Versions":
        return Versions(self.before, [apply_baseline(each, self.before) for each in self.after])

    def touched(self) -> list[FileReport]:
        """The later reports, cut down to the functions that changed or rest on one that did."""
        old = {(report.root, _state(each)) for report in self.before for each in report.functions}
        old_texts = {(report.file, report.text) for report in self.before}
        reports = []
        for report in self.after:
            kept = tuple(f for f in report.functions if (report.root, _state(f)) not in old)
            is_edited = (report.file, report.text) not in old_texts or not report.language
            if kept or is_edited:
                cut = replace(report, functions=kept, notices=report.notices if is_edited else ())
                reports.append(_with_own_alarms(cut, report))
        return reports


def check_versions(
    analysis: Analysis,
    paths: Sequence[Path],
    ref: str | None,
    check: CheckFiles,
    *,
    staged: bool = False,
) -> Versions:
    """Compare the work tree, or the index, with a ref. With none, that is the last commit."""
    named = [path.resolve() for path in paths]
    present = analysis.discover(named)
    repository = Repository.around(named[0])
    for path in named:
        if not path.is_relative_to(repository.top):
            raise AnalysisError(f"{path} is outside the repository at {repository.top}")
    commit = repository.resolve(ref) if ref else repository.head()
    changed = repository.changed_files(commit, staged=staged)
    parents = [commit, *(repository.merge_heads() if ref is None else ())]
    files = {file for file in changed if any(file.is_relative_to(path) for path in named)}
    files.update(analysis.dependants(changed, present).result() if changed else ())

    versions = Versions([], [])
    on_disk = set(present)
    for workspace, candidates in _by_project(analysis, files):
        members = {file for file in candidates if file in on_disk or workspace.includes(file)}
        with ExitStack() as stack:
            for parent in parents:
                old = stack.enter_context(repository.sources(workspace, parent))
                versions.before.extend(check(_held_by(old, workspace, members), old))
            if staged:
                new = stack.enter_context(repository.sources(workspace, None))
                versions.after.extend(check(_held_by(new, workspace, members), new))
            else:
                versions.after.extend(check(sorted(members & on_disk), None))
    versions.after.extend(each for each in analysis.omissions(named) if each.file in files)
    return versions


def _with_own_alarms(cut: FileReport, whole: FileReport) -> FileReport:
    """A finding cannot share the alarm of a function that is left out."""
    lost = {check.operation for check in whole.checks() if check.is_shown}
    lost -= {check.operation for check in cut.checks() if check.is_shown}
    return cut.with_checks(lambda _, check: released(check) if check.operation in lost else check)


def _by_project(analysis: Analysis, files: set[Path]) -> Iterator[tuple[Workspace, set[Path]]]:
    projects: dict[Path, tuple[Workspace, set[Path]]] = {}
    for file in filter(lambda file: language_of(file.name), files):
        workspace = analysis.workspace(file)
        projects.setdefault(workspace.root, (workspace, set()))[1].add(file)
    return (projects[root] for root in sorted(projects))


def _held_by(sources: Sources, workspace: Workspace, files: set[Path]) -> list[Path]:
    return sorted(files.intersection(workspace.root / path for path in sources.paths()))


def _state(function: FunctionReport) -> tuple[object, ...]:
    """A run can reach code that the proof never read, so the findings count beside its key."""
    shown = frozenset(check.fingerprint for check in function.checks if _fails(check))
    return function.ref, function.digest, function.key, function.status, shown


def _fails(check: ReportedCheck) -> bool:
    """The same before and after the baseline is applied."""
    is_baselined = check.silenced == SILENCED_BY_BASELINE
    return check.is_shown or is_withheld(check) or is_baselined
