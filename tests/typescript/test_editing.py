"""The text of each edit. That repairs clear their findings is tested in tests/fixes."""

import shutil
import subprocess
from textwrap import dedent

import pytest

from provekit_lsp.ir import values
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Ref, Span, apply_edits
from provekit_lsp.languages.editing import Failure, FixKind, Subject, TestCase, editing_of
from provekit_lsp.languages.language import TYPESCRIPT
from tests.support.checking import write_files
from tests.typescript.projects import Texts

EDITING = editing_of(TYPESCRIPT)


def subject_in(files, name="f"):
    texts, path = Texts(files), next(iter(files))
    return Subject(TYPESCRIPT.front_end().open(texts), texts, Ref(path, name), texts.files[path])


def marked(source, path="a.ts"):
    """The subject `f`, and the span between « and »."""
    text = dedent(source).removeprefix("\n")
    start, end = text.index("«"), text.index("»") - 1
    return subject_in({path: text.replace("«", "").replace("»", "")}), Span(start, end)


def repaired(source, rule, kind, **details):
    subject, span = marked(source)
    repairs = EDITING.repairs(subject, Failure(rule, span, **details))
    return apply_edits(
        subject.text, next(each for each in repairs if each.kind is kind).edits
    ).decode()


def test_a_guard_follows_the_files_habits():
    source = "function f(xs) {\n\tconst s = 'a'\n\t// Mean.\n\treturn «1 / xs.length»\n}\n"
    assert repaired(source, Rule.DIVISION_BY_ZERO, FixKind.RAISE) == (
        "function f(xs) {\n\tconst s = 'a'\n\tif (xs.length === 0) {\n"
        "\t\tthrow new RangeError('xs is empty')\n\t}\n\t// Mean.\n\treturn 1 / xs.length\n}\n"
    )


@pytest.mark.parametrize(
    ("rule", "kind", "before", "after"),
    [
        (
            "division-by-zero",
            "guard-return",
            "return a ? «1 / b» : 0;",
            "if (a && b === 0) { return 0; }",
        ),
        (
            "division-by-zero",
            "guard-raise",
            "if (a) return «1 / b»;",
            "if (a) { if (b === 0) { throw",
        ),
        ("division-by-zero", "guard-raise", "g((x) => «1 / x»);", '"x is 0"); } return 1 / x; });'),
        (
            "division-by-zero",
            "handle-missing",
            "for (b of a) { «t /= b»; }",
            "{ continue; } t /= b",
        ),
        ("domain-error", "guard-raise", "return «Math.sqrt(a - b)»;", "if (a - b < 0)"),
        ("empty-sequence", "guard-raise", "return «Math.max(...a)»;", "if (a.length === 0)"),
        ("empty-sequence", "seed", "return «a.reduce((x, y) => x * y)»;", "x * y, 1);"),
        (
            "null-dereference",
            "guard-raise",
            "«a.pop()!.x»;",
            "const value = a.pop(); if (value == null)",
        ),
        ("null-dereference", "guard-raise", "const { «x» } = a;", "if (a == null)"),
        ("null-dereference", "handle-missing", "return «a!.x»;", "return a?.x ?? 0;"),
        (
            "null-dereference",
            "handle-missing",
            "g(«a[0]».trim() + b);",
            'g((a?.[0].trim() ?? "") + b)',
        ),
        ("index-out-of-range", "handle-missing", "return «a[b]» * 2;", "return (a[b] ?? 0) * 2;"),
        ("assertion", "guard-raise", "g(); «assert(a && b)»;", "if (!(a && b))"),
        (
            "non-exhaustive",
            "guard-raise",
            "«if» (a) return 1;",
            'throw new Error("no case applies"); }',
        ),
        ("falsy-default", "absence-test", "return «a || 1»;", "return a ?? 1;"),
        ("falsy-default", "absence-test", "return «a || b» || 1;", "return (a ?? b) || 1;"),
        ("falsy-default", "absence-test", "«a ||= 1»;", "a ??= 1;"),
        ("falsy-default", "absence-test", "return «a» ? a : 1;", "return a != null ? a : 1;"),
        ("falsy-default", "absence-test", "if (!«a») return 1;", "if (a == null) return 1;"),
    ],
)
def test_repairs(rule, kind, before, after):
    text = repaired(f"function f(a, b): number {{\n  {before}\n}}\n", Rule(rule), FixKind(kind))
    assert after in " ".join(text.split())
    assert not subject_in({"a.ts": text}).project.outline("a.ts").syntax_errors


def test_a_helpers_failure_is_guarded_at_the_entry_first():
    source = "const g = (n) => «1 / n»;\nconst f = (a) =>\n  g(a - 1);\n"
    assert repaired(source, Rule.DIVISION_BY_ZERO, FixKind.RAISE, requires="a !== 1").endswith(
        'const f = (a) => {\n  if (a === 1) {\n    throw new RangeError("a === 1");\n  }\n'
        "  return g(a - 1);\n};\n"
    )


def test_a_precondition_is_guarded_with_the_calls_arguments():
    source = "function g(n) {}\nfunction f(a) {\n  «g(a - 1)»;\n}\n"
    assert "if (a - 1 < 1)" in repaired(source, Rule.PRECONDITION, FixKind.RAISE, claim="n >= 1")


@pytest.mark.parametrize(
    ("doc", "kept"),
    [
        ("", ""),
        ("  /** Halve. */\n", "   * Halve.\n"),
        ("  /**\n   * Halve.\n   */\n", "   * Halve.\n"),
    ],
)
def test_contracts_go_into_jsdoc_once(doc, kept):
    subject = subject_in({"a.ts": f"class A {{\n{doc}  f(n) {{}}\n}}\n"}, "A.f")
    text = apply_edits(subject.text, EDITING.contract(subject, ["n>0"], ["result < n"])).decode()
    tags = "   * @requires n>0\n   * @ensures result < n\n"
    assert text == f"class A {{\n  /**\n{kept}{tags}   */\n  f(n) {{}}\n}}\n"
    assert EDITING.contract(subject_in({"a.ts": text}, "A.f"), ["n>0"], []) == ()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("  return «1 / a»;", "  // provekit: ignore[r] why\n  return 1 / a;"),
        ("  // provekit: ignore[q] x\n  «1 / a»;", "  // provekit: ignore[q, r] x\n  1 / a;"),
        ("  g(`\n  ${«1 / a»}`);", "${/* provekit: ignore[r] why */ 1 / a}"),
        ("  g(<p>\n  {«1 / a»}</p>);", "{/* provekit: ignore[r] why */ 1 / a}"),
    ],
)
def test_ignore_comments_never_become_text(before, after):
    subject, span = marked(f"function f(a) {{\n{before}\n}}\n", "a.tsx")
    assert after in apply_edits(subject.text, EDITING.ignore(subject, span, "r", "why")).decode()


def generated(files, name="f", *arguments, receiver=None, **details):
    subject = subject_in(files, name)
    witness = values.Witness(subject.ref, values.Arguments(arguments), receiver)
    found = EDITING.tests(subject, [TestCase(witness, "a case", **details)])
    return found and (
        found,
        apply_edits(subject.sources.read(found.path) or b"", found.edits).decode(),
    )


@pytest.mark.parametrize(
    ("others", "path", "framework"),
    [
        ({}, "src/a.test.ts", "node:test"),
        ({"package.json": '{"devDependencies": {"jest": "1"}}'}, "src/a.test.ts", "jest"),
        ({"src/b.spec.ts": 'import { it } from "vitest"'}, "src/a.spec.ts", "vitest"),
        ({"test/b.test.ts": 'import { it } from "vitest"'}, "test/a.test.ts", "vitest"),
    ],
)
def test_a_test_goes_where_the_project_keeps_them(others, path, framework):
    found, _ = generated({"src/a.ts": "export function f() {}", **others})
    assert (found.path, found.framework) == (path, framework)


def test_a_test_joins_an_existing_file_without_importing_twice():
    old = "import { test } from 'vitest'\nimport { f } from './a'\n\ntest('old', f)\n"
    _, text = generated({"a.ts": "export function f() {}", "a.test.ts": old})
    assert text.startswith("import { test, expect } from 'vitest'\nimport { f } from './a'\n")
    assert (text.count("vitest"), text.count("./a"), text.count("node:assert")) == (1, 1, 0)
    assert "test('old', f)\n\ntest('f: a case', () => {\n" in text


def test_no_test_is_made_for_what_is_not_exported():
    assert generated({"a.ts": "function f() {}"}) is None


COUNTER = "export class C { n = 0; f(k) { this.n += %s } }"
CASES = [
    ("a.mjs", "export function f(n) { %s return 1 / n }", "", "if (!n) return 0;", {}),
    (
        "a.cjs",
        "function f(n) { %s return [][n].x }; module.exports = { f }",
        "",
        "throw Error();",
        {},
    ),
    ("a.mjs", "export async function f(n) { return n + %s }", 0, 1, {"claims": ("result > n",)}),
    ("a.mjs", "export default function f(n) { return [%s] }", 0, 1, {"expected": "[1]"}),
    ("a.mjs", COUNTER, "k", "k + 1", {"claims": ("this.n > old(this.n) + k",)}),
]


@pytest.mark.skipif(shutil.which("node") is None, reason="needs Node")
@pytest.mark.parametrize(("path", "source", "fault", "fix", "details"), CASES)
def test_a_generated_test_fails_before_the_fix_and_passes_after(
    tmp_path, path, source, fault, fix, details
):
    receiver = values.Constructed(Ref(path, "C")) if source is COUNTER else None
    name = "C.f" if receiver else "f"
    found, text = generated({path: source % fault}, name, 0, receiver=receiver, **details)

    def run(filling):
        write_files(tmp_path, {path: source % filling, found.path: text})
        return subprocess.run(["node", found.path], cwd=tmp_path, capture_output=True, text=True)

    before, after = run(fault), run(fix)
    assert (before.returncode, after.returncode) == (1, 0), text + after.stdout + after.stderr
    assert "ERR_ASSERTION" in before.stdout
