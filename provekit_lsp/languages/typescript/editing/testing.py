"""Witnesses as tests, for vitest, jest or node:test."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tree_sitter import Node

from provekit_lsp.ir.program import ExternalBinding
from provekit_lsp.ir.source import MODULE_UNIT, Edit, Span
from provekit_lsp.ir.values import Arguments, Constructed, Shared, Source, Witness
from provekit_lsp.languages.editing import TestCase, TestFile
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.typescript.editing.document import (
    Document,
    insertion,
    rewritten,
    unused_name,
)
from provekit_lsp.languages.typescript.editing.frameworks import NODE_TEST, setup_for
from provekit_lsp.languages.typescript.editing.style import Style
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.lowering.contracts import parse_condition
from provekit_lsp.languages.typescript.frontend.parsing import dialect_of
from provekit_lsp.languages.typescript.frontend.scoping import parameters_of
from provekit_lsp.languages.typescript.printing import Line

_CRASH = "/AssertionError|Cannot |is not (a function|iterable)|Invalid |Reduce of|argument must/"
_IMPORT = re.compile(
    rb"""(?m)^(?:import\b[^;'"]*|(?:const|var|let)\b[^;'"=]*=\s*require\()["'][^\n]*\n"""
)
_PACKAGES = {"vitest": "vitest", "jest": "@jest/globals", NODE_TEST: NODE_TEST}


def test_file(document: Document, cases: Sequence[TestCase]) -> TestFile | None:
    subject = document.subject
    if subject.ref.name == MODULE_UNIT or not cases:
        return None
    setup = setup_for(subject.sources, subject.ref.path)
    text = subject.sources.read(setup.path) or b""
    writer = _Writer(document, setup.path, setup.framework, Style.of(setup.sample or subject.text))
    try:
        lines = [line for case in cases for line in ("", *writer.test(case))]
    except Refused:
        return None
    header = writer.style.lines([f"{each};" for each in writer.header(text, setup.sample)], "")
    body = writer.style.lines(lines, "")
    if not text.strip():
        return TestFile(setup.path, setup.framework, (Edit(Span(0, len(text)), header + body),))
    top = max((found.end() for found in _IMPORT.finditer(text)), default=0)
    ending = Edit(Span(len(text.rstrip()), len(text)), f"\n{body}")
    edits = (insertion(min(top, ending.span.start), header), ending) if header else (ending,)
    return TestFile(setup.path, setup.framework, edits)


class _Writer:
    """Raises `Refused` for what a test cannot name. It asserts with `node:assert` everywhere."""

    def __init__(self, document: Document, path: str, framework: str, style: Style) -> None:
        self.style = style
        self._document = document
        self._project = document.subject.project
        self._path = path
        self._framework = framework
        self._imports: list[str] = []
        self._needs_inspect = False

    def test(self, case: TestCase) -> list[str]:
        line = Line(self._project, self._path, names_real_files=self._framework == NODE_TEST)
        witness, setup, checks = self._with_claims(line, case)
        call = line.call(witness)
        if not line.is_reachable:
            raise Refused("it is not exported")
        self._imports.extend(line.imports)
        steps = [f"{each};" for each in (*line.steps, *setup)]
        body = self._body(case, steps, call, checks)
        title = self.style.string(f"{self._document.subject.ref.name}: {case.name}")
        prefix = "async " * any("await " in each for each in body)
        return [f"test({title}, {prefix}() => {{", *(f"\t{each}" for each in body), "});"]

    def header(self, text: bytes, sample: bytes) -> list[str]:
        """The imports that the file lacks."""
        is_common_js = b"require(" in (text or "".join(self._imports).encode())
        wanted = [("assert", "assert", "node:assert/strict")]
        wanted += [("inspect", "{ inspect }", "node:util")] * self._needs_inspect
        if self._framework != "jest" or b"@jest/globals" in sample:
            wanted.append(("test", "{ test }", _PACKAGES[self._framework]))
        form = "const {} = require({})" if is_common_js else "import {} from {}"
        own = b"".join(_IMPORT.findall(text)).decode("utf-8", "replace")
        statements = [
            form.format(bound, f'"{package}"')
            for name, bound, package in wanted
            if not re.search(rf"(?<![\w$:/'\"]){name}\b(?![/'\"])", own)
        ]
        found = dict.fromkeys([*statements, *self._imports])
        return [each.replace('"', self.style.quote) for each in found]

    def _body(self, case: TestCase, steps: list[str], call: str, checks: list[str]) -> list[str]:
        if case.expected:
            checks = [f"assert.deepStrictEqual(result, {case.expected});"]
        elif case.name == "precondition":
            checks = [f"assert.fail({self.style.string('the call should be refused')});"]
        elif not checks:
            self._needs_inspect = True
            checks = ["assert.doesNotMatch(inspect(result), /NaN|Infinity/);"]
            if case.name in ("index out of range", "missing key"):
                checks = ["assert.doesNotMatch(inspect(result), /NaN|undefined/);"]
        is_read = any(re.search(r"\bresult\b", each) for each in checks)
        if not case.refusable:
            return [*steps, f"{'const result = ' * is_read}{call};", *checks]
        return [
            *["let result;"] * is_read,
            *steps,
            "try {",
            f"\t{'result = ' * is_read}{call};",
            "} catch (error) {",
            "\t// The function may refuse this input, but it must not crash on it.",
            f"\tassert.doesNotMatch(String(error), {_CRASH});",
            "\treturn;",
            "}",
            *checks,
        ]

    def _with_claims(self, line: Line, case: TestCase) -> tuple[Witness, list[str], list[str]]:
        """Name the arguments and the receiver, so that the claims can read them."""
        witness, function = case.witness, self._document.function()
        if not case.claims:
            return witness, [], []
        claims = [parse_condition(each) for each in case.claims]
        read = {text_of(each) for claim in claims for each in (claim, *nodes.descendants(claim))}
        written = (
            [each for each in parameters_of(function) if each.pattern.type != "this"]
            if function
            else []
        )
        setup, given = [], list(witness.arguments.positional)
        for position, each in enumerate(written):
            name = text_of(each.pattern)
            if each.pattern.type != "identifier" or each.is_rest:
                if read & set(re.findall(r"[\w$]+", name)):
                    raise Refused("it reads part of a parameter")
            elif name in read:
                if position >= len(given):
                    raise Refused("it reads a default")
                setup.append(f"const {name} = {line.value(given[position])}")
                given[position] = Source(name)
        witness, this = replace(witness, arguments=Arguments(tuple(given))), "result"
        if isinstance(witness.receiver, Constructed):
            witness = replace(witness, receiver=Shared("this", witness.receiver))
        if witness.receiver is not None:
            this = line.value(witness.receiver)
        # A claim may read what TypeScript keeps private.
        this = this if dialect_of(self._path) == "javascript" else f"({this} as any)"
        checks = [f"assert.ok({self._claim(line, each, this, setup, read)});" for each in claims]
        return witness, setup, checks

    def _claim(self, line: Line, claim: Node, this: str, setup: list[str], taken: set[str]) -> str:
        """Adds to `setup` what `old` needs kept."""
        changes: list[tuple[Node, str]] = []
        for node in (claim, *nodes.descendants(claim)):
            if changes and node.start_byte < changes[-1][0].end_byte:
                continue
            if node.type == "private_property_identifier":
                raise Refused("it reads a private field")
            if node.type == "this":
                changes.append((node, this))
            elif node.type == "identifier" and text_of(node) != "old":
                changes.extend(self._module_name(line, node, setup))
            elif node.type == "call_expression" and nodes.dotted(nodes.parts(node)[0]) == "old":
                taken.add(name := unused_name("before", taken))
                kept = self._claim(line, nodes.arguments_of(node)[0], this, setup, taken)
                setup.append(f"const {name} = structuredClone({kept})")
                changes.append((node, name))
        return rewritten(claim, changes)

    def _module_name(self, line: Line, node: Node, setup: list[str]) -> list[tuple[Node, str]]:
        name, ref = text_of(node), self._document.subject.ref
        if name == "result" or any(each.startswith(f"const {name} ") for each in setup):
            return []
        if isinstance(self._project.binding(ref.path, name), ExternalBinding):
            return []
        return [(node, line.reach(replace(ref, name=name)))]
