import math

import pytest

from provekit_lsp.ir import values
from provekit_lsp.ir.code import UNDEFINED
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments, Step, Witness
from provekit_lsp.languages.language import TYPESCRIPT
from provekit_lsp.languages.printing import printer_of
from tests.typescript.projects import Texts, project

SPELLING = printer_of(TYPESCRIPT)
FILES = {
    "src/a.ts": """
        export function f() {}
        export async function later() {}
        export function* many() {}
        export default function () {}
        export class Cart { constructor() {} add() {} get size() {} set size(n) {} static of() {} }
        export class Item { add() {} }
        const i = 1;
    """,
    "src/lib/tax.ts": "export class Tax {}\nexport default class Fee {}",
    "old.js": "class Old {}\nmodule.exports = { Old }",
}
CART = Ref("src/a.ts", "Cart")


def array(*items):
    return values.Collection("list", items)


def call(name, *arguments, **more):
    witness = Witness(Ref("src/a.ts", name), Arguments(arguments), **more)
    return SPELLING.witness(project(FILES), witness)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (array(None, UNDEFINED, True, 2.0, -0.0, 1e-7), "[null, undefined, true, 2, -0, 1e-7]"),
        (array(math.nan, -math.inf, 1e300), "[NaN, -Infinity, 1e+300]"),
        ('é"\n\u2028\ud800', r'"é\"\n\u2028\ud800"'),
        (values.Mapping("object", (("a", 1), ("b-c", array()))), '{ a: 1, "b-c": [] }'),
        (values.Mapping("dict", ((1, 2),)), "new Map([[1, 2]])"),
        (values.Collection("set", ()), "new Set()"),
        (values.Callback(values.Mapping("object", ())), "() => ({})"),
        (values.Callback(echoes=1), "(_0, x) => x"),
    ],
)
def test_values(value, text):
    assert call("f", value) == f"f({text})"


def test_calls_run_to_their_end():
    assert call("later", then=(Step("", Arguments((1,))),)) == "(await later())(1)"
    steps = (Step("add", Arguments((1,))), Step("mean"))
    assert call("later", then=steps) == "const made = await later(); made.add(1); made.mean()"
    assert call("many") == "[...many()]"
    assert call("default", 1) == 'import a from "./a"; a(1)'


def test_receivers_are_built_step_by_step():
    used = values.Constructed(
        CART, steps=(Step("add", Arguments((5,))), Step("size", access="get"))
    )
    assert call("Cart.size#2", 1, receiver=used) == (
        "const c = new Cart(); c.add(5); c.size; c.size = 1"
    )
    assert call("Cart.size", receiver=values.Constructed(CART)) == "new Cart().size"
    assert (call("Cart.constructor", 1), call("Cart.of")) == ("new Cart(1)", "Cart.of()")


def test_new_names_avoid_the_modules_own():
    item = values.Constructed(Ref("src/a.ts", "Item"), steps=(Step("add"),))
    assert call("f", item) == "const i2 = new Item(); i2.add(); f(i2)"
    shared = values.Shared("xs", array())
    assert call("f", shared, shared) == "const xs = []; f(xs, xs)"


@pytest.mark.parametrize(
    ("cls", "statement"),
    [
        (Ref("src/lib/tax.ts", "Tax"), 'import { Tax } from "./lib/tax"'),
        (Ref("src/lib/tax.ts", "Fee"), 'import Fee from "./lib/tax"'),
        (Ref("old.js", "Old"), 'const { Old } = require("../old.js")'),
    ],
)
def test_classes_of_other_files_are_imported(cls, statement):
    assert call("f", values.Constructed(cls)) == f"{statement}; f(new {cls.name}())"


def test_examples_give_their_literal_calls():
    texts = Texts(
        {
            "a.ts": """
                /**
                 * @example
                 * ```ts
                 * const xs = [1, -2.5];
                 * lib.f(xs, { by: (x) => x }); // => 3
                 * f(load());
                 * ```
                 * @example f("a")
                 */
                export function f(a: string): void;
                export function f(a, b?) {}
            """
        }
    )
    opened = TYPESCRIPT.front_end().open(texts)
    found = SPELLING.examples(opened, texts, Ref("a.ts", "f"))
    assert [SPELLING.witness(opened, each) for each in found] == [
        "f([1, -2.5], { by: (x) => x })",
        'f("a")',
    ]
