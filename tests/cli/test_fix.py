import codecs

import pytest

from tests.support.commands import UNGUARDED

LAST = "def last(xs: list[int]) -> int:\n    # é\n    return xs[len(xs)] if xs else 0\n"
MENDED = LAST.replace("len(xs)", "len(xs) - 1")
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "Windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "Latin-1": lambda text: ("# coding: latin-1\n" + text.rstrip()).encode("latin-1"),
}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_repair_changes_nothing_else_in_the_file(project, saved):
    file = project.path / "a.py"
    file.write_bytes(saved(LAST))
    assert "1 repair applied, 0 left" in project.provekit("fix").stdout
    assert file.read_bytes() == saved(MENDED)


def test_diff_prints_a_patch_that_git_applies(project):
    project.commit({"a.py": LAST})
    patch = project.provekit("fix", "--diff", status=1).stdout
    assert (project.path / "a.py").read_text() == LAST
    project.write({"patch": patch}).git("apply", "patch")
    assert (project.path / "a.py").read_text() == MENDED


def test_a_repair_that_refuses_input_is_only_listed(project):
    project.write({"a.py": UNGUARDED})
    before = (project.path / "a.py").read_bytes()
    assert "not applied: " in project.provekit("fix", status=1).stdout
    assert (project.path / "a.py").read_bytes() == before


def test_an_ignored_finding_is_left_alone(project):
    text = LAST.replace("else 0", "else 0  # provekit: ignore[index-out-of-range] known")
    project.write({"a.py": text})
    assert "0 repairs applied, 0 left" in project.provekit("fix").stdout
    assert (project.path / "a.py").read_text() == text
