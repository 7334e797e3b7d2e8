import pytest

from tests.support.commands import BROKEN_GUARD, GUARDED, Folder

HOOK = ".git/hooks/pre-commit"
EARLIER = "#!/bin/sh\necho earlier hook ran >&2\ntest ! -e forbidden\n"


def test_it_judges_what_is_staged_and_not_the_work_tree(project):
    project.git("init", "--quiet")
    project.provekit("hook", "install")
    project.write({"a.py": BROKEN_GUARD}).git("add", "a.py")
    project.write({"a.py": GUARDED})
    assert "divides by zero" in project.git("commit", "-m", "First", status=1).stderr

    project.git("add", "a.py")
    project.write({"a.py": BROKEN_GUARD}).git("commit", "-m", "First")


def test_it_works_in_a_worktree_whose_project_is_a_subfolder(project, tmp_path):
    project.commit({"api/provekit.toml": "", "api/a.py": GUARDED})
    project.git("worktree", "add", str(tmp_path / "other"))
    other = Folder(tmp_path / "other" / "api")
    other.provekit("hook", "install")
    stopped = other.write({"a.py": BROKEN_GUARD}).git("commit", "-am", "Break", status=1)
    assert "api/a.py:4" in stopped.stderr


def test_an_earlier_hook_runs_first_and_comes_back(project):
    project.commit({"a.py": GUARDED}).write({HOOK: EARLIER})
    (project.path / HOOK).chmod(0o755)
    project.provekit("hook", "install")
    project.provekit("hook", "install")
    project.write({"forbidden": ""}).git("add", "forbidden")
    assert project.git("commit", "-m", "No", status=1).stderr == "earlier hook ran\n"

    project.provekit("hook", "uninstall")
    assert "not installed" in project.provekit("hook", "uninstall").stdout
    assert project.read(HOOK) == EARLIER


def test_the_repository_cannot_stand_in_for_provekit(project):
    project.commit({"a.py": GUARDED}).provekit("hook", "install")
    project.commit({"provekit_lsp/__init__.py": 'if __name__:\n    open("ran", "w")\n'})
    assert not (project.path / "ran").exists()


def test_a_hook_that_dispatches_on_its_name_is_left_alone(project):
    script = '#!/bin/sh\nmanager run "$(basename "$0")"\n'
    project.commit({"a.py": GUARDED}).write({HOOK: script})
    assert "provekit check --staged" in project.refuses("hook", "install")
    assert project.read(HOOK) == script


def test_outside_a_repository_it_exits_2(project):
    assert "is not in a git repository" in project.refuses("hook", "install")


@pytest.mark.parametrize("folder", [".githooks", ".husky"])
def test_a_hook_that_the_team_shares_is_left_alone(project, folder):
    project.commit({f"{folder}/pre-commit": EARLIER}).git("config", "core.hooksPath", folder)
    assert "provekit check --staged" in project.refuses("hook", "install")
    assert "No hook was installed" in project.provekit("init", "--yes").stdout
    assert project.git("status", "--porcelain", folder).stdout == ""


def test_the_hooks_of_all_repositories_are_left_alone(project, tmp_path):
    (tmp_path / "gitconfig").write_text(f"[core]\nhooksPath = {tmp_path}/hooks\n")
    project.commit({"a.py": GUARDED})
    done = project.provekit("hook", "install", status=2, GIT_CONFIG_GLOBAL=f"{tmp_path}/gitconfig")
    assert "all your repositories" in done.stderr
    assert not (tmp_path / "hooks").exists()


def test_lines_that_the_user_added_are_kept(project):
    project.commit({"a.py": GUARDED}).provekit("hook", "install")
    project.write({HOOK: project.read(HOOK) + "make lint\n"}).provekit("hook", "install")
    assert project.read(HOOK).endswith("}\nmake lint\n")
    project.provekit("hook", "uninstall")
    assert project.read(HOOK).endswith("fi\n\nmake lint\n")
