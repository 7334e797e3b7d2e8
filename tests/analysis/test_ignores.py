import pytest

from tests.support.checking import check

IGNORE = "provekit: ignore[division-by-zero] never empty"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", f"def f(n: int):\n    return 1 / n  # {IGNORE}\n"),
        ("a.py", f"def f(n: int):\n    return 1 / n  # noqa: X1  # {IGNORE}\n"),
        ("a.py", f"def f(n: int):\n    # {IGNORE}\n    # and more\n    return 1 / n\n"),
        ("a.py", f"def f(n: int):  # {IGNORE}\n    m = n\n    return 1 / n\n"),
        ("a.py", f"def f(n: int):\n    return (1 /\n        n)  # {IGNORE}\n"),
        ("a.ts", f"export function f(n: number) {{\n  // {IGNORE}\n  return 1 / n;\n}}\n"),
        ("a.ts", f"export function f(n: number) {{\n  return 1 / n; /* {IGNORE} */\n}}\n"),
    ],
    ids=["trailing", "after-noqa", "above", "function", "last-line", "ts", "ts-block"],
)
def test_a_comment_silences_its_finding(name, text):
    checked = check({name: text})
    assert (checked.findings, checked.notices) == ([], [])
    assert [it.silenced for it in checked.checks] == ["an ignore comment: never empty"]


@pytest.mark.parametrize(
    ("line", "notice"),
    [
        (f"m = n  # {IGNORE}\n    return 1 / n", "no division-by-zero finding here"),
        ("return 1 / n  # provekit: ignore[missing-key]", "no missing-key finding here"),
        ("return 1 / n  # provekit: ignore[divide-by-zero]", "Did you mean `division-by-zero`?"),
        ("return 1 / n  # provekit: ignore", "names no rule"),
    ],
    ids=["other-line", "other-rule", "misspelt", "bare"],
)
def test_a_comment_that_silences_nothing_is_reported(line, notice):
    checked = check({"a.py": f"def f(n: int):\n    {line}\n"})
    assert len(checked.findings) == 1
    assert [(notice in it.message, it.location.start.line) for it in checked.notices] == [(True, 1)]


def test_a_string_is_no_comment():
    assert len(check({"a.py": f"def f(n: int):\n    return 1 / n, '# {IGNORE}'\n"}).findings) == 1
