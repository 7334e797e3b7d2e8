"""Lowered code does what its source does: the same effects in the same order, and the same end."""

import pytest

from tests.soundness.javascript import run
from tests.typescript import rebuilding
from tests.typescript.projects import unit

HARNESS = """
let events;
const log = (x) => (events.push(x), x);
const show = (_, x) => x === undefined || typeof x === "number" ? `<${x}>` : x;
const inputs = () => [0, 1, 2, 3, "2", null, undefined, [], [4, 5, 6], {}, {p: null},
    {p: {q: 1}, n: 2, m(x) { return this.n + x }}];
const behaviour = (f) => JSON.stringify(inputs().map((a) => {
    events = [];
    try { log(f(a)) } catch (e) { log(e instanceof Error ? e.name : e) }
    return [events, a];
}), show);
"""

BODIES = r"""
log(x); var x = a; if (a) { var x = 5 } return x
var a; return a
return g(1); function g(n) { return n > 2 ? a : g(n + 1) }
let x = 1; { let x = 2; log(x); { const x = 3; log(x) } } return x
for (let i = 0; i < 2; i++) { let y; log(y); y = i; var z; log(z); z = i }
let i = 7; for (let i = 0; i < 2; i++) log(i); return i
let e = 1; try { throw a } catch (e) { log(e); e = 2 } return e
const g = function h(n) { return n ? n * h(n - 1) : 1 }; return g(3)
switch (a) { case 0: log(0); case 1: log(1); break; case 2: case 3: log(2); default: log(9) }
switch (a) { case log(0): log("a"); default: log("d"); case log(1): log("b"); break; case log(2): }
switch (a) { case log(0): return 0; case log(1): default: return 1 }
switch (a) { case (a = 1, 0): return a; case 2: if (a) break; case 3: log(3); case null: }
for (const k of [0, 2]) { switch (k) { case a: continue; case 2: break; default: log(k) } log(7) }
switch (a) { case 1: let y = 2; log(y); break; default: return g(); function g() { return 4 } }
let n = 0; do { if (++n === a) continue; log(n) } while (log(n) < 3)
o: for (let i = 0; i < 3; i++) for (const j of [0, 1]) { if (j === a) continue o; log([i, j]) }
q: p: for (const j of [0, 1, 2]) for (;;) { if (j === a) break q; log(j); continue p }
b: { log(1); if (a) break b; log(2) } return 3
for (;;) { b: { break } } let i, j; for (i = 0, j = 3; i < j; i++, j--) log(i)
const o = {}; for (o.k of [1, 2]) log(o.k); for (var [p, q = 3] of [[1], [1, 2]]) log(q); return p
try { try { return a.p } finally { log(1) } } catch { log(2) } finally { log(3) }
try { throw {m: a} } catch ({m = 4}) { return m }
return a?.p.q
return (a?.p).q
return a?.p?.[log("q")]
return a?.m?.(log(1))
return a.m?.(1)
return log(a)?.m(2).toFixed(log(1))
return log(a).p?.q ?? log(5)
const g = a && log; return g?.(1)
const o = {n: 1}; log(o)[log("n")] += log(a); return o
let o = {n: 1}, p = o; o.n += (o = {n: 5}, 1); return [o, p]
let i = 0; const xs = [1, 2]; xs[i++] *= 3; xs[i]--; return [xs, i]
let x = a; return [x++, x, ++x, x--, --x]
const o = {n: a}; return [log(o).n++, ++log(o).n, o]
let x = a, y = a, z = a; x ||= log(1); y &&= log(2); return [x, y, z ??= log(3), z]
let o = {n: a}, p = o; o.n ||= (o = {}, 2); return [o, p]
let x, y; const o = {}; return [x = y = log(o)[log("k")] = log(a), x, y, o]
let x = 1; x += (x = 5); x **= 2; x >>>= 1; return x
const {p: {q} = {q: log(7)}, n = log(8), [log("m")]: m} = a; return [q, n, typeof m]
const [x, , y = log(9), ...rest] = a; return [x, y, rest]
let x = 1, y = 2; [x, y] = [y, x]; const o = {}; ({p: o.k, x = 5} = a); return [x, y, o]
let x; return [([x] = a), x]
return (({n = 1, p} = {}, m = n + 1, ...r) => [n, p, m, r])(a, undefined, 3)
return (([x, [y] = [2]], z = x) => [x, y, z])(a)
return [...a, 1, Math.max(...a), {...a, k: 1, [a]: 2, "s-t": 3, 4: 5, a}]
return `a\n${a}\u{1F600}${`${a}`}\${}` + '\x41\101\ud83d\ude00\'\q' + ``
return [0x1F, 0b11, 0o17, 017, 1_000, 1e21, .5, -0, 1 / -0, - -1, NaN, -Infinity, 9007199254740993]
return [typeof nowhere, typeof a, void log(1), !a, ~a, +a, -a, (log(2), 3), /b+/i.test("B")]
const undefined = 1, NaN = 2; return [undefined, NaN]
delete a.p; delete a[log(1)]; return a
return [a instanceof Array, a == null, new Array(2).length, "p" in a]
""".strip().splitlines()

ERASED = [
    ("return a!.p!.q as number", "return a.p.q"),
    (
        "return [!a!.p, 1 + a!.n * -a![0], a && a!.m!(1)]",
        "return [!a.p, 1 + a.n * -a[0], a && a.m(1)]",
    ),
    (
        "return [!log<T>(a), 1 + log<T>(a), a && log<T>(1)]",
        "return [!log(a), 1 + log(a), a && log(1)]",
    ),
    ("return a || 1 as T === 2", "return a || 1 === 2"),
    ("return a?.p!.q", "return a?.p.q"),
    ("let x: number = <any>a; (x as any) += 1; x!++; return x satisfies 1", "return (a += 1), ++a"),
    ("enum E { A, B = 4, C, D = 'd', F = B << 1 } return [E.C, E[8], E.D]", "return [5, 'F', 'd']"),
    ("type T = 1; interface I {} return log<T>(a)", "return log(a)"),
]


def behaviour(function):
    return run(f"{HARNESS}; behaviour({function})")


@pytest.mark.parametrize("path", ["a.js", "a.ts"])
@pytest.mark.parametrize("body", BODIES)
def test_lowering_keeps_the_meaning(body, path):
    source = f"function f(a) {{ {body} }}"
    lowered = unit(source, path=path)
    assert not lowered.broken
    assert behaviour(rebuilding.function(lowered.function)) == behaviour(source)


@pytest.mark.parametrize(("typed", "plain"), ERASED)
def test_types_change_nothing(typed, plain):
    lowered = unit(f"function f(a) {{ {typed} }}").function
    assert behaviour(rebuilding.function(lowered)) == behaviour(f"function f(a) {{ {plain} }}")
