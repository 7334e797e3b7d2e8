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
    "a bucket": (
        "a.py",
        'BANDS = ["F", "C", "A"]\n\n\ndef f(score: int):\n    if not 0 <= score <= 90:\n'
        '        return ""\n    return BANDS[score // 30]',
        "BANDS[min(score // 30, len(BANDS) - 1)]",
    ),
    "a scan": (
        "a.py",
        'def f(line: str):\n    i = 0\n    while line[i] == " ":\n        i += 1\n    return i',
        'while i < len(line) and line[i] == " "',
    ),
    "padding": (
        "a.ts",
        'export const f = (name: string) => name + ".".repeat(4 - name.length);',
        "repeat(Math.max(0, 4 - name.length))",
    ),
    "a group": (
        "a.ts",
        "export function f(ns: string[]) {\n  const by = new Map<string, string[]>();\n"
        "  for (const n of ns) by.get(n)!.push(n);\n  return by;\n}",
        "by.set(n, [...(by.get(n) ?? []), n])",
    ),
    "a promise with a name": (
        "a.py",
        "async def load() -> str:\n    return 'a'\n\n\n"
        "async def f():\n    text = load()\n    return text.upper() + text.lower()",
        "text = await load()",
    ),
    "a comparison": (
        "a.py",
        "def f(n: int):\n    if n < 0:\n        return 0\n    return 6 // n",
        "if n <= 0:",
    ),
    "a late guard": (
        "a.py",
        'def f(s: str | None):\n    t = s.strip()\n    if s is None:\n        return "?"\n'
        "    return t",
        '    if s is None:\n        return "?"\n    t = s.strip()\n    return t',
    ),
    "a late guard, in TypeScript": (
        "a.ts",
        "export function f(u?: { id: number }) {\n  const id = u!.id;\n  if (!u) return -1;\n"
        "  return id;\n}",
        "  if (!u) return -1;\n  const id = u!.id;\n  return id;",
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


MEAN = "def f(xs: list[int]){}:\n{}    return sum(xs) / len(xs)"
RAISES = "    if len(xs) > 9:\n        raise ValueError\n"
RATE = 'RATES = {{"a": 1}}\n\n\ndef f(zone: Literal["a", "b"]) -> {}:\n    return RATES[zone]'
FIRST = {
    "no declared result": ("a.py", MEAN.format("", ""), "Raise ValueError when xs is empty"),
    "a declared result": ("a.py", MEAN.format(" -> float", ""), "Return 0.0 when xs is empty"),
    "its own raise": ("a.py", MEAN.format(" -> float", RAISES), "Raise ValueError when xs is"),
    "an unknown case": ("a.py", "from typing import Literal\n" + RATE.format("int"), "Raise"),
    "one figure of several": (
        "a.py",
        'def f(xs: list[int]):\n    return {"n": len(xs), "mean": sum(xs) / len(xs)}',
        "Use 0 for sum(xs) / len(xs) when xs",
    ),
    "one figure of several, in TypeScript": (
        "a.ts",
        "export const f = (xs: number[]) => ({ n: xs.length, share: 1 / xs.length });",
        "Use 0 for 1 / xs.length when xs.length is 0",
    ),
    "a figure with a name": (
        "a.py",
        'def f(a: int, n: int):\n    rate = a / n\n    return {"rate": rate}',
        "Use 0 for a / n when n is 0",
    ),
    "a guard that falls short": (
        "a.ts",
        "export function f(xs: { on: boolean }[]) {\n  const kept = xs.filter((x) => x.on);\n"
        '  if (xs.length === 0) return "none";\n  return `${kept[0].on}`;\n}',
        'Also return "none" when kept is empty',
    ),
    "a guard for a special case": (
        "a.py",
        'RATES = {"a": 1}\n\n\ndef f(zone: Literal["a", "b"], grams: int) -> int:\n'
        "    if grams <= 0:\n        return 0\n    return RATES[zone]\n"
        "from typing import Literal",
        "Raise",
    ),
    "one bad item": (
        "a.py",
        "def f(ns: list[int]) -> int:\n    total = 0\n    for n in ns:\n        total += 6 // n\n"
        "    return total",
        "Skip the item when n is 0",
    ),
    "a list in a variable": (
        "a.py",
        'import os\n\n\ndef f():\n    return os.getenv("HOSTS").split(",")',
        'Treat an unset "HOSTS" as empty',
    ),
    "a component": (
        "a.tsx",
        "export function F({ xs }: { xs: { at: Date }[] }) {\n"
        "  const year = xs[0].at.getFullYear() + 1;\n  return <p>{year}</p>;\n}",
        "Render nothing when xs is empty",
    ),
    "a view": (
        "a.py",
        "from flask import Flask\n\napp = Flask(__name__)\nNOTES = {'a': 'x'}\n\n\n"
        "@app.get('/<key>')\ndef f(key: str) -> str:\n    note = NOTES.get(key)\n"
        "    return note.upper()",
        "Answer 404 when note is None",
    ),
    "a route": (
        "a.js",
        'const app = require("express")();\nconst notes = new Map([["a", { n: 1 }]]);\n'
        'app.put("/:id", (req, res) => {\n  const note = notes.get(req.params.id);\n'
        "  note.n = 2;\n  res.json(note);\n});",
        "Answer 404 when note is missing",
    ),
}


@pytest.mark.parametrize("name", FIRST)
def test_an_input_with_no_answer_is_met_as_the_code_suggests(name, tmp_path):
    path, source, title = FIRST[name]
    assert repairs(tmp_path, path, source)[0].title.startswith(title)


def test_the_witness_is_an_ordinary_input_where_that_fails_too(tmp_path):
    source = (
        "def p95(xs: list[float]):\n    return xs[round(len(xs) * 0.95)]\n\n\n"
        "def head(xs: list[float]):\n    return xs[0]\n"
    )
    checked = check_folder(shared_analysis(True), write_files(tmp_path, {"a.py": source}))
    assert [each.witness_text for each in checked.findings] == ["p95([0.0])", "head([])"]


@pytest.mark.parametrize(("use", "count"), [("new Array(n)", 0), ("n + 1", 1)])
def test_zero_is_not_kept_as_a_capacity(use, count, tmp_path):
    source = f"export function f(given?: number) {{\n  const n = given || 4;\n  return {use};\n}}"
    assert len(repairs(tmp_path, "a.ts", source)) == count


def test_a_finding_without_a_witness_gets_no_repair_that_claims_a_run(tmp_path):
    source = (
        "export async function f(url: string) {\n  const body = await (await fetch(url)).json();\n"
        "  return body.items[0].name;\n}"
    )
    analysis = shared_analysis(True)
    checked = check_folder(analysis, write_files(tmp_path, {"provekit.toml": "", "a.ts": source}))
    (finding,) = checked.findings
    assert finding.evidence
    assert finding.witness is None
    *guards, last = analysis.fixes(checked.reports[0], finding).result(timeout=120)
    assert guards
    assert all("(rechecked, not run" in each.title for each in guards)
    assert last.kind is FixKind.IGNORE
