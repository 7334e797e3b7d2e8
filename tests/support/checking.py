"""Check a small project that is given as text."""

import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent

from provekit_lsp.engine.settings.user import UserSettings
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.results.reports import Counts, FileReport, NoticeKind


@dataclass(frozen=True)
class Checked:
    reports: list[FileReport]

    @property
    def checks(self):
        return [check for report in self.reports for check in report.checks()]

    @property
    def findings(self):
        """The checks that a user is shown."""
        return [check for check in self.checks if check.is_shown]

    @property
    def notices(self):
        return [notice for report in self.reports for notice in report.notices]

    @property
    def functions(self):
        return [function for report in self.reports for function in report.functions]

    @property
    def solved(self):
        """The names of the functions that did not come from the cache."""
        return {it.ref.name for it in self.functions if not it.cached and not it.is_module}

    @property
    def counts(self):
        return Counts.of(self.reports)

    def function(self, name):
        (found,) = [function for function in self.functions if function.ref.name == name]
        return found


def check(files, *, replay=False):
    """Check `{path: text}` as a project of its own. Any internal error fails the test."""
    with tempfile.TemporaryDirectory() as folder:
        analysis = shared_analysis(replay)
        write_files(Path(folder), {"provekit.toml": "", **files})
        checked = check_folder(analysis, Path(folder))
    crashes = [it.message for it in checked.notices if it.kind is NoticeKind.INTERNAL_ERROR]
    assert not crashes, crashes
    return checked


def check_folder(analysis, folder, **options):
    return Checked(analysis.check(analysis.discover([folder]), **options).result(timeout=300))


def write_files(root, files):
    """Text is dedented and loses its first line if that is blank. Bytes are written as they are."""
    for path, content in files.items():
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = dedent(content).removeprefix("\n").encode()
        file.write_bytes(content)
    return root


@cache
def shared_analysis(replay):
    """One warm worker for all tests, with a cache that stays in memory."""
    return Analysis(UserSettings(cache=False, replay=replay, trust=True, jobs=1))


def close_shared():
    for replay in (False, True):
        shared_analysis(replay).close()
