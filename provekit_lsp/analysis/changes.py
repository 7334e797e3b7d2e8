"""Checking what a change touched, before it and after it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from provekit_lsp.analysis.api import Analysis
from provekit_lsp.analysis.errors import AnalysisError
from provekit_lsp.analysis.git import Repository
from provekit_lsp.analysis.reports import FileReport, FunctionReport
from provekit_lsp.analysis.workspace import Workspace
from provekit_lsp.languages.language import language_of
from provekit_lsp.languages.protocol import Sources

CheckFiles = Callable[[Sequence[Path], Sources | None], list[FileReport]]


@dataclass(frozen=True)
class Versions:
    """The reports of the changed files and their dependants. A file may be on one side only."""

    before: list[FileReport]
    after: list[FileReport]

    def touched(self) -> list[FileReport]:
        """The later reports, cut down to the functions that changed or rest on one that did."""
        old = {(report.root, _state(each)) for report in self.before for each in report.functions}
        old_texts = {report.file: report.text for report in self.before}
        reports = []
        for report in self.after:
            kept = tuple(f for f in report.functions if (report.root, _state(f)) not in old)
            if kept or report.text != old_texts.get(report.file):
                reports.append(replace(report, functions=kept))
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
    files = {file for file in changed if any(file.is_relative_to(path) for path in named)}
    files.update(analysis.dependants(changed, present).result() if changed else ())

    versions = Versions([], [])
    on_disk = set(present)
    for workspace, candidates in _by_project(analysis, files):
        members = {file for file in candidates if file in on_disk or workspace.includes(file)}
        with ExitStack() as stack:
            old = stack.enter_context(repository.sources(workspace, commit))
            versions.before.extend(check(_held_by(old, workspace, members), old))
            if staged:
                new = stack.enter_context(repository.sources(workspace, None))
                versions.after.extend(check(_held_by(new, workspace, members), new))
            else:
                versions.after.extend(check(sorted(members & on_disk), None))
    return versions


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
    shown = frozenset(check.fingerprint for check in function.checks if check.is_shown)
    return function.ref, function.digest, function.key, function.status, shown
