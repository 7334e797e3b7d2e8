"""Code that changes a value by a back door must not be proven as if it did not."""

import pytest

from provekit_lsp.ir.proofs import Rule, Verdict
from tests.support.checking import check
from tests.support.running import typescript

CHANGES = [
    "",
    "(function () { arguments[0].n = 0 })(o)",
    "(function (a) { arguments[1].n = 0 })(1, o)",
    "o.set = function () { this.n = 0 }; o.set()",
    "(function () { this.n = 0 }).call(o)",
    "({ get x() { o.n = 0 } }).x",
    "new (class { x = (o.n = 0) })()",
    "const { ...rest } = { o }; rest.o.n = 0",
    "for (const key in o) o[key] = 0",
    "((_, held) => { held.n = 0 })`${o}`",
    "delete o?.n",
    "eval('o.n = 0')",
    "render(<Row item={o} />)",
    "render(<Row onLoad={() => { o.n = 0 }} />)",
    "{ using r = { [Symbol.dispose]() { o.n = 0 } } }",
    "for (const _ of (function* () { o.n = 0; yield })()) {}",
    "let g; for (const k of [0, 1]) { g ??= () => k } o.n = g()",
    "let g; for (const k of [0, 1]) { const h = () => k; g ??= h } o.n = g()",
    "const xs = [1]; for (const k of xs.keys()) { if (k) o.n = 0; else xs.push(2) }",
    "o.n = new Swapped().n",
    "Object.assign(o, { n: 0 })",
]


@pytest.mark.parametrize("change", CHANGES)
def test_only_an_untouched_object_keeps_its_value(change):
    source = (
        f"export function f() {{\n  const o = {{ n: 1 }};\n  {change};\n  assert(o.n === 1);\n}}"
    )
    source += "\nclass Swapped { n = 1; constructor() { return { n: 0 } } }"
    checks = check({"a.jsx": source}).function("f").checks
    (verdict,) = [each.verdict for each in checks if each.id.rule is Rule.ASSERTION]
    assert (verdict is Verdict.PROVEN) == (change == "")


def test_the_runner_groups_operators_as_the_language_does():
    running = typescript("export const f = (o: { n?: string }) => 1 + o.n!.length")
    assert running.result("f", {"n": "ab"}) == "3"


@pytest.mark.parametrize("attempt", ["{ 'a'.repeat(n) }", "{ throw 1 } catch { 'a'.repeat(n) }"])
def test_a_failure_keeps_its_place_through_finally(attempt):
    running = typescript(
        f"export function f(n: number) {{ try {attempt} finally {{ String(n) }} }}"
    )
    assert running.failure("f", -1) == (Rule.DOMAIN_ERROR, "'a'.repeat(n)")
