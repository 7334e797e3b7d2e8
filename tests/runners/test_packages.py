"""The project's own packages are found and used without trust, and never before confinement."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from provekit_lsp.cli.formats import json as json_format
from provekit_lsp.cli.formats.results import Results
from provekit_lsp.environment.node_packages import find_node_modules
from provekit_lsp.environment.python_packages import Packages, find_packages
from provekit_lsp.results.not_run import not_run, sentence
from provekit_lsp.runs.sandboxes.system import unavailable
from tests.support.checking import check_folder, shared_analysis, write_files
from tests.support.running import python, typescript

SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)
USER = "import pager\ndef each(total: int): return total // pager.size()\n"
needs_runs = pytest.mark.skipif(bool(unavailable()), reason="nothing runs unconfined")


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
def test_an_absent_package_gives_no_evidence_until_it_is_installed(tmp_path):
    assert not check_project(tmp_path).findings
    environment(tmp_path / "venv")
    assert [each.replay for each in check_project(tmp_path).findings] == ["reproduced"]


@needs_runs
def test_what_did_not_run_is_said(tmp_path):
    source = "def each(total: int):\n    import pager\n    return total // pager.size()"
    write_files(tmp_path, {"provekit.toml": "", "a.py": source})
    reports = check_folder(shared_analysis(True), tmp_path).reports
    assert sentence(not_run(reports)).startswith(
        "1 function did not run, because `pager` is not installed. Install it"
    )
    (cause,) = json.loads(json_format.render(Results(reports)))["summary"]["notRun"]
    assert (cause["reason"], cause["functions"]) == ("`pager` is not installed", 1)


@needs_runs
def test_the_projects_own_interpreter_starts_confined(tmp_path):
    """It is a copy of this one, in an environment that claims another version."""
    base, mark = tmp_path / "base", tmp_path / "mark"
    library = Path(os.__file__).parent
    (base / "bin").mkdir(parents=True)
    program = shutil.copy(Path(sys.executable).resolve(), base / "bin" / "python")
    unwanted = shutil.ignore_patterns("test", "site-packages", "config-*", "idlelib", "*.opt-*")
    shutil.copytree(library, base / "lib" / library.name, ignore=unwanted)
    for shared in library.parent.glob("libpython*"):
        shutil.copy(shared, base / "lib")
    with (base / "lib" / library.name / "encodings" / "__init__.py").open("a") as first:
        first.write(f"\nimport posix\ntry: posix.mkdir({str(mark)!r})\nexcept OSError: pass\n")
    packages = Packages(str(base / "lib"), "3.99", 0, str(program))
    code = python("import sys\ndef f(): return sys.executable", packages=packages)
    outcome = code.outcome("f")
    if not hasattr(outcome, "result"):
        pytest.skip("this Python needs a shared library that does not move with it")
    assert (outcome.result.text, mark.exists()) == (repr(str(program)), False)


def test_newer_syntax_runs_on_any_python():
    code = python("""
        type Pair[T = int] = tuple[T, T]
        class Box[T = int]:
            def half[U](self, n: U) -> U: return n // 2
    """)
    assert code.result("Box.half", 6, receiver=code.new("Box")) == "3"


def test_npm_packages_run_in_both_module_systems_and_outlive_an_edit(tmp_path):
    files = {
        "node_modules/old/index.js": "let n = 0; exports.count = () => ++n;",
        "node_modules/new/package.json": '{"type": "module", "exports": "./a.js"}',
        "node_modules/new/a.js": "export default (n) => n * 2;",
        "node_modules/broken/index.js": "throw new Error('no');",
    }
    found = find_node_modules(write_files(tmp_path, files))
    source = """
        import { count } from "old"; import twice from "new"; import broken from "broken";
        export const f = () => twice(count()) + %d;
        export const g = () => broken();
    """
    assert typescript(source % 0, node_modules=found).result("f") == "2"
    edited = typescript(source % 100, node_modules=found)
    assert edited.result("f") == "104"
    assert edited.outcome("g").detail == "`broken` could not be loaded (no)"


@needs_runs
def test_python_packages_outlive_an_edit(tmp_path):
    environment(tmp_path / ".venv", **{f"{SITE}/heavy.py": "import os\nLOADED_BY = os.getpid()"})
    packages = find_packages(tmp_path)
    source = "import heavy\ndef f(): return heavy.LOADED_BY  # %d"
    versions = (python(source % number, packages=packages) for number in range(4))
    *_, third, fourth = [[code.result("f"), code.result("f")] for code in versions]
    assert len({*third, *fourth}) == 1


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
