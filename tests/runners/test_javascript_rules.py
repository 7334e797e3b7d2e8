"""Each rule is detected at its own operation, though JavaScript is silent about several."""

import pytest

from provekit_lsp.ir.code import UNDEFINED
from provekit_lsp.ir.runs import Cause, Failed, Rejected, Stopped
from tests.support.running import javascript, typescript

FAILURES = [
    ("return 1 + 6 / (x - x)", 1, "division-by-zero", "6 / (x - x)"),
    ("return { rest: [5 % x] }", 0, "division-by-zero", "5 % x"),
    ("return `${(1 / x).toFixed(1)}%`", 0, "division-by-zero", "1 / x"),
    ("let y = 1; y /= x; return y", 0, "division-by-zero", "y /= x"),
    ("let y = 1; y %= x; return y", None, "division-by-zero", "y %= x"),
    ("x.mean = 0 / x.count", {"count": 0}, "division-by-zero", "0 / x.count"),
    ("return 2 * Math.sqrt(x)", -1, "domain-error", "Math.sqrt(x)"),
    ("return Math.log(x)", 0, "domain-error", "Math.log(x)"),
    ("return '-'.repeat(x)", -1, "domain-error", "'-'.repeat(x)"),
    ("return new Array(x)", -1, "domain-error", "new Array(x)"),
    ("return x[0].name.length", [], "null-dereference", "x[0].name"),
    ("return x?.a.b", {}, "null-dereference", "x?.a.b"),
    ("return x?.[0][1]", [], "null-dereference", "x?.[0][1]"),
    ("return x?.a\n.trim().length", {"a": None}, "null-dereference", "x?.a\n.trim"),
    ("return x?.pop().b", [], "null-dereference", "x?.pop().b"),
    ("const { a } = x; return a", None, "null-dereference", "a"),
    ("for (const a of x) {}", UNDEFINED, "null-dereference", "x"),
    ("return Object.keys(x)", None, "null-dereference", "Object.keys(x)"),
    ("return x(1)", UNDEFINED, "null-dereference", "x(1)"),
    ("return x[1] + 1", [1], "index-out-of-range", "x[1]"),
    ("const counts = {}; counts[x] += 1; return counts", "a", "index-out-of-range", "counts[x]"),
    ("x.seen++", {}, "null-dereference", "x.seen"),
    ("return 1n / BigInt(x)", 0, "division-by-zero", "1n / BigInt(x)"),
    ("return x.reduce((a, b) => a + b)", [], "empty-sequence", "x.reduce((a, b) => a + b)"),
    ("return Math.max(...x)", [], "empty-sequence", "Math.max(...x)"),
    ("const y = x; console.assert(y > 0)", 0, "assertion", "console.assert(y > 0)"),
    ("const y = x; assert.equal(y, 1)", 0, "assertion", "assert.equal(y, 1)"),
    ("return new RegExp(`[${x}]`)", "z-a", "domain-error", "new RegExp(`[${x}]`)"),
    ("return new RegExp(x)", "(", None, "new RegExp(x)"),
    ("return JSON.parse(x)", "{", None, "JSON.parse(x)"),
    ("throw new RangeError('no');", 0, None, "throw new RangeError('no');"),
    ("throw 'no';", 0, None, "throw 'no';"),
]


@pytest.mark.parametrize(("body", "argument", "rule", "place"), FAILURES)
def test_each_rule_is_placed_on_its_operation(body, argument, rule, place):
    functions = (f"function f{n}(x) {{ {case[0]} }}\n" for n, case in enumerate(FAILURES))
    code = javascript('import assert from "node:assert";\n' + "".join(functions))
    number = [case[0] for case in FAILURES].index(body)
    assert code.failure(f"f{number}", argument) == (rule, place)


@pytest.mark.parametrize(
    "body",
    [
        "return 0 / x || 0",
        "const y = 0 / x; return Number.isNaN(y) ? NaN : y",
        "const y = 1 / x; return y === Infinity ? y : 0",
        "return 1 / x > 2",
    ],
)
def test_a_nan_that_is_tested_or_stays_inside_is_no_failure(body):
    code = javascript(f"function f(x) {{ {body} }}")
    run = code.run("f", 0)
    assert hasattr(run.outcome, "result")
    assert code.text(run.absorbed[0]).endswith("/ x")


@pytest.mark.parametrize("step", ["y = y / x", "y /= x", "y %= x"])
def test_only_the_division_that_first_makes_a_nan_is_blamed(step):
    code = javascript(f"function f(x) {{ let y = 0 / x; {step}; return y || 0 }}")
    assert [code.text(place) for place in code.run("f", 0).absorbed] == ["0 / x"]


def test_a_failure_in_a_callback_has_its_calls():
    code = javascript("""
        function first(row) { return row[0].id; }
        function ids(rows) { return rows.map((row) => first(row)); }
    """)
    failed = code.outcome("ids", [[{"id": 1}], []])
    assert [code.text(call) for call in failed.calls] == [
        "rows.map((row) => first(row))",
        "first(row)",
    ]
    assert (failed.exception, failed.values) == ("TypeError", (("row[0]", "undefined"),))


CONTRACTS = """
    import assert from "node:assert";
    /**
     * @requires n >= 0
     * @ensures result * 2 === n
     */
    function half(n: number): number { n = Math.floor(n / 2); return n; }
    function asserted(n: number) { assert(n > 0); return n; }
    export const caller = (n: number) => half(n) + asserted(n);
    /** @ensures items.length === old(items.length) + 1 */
    export const push = async (items: number[]) => { items.push(1, ...items); };
    export function sign(n: number): number { if (n > 0) return 1; }
    /** @invariant this.#cash >= 0 */
    export class Wallet {
      #cash: number;
      constructor(cash: number) { this.#cash = cash; }
      spend(amount: number) { this.#cash -= amount; }
    }
"""


def test_preconditions():
    code = typescript(CONTRACTS)
    assert code.outcome("half", -1) == Rejected("n >= 0")
    assert code.outcome("asserted", 0) == Rejected("n > 0")
    assert code.failure("caller", -2) == ("precondition", "half(n)")
    assert code.failure("caller", 0) == ("precondition", "asserted(n)")


def test_postconditions_see_the_result_and_old_values():
    code = typescript(CONTRACTS)
    assert code.result("half", 4) == "2"
    assert code.failure("half", 3) == ("postcondition", "result * 2 === n")
    assert code.result("push", []) == "undefined"
    assert code.failure("push", [1])[0] == "postcondition"


def test_an_invariant_names_the_step_that_broke_it():
    code = typescript(CONTRACTS)
    wallet = code.new("Wallet", 2, steps=[("spend", 1), ("spend", 5)])
    failed = code.outcome("Wallet.spend", 0, receiver=wallet)
    assert (failed.rule, failed.step, code.text(failed.place)) == ("invariant", 2, "spend")


def test_returning_undefined_against_the_declared_type():
    assert typescript(CONTRACTS).failure("sign", 0) == ("non-exhaustive", "sign")


@pytest.mark.parametrize(
    "body", ["return n || 3", "return n ? n : 3", "if (!n) return 3; return n"]
)
def test_a_truth_test_can_be_read_as_a_test_for_absence(body):
    code = javascript(f"function f(n) {{ {body} }}")
    (place,) = code.run("f", 0).falsy
    assert (code.result("f", 0), code.result("f", 0, absent=place)) == ("3", "0")
    assert code.result("f", UNDEFINED, absent=place) == "3"


LOOPS = """
    function stuck(size) { let rounds = 0; while (size < 10) { size *= 2; rounds++; } }
    function steps(by) { const out = []; for (let i = 0; i < 3; i += by) out.push(i); }
    function feeds(items) { for (const item of items) items.push(item); }
    function recurs(n) { return n < 1 ? recurs(1 - n) : 1; }
    function overshoots(n) { while (n--) {} }
    function counts(n) { while (n > 0) n--; }
    function fills(n) { const items = []; while (items.length < n) items.push(0); }
    function mines(n) { let i = 0; while (!String(i).startsWith(String(n))) i++; }
    function hides(n) { const keys = Array(n).keys(); while (!keys.next().done) {} }
    function deep(n) { return n === 0 ? 0 : deep(n - 1); }
    function swallows() { for (;;) { try { for (;;) {} } catch {} } }
"""


@pytest.mark.parametrize(
    ("call", "place", "drifts"),
    [
        (("stuck", 0), "while (size < 10)", False),
        (("steps", 0), "for (let i = 0; i < 3; i += by)", False),
        (("feeds", [1]), "items", False),
        (("recurs", 0.5), "recurs(1 - n)", False),
        (("overshoots", -1), "while (n--)", True),
        (("swallows",), "for (;;)", False),
    ],
)
def test_an_endless_run_is_recognised(call, place, drifts):
    code = javascript(LOOPS)
    failed = code.outcome(*call)
    assert isinstance(failed, Failed), failed
    assert (failed.rule, code.text(failed.place), failed.drifts) == (
        "non-termination",
        place,
        drifts,
    )


@pytest.mark.parametrize("name", ["counts", "fills", "mines", "hides", "deep"])
def test_a_long_run_proves_nothing(name):
    stopped = javascript(LOOPS).outcome(name, 1_000_000)
    assert isinstance(stopped, Stopped), stopped
    assert stopped.cause in (Cause.TIME, Cause.MEMORY)


def test_a_postcondition_sees_what_finally_leaves():
    code = typescript("""
        /** @ensures locks.length === 0 && result === n */
        export function guarded(locks: number[], n: number) {
          try { locks.push(n); return n++; } finally { locks.pop(); }
        }
    """)
    assert code.result("guarded", [], 3) == "3"
