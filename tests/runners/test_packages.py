"""The project's own packages are found and used without trust, and never before confinement."""

import json
import sys

import pytest

from provekit_lsp.cli.formats import json as json_format
from provekit_lsp.cli.formats.results import Results
from provekit_lsp.environment.python_packages import find_packages
from provekit_lsp.results.not_run import not_run, sentence
from provekit_lsp.runs.support import confinement
from tests.support.checking import check_folder, shared_analysis, write_files

SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)
USER = "import pager\ndef each(total: int): return total // pager.size()\n"
needs_runs = pytest.mark.skipif(bool(confinement()), reason="nothing runs unconfined")


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)


def environment(folder, **files):
    return write_files(
        folder, {"pyvenv.cfg": "", f"{SITE}/pager.py": "def size(): return 0", **files}
    )


def check_project(folder):
    write_files(folder, {"provekit.toml": "", "a.py": USER})
    return check_folder(shared_analysis(True), folder)


@needs_runs
def test_a_package_runs_and_its_start_up_files_do_not(tmp_path):
    mark = tmp_path / "mark"
    hook = f"import pathlib; pathlib.Path({str(mark)!r}).touch()"
    environment(tmp_path / ".venv", **{f"{SITE}/a.pth": hook, f"{SITE}/sitecustomize.py": hook})
    (found,) = check_project(tmp_path).findings
    assert (found.rule, found.replay) == ("division-by-zero", "reproduced")
    assert not mark.exists()


@needs_runs
def test_what_did_not_run_is_said_until_the_package_is_installed(tmp_path):
    reports = check_project(tmp_path).reports
    assert sentence(not_run(reports)).startswith(
        "1 function did not run, because `pager` is not installed. Install it"
    )
    (cause,) = json.loads(json_format.render(Results(reports)))["summary"]["notRun"]
    assert (cause["reason"], cause["functions"]) == ("`pager` is not installed", 1)
    environment(tmp_path / "venv")
    assert not_run(check_project(tmp_path).reports) == []


def test_an_environment_is_found_through_a_link_or_by_being_active(tmp_path, monkeypatch):
    shared, project = environment(tmp_path / "shared"), tmp_path / "project"
    project.mkdir()
    assert find_packages(project) is None
    assert find_packages(project, str(shared / "bin/python")).folder == str(shared / SITE)
    monkeypatch.setenv("VIRTUAL_ENV", str(shared))
    assert find_packages(project).folder == str(shared / SITE)
    monkeypatch.delenv("VIRTUAL_ENV")
    (project / ".venv").symlink_to(shared)
    assert find_packages(project).folder == str(shared / SITE)


def test_a_link_cannot_open_another_folder_to_runs(tmp_path):
    write_files(tmp_path, {".venv/pyvenv.cfg": "", "private/notes.txt": ""})
    link = tmp_path / ".venv" / SITE
    link.parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "private")
    assert find_packages(tmp_path) is None
