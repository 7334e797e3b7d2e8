import os

import pytest

from provekit_lsp.engine.workspace import Workspaces
from provekit_lsp.errors import AnalysisError
from tests.support.checking import write_files


def project(root, *paths, **texts):
    return write_files(root, dict.fromkeys(paths, "") | texts)


def discovered(root, *under):
    files = Workspaces([]).discover([root / path for path in under] or [root])
    return [file.relative_to(root).as_posix() for file in files]


@pytest.mark.parametrize(
    ("others", "file", "root"),
    [
        ([".git/HEAD", "web/package.json"], "web/src/a.ts", "."),
        ([".git/HEAD", "web/provekit.toml"], "web/src/a.ts", "web"),
        (["provekit.toml", "inner/.git"], "inner/a.py", "inner"),
        (["app/pyproject.toml"], "app/src/pkg/a.py", "app"),
        (["lib/pkg/__init__.py", "lib/pkg/sub/__init__.py"], "lib/pkg/sub/a.py", "lib"),
        (["lib/pkg/__init__.py", "lib/pkg/setup.py"], "lib/pkg/a.py", "lib"),
        ([], "loose/a.py", "loose"),
        ([".git/HEAD", "node_modules/x/package.json"], "node_modules/x/lib/a.js", "node_modules/x"),
    ],
)
def test_a_file_finds_its_root(tmp_path, others, file, root):
    project(tmp_path, *others, file)
    assert Workspaces([]).of(tmp_path / file).root == tmp_path / root


def test_an_installed_package_is_a_project_without_its_neighbours(tmp_path):
    site = ".venv/lib/python3.11/site-packages"
    names = ("one/__init__.py", "one/data/a.py", "two/__init__.py")
    project(tmp_path, ".git/HEAD", *(f"{site}/{name}" for name in names))
    workspaces = Workspaces([])
    one, two = (workspaces.of(tmp_path / site / name).sources() for name in names[1:])
    assert (one.paths(), two.paths()) == (names[:2], names[2:])
    assert [one.read(name) for name in names] == [b"", b"", None]


def test_a_repository_that_ignores_a_folder_is_not_its_project(tmp_path):
    project(tmp_path, ".git/HEAD", "versions/3/lib/a.py", **{".gitignore": "/versions"})
    assert Workspaces([]).of(tmp_path / "versions/3/lib/a.py").root == tmp_path / "versions/3/lib"


def test_a_repository_of_dotfiles_does_not_swallow_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    project(tmp_path, ".git/HEAD", "notes/a.py")
    assert Workspaces([]).of(tmp_path / "notes/a.py").root == tmp_path / "notes"


def test_a_lone_file_sees_its_neighbours_and_packages_but_no_other_folders(tmp_path):
    project(tmp_path, "a.py", "b.py", "pkg/__init__.py", "huge/tree/c.py")
    listed = Workspaces([]).of(tmp_path / "a.py").sources().paths()
    assert listed == ("a.py", "b.py", "pkg/__init__.py")


def test_an_opened_folder_is_the_root_of_files_without_markers(tmp_path):
    project(tmp_path, "src/deep/a.ts")
    assert Workspaces([tmp_path]).of(tmp_path / "src/deep/a.ts").root == tmp_path


def test_ignore_files_work_as_in_git(tmp_path):
    ignores = {".gitignore": "*.gen.py\n/build\n!\n\\\n", "src/.gitignore": "!keep.gen.py\r\ntmp/"}
    paths = ["a.gen.py", "build/a.py", "src/build/a.py", "src/keep.gen.py", "src/tmp/a.py"]
    project(tmp_path, *paths, "tmp/a.py", **ignores)
    assert discovered(tmp_path) == ["src/build/a.py", "src/keep.gen.py", "tmp/a.py"]


def test_installed_code_and_editor_droppings_are_left_out(tmp_path):
    others = ["node_modules/x/a.js", "env/pyvenv.cfg", "env/lib/a.py", ".tox/a.py", "._a.py"]
    assert discovered(project(tmp_path, "a.py", "notes.txt", *others)) == ["a.py"]


def test_an_excluded_file_is_read_but_only_checked_when_named(tmp_path):
    project(tmp_path, "a.py", "old/b.py", **{"provekit.toml": "exclude = ['old']"})
    workspace = Workspaces([]).of(tmp_path)
    assert discovered(tmp_path) == ["a.py"]
    assert discovered(tmp_path, "old/b.py") == ["old/b.py"]
    assert not workspace.includes(tmp_path / "old/b.py")
    assert "old/b.py" in workspace.sources().paths()


def test_link_loops_and_pipes_do_not_hang_discovery(tmp_path):
    project(tmp_path, "src/a.py")
    (tmp_path / "src/loop").symlink_to(tmp_path)
    (tmp_path / "self.py").symlink_to("self.py")
    os.mkfifo(tmp_path / "pipe.py")
    assert discovered(tmp_path) == ["src/a.py"]


@pytest.mark.parametrize(
    ("name", "message"), [("gone.py", "no such file"), ("notes.txt", "only checks files that end")]
)
def test_a_path_that_cannot_be_checked_is_named(tmp_path, name, message):
    with pytest.raises(AnalysisError, match=f"{name}: .*{message}"):
        discovered(project(tmp_path, "notes.txt"), name)


def test_a_snapshot_keeps_what_it_first_saw(tmp_path):
    workspaces = Workspaces([])
    file = project(tmp_path, **{"a.py": "old"}) / "a.py"
    before = workspaces.of(file).sources()
    assert before.read("a.py") == b"old"
    file.write_text("new")
    assert (before.read("a.py"), workspaces.of(file).sources().read("a.py")) == (b"old", b"new")


def test_an_overlay_hides_the_disk_until_it_is_dropped(tmp_path):
    workspaces = Workspaces([])
    file = project(tmp_path, **{"a.py": "saved"}) / "a.py"
    workspaces.set_overlay(file, "typed\r\n")
    assert workspaces.of(file).sources().read("a.py") == b"typed\n"
    workspaces.set_overlay(file, None)
    assert workspaces.of(file).sources().read("a.py") == b"saved"


def test_an_import_cannot_lead_outside_the_project(tmp_path):
    project(tmp_path, "inner/provekit.toml", "outer.py")
    sources = Workspaces([]).of(tmp_path / "inner").sources()
    assert (sources.read("../outer.py"), sources.read(str(tmp_path / "outer.py"))) == (None, None)


def test_a_changed_ignore_file_takes_effect_at_once(tmp_path):
    workspace = Workspaces([]).of(project(tmp_path, "a.py", "b.py", **{".gitignore": "a.py"}))
    assert workspace.sources().paths() == ("b.py",)
    (tmp_path / ".gitignore").write_text("b.py")
    assert workspace.sources().paths() == ("a.py",)


def test_words_are_found_alike_before_and_after_indexing(tmp_path):
    texts = {"a.py": "size = 1", "b.py": "sizes, résize", "c.ts": "$size.x", "d.py": "size = 1"}
    workspace = Workspaces([]).of(project(tmp_path, **texts))
    for _ in range(40):
        assert workspace.sources().mentioning("size") == ("a.py", "c.ts", "d.py")
    (tmp_path / "a.py").write_text("")
    (tmp_path / "b.py").write_text("(size)")
    assert workspace.sources().mentioning("size") == ("b.py", "c.ts", "d.py")


def test_an_accent_in_a_pattern_matches_however_the_name_is_stored(tmp_path):
    project(tmp_path, "a.py", "cafe\u0301/b.py", **{".gitignore": "caf\u00e9/"})
    assert discovered(tmp_path) == ["a.py"]
