"""Applies code actions to a project on disk, as a user of the editor would."""

from provekit_lsp.ir.source import apply_edits
from provekit_lsp.languages.editing import FixKind
from tests.support.checking import check_folder, shared_analysis


def add_tests(folder):
    """Add the test of each finding that has none yet, and give the paths that were written."""
    analysis, written = shared_analysis(True), []
    for report in check_folder(analysis, folder).reports:
        for check in (each for each in report.checks() if each.is_shown):
            fixes = analysis.fixes(report, check).result(timeout=120)
            written += [_apply(folder, fix) for fix in fixes if fix.kind is FixKind.TEST]
    return written


def repair_all(folder, path):
    """Apply the preferred repair of each finding in a file."""
    analysis = shared_analysis(True)
    (report,) = [each for each in check_folder(analysis, folder).reports if each.path == path]
    shown = [each for each in report.checks() if each.is_shown]
    fixes = [analysis.fixes(report, each).result(timeout=120)[0] for each in shown]
    assert all(each.preferred for each in fixes)
    edits = [edit for fix in fixes for edit in fix.changes[0].edits]
    (folder / path).write_bytes(apply_edits(report.text, edits))


def _apply(folder, fix):
    (change,) = fix.changes
    (folder / change.path).write_bytes(apply_edits(change.text or b"", change.edits))
    return change.path
