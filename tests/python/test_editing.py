"""The text of edits. Whether they clear their findings is tested through the analysis."""

import subprocess
import sys
from textwrap import dedent, indent

import pytest

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Ref, Span, apply_edits
from provekit_lsp.ir.values import Arguments, Collection, Constructed, Witness
from provekit_lsp.languages.editing import Failure, FixKind, Subject, TestCase, editing_of
from provekit_lsp.languages.language import PYTHON
from tests.python.projects import Opened
from tests.support.checking import write_files

EDITING = editing_of(PYTHON)
EMPTY = Arguments((Collection("list", ()),))


def subject_of(source, name="f", others=None):
    opened = Opened(source, others)
    return Subject(opened.project, opened.sources, Ref("m.py", name), opened.text)


def span_of(subject, marked):
    start = subject.text.rindex(marked.encode())
    return Span(start, start + len(marked.encode()))


def edited(subject, edits):
    text = apply_edits(subject.text, edits).decode()
    compile(text, "m.py", "exec")
    return text


def function(body):
    return "def f(a, b) -> int:\n" + indent(body, "  ") + "\n"


@pytest.mark.parametrize(
    ("rule", "marked", "kind", "before", "after"),
    [
        (
            Rule.DIVISION_BY_ZERO, "a / len(b)", FixKind.RAISE,
            "# why\nreturn a / len(b)",
            'if not b:\n  raise ValueError("b is empty")\n# why\nreturn a / len(b)',
        ),
        (
            Rule.DIVISION_BY_ZERO, "1 // b", FixKind.RETURN,
            "return 1 // b if a else 2",
            "if a and b == 0:\n  return 0\nreturn 1 // b if a else 2",
        ),
        (
            Rule.DIVISION_BY_ZERO, "1 / x", FixKind.RAISE,
            "return sum(1 / x for x in a if b)",
            'if any(x == 0 for x in a if b):\n  raise ValueError("x is 0")\n'
            "return sum(1 / x for x in a if b)",
        ),
        (
            Rule.INDEX_OUT_OF_RANGE, "b[0]", FixKind.RETURN,
            "if a:\n  pass\nelif b[0]:\n  pass\nreturn 1",
            "if a:\n  pass\nelif not b:\n  return 0\nelif b[0]:\n  pass\nreturn 1",
        ),
        (
            Rule.INDEX_OUT_OF_RANGE, "a.split()[1]", FixKind.RETURN,
            "return a.split()[1]",
            "parts = a.split()\nif len(parts) < 2:\n  return 0\nreturn parts[1]",
        ),
        (
            Rule.NULL_DEREFERENCE, "x.size", FixKind.HANDLE,
            "for x in a:\n  b += x.size",
            "for x in a:\n  if x is None:\n    continue\n  b += x.size",
        ),
        (Rule.MISSING_KEY, "a[b]", FixKind.MEND, "a[b] += 1", "a[b] = a.get(b, 0) + 1"),
        (
            Rule.EMPTY_SEQUENCE, "max(x for x in a)", FixKind.SEED,
            "return max(x for x in a)", "return max((x for x in a), default=0)",
        ),
        (
            Rule.EMPTY_SEQUENCE, "reduce(mul, a)", FixKind.SEED,
            "return reduce(mul, a)", "return reduce(mul, a, 1)",
        ),
        (
            Rule.FALSY_DEFAULT, "a.n or 3", FixKind.ABSENCE_TEST,
            "return b(a.n or 3)", "return b(a.n if a.n is not None else 3)",
        ),
        (
            Rule.FALSY_DEFAULT, "not a", FixKind.ABSENCE_TEST,
            "if not a:\n  a = 3", "if a is None:\n  a = 3",
        ),
        (
            Rule.UNBOUND_VARIABLE, "x", FixKind.RETURN,
            "if a:\n  x = 1\nreturn x", "if a:\n  x = 1\nelse:\n  return 0\nreturn x",
        ),
        (
            Rule.NON_EXHAUSTIVE, "f", FixKind.RAISE,
            "while a:\n  return 1", 'while a:\n  return 1\nraise ValueError("no case applies")',
        ),
    ],
)  # fmt: skip
def test_repairs_follow_the_files_indentation(rule, marked, kind, before, after):
    subject = subject_of(function(before))
    repairs = EDITING.repairs(subject, Failure(rule, span_of(subject, marked)))
    texts = [(repair.kind, edited(subject, repair.edits)) for repair in repairs]
    assert next(text for found, text in texts if found is kind) == function(after)


def test_a_failure_in_a_helper_is_first_guarded_at_the_entry():
    subject = subject_of('def _g(x):\n\treturn 1 / x\ndef f(a):\n\t"""Doc."""\n\treturn _g(a)\n')
    failure = Failure(Rule.DIVISION_BY_ZERO, span_of(subject, "1 / x"), requires="a != 0")
    text = edited(subject, next(EDITING.repairs(subject, failure)).edits)
    assert '"""Doc."""\n\tif a == 0:\n\t\traise ValueError("a == 0")\n\treturn _g(a)' in text


@pytest.mark.parametrize(
    "docstring", ["", "'Doc.'", '"""Doc."""', 'r"""Doc.\n\npre: a\n"""', '"""pre: a"""']
)
def test_a_stated_contract_reads_back(docstring):
    subject = subject_of(function(f"{docstring}\nreturn 1"))
    conditions = ["a", "b != '\\n'"]
    after = subject_of(edited(subject, EDITING.contract(subject, conditions, ["result >= 1"])))
    read = after.project.unit(after.ref).function
    assert [claim.text for claim in read.requires] == conditions
    assert [claim.text for claim in read.ensures] == ["__return__ >= 1"]
    assert EDITING.contract(after, conditions, ["result >= 1"]) == ()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return a / b", "# provekit: ignore[r] why\nreturn a / b"),
        ("return a / b  # provekit: ignore[q] x", "return a / b  # provekit: ignore[r, q] x"),
        ("return 1 + \\\n  a / b", "return 1 + \\\n  a / b  # provekit: ignore[r] why"),
        ('return f"""\n{a / b}\n"""', 'return f"""\n{a / b}\n"""'),
    ],
)
def test_an_ignore_comment_goes_where_a_comment_can_stand(before, after):
    subject = subject_of(function(before))
    edits = EDITING.ignore(subject, span_of(subject, "a / b"), "r", "why")
    assert edited(subject, edits) == function(after)


def passes(folder, module, test):
    write_files(folder, {"m.py": module, test.path: test.text})
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", test.path]
    run = subprocess.run(
        command, cwd=folder, capture_output=True, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    )
    assert run.returncode in (0, 1), run.stdout
    return run.returncode == 0


class Written:
    def __init__(self, subject, case):
        file = EDITING.tests(subject, [case])
        self.path, self.framework = file.path, file.framework
        self.text = apply_edits(subject.sources.read(file.path) or b"", file.edits)


def test_a_new_test_fails_on_a_crash_and_passes_on_a_refusal(tmp_path):
    before = "def f(xs):\n    return max(xs)\n"
    after = "def f(xs):\n    if not xs:\n        raise ValueError\n    return max(xs)\n"
    test = Written(subject_of(before), TestCase(Witness(Ref("m.py", "f"), EMPTY), "empty"))
    assert (test.path, test.framework) == ("test_m.py", "pytest")
    assert (passes(tmp_path, before, test), passes(tmp_path, after, test)) == (False, True)


def test_a_claim_is_asserted_in_the_projects_own_framework(tmp_path):
    before = dedent("""
        STEP = 1
        class Bag:
            n = 0
            def put(self, xs): self.n += len(xs)
    """)
    existing = "import unittest\n\nclass Old(unittest.TestCase): pass\n"
    existing += 'if __name__ == "__main__":\n  pass\n'
    subject = subject_of(before, "Bag.put", {"tests/test_m.py": existing})
    witness = Witness(subject.ref, EMPTY, Constructed(Ref("m.py", "Bag")))
    test = Written(subject, TestCase(witness, "post", claims=("self.n == __old__.self.n + STEP",)))
    assert (test.path, test.framework) == ("tests/test_m.py", "unittest")
    after = before.replace("len(xs)", "1")
    assert (passes(tmp_path, before, test), passes(tmp_path, after, test)) == (False, True)


@pytest.mark.parametrize(
    ("existing", "chosen"),
    [("tests/unit/test_x.py", "tests/unit/test_m.py"), ("tools/tests/test_m.py", "test_m.py")],
)
def test_a_new_test_joins_the_tests_of_its_own_part_of_the_project(existing, chosen):
    subject = subject_of("def f(xs): pass", others={existing: ""})
    assert Written(subject, TestCase(Witness(subject.ref, EMPTY), "empty")).path == chosen
