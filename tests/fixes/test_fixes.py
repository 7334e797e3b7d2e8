"""Code actions, through the analysis that the editor uses."""

import shutil
from pathlib import Path

import pytest

from provekit_lsp.ir.source import apply_edits
from provekit_lsp.languages.editing import FixKind
from provekit_lsp.results.reports import NoticeKind
from tests.support.checking import check_folder, shared_analysis, write_files

CORPUS = Path(__file__).parents[2] / "benchmarks" / "corpus"
CRASHES = {
    "division-by-zero", "index-out-of-range", "missing-key", "null-dereference", "empty-sequence",
    "unbound-variable", "unpack-mismatch", "domain-error",
}  # fmt: skip


class Project:
    def __init__(self, folder, files=None):
        self.folder = write_files(folder, {"provekit.toml": "", **(files or {})})
        self.analysis = shared_analysis(replay=True)

    def check(self):
        return check_folder(self.analysis, self.folder)

    def offers(self):
        """Each finding, with its fixes."""
        return [
            (check, self.analysis.fixes(report, check).result(timeout=120))
            for report in self.check().reports
            for check in report.checks()
            if check.is_shown
        ]

    def check_with(self, fix):
        (change,) = fix.changes
        file = self.folder / change.path
        file.write_bytes(apply_edits(change.text, change.edits))
        try:
            return self.check()
        finally:
            file.write_bytes(change.text)


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_on_the_corpus_every_repair_clears_its_finding_and_most_crashes_get_one(language, tmp_path):
    repaired = {}
    # `python -m benchmarks.repairs` takes them all.
    for case in sorted((CORPUS / language).iterdir())[::2]:
        project = Project(shutil.copytree(case / "before", tmp_path / case.name))
        offers = project.offers()
        for check, fixes in offers:
            repairs = [fix for fix in fixes if fix.verified]
            others = {other.fingerprint for other, _ in offers} - {check.fingerprint}
            for repair in repairs:
                after = project.check_with(repair)
                assert {each.fingerprint for each in after.findings} <= others, repair.title
                assert NoticeKind.SYNTAX_ERROR not in [each.kind for each in after.notices]
            if check.rule in CRASHES:
                repaired[case.name, check.fingerprint] = bool(repairs)
    assert len(repaired) >= 10
    assert sum(repaired.values()) >= 0.8 * len(repaired), repaired


def test_the_preferred_repair_is_first_and_only_repairs_are_called_verified(tmp_path):
    source = "def mean(scores: list[float]) -> float:\n    return sum(scores) / len(scores)\n"
    project = Project(tmp_path, {"stats.py": source})
    ((_, fixes),) = project.offers()
    assert [(fix.kind, fix.verified, fix.preferred) for fix in fixes] == [
        (FixKind.RETURN, True, True),
        (FixKind.RAISE, True, False),
        (FixKind.PRECONDITION, True, False),
        (FixKind.TEST, False, False),
        (FixKind.IGNORE, False, False),
    ]
    assert fixes[0].title == "Return 0.0 when scores is empty (verified: refuses those inputs)"
    assert project.check_with(fixes[-1]).findings == []


def test_a_repair_that_breaks_something_else_is_not_offered(tmp_path):
    source = '''
        def share(people: int) -> int:
            """post: __return__ != 0"""
            return 1 + abs(10 // people)
    '''
    ((_, fixes),) = Project(tmp_path, {"m.py": source}).offers()
    kinds = [fix.kind for fix in fixes]
    assert FixKind.RAISE in kinds
    assert FixKind.RETURN not in kinds


def test_a_repair_after_which_the_witness_fails_in_another_way_is_not_offered(tmp_path):
    source = "def greet(name: str | None) -> str:\n    return 'Hello ' + name\n"
    ((_, fixes),) = Project(tmp_path, {"m.py": source}).offers()
    titles = [fix.title for fix in fixes]
    assert "Raise ValueError when name is None (verified: refuses those inputs)" in titles
    assert "Treat a missing name as 0 (verified)" not in titles


def test_a_pinned_contract_is_proven_and_is_not_offered_again(tmp_path):
    project = Project(
        tmp_path, {"m.py": "def _pages(rows: list[str]) -> int:\n    return len(rows) // 9 + 1\n"}
    )

    def pins(checked):
        return project.analysis.function_fixes(
            checked.reports[0], checked.function("_pages")
        ).result(60)

    (pin,) = pins(project.check())
    after = project.check_with(pin)
    assert {check.verdict for check in after.checks if check.rule == "postcondition"} == {"proven"}
    assert pins(after) == ()
