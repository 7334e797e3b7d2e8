import pytest

from provekit_lsp.ir import code, program
from provekit_lsp.ir.code import Role
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.types import Basic
from tests.typescript.projects import outlines, project


@pytest.mark.parametrize(
    ("source", "public", "private"),
    [
        ("export function f() {} function g() {} const h = () => 1; export { h }", "f h", "g"),
        ("export default function () {}", "default", ""),
        ("const f = function () {}; export default { f, g() {} }", "f default.g", ""),
        ("exports.f = () => 1; function g() {} module.exports.g = g", "exports.f g", ""),
        (
            "function f() {} function g() {} module.exports = { f, h() {} }",
            "f module.exports.h",
            "g",
        ),
        ("var ss = {}; module.exports = ss; function f() {} function g() {} ss.f = f", "f", "g"),
        ("function f() {} function g() {} exports = module.exports = f; f.g = g", "f g", ""),
        ("const f = (module.exports = function () {})", "f", ""),
        ("export const o = { f() {}, _g: () => 1, n: { h() {} } }", "o.f o.n.h", "o._g"),
        ("export namespace N { export function f() {} function g() {} }", "N.f", "N.g"),
        ("export const Row = React.memo((props) => 1)", "Row", ""),
        (
            "export class A { x = 1; get y() {} set y(v) {} z = () => 1; private p() {} #q() {} }",
            "A.constructor A.y A.y#2 A.z",
            "A.p A.#q",
        ),
        ("class B { m() {} } export class A extends B {}", "B.m", ""),
        ("function A() {} A.prototype.m = function () {}; exports.A = A", "A.constructor A.m", ""),
        ("(function () { function f() {} function g() {} window.f = f })()", "f", "g"),
        (
            "(function (r, make) { r.x = make() })(this, () => { function f() {}; return { f } })",
            "f",
            "",
        ),
    ],
)
def test_units_and_who_is_public(source, public, private):
    found = outlines(source)
    assert [name for name in found if found[name].public] == public.split()
    assert [name for name in found if not found[name].public] == private.split()


def test_callers_and_escapes():
    found = outlines("""
        function a() {}
        function b(xs) { a(); return xs.map(c) }
        function c(a) { return [a, new K().m()] }
        class K { m() {} }
        a();
    """)
    assert (found["a"].callers, found["a"].escapes) == (("b", MODULE_UNIT), False)
    assert (found["c"].callers, found["c"].escapes) == ((), True)
    assert found["K.m"].callers == ("c",)


@pytest.mark.parametrize("path", ["a.test.ts", "src/__tests__/a.ts", "test/a.js", "contest.ts"])
def test_test_files(path):
    assert outlines("function f() {}", path)["f"].is_test == (path != "contest.ts")


TARGET = program.FunctionBinding(Ref("lib/b.ts", "g"))


@pytest.mark.parametrize(
    "statement",
    [
        'import { g as f } from "./lib/b"',
        'import { g as f } from "./lib/b.js"',
        'import f from "./lib/b"',
        'import { h as f } from "./lib"',
        'import { g as f } from "./lib/"',
        'import * as b from "./lib/b"; const f = b.g',
        'const { g: f } = require("./lib/b")',
        'const f = require("./whole")',
        'import { k as f } from "./table"',
        'import { g as f } from "@/b"',
        'import { g as f } from "lib/b"',
    ],
)
def test_imports_are_followed_to_their_end(statement):
    opened = project(
        {
            "a.ts": statement,
            "lib/b.ts": "export function g() {}\nexport default g",
            "lib/index.ts": 'export * from "."; export * from "./b"; export {g as h} from "./b"',
            "whole.js": 'module.exports = require("./lib/b").g',
            "table.js": 'const { g } = require("./lib/b"); module.exports = { k: g }',
            "tsconfig.json": '{ "extends": "./config/base", /* Comment. */ }',
            "config/base.json": '{"compilerOptions":{"baseUrl":"..","paths":{"@/*":["lib/*"],}}}',
        }
    )
    assert opened.binding("a.ts", "f") == TARGET
    assert len(opened.imports("a.ts")) == 1


def test_names_from_outside_and_circles():
    opened = project(
        {
            "a.ts": """
                import path, { join } from "node:path"; import { x } from "./b";
                const { floor } = Math; export { x }; let f = () => 1; f = null;
            """,
            "b.ts": 'export { x } from "./a"',
        }
    )
    names = [opened.binding("a.ts", each).name for each in ("path", "join", "floor", "Date")]
    assert names == ["path", "path.join", "Math.floor", "Date"]
    assert {type(opened.binding("a.ts", each)) for each in "xf"} == {program.VariableBinding}


CONSTANT = """
const X = 2 * 3; function f() { return g(X) }
let X = `a`
const N = 2, X = [N, Math.PI]; function f(i) { for (const x of X) g(x, X[i], X.length, ...X) }
const X = [1]; function f(X) { X.push(1) } function g() { return X.map((x) => x).pop() }
const X = { a: [1] }; function f(k) { return k in X && X[k][0] + Object.keys(X) }
const X = new Set(["a"]); function f(k) { return X.has(k) }
const X = Object.freeze({ a: 1 }); g(X)
const X = /a/i; g(X)
const X = /a/g; function f(s) { return s.replace(X, "") }
const X = [1]; module.exports = { X }
enum X { A } g(X)
"""
VARIABLE = """
let X = 1; function f() { X++ }
let X = 1; function f() { g();\u00a0X++ }
let X = 1; function f() { [X] = g() }
var X = 1; if (g()) { var X = 2 }
let n = 1; n++; const X = n + 1
const X = g()
const X = Math.random()
const X = [1]; function f() { X.push(2) }
const X = [1]; function f() { (X as any).length = 0 }
const X = [1]; function f() { return X }
const X = [1]; function f(y) { g(y || X) }
const X = [1]; function f() { X.forEach((x, i, all) => all.pop()) }
const X = [[1]]; function f() { for (const row of X) row.pop() }
const X = { a: [1] }; function f() { const { a } = X; a.pop() }
const X = { a: 1 }; function f() { delete X.a }
const X = { n: 1, bump() { this.n++ } }
const X = Object.freeze({ a: [1] }); X.a.pop()
const X = /a/g; function f(s) { return X.test(s) }
const X = [1]; export default X
"""


@pytest.mark.parametrize("source", (CONSTANT + VARIABLE).replace("\n\n", "\n").strip().splitlines())
def test_constants(source):
    expected = program.ConstantBinding if f"\n{source}\n" in CONSTANT else program.VariableBinding
    assert isinstance(project(source).binding("a.ts", "X"), expected)


@pytest.mark.parametrize(
    ("importer", "is_constant"),
    [
        ('import { X } from "./a"; g(X[0])', True),
        ('import { X } from "./a"; X.pop()', False),
        ('import { X as Y } from "./a"; Y.pop()', False),
        ('import { X as MYX } from "./a"; MYX.pop()', False),
        ('import * as a from "./a"; a.X.pop()', False),
        ('export { X as Y } from "./a"', False),
    ],
)
def test_an_importer_may_change_an_exported_table(importer, is_constant):
    found = project({"a.ts": "export const X = [1]", "b.ts": importer}).binding("a.ts", "X")
    assert isinstance(found, program.ConstantBinding) == is_constant


def test_a_class_folds_in_what_it_inherits():
    opened = project(
        {
            "base.ts": """
                /** @invariant this.n >= 0 */
                export class Base extends Emitter {
                  static readonly MAX = 3;
                  private n = 0;
                  constructor(public name?: string) { super() }
                  m() {}
                  k() {}
                }
            """,
            "a.ts": 'import { Base } from "./base"; class A extends Base { m() { this.z = [] } }',
        }
    )
    cls, base = opened.class_(Ref("a.ts", "A")), Ref("base.ts", "Base")
    assert (cls.ancestors, cls.foreign, cls.public) == ((base,), ("Emitter",), False)
    assert cls.constructor == Ref("base.ts", "Base.constructor")
    assert (cls.method("m").path, cls.method("k").path) == ("a.ts", "base.ts")
    assert cls.field("n") == program.Field("n", Basic.FLOAT, private=True)
    assert [each.name for each in cls.fields if each.guessed] == ["z"]
    assert cls.constants == (("MAX", code.Const(3)),)
    assert [(ref, claim.text) for ref, claim in cls.invariants] == [(base, "this.n >= 0")]


def test_a_function_with_prototype_methods_is_a_class():
    opened = project({"a.js": "function A(n) { this.n = 1 }\nA.prototype = { m: function () {} }"})
    cls = opened.class_(opened.binding("a.js", "A").ref)
    assert opened.unit(cls.constructor).function.role is Role.CONSTRUCTOR
    assert (cls.method("m"), cls.foreign) == (Ref("a.js", "A.m"), ())
    assert cls.fields == (program.Field("n", Basic.FLOAT, guessed=True),)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("class B extends A { m() {} }", (Ref("b.ts", "B.m"),)),
        ("class B { m() {} k() { this.m = 1 } }", ()),
        ("class B extends A { constructor() { this.m = this.m.bind(this) } }", ()),
        ("class B extends A { m = g() }", None),
        ("class B extends mixed(A) { m() {} }", None),
        ("function mixed(T) { return class extends T { m() {} } }", None),
        ("function f(a) { a['m'] = 1 }", None),
        ("const a = new A(); a.m = function () {}", None),
        ("A.prototype.m = function () {}", None),
        ("const a = new A(); a. // why\n m = f", None),
        ("class B { m() {} }; applyMixins(B, [A])", None),
        ("const table = { m: 1 }", ()),
        ("new A().m()", ()),
        ("new A().m(); class B extends A { m(){ super.m() } }", (Ref("b.ts", "B.m"),)),
        ("const a = new A(); a.m(); a.m ??= f", None),
    ],
)
def test_overrides(other, expected):
    files = {"a.ts": "export class A { m() {} }", "b.ts": f'import {{ A }} from "./a"; {other}'}
    assert project(files).overrides(Ref("a.ts", "A"), "m") == expected


def test_a_name_may_hold_a_combining_mark():
    name = "cafe\u0301"
    opened = project(f"let {name} = 1; function f() {{ {name}++ }}")
    assert isinstance(opened.binding("a.ts", name), program.VariableBinding)
