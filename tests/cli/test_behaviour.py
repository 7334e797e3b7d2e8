"""What `diff` says that an edit did to each function."""

import pytest

FEES = {
    "fees.py": "def fee(cents: int) -> int:\n    return 490 if cents >= 2000 else 890\n",
    "fees.ts": "export function fee(cents: number) {\n  return cents >= 2000 ? 490 : 890;\n}\n",
}
NAMES = "def names(rows: list[str]) -> list[str]:\n    return [row.strip() for row in rows]\n"
PORT = 'import os\n\n\ndef port() -> int:\n    return int(os.environ.get("PORT", "80"))\n'


def after_edit(project, name, text, old, new):
    project.commit({name: text}).write({name: text.replace(old, new)})
    return project.json("diff")["behaviour"]


@pytest.mark.parametrize("name", FEES)
def test_a_changed_result_is_shown_with_its_input_and_fails_nothing(project, name):
    (found,) = after_edit(project, name, FEES[name], ">=", ">")
    told = {"witness": "fee(2000)", "before": "490", "after": "890"}
    assert found == {"path": name, "function": "fee", "outcome": "changed", **told}
    assert "fee(2000) was 490, now 890" in project.provekit("diff").stdout


@pytest.mark.parametrize("name", FEES)
def test_a_refactor_is_proven_the_same(project, name):
    (found,) = after_edit(project, name, FEES[name], "cents >= 2000", "2000 <= cents")
    assert found["outcome"] == "same"


def test_what_the_solver_cannot_compare_is_only_tested(project):
    (found,) = after_edit(project, "a.py", NAMES, "strip()", "lstrip().rstrip()")
    assert found["outcome"] == "tested"


def test_a_new_layout_is_no_edit(project):
    assert after_edit(project, "a.py", NAMES, "[row", "[  # trimmed\n        row") == []


def test_a_changed_constant_changes_the_functions_that_read_it(project):
    text = "RATE = 2\n\n\ndef double(n: int) -> int:\n    return n * RATE\n"
    (found,) = after_edit(project, "a.py", text, "= 2", "= 3")
    assert (found["function"], found["outcome"]) == ("double", "changed")


def test_both_versions_get_the_same_answers_from_outside(project):
    (found,) = after_edit(project, "a.py", PORT, '"80"', '"8080"')
    assert (found["before"], found["after"]) == ("80", "8080")
