"""A team adopts ProveKit on code that already has a bug, and it keeps a proof from regressing."""

from tests.support.commands import BROKEN_GUARD, GUARDED, UNGUARDED


def test_adopt_baseline_commit_break_be_stopped_read_the_diff_and_fix(project):
    project.commit({"app/stats.py": UNGUARDED, "app/bills.py": GUARDED})

    adopted = project.provekit("init", "--yes").stdout
    assert "Found 2 Python files (6 lines)" in adopted
    assert "mean([]) divides by zero" in adopted
    assert ".provekit/baseline.jsonl holds 1 finding" in adopted
    assert "No new findings (1 in the baseline)" in project.provekit("check").stdout

    # The old bug moves and its function is edited, and the hook lets that through.
    edited = UNGUARDED.replace("return", 'print("averaging")\n        return')
    project.commit({"app/stats.py": "\n    import math\n\n" + edited})
    adoption = project.git("rev-parse", "HEAD").stdout

    project.write({"app/bills.py": BROKEN_GUARD})
    stopped = project.git("commit", "--all", "--message", "Allow nobody", status=1).stderr
    assert "app/bills.py:4:12: warning[division-by-zero]" in stopped
    assert "stats.py" not in stopped
    assert project.git("rev-parse", "HEAD").stdout == adoption

    diff = project.provekit("diff", status=1).stdout
    assert "app/bills.py:4 share [division-by-zero] proven → violated" in diff
    assert "1 regressed" in diff

    fixed_mean = UNGUARDED.replace("len(scores)", "max(len(scores), 1)")
    project.commit({"app/bills.py": GUARDED.replace("<= 0", "< 1"), "app/stats.py": fixed_mean})
    assert "1 fixed" in project.provekit("diff", "HEAD~").stdout

    assert "1 entry no longer applies" in project.provekit("check").stderr
    assert "holds 0 findings (0 added, 1 dropped)" in project.provekit("baseline", "--prune").stdout
