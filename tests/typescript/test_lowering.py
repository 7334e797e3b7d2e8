import pytest

from provekit_lsp.ir import code
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.typescript.frontend.parsing import parse_as
from tests.typescript.projects import placed, project, unit


def all_of(kind, root):
    return [node for node in walk(root) if isinstance(node, kind)]


def test_a_site_is_the_whole_operation_or_a_statements_header():
    found, text_at = placed("""
        const π = "é";
        /** Documented. */
        export function f(xs, i) {
          while (i > 0) { i = g(xs[i].name) / i; }
          for (const x of xs) if (x) return x;
        }
    """)
    kinds = (
        code.Loop,
        code.Call,
        code.Attribute,
        code.Index,
        code.ForEach,
        code.Branch,
        code.Return,
    )
    assert [text_at(node.site) for node in all_of(kinds, found.function)] == [
        *("while (i > 0)", "g(xs[i].name)", "xs[i].name", "xs[i]", "xs", "x", "return x")
    ]
    assert text_at(found.function.site) == "f"


def test_layout_and_comments_do_not_change_the_digest():
    plain = unit("function f(a) { return a?.b.c(1, 2) + 1 }")
    spaced = unit("\n\nfunction f( a ) {\n  // Why.\n  return a\n    ?.b.c(1,2)+1;\n}")
    assert plain.digest == spaced.digest != unit("function f(a) { return a?.b.c(1, 2) + 2 }").digest


def test_an_arrow_shares_the_receiver_and_a_function_does_not():
    source = "class A { m() { return [() => this, function () { return this }] } }"
    returned = [node.value for node in all_of(code.Return, unit(source, "A.m").function)[1:]]
    assert returned == [code.Local("this"), code.Local("this#2")]


def test_an_annotation_is_trusted_and_a_cast_is_not():
    found = unit("function f() { const a = g() as number, b = g()!; let c: string; c = g() }")
    assert [node.type for node in all_of(code.Declared, found.function)] == [Basic.STR]


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("<Row key={1 / a}>{1 / a}</Row>", "a JSX element"),
        ("({ get x() { return 1 / a } })", "an object with accessors or a prototype"),
        ("class { x = 1 / a }", "a class inside a function"),
        ("[, 1 / a]", "an array with holes"),
        ("eval(1 / a)", "a call of `eval`"),
    ],
)
def test_what_is_not_modelled_keeps_its_operands(expression, reason):
    found = unit(f"function f(a) {{ return {expression} }}", path="a.jsx")
    unknown = all_of(code.Unknown, found.function)[0]
    assert unknown.reason == reason
    assert len(all_of(code.Operator, unknown)) == expression.count("1 / a")


@pytest.mark.parametrize("body", ["eval('a = 1')", "arguments[0] = 1"])
def test_hidden_writes_forget_the_locals(body):
    found = unit(f"function f(a) {{ {body} }}", path="a.js")
    assert "a" in all_of(code.Havoc, found.function)[0].names


@pytest.mark.parametrize("path", ["a.js", "a.ts"])
def test_using_declares_a_local_and_runs_unknown_code_on_the_way_out(path):
    bind, guarded = unit("function f() { using r = g(); return r }", path=path).function.body
    assert bind.target.name == guarded.body[0].value.name == "r"
    assert isinstance(bind.target, code.Local)
    assert all_of(code.Unknown, guarded.final)


def test_fields_are_set_after_super_and_do_not_see_parameters():
    found = unit(
        "class A extends B { y = x; constructor(private x) { super(); } }", "A.constructor"
    )
    call, first, second = found.function.body
    assert isinstance(call.value.callee, code.Super)
    assert (first.target.name, first.value) == ("x", code.Local("x"))
    assert (second.target.name, type(second.value)) == ("y", code.Global)


def test_an_implied_constructor_takes_what_the_base_takes():
    found = unit(
        "class B { constructor(n: number) {} } class A extends B { y = 1 }", "A.constructor"
    )
    assert [(each.name, each.type) for each in found.function.parameters[1:]] == [
        ("n", Basic.FLOAT)
    ]


@pytest.mark.parametrize(
    ("header", "call", "text"),
    [
        ('import assert from "node:assert"', "assert(n > 0, `${n}`)", "n > 0"),
        ('import * as a from "assert"', "a.ok(n)", "n"),
        ('import { notEqual as ne } from "node:assert"', "ne(n % 2, 0)", "(n % 2) != 0"),
        ('const assert = require("assert/strict")', "assert.equal(n, 1)", "Object.is(n, 1)"),
        ('import check from "tiny-invariant"', "check(n > 0)", "n > 0"),
        ("", "console.assert(n > 0)", "n > 0"),
    ],
)
def test_leading_assertions_on_parameters_are_preconditions(header, call, text):
    found, text_at = placed(f"{header}\nfunction f(n) {{ {call}; n++; {call} }}")
    (claim,) = found.function.requires
    (check,) = all_of(code.Check, found.function.body)
    assert (claim.text, text_at(claim.site), text_at(check.site)) == (text, call, call)
    assert check.fatal == (header != "")


@pytest.mark.parametrize("call", ["assert(n.pop())", "assert(g(n))", "assert(ready)"])
def test_other_leading_assertions_stay_checks(call):
    function = unit(f"function f(n) {{ {call} }}").function
    assert not function.requires
    assert all_of(code.Check, function)


def test_a_function_that_is_only_called_assert_is_no_check():
    assert not all_of(code.Check, unit("function assert() {} function f(n) { assert(n) }").function)


def test_jsdoc_states_contracts():
    found, text_at = placed("""
        /**
         * Mail a@requires.example.
         * @requires module:fs
         * @requires size > 0 &&
         *   xs.every((x) => { return x > 0 })
         * @ensures result >= old(xs.length)
         * @throws {RangeError} when empty
         */
        export const f = (xs: number[], { size }: { size: number }) => size;
    """)
    (requires,), (ensures,) = found.function.requires, found.function.ensures
    assert requires.text == "size > 0 && xs.every((x) => { return x > 0 })"
    assert text_at(ensures.site) == ensures.text == "result >= old(xs.length)"
    assert ensures.test.operands[0].name == code.RESULT
    assert isinstance(ensures.test.operands[1], code.Old)
    assert (found.function.raises, found.problems) == (("RangeError",), ())


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("n >", "not one expression"),
        ("n) + (n", "not one expression"),
        ("n = 0", "use ==="),
        ("n > 0, n < 9", "use &&"),
        ("m > 0", "`m` is not a parameter"),
        ("result > 0", "only in @ensures"),
    ],
)
def test_a_contract_that_cannot_be_read_is_a_problem_at_its_place(condition, cause):
    found, text_at = placed(f"/** @requires {condition} */\nfunction f(n) {{ return n }}")
    (problem,) = found.problems
    assert cause in problem.message
    assert text_at(problem.site) == condition
    assert found.function.body


def test_a_bad_invariant_is_a_problem_of_the_module():
    found, text_at = placed("let a;\n/** @invariant n > 0 */\nclass A {}", MODULE_UNIT)
    assert [text_at(each.site) for each in found.problems] == ["n > 0"]


def test_a_claim_is_read_in_the_scope_of_a_unit():
    opened = project("function f({ n }, xs) { const x = 1; return x }")
    claim = opened.claim(Ref("a.ts", "f"), "xs.every((x) => x > n)")
    assert {each.name for each in all_of(code.Local, claim.test)} == {"xs", "x#2", "%1"}
    assert opened.claim(Ref("a.ts", "f"), "x > 0") is None


def test_the_module_owns_the_variables_that_no_function_can_change():
    found = unit(
        """
        const table = [1], seen = [];
        let calls = 0, total = table[0];
        function f() { calls++; seen.push(table[0]) }
        """,
        MODULE_UNIT,
    )
    assert found.function.variables == ("table", "total")


def test_deep_nesting_is_refused_by_name():
    assert "nests more than" in unit(f"function f(a) {{ return a{' + a' * 2000} }}").broken
    cases = "".join(f"case {n}: g({n});" for n in range(1000))
    assert not unit(f"function f(a) {{ switch (a) {{ {cases} }} }}").broken


@pytest.mark.parametrize("expression", ["a > b < c", "a < b & a >>> c"])
def test_what_the_grammar_misreads_is_refused(expression):
    assert "misreads" in unit(f"function f(a, b, c) {{ return {expression} }}").broken


@pytest.mark.parametrize(
    "body",
    [
        "return a < (-1)",
        "return a < (+1.5) ? 1 : 2",
        "interface Box<in out T, out U> {}; return a",
        "let list: import('./shapes').Box<string>[] = []; return list",
        "return g<typeof import('./shapes')>()",
        "return styled.div<{ $wide: boolean; on: () => void }>`width: ${(it) => it.$wide};`",
        "return await db.$queryRaw<Array<{ id: number }>>`select 1`",
    ],
)
def test_valid_code_that_the_grammar_rejects_is_read(body):
    assert not unit(f"function f(a: number) {{ {body} }}").broken


@pytest.mark.parametrize("dialect", ["tsx", "javascript"])
def test_an_ampersand_in_jsx_is_text(dialect):
    tree, text = parse_as(dialect, b'x = <a href="?a&b=1">R&D & {c && d} &amp; e</a>')
    assert not tree.root_node.has_error
    assert b"{c && d} &amp;" in text


@pytest.mark.parametrize(
    ("source", "read"),
    [
        ("sql<Row>`a`.rows", "sql     `a`.rows"),
        ("a < b && c > `d`", "a < b && c > `d`"),
        ("f(`<b>`, <i>`a`</i>)", "f(`<b>`, <i>`a`</i>)"),
    ],
)
def test_the_type_of_a_tag_is_no_comparison(source, read):
    assert parse_as("tsx", source.encode())[1].decode() == read


def test_respelling_leaves_text_and_real_errors_alone():
    _, text = parse_as("typescript", b"f('a, in B', `x < (-1)`, i < (-1), (-1) ** 2)")
    assert text == b"f('a, in B', `x < (-1)`, i <  -1 , (-1) ** 2)"
    assert unit("function f(a: number) { return a < (-1 }").broken
