"""Broken and changing files."""

import random
from pathlib import Path

import pytest

from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.typescript.frontend.front_end import create
from tests.typescript.fuzzing import answers, mutated
from tests.typescript.projects import Texts, project

SAMPLE = (Path(__file__).parent / "sample.tsx").read_text(encoding="utf-8")


def broken_units(source):
    opened = project(source)
    outline = opened.outline("a.ts")
    assert outline.syntax_errors
    return {each.ref.name: bool(opened.unit(each.ref).broken) for each in outline.units[1:]}


FAULTS = [
    "return a +;",
    "if (a) {",
    "g(a",
    "const s = 'open",
    "}",
    "const t = `open",
    "<<<<<<< HEAD",
]


@pytest.mark.parametrize("head", ["export function g(a) {", "const g = (a) => {"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_syntax_error_costs_only_its_function(head, fault):
    source = f"function f() {{\n  return 1;\n}}\n\n{head}\n  {fault}\n}}\n\n/** Doc. */\n"
    assert broken_units(source + "export function h() {\n  return 2;\n}\n") == {
        "f": False,
        "g": True,
        "h": False,
    }


@pytest.mark.parametrize("fault", FAULTS)
def test_a_syntax_error_costs_only_its_method(fault):
    source = (
        f"class A {{\n  f() {{}}\n  g(a) {{\n    {fault}\n  }}\n  h() {{}}\n}}\nfunction k() {{}}\n"
    )
    assert broken_units(source) == {"A.f": False, "A.g": True, "A.h": False, "k": False}


@pytest.mark.parametrize(
    "source",
    [
        "let n = 1;\nfunction g() {\n  n = 2; if (\n}\n",
        "let n = 1;\nclass A {\n  g() {\n    n = 2; if (\n  }\n}\n",
    ],
)
def test_broken_code_may_change_what_it_names(source):
    assert type(project(source).binding("a.ts", "n")).__name__ == "VariableBinding"


def test_an_edit_lowers_only_what_it_touches():
    front_end = create()
    text = "type N = {}\nfunction f(a: N) {{}}\nfunction g() {{ return {} }}\nfunction h() {{}}\n"

    def units(*holes):
        opened = front_end.open(Texts({"a.ts": text.format(*holes)}))
        return [opened.unit(Ref("a.ts", name)) for name in "fgh"]

    first = units("number", 1)
    assert [a is b for a, b in zip(first, units("number", 100), strict=True)] == [True, False, True]
    assert [a == b for a, b in zip(first, units("string", 1), strict=True)] == [False, True, True]


def test_one_front_end_serves_two_projects_with_the_same_paths():
    front_end = create()
    user = 'import { N } from "./b"; function f(a: N) {}'
    views = [front_end.open(Texts({"a.ts": user, "b.ts": f"export type N = {n}"})) for n in (1, 2)]
    taken = [each.unit(Ref("a.ts", "f")).function.parameters[0].type.value for each in views * 2]
    assert taken == [1, 2, 1, 2]


def test_lowering_reads_no_file_that_it_does_not_need():
    texts = Texts({"a.ts": 'import { g } from "./b"; export const f = () => g()', "b.ts": ""})
    opened = create().open(texts)
    assert all(opened.unit(each.ref) for each in opened.outline("a.ts").units)
    assert texts.opened == {"a.ts"}


@pytest.mark.parametrize("path", ["a.tsx", "a.js"])
def test_mutated_files_never_crash_and_warm_answers_equal_cold_ones(path):
    rng, warm = random.Random(path), create()
    for _ in range(60):
        texts = Texts({path: mutated(SAMPLE, rng)})
        assert answers(warm.open(texts), path) == answers(create().open(texts), path)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("c.ts", "number", "string"),
        ("b.ts", "./c", "./d"),
        ("d.ts", "Other", "Extra"),
        ("a.ts", "size: 1", "size: ''"),
        ("a.ts", "return 0", "Alias = other"),
    ],
)
def test_a_remembered_type_is_what_a_new_front_end_finds(path, old, new):
    files = {
        "a.ts": """
            import { Box, Extra } from "./b";
            const first = { size: 1 };
            let Alias = first;
            function other() { return 0; }
            export function f(box: Box, extra: Extra, like: typeof first, alias: typeof Alias) {}
        """,
        "b.ts": 'import { Id } from "./c"; export type Box = { id: Id }; export * from "./d";',
        "c.ts": "export type Id = number;",
        "d.ts": "export type Id = boolean; export type Other = string;",
    }

    def parameters(front_end, texts):
        return front_end.open(Texts(texts)).unit(Ref("a.ts", "f")).function.parameters

    warm, edited = create(), files | {path: files[path].replace(old, new)}
    before = parameters(warm, files)
    assert before != parameters(warm, edited) == parameters(create(), edited)
