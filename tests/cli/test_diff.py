from textwrap import indent

from provekit_lsp.cli.formats.diffs import as_markdown
from provekit_lsp.features.changes import Versions
from provekit_lsp.features.diff import diff_proofs
from provekit_lsp.features.git import Repository
from tests.support.checking import check_folder, shared_analysis
from tests.support.commands import BROKEN_GUARD, GUARDED, UNGUARDED

FIXED_MEAN = UNGUARDED.replace("len(scores)", "max(len(scores), 1)")


def compare(project, before, after):
    def reports(files):
        for file in project.path.iterdir():
            file.unlink()
        project.write({"provekit.toml": "", **files})
        return check_folder(shared_analysis(False), project.path).reports

    return diff_proofs(Versions(reports(before), reports(after)))


def changes(diff):
    return {(change.kind, change.placed.function.ref.name) for change in diff.changes}


def test_code_that_is_moved_renamed_or_reformatted_is_no_change(project):
    before = {"a.py": GUARDED + UNGUARDED, "b.py": GUARDED.replace("share", "part")}
    after = {
        "a.py": "\n    import os\n" + UNGUARDED.replace(" / ", "/"),
        "b.py": indent(GUARDED.replace("share", "portion"), "  "),
        "c.py": GUARDED,
    }
    diff = compare(project, before, after)
    assert (diff.changes, diff.contracts, diff.unchecked) == ([], [], [])


def test_each_kind_of_change(project):
    first = "\n    def first(xs: list[int]):\n        return xs[0] if xs else 0\n"
    biggest = "\n    def biggest(xs: list[int]):\n        return max(xs) if xs else 0\n"
    before = {"a.py": GUARDED + UNGUARDED + first}
    diff = compare(project, before, {"a.py": BROKEN_GUARD + FIXED_MEAN + biggest})
    assert changes(diff) == {
        ("regressed", "share"),
        ("fixed", "mean"),
        ("removed", "first"),
        ("new", "biggest"),
    }
    assert [c.placed.function.ref.name for c in diff.changes if c.is_regression] == ["share"]


def test_a_proof_that_moves_and_breaks_at_once_has_regressed(project):
    diff = compare(project, {"a.py": GUARDED}, {"b.py": BROKEN_GUARD})
    assert changes(diff) == {("regressed", "share")}


def test_a_new_alarm_is_a_regression_unless_it_is_ignored(project):
    assert compare(project, {"a.py": ""}, {"a.py": UNGUARDED}).has_regression
    ignored = UNGUARDED.rstrip() + "  # provekit: ignore[division-by-zero] never empty\n"
    assert not compare(project, {"a.py": ""}, {"a.py": ignored}).has_regression


def test_proofs_lost_to_a_syntax_error_are_a_regression(project):
    diff = compare(project, {"a.py": GUARDED}, {"a.py": GUARDED + "        x = = 1\n"})
    assert [(each.owner.function.ref.name, each.lost) for each in diff.unchecked] == [("share", 1)]
    assert diff.has_regression


def test_a_changed_derived_contract_is_shown(project):
    before = {"a.py": GUARDED.replace("share", "_share")}
    (change,) = compare(
        project, before, {"a.py": BROKEN_GUARD.replace("share", "_share")}
    ).contracts
    assert any(clause.startswith("requires") and "people" in clause for clause in change.added)


def test_markdown_keeps_user_text_inside_its_cell(project):
    source = 'def f(n: int):\n    return 1 // (n | len("`<b>@all"[:0]))\n'
    before = {"a.py": "def f(n: int):\n    return 1 // (abs(n) + 1)\n"}
    (row,) = [
        r
        for r in as_markdown(compare(project, before, {"a.py": source}), "main", brief=True).split(
            "\n"
        )
        if "a.py:2" in r
    ]
    assert row.replace("\\|", "").count("|") == 5
    assert '"`<b>@all"' in row.split("``")[1]


def test_the_command_reads_git_and_leaves_the_work_tree_alone(project):
    project.commit({"a.py": GUARDED, "b.py": UNGUARDED}).git("checkout", "-b", "topic")
    project.commit({"a.py": BROKEN_GUARD}).git("checkout", "main")
    project.commit({"b.py": FIXED_MEAN}).git("checkout", "topic")
    project.write({"notes.txt": "unsaved work"})
    index = (project.path / ".git/index").read_bytes()

    against_tip = project.json("diff", "main", status=1)
    assert [each["function"] for each in against_tip["regressed"]] == ["share", "mean"]
    (regressed,) = project.json("diff", "main...", status=1)["regressed"]
    assert (regressed["earlierVerdict"], regressed["verdict"]) == ("proven", "violated")

    assert (project.path / ".git/index").read_bytes() == index
    assert project.git("status", "--porcelain").stdout == "?? notes.txt\n"
    assert "'--output=x' names no commit" in project.refuses("diff", "--", "--output=x")


def test_git_lists_the_same_files_as_the_disk_and_excluded_ones_are_not_compared(project):
    settings = {"provekit.toml": 'exclude = ["vendor"]', "node_modules/x.js": ""}
    project.commit({**settings, "a.py": GUARDED, "vendor/b.py": GUARDED})
    workspace, repository = shared_analysis(False).workspace(project.path), Repository(project.path)
    with repository.sources(workspace, repository.head()) as committed:
        assert (
            list(committed.paths()) == list(workspace.sources().paths()) == ["a.py", "vendor/b.py"]
        )

    project.write({"vendor/b.py": BROKEN_GUARD})
    assert "no proof or contract changed" in project.provekit("diff").stdout
