"""Each row is code that does fail on some input, and the severity that it must get."""

import pytest

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.reports import Severity
from tests.support.checking import check

NONE, INFORMATION = None, Severity.INFORMATION
WARNING, ERROR = Severity.WARNING, Severity.ERROR

PYTHON = {
    "emptiness": (WARNING, "def f(xs: list[int]):\n return xs[0]"),
    "an untested length": (NONE, "def f(s: str):\n return s.split(':')[1]"),
    "a guard that falls short": (WARNING, "def f(s: str):\n if s:\n  return s.split(':')[1]"),
    "a separator that is looked for in the whole text": (
        WARNING,
        "def f(s: str):\n if '.' in s:\n  return s.split('@')[0].split('.')[1]",
    ),
    "an untested search": (NONE, "def f(s: str):\n return s.index('://')"),
    "a search after a short guard": (WARNING, "def f(s: str):\n if ':' in s:\n  s.index('://')"),
    "a key that is tidied after its test": (
        WARNING,
        "def f(d: dict[str, int], k: str):\n if k in d:\n  return d[k.lower()]",
    ),
    "an arity": (NONE, "def f(p: list[int]):\n return p[0] + p[1]"),
    "an untested unpacking": (NONE, "def f(s: str):\n a, b = s.split()\n return a"),
    "a fixed key": (NONE, "def f(d: dict[str, int]):\n return d['port']"),
    "a key that is declared optional": (
        WARNING,
        "from typing import TypedDict\nclass J(TypedDict, total=False):\n a: int\n"
        "def f(j: J):\n return j['a']",
    ),
    "a short guard on a row": (
        WARNING,
        "def f(g: list[list[int]], r: int, c: int):\n"
        " if 0 <= r < len(g) and 0 <= c <= len(g[r]):\n  return g[r][c]",
    ),
    "an untested column": (
        NONE,
        "def f(g: list[list[int]], r: int, c: int):\n if 0 <= r < len(g):\n  return g[r][c]",
    ),
    "the month after December": (
        WARNING,
        "from datetime import date\ndef f(d: date):\n return date(d.year, d.month + 1, 1)",
    ),
    "a leap day in another year": (
        WARNING,
        "from datetime import date\ndef f(d: date):\n return d.replace(year=d.year + 1)",
    ),
    "the caller's key": (NONE, "T = {'a': 1}\ndef f(k: str):\n return T[k.lower()]"),
    "a key of the code's own": (WARNING, "T = {0: 'a'}\ndef f(n: int):\n return T[n % 2]"),
    "parallel lists": (
        NONE,
        "def f(a: list[int], b: list[int]):\n return [b[i] for i in range(len(a))]",
    ),
    "a forwarding getter": (
        NONE,
        "class C:\n def __init__(self):\n  self._d = {}\n"
        " def __getitem__(self, k: str):\n  return self._d[k]",
    ),
    "a forwarding pop": (
        NONE,
        "class C:\n def __init__(self):\n  self._xs = []\n def pop(self):\n  return self._xs.pop()",
    ),
    "a field that another method sets": (
        NONE,
        "class C:\n def __init__(self):\n  self._s = None\n def open(self):\n  self._s = 'a'\n"
        " def read(self):\n  return self._s.upper()",
    ),
    "an explicit raise": (NONE, "def f(n: int):\n if not n:\n  raise ZeroDivisionError"),
    "a documented exception": (
        NONE,
        'def f(n: int):\n """raises: ZeroDivisionError"""\n return 1 / n',
    ),
    "a parser's refusal": (NONE, "def f(s: str):\n return int(s)"),
    "an untested sign": (NONE, "import math\ndef f(x: float):\n return math.sqrt(x)"),
    "a first variadic argument": (NONE, "def f(*xs: int):\n return xs[0]"),
    "a library's lookup": (NONE, "import pwd\ndef f():\n return pwd.getpwnam('no one')"),
    "an untyped divisor": (WARNING, "def f(a, b):\n return a / b"),
    "an untyped option": (NONE, "def f(a: int, per=3):\n return a // per"),
    "a typed option": (WARNING, "def f(a: int, per: int = 3):\n return a // per"),
    "a tag before an unpacking": (NONE, "def f(s: list[int]):\n if s[0]:\n  a, b = s"),
    "a private function": (NONE, "def _f(n: int):\n return 1 / n"),
    "None without evidence": (NONE, "def f(s):\n return s.upper()"),
    "None by default": (WARNING, "def f(s=None):\n return s.upper()"),
    "an assertion": (ERROR, "def f(n: int):\n m = n * 2\n assert m != 4"),
    "a call that always fails": (ERROR, "def _g(n: int):\n return 1 / n\ndef _f():\n return _g(0)"),
    "a falsy default": (WARNING, "def f(n: int | None = None):\n return n or 3"),
    "a default for a string": (NONE, "def f(s: str | None = None):\n return s or 'a'"),
    "a default for a divisor": (NONE, "def f(n: int | None = None):\n return 6 // (n or 3)"),
    "a deliberate endless loop": (NONE, "def f():\n while True:\n  yield 1"),
}
TYPESCRIPT = {
    "emptiness": (WARNING, "export const f = (xs: string[]) => xs[0].trim();"),
    "a map of its own that starts empty": (
        ERROR,
        "export function f(k: string) { const m = new Map<string, number[]>(); m.get(k)!.push(1) }",
    ),
    "what an async callback gives": (
        WARNING,
        "export const f = (load: () => Promise<string[]>) => load().then((xs) => xs[0].trim());",
    ),
    "an optional named group": (
        WARNING,
        "export function f(s: string) { const m = /(?<u>px)?/.exec(s);"
        " return m && m.groups!.u.trim() }",
    ),
    "a loop that sticks on the sign that it tests": (
        WARNING,
        "export function f(xs: number[]) { let i = 0;"
        " while (i < xs.length) { if (xs[i] < 0) continue; i++ } }",
    ),
    "the caller's index": (NONE, "export const f = (xs: string[], i: number) => xs[i].trim();"),
    "a field of an untyped value": (NONE, "export const f = (o: any) => o.user.name;"),
    "a fractional index": (
        INFORMATION,
        "export const f = (xs: string[], i: number) => i >= 0 && i < xs.length && xs[i].trim();",
    ),
    "a generic value taken for absent": (
        WARNING,
        "export function f<T>(xs: T[], x: T) { if (!x) return xs; return [...xs, x]; }",
    ),
    "a field that is written to": (NONE, "export const f = (o) => { o.statics.run = 1; };"),
    "a fraction for a count, beside rounding": (
        Severity.INFORMATION,
        "export const f = (count: number) => 1 / (2 * count - 1) + Math.floor(count);",
    ),
    "a flag": (NONE, "export function f(on?: boolean) { if (!on) return 0; return 1; }"),
    "a factory's method": (
        WARNING,
        "export function f() { const xs: string[] = []; return { top: () => xs[0].trim() }; }",
    ),
    "the key that a factory's caller chooses": (
        NONE,
        "const T = { a: 'x' }; export const f = () => ({ get: (k: string) => T[k].trim() });",
    ),
    "a function that is not exported": (NONE, "const f = (n: number) => 1 / n; export {};"),
}
ROWS = [
    pytest.param(file, source, severity, id=f"{file}: {name}")
    for file, rows in (("a.py", PYTHON), ("a.ts", TYPESCRIPT))
    for name, (severity, source) in rows.items()
]


@pytest.mark.parametrize(("file", "source", "severity"), ROWS)
def test_severity(file, source, severity):
    findings = check({file: source}, replay=True).findings
    assert [each.severity for each in findings] == ([severity] if severity else [])


@pytest.mark.parametrize(("file", "source", "severity"), ROWS)
def test_the_solver_alone_is_never_louder(file, source, severity):
    assert {each.severity for each in check({file: source}).findings} <= {severity}


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "import b\nclass A(b.Base[int]):\n def f(self, n: int): return super().f(n)"},
        {"a.js": "export function f() { let u; try { u = new URL('a:') } catch {} u.href }"},
    ],
    ids=["a base that is a stand-in", "a branch that no call takes"],
)
def test_what_only_looks_like_a_failure_is_silent(files):
    assert check(files, replay=True).findings == []


def test_a_private_module_is_no_excuse_for_failing_on_every_call():
    (found,) = check({"_a.py": "def f(n: int):\n return ()[1] + n"}).findings
    assert found.severity is Severity.ERROR


def test_a_failure_counts_beside_a_guess_that_it_does_not_need():
    source = """
        import os, textwrap
        def widest(text: str):
            columns = os.getenv("COLUMNS")
            margin = int(columns) if columns is not None and columns.isdigit() else 0
            return margin + max(map(len, textwrap.wrap(text)))
    """
    (found,) = check({"a.py": source}, replay=True).findings
    assert (found.witness_text, found.replay) == ("widest('')", "reproduced")


def test_an_exact_counterexample_alarms_without_a_run():
    (finding,) = check({"a.py": "def f(n: int):\n return 1 / n"}).findings
    assert (finding.severity, finding.confidence) == (WARNING, "medium")
    assert finding.message == "f(0) divides by zero: n is 0."


def test_an_assert_in_a_test_is_silent():
    assert not check({"test_a.py": "def test_f():\n n = 1\n assert n == 2"}, replay=True).findings


HELPER = "def _share(n: int):\n return 6 // n\n"


def test_entries_that_reach_one_operation_share_an_alarm():
    source = HELPER + "def f(n: int):\n return _share(n)\ndef g(n: int):\n return _share(n - 1)"
    (finding,) = check({"a.py": source}, replay=True).findings
    assert finding.location.start.line == 1
    assert sorted(each.location.start.line for each in finding.related) == [3, 5]


def test_a_failure_in_another_file_is_marked_on_the_call():
    files = {"b.py": HELPER, "a.py": "from b import _share\ndef f(n: int):\n return _share(n)"}
    (finding,) = check(files, replay=True).findings
    assert (finding.location.path, finding.location.start.line) == ("a.py", 2)


@pytest.mark.parametrize(
    ("callers", "verdict"),
    [
        ("def f(n: int):\n return _share(n) if n else 0", Verdict.PROVEN),
        ("def _g(n: int):\n return _share(n)\ndef f():\n return _g(2)", Verdict.PROVEN),
        ("def f():\n return _share(2)\ndef g(n: int):\n return _share(n)", Verdict.REQUIRES),
        ("def f():\n return _share(2)\ndef _g(n: int):\n return _share(n)", Verdict.REQUIRES),
        ("def f():\n return _share(2), _share", Verdict.REQUIRES),
        ("", Verdict.REQUIRES),
    ],
)
def test_a_helper_is_proven_only_if_every_call_is(callers, verdict):
    (found,) = check({"a.py": HELPER + callers}).function("_share").checks
    assert found.verdict is verdict
    assert any("only this file" in each for each in found.assumptions) == (
        verdict is Verdict.PROVEN
    )


def test_a_proof_about_a_string_does_not_vouch_for_the_rest_of_its_line():
    source = "export const f = (s: string, get: any) => s || get() || 'a';"
    assert "falsy-default" not in {each.rule for each in check({"a.ts": source}).checks}
