import pytest

from tests.support.checking import check

RAISES = "Traceback (most recent call last):\n"
BROKEN = {
    "another result": (">>> f(2)\n5", "The example f(2) gives 3, where its documentation says 5."),
    "a session": (">>> n = 1\n>>> [f(k) for k in (n, n + 1)]\n[6, 2]", "gives [6, 3]"),
    "an exception that is not stated": (">>> f(0)\n0", "raises ZeroDivisionError"),
    "an exception that does not come": (f">>> f(1)\n{RAISES}ValueError: no", "gives 6"),
}
QUIET = {
    "right": ">>> f(2)\n3\n>>> print(f(3))\n2",
    "a stated exception": f">>> f(0)\n{RAISES}ZeroDivisionError: integer ...",
    "other details": ">>> f(0)  # doctest: +IGNORE_EXCEPTION_DETAIL\n"
    f"{RAISES}a.ZeroDivisionError: x",
    "skipped": ">>> f(2)  # doctest: +SKIP\n5",
    "no result": ">>> f(2)\n>>> f(3)\n2",
    "a sketch": ">>> f(width)\n5",
    "a file": ">>> f(len(open('data.txt').read()))\n5",
    "chance": ">>> import random\n>>> f(1) + random.random()\n6.5",
    "a set": ">>> {f(1), f(2)}\n{6, 3}",
    "a hang": ">>> while True: pass\n5",
    "bad indentation": ">>> f(2)\n5\n  >>>f(",
}


def examples(doctest):
    body = doctest.replace("\n", "\n    ")
    source = f'def _f(n: int):\n    """\n    {body}\n    """\n    return 6 // n\nf = _f\n'
    return [
        each for each in check({"a.py": source}, replay=True).findings if each.rule == "example"
    ]


@pytest.mark.parametrize("name", BROKEN)
def test_an_example_that_is_wrong_is_an_error(name):
    doctest, words = BROKEN[name]
    (found,) = examples(doctest)
    assert words in found.message
    assert found.severity == "error"


@pytest.mark.parametrize("name", QUIET)
def test_any_other_example_is_left_alone(name):
    assert examples(QUIET[name]) == []


def jsdoc_examples(example):
    body = example.replace("\n", "\n * ")
    source = f"/**\n * @example\n * {body}\n */\nexport const f = (n) => ({{ n, half: n / 2 }});\n"
    findings = check({"a.js": source}, replay=True).findings
    return [each.message for each in findings if each.rule == "example"]


@pytest.mark.parametrize(
    "example",
    [
        "f(4) // => { half: 3 }",
        "const n = 4;\nconsole.log(f(n));\n// returns { n: 4, half: 3 }",
        "f(2); // { half: 1 }\nf(4); // { half: 3 }",
    ],
)
def test_a_jsdoc_example_with_another_result_is_a_finding(example):
    (message,) = jsdoc_examples(example)
    assert "gives { n: 4, half: 2 }, where its documentation says {" in message


@pytest.mark.parametrize(
    "example",
    [
        "f(4) // => { n: 4, half: 2 }",
        "f(1 / 3) // => { n: 0.33 }",
        "f(4) // half of four",
        "f(width) // => { half: 3 }",
        "f(4)\n// 3",
        "f(4, ...) // => { half: 3 }",
        "f(Math.random()) // => { n: 7 }",
        "f(new Date(0)) // => { n: 0 }",
    ],
)
def test_a_jsdoc_example_that_agrees_or_is_a_sketch_is_silent(example):
    assert jsdoc_examples(example) == []
