"""What the JavaScript runner loads, reaches and declines."""

import pytest

from provekit_lsp.ir import values
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import Cause, Returned, Script, Stopped
from provekit_lsp.ir.source import Ref
from tests.support.running import Running, javascript, typescript


def test_a_scripts_top_level_code_does_not_run():
    code = javascript("""
        const RATE = 2, answer = process.argv[2];
        function double(n) { return n * RATE; }
        for (;;) console.log(double(answer));
    """)
    assert code.result("double", 4) == "8"


def test_a_name_gets_every_statement_that_shapes_it_in_order():
    code = javascript("""
        var next = 0, names = [];
        var A = next++;
        names[A] = "a";
        const early = [...names];
        function add(name) { names[next++] = name; }
        add("b");
        ["c"].forEach((name) => { names.push(name); });
        function tables() { return [names, early]; }
    """)
    assert code.result("tables") == '[["a", "b", "c"], ["a"]]'


def test_what_a_module_adds_to_the_global_object_is_there():
    code = typescript("""
        (globalThis as any).shopSettings ??= { vat: 20 };
        const settings = (globalThis as any).shopSettings;
        export function vat() { return settings.vat; }
    """)
    assert code.result("vat") == "20"


def test_modules_of_both_kinds_load_lazily():
    code = Running(
        {
            "src/main.ts": """
                import { ref } from "vue";
                import rate, { cent as unit, bump, count } from "./lib/index.js";
                import * as lib from "./lib";
                import old from "../old.cjs";
                import { unused } from "./unused";
                export function total() {
                  bump();
                  return [rate, unit, count, lib.cent, old.size()];
                }
                export function touches() { try { return ref(1); } catch { return 0; } }
            """,
            "src/lib/index.ts": 'export * from "./units";\nexport { default } from "./rate";',
            "src/lib/units.ts": "export const cent = 100;\nexport let count = 0;\n"
            "export function bump() { count++; }",
            "src/lib/rate.ts": "export default 20;",
            "src/unused.ts": "export const unused = 1;",
            "old.cjs": """
                const fs = require("fs"), { size } = require("./data.json");
                exports.text = fs.readFileSync("a");
                exports.size = () => size;
            """,
            "data.json": '{"size": 7}',
        }
    )
    assert code.result("total") == "[20, 100, 1, 100, 7]"
    assert code.outcome("touches").detail == "it needs `vue` to be running"
    assert "src/lib/rate.ts" in code.runner.files()
    assert "src/unused.ts" not in code.runner.files()


def test_every_kind_of_callable_is_reached():
    code = typescript("""
        export class Box {
          constructor(private n: number) {}
          #secret() { return this.n; }
          static one() { return 1; }
          get size() { return this.n; }
          set size(n) { this.n = n; }
          twice = () => this.n * 2;
        }
        export async function later() {
          await new Promise((done) => setTimeout(done, 1e6));
          return "a";
        }
        async function* stream() { yield 1; }
        function* forever() { while (true) yield 0; }
        const tools = { adder: (n: number) => (m: number) => n + m };
        export default function () { return "default"; }
    """)
    box = code.new("Box", 7)
    assert code.result("Box.#secret", receiver=box) == code.result("Box.size", receiver=box) == "7"
    assert (code.result("Box.one"), code.result("Box.twice", receiver=box)) == ("1", "14")
    assert "n: 3" in code.outcome("Box.size#2", 3, receiver=box).arguments.text
    assert (code.result("later"), code.result("stream")) == ('"a"', "[1]")
    assert code.result("forever").count("0") == 200
    assert code.result("tools.adder", 1, then=[(2,), (3,)]) == "[3, 4]"
    assert code.result("default") == '"default"'


def test_old_style_modules_and_classes():
    code = javascript("""
        (function (root, factory) { module.exports = factory(); })(this, function () {
          function Stack(first) { this.items = [first]; }
          Stack.prototype.top = function () { return this.items[0]; };
          return Stack;
        });
    """)
    assert code.result("Stack.top", receiver=code.new("Stack", 4)) == "4"
    code = javascript("exports.f = function () { return 1; };\nmodule.exports.g = () => 2;")
    assert (code.result("exports.f"), code.result("module.exports.g")) == ("1", "2")


def test_a_function_is_found_by_its_place():
    code = javascript("function f() { return 1; }\nfunction f() { return 2; }")
    assert (code.result("f"), code.result("f#2")) == ("1", "2")


def test_arguments_of_every_kind_are_built():
    code = typescript(
        "enum Colour { Red = 4 }\nfunction show(...items: unknown[]) { return items; }"
    )
    items = (
        values.EnumMember(Ref("main.ts", "Colour"), "Red"),
        values.Mapping("dict", (("a", 1),)),
        values.Collection("set", (2,)),
        values.Source("new Date(5)"),
        *({"a b": None}, -(2**60), float("nan")),
    )
    shown = '4, new Map([["a", 1]]), new Set([2]), new Date(5), { "a b": null }'
    assert code.result("show", *items) == f"[{shown}, -1152921504606847000, NaN]"


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("process.env.HOME", "it reads the environment variable HOME"),
        ("fetch('/')", "it tried to open a socket"),
        ("require('fs').readFileSync('a')", "it tried to read a file"),
        ("document.title", "it needs a browser"),
        ("require('absent').f()", "it needs `absent`, which is not installed"),
    ],
)
def test_the_outside_takes_stand_ins(expression, reason):
    code = javascript(f"function f() {{ try {{ {expression}; }} catch {{}} return 1; }}")
    assert code.outcome("f") == Stopped(Cause.DECLINED, reason)
    assert code.result("f", stand_ins=True) == "1"


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("new Intl.NumberFormat('de').format(1234.5)", '"1.234,5"'),
        ("['b', 'á'].sort((a, b) => a.localeCompare(b))[0]", '"á"'),
        ("Buffer.from('hi').toString('base64')", '"aGk="'),
        ("new URL('/b', 'https://example.com/a').pathname", '"/b"'),
        ("require('node:path').posix.join('a', '..', 'b')", '"b"'),
        ("require('crypto').createHash('md5').update('').digest('hex').slice(0, 4)", '"d41d"'),
        ("typeof Deno", '"undefined"'),
    ],
)
def test_nodes_library_is_there(expression, result):
    assert javascript(f"function f() {{ return {expression}; }}").result("f") == result


def test_a_projects_decorators_apply_and_a_frameworks_leave_things_alone():
    code = typescript("""
        import { Get, Injectable } from "@nestjs/common";
        const twice = (target, key, property) => {
          const plain = property.value;
          property.value = function (n) { return 2 * plain.call(this, n); };
        };
        const negated = (plain, context) => (n) => -plain(n);
        @Injectable()
        export class A {
          @Get(":n") @twice f(n: number) { return n; }
          @negated g(n: number) { return n; }
          left = 2;
          again() { return this.left-- > 0 ? this.again() : 0; }
        }
    """)
    made = code.new("A")
    assert [code.result(f"A.{name}", 3, receiver=made) for name in "fg"] == ["6", "-3"]
    assert code.result("A.again", receiver=made) == "0"


def test_a_batch_does_not_see_what_the_last_did_to_the_globals():
    code = javascript("function f() { globalThis.n = (globalThis.n ?? 0) + 1; return n; }")
    assert [code.result("f"), code.result("f")] == ["1", "1"]


def test_clocks_and_random_numbers_are_pinned():
    code = javascript("function draw() { return [Date.now(), new Date(), Math.random()]; }")
    first = code.run("draw")
    assert first.unsteady
    assert first == code.run("draw") != code.run("draw", seed=1)


def test_a_script_runs_in_a_modules_scope():
    code = typescript("function double(n: number) { return n * 2; }")
    target = Ref("main.ts", "double")
    text = "const four: number = double(double(1)); assert.equal(four, 4);"
    good = code.runner.script(Script("main.ts", text, target))
    assert isinstance(good.outcome, Returned) and good.calls == 2
    bad = code.runner.script(Script("main.ts", "assert(double(1) === 3)", target)).outcome
    assert (bad.rule, bad.place.path) == (Rule.ASSERTION, "")
    made = code.runner.script(Script("", "function generate() { return [1] }", result="generate()"))
    assert made.data == "[1]"
