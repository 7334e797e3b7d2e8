"""A repair makes the failing inputs work, and is not a refusal of ordinary ones."""

import pytest

from provekit_lsp.ir.source import apply_edits
from provekit_lsp.languages.editing import FixKind
from tests.support.checking import check_folder, shared_analysis, write_files

MENDS = {
    "the last item": ("a.py", "def f(xs: list[int]):\n    return xs[len(xs)]", "xs[len(xs) - 1]"),
    "a percentile": (
        "a.py",
        "def f(xs: list[float]):\n    return xs[round(len(xs) * 0.95)]",
        "xs[min(round(len(xs) * 0.95), len(xs) - 1)]",
    ),
    "neighbours": (
        "a.py",
        "def f(xs: list[int]):\n    return [xs[i + 1] - xs[i] for i in range(len(xs))]",
        "range(len(xs) - 1)",
    ),
    "a count": (
        "a.py",
        "def f(words: list[str]):\n    seen = {}\n    for word in words:\n"
        "        seen[word] += 1\n    return seen",
        "seen[word] = seen.get(word, 0) + 1",
    ),
    "a loop's bound": (
        "a.ts",
        "export function f(xs: string[]) {\n  let n = 0;\n"
        "  for (let i = 0; i <= xs.length; i++) n += xs[i].length;\n  return n;\n}",
        "i < xs.length",
    ),
    "an entry": (
        "a.ts",
        "export function f(ns: number[]) {\n  const book: Record<string, { owed: number }> = {};\n"
        "  for (const n of ns) book[n].owed += n;\n  return book;\n}",
        "(book[n] ??= { owed: 0 }).owed += n",
    ),
    "a promise": (
        "a.ts",
        "async function may() { return false; }\n"
        "export async function f() { return may() ? 1 : 0; }",
        "await may() ? 1 : 0",
    ),
}


def repairs(folder, path, source):
    analysis = shared_analysis(True)
    checked = check_folder(analysis, write_files(folder, {"provekit.toml": "", path: source}))
    fixes = analysis.fixes(checked.reports[0], checked.findings[0]).result(timeout=120)
    return [fix for fix in fixes if fix.kind not in (FixKind.TEST, FixKind.IGNORE)]


@pytest.mark.parametrize("name", MENDS)
def test_the_mend_is_the_only_repair(name, tmp_path):
    path, source, mended = MENDS[name]
    (fix,) = repairs(tmp_path, path, source)
    assert mended in apply_edits(source.encode(), fix.changes[0].edits).decode()
    assert fix.preferred


def test_nothing_is_better_than_refusing_every_input(tmp_path):
    assert repairs(tmp_path, "a.py", "def f(xs: list[int]):\n    return xs[2 * len(xs[:])]") == []


def test_an_input_with_no_answer_may_be_refused(tmp_path):
    fixes = repairs(tmp_path, "a.py", "def f(xs: list[int]):\n    return sum(xs) / len(xs)")
    assert fixes[0].kind is FixKind.RAISE
