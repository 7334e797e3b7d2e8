"""Witnesses as tests, for vitest, jest, mocha or node:test."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from tree_sitter import Node

from provekit_lsp.ir.program import ExternalBinding
from provekit_lsp.ir.source import MODULE_UNIT, Edit, Ref, Span, apply_edits
from provekit_lsp.ir.types import Basic, Opaque
from provekit_lsp.ir.values import Arguments, Constructed, Outside, Shared, Source, Witness
from provekit_lsp.languages.editing import Rehearsal, Subject, TestCase, TestFile
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.mocking import holds_test
from provekit_lsp.languages.typescript.editing.document import (
    Document,
    rewritten,
    unused_name,
)
from provekit_lsp.languages.typescript.editing.frameworks import Setup, setup_for
from provekit_lsp.languages.typescript.editing.imports import import_edits, imported
from provekit_lsp.languages.typescript.editing.mocks import Mocks, mocks_for
from provekit_lsp.languages.typescript.editing.neutral import renders
from provekit_lsp.languages.typescript.editing.style import Style
from provekit_lsp.languages.typescript.editing.wording import Wording
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.lowering.contracts import parse_condition
from provekit_lsp.languages.typescript.frontend.parsing import dialect_of
from provekit_lsp.languages.typescript.frontend.scoping import parameters_of
from provekit_lsp.languages.typescript.printing import Line, relative_specifier

_TEST = r"(?<![.\w])(?:it|test)\("
_LOCAL = re.compile(r"""(?<=["'])\.\.?/[^"']*(?=["'])""")
_HOOK = re.compile(r"\buse[A-Z]\w*[(<]")


def test_file(document: Document, cases: Sequence[TestCase]) -> TestFile | None:
    subject = document.subject
    if subject.ref.name == MODULE_UNIT or not cases:
        return None
    setup = setup_for(subject.sources, subject.ref.path)
    text = subject.sources.read(setup.path) or b""
    writer = _Writer(document, setup, text)
    try:
        lines = [line for case in cases for line in ("", *writer.test(case))]
    except Refused:
        return None
    body = writer.style.lines(lines, "")
    kept = text.rstrip()
    header = import_edits(kept + b"\n", writer.header(), writer.style)
    if not kept or any(each.span.start > len(kept) for each in header):
        whole = apply_edits(kept + b"\n" * bool(kept), header).decode() + body
        edits = [Edit(Span(0, len(text)), whole)]
    else:
        edits = [*header, Edit(Span(len(kept), len(text)), f"\n{body}")]
    return TestFile(setup.path, setup.framework, tuple(edits), lines[1], writer.repeats)


def rehearsal(subject: Subject, witness: Witness) -> Rehearsal:
    line = Line(subject.project, subject.ref.path)
    mocks = mocks_for(witness, subject.text.decode("utf-8", "replace"))
    return Rehearsal(mocks.in_module(), line.finished(line.call(witness)))


class _Writer:
    """Raises `Refused` for what a test cannot name."""

    def __init__(self, document: Document, setup: Setup, text: bytes) -> None:
        self.style = Style.of(setup.sample or document.text)
        self.repeats = True
        self._document = document
        self._project = document.subject.project
        self._setup = setup
        self._text = text
        self._is_typed = dialect_of(setup.path) != "javascript"
        self._wording = Wording(setup)
        self._imports: list[str] = []
        self._titles: set[str] = set()

    def test(self, case: TestCase) -> list[str]:
        line = Line(self._project, self._setup.path, names_real_files=self._setup.suffix == ".ts")
        case = replace(case, witness=self._fitted(case.witness))
        witness, setup, checks = self._with_claims(line, case)
        call = self._rendered(line, witness) or line.call(witness)
        mocks = mocks_for(witness, self._document.text.decode("utf-8", "replace"))
        start, end = self._mocking(line, mocks)
        if not line.is_reachable or self._is_private():
            raise Refused("it is not exported")
        self._imports.extend(map(self._with_suffix, line.imports))
        steps = [f"{each};" for each in (*line.steps, *setup)]
        if case.expected:
            checks = [self._wording.assertion("equal", "result", case.expected)]
        # The call alone tells findings apart. A known result may be known only for a while.
        own = [*start, *steps, call, *(checks if case.claims or case.name == "result" else [])]
        self.repeats &= holds_test(self._text.decode("utf-8", "replace"), _TEST, [*own, case.name])
        body = [*steps, *self._body(case, call, checks)]
        if end:
            body = ["try {", *_deeper(body), "} finally {", *_deeper(end), "}"]
        prefix = "async " * any("await " in each for each in body)
        opening = f"{self._wording.test()}({self._title(case)}, {prefix}() => {{"
        return [opening, *map(self.style.requoted, _deeper([*start, *body])), "});"]

    def header(self) -> list[str]:
        """The imports that the file lacks."""
        is_common_js = b"require(" in (self._text or "".join(self._imports).encode())
        form = 'const {{ {} }} = require("{}")' if is_common_js else 'import {{ {} }} from "{}"'
        statements = [
            form.format(bound.replace(" as ", ": ") if is_common_js else bound, package)
            for name, (bound, package) in sorted(self._wording.needs.items(), key=lambda it: it[1])
            if not imported(self._text, name)
        ]
        return [*statements, *self._imports]

    def _fitted(self, witness: Witness) -> Witness:
        """A run passes anything for a type that it does not know, and a type check would not."""
        unit, function = self._project.unit(witness.function), self._document.function()
        if unit is None or function is None or not self._is_typed:
            return witness
        types = {each.name: each.type for each in unit.function.parameters}
        given = list(witness.arguments.positional)
        written = (text_of(each.pattern) for each in parameters_of(function))
        for position, name in enumerate([it for it in written if it != "this"][: len(given)]):
            value, of = given[position], types.get(name)
            is_named = re.search(rf"\b{re.escape(name)}\??: [A-Z]", text_of(function))
            is_unknown = is_named and (of is Basic.ANY or isinstance(of, Opaque))
            if is_unknown and isinstance(value, str | int | float):
                given[position] = Outside(name)
        return replace(witness, arguments=Arguments(tuple(given)))

    def _title(self, case: TestCase) -> str:
        stem = f"{self._document.subject.ref.name}: {case.name}"
        titles = (self.style.string(stem + f" ({n})" * (n > 1)) for n in count(1))
        title = next(
            it for it in titles if it not in self._titles and it.encode() not in self._text
        )
        self._titles.add(title)
        return title

    def _with_suffix(self, statement: str) -> str:
        if self._setup.suffix != ".js":
            return statement
        return _LOCAL.sub(lambda it: it[0] + ".js" * (not re.search(r"js[x]?$", it[0])), statement)

    def _is_private(self) -> bool:
        function = self._document.function()
        return function is not None and text_of(function).startswith(("private ", "protected "))

    def _rendered(self, line: Line, witness: Witness) -> str:
        """A component that has hooks can only be called by React."""
        function = self._document.function()
        if function is None or not _HOOK.search(text_of(nodes.field(function, "body"))):
            return ""
        if not renders(function) or "react-dom" not in self._setup.packages:
            raise Refused("it needs React to call it")
        self._wording.needs["createElement"] = ("createElement", "react")
        self._wording.needs["renderToString"] = ("renderToString", "react-dom/server")
        given = [line.reach(witness.function), *map(line.value, witness.arguments.positional[:1])]
        return f"renderToString(createElement({', '.join(given)}))"

    def _mocking(self, line: Line, mocks: Mocks) -> tuple[list[str], list[str]]:
        """The statements that set the mocks up, and those that take them away."""
        # A mock has only the members that the call reads, which no declared type would accept.
        cast = " as never" * self._is_typed
        declared = ": any" * self._is_typed
        start = [f"const {name}{declared} = {value};" for name, value in mocks.arguments.items()]
        end = []
        if mocks.variables:
            given = ", ".join(
                f"{name}: {it or 'undefined'}" for name, it in mocks.variables.items()
            )
            start += ["const env = process.env;", f"process.env = {{ ...env, {given} }};"]
            end.append("process.env = env;")
        for spy in mocks.spies:
            if spy.holder != "globalThis":
                self._import_as_the_module_does(line, spy.holder.partition(".")[0])
            fits = spy.holder == "globalThis" or not cast
            made, undo = self._wording.spy(spy, spy.function if fits else f"({spy.function}){cast}")
            name = unused_name(f"{spy.method}Spy", set(re.findall(r"\w+", " ".join(start))))
            start.append(f"const {name} = {made};")
            end.append(f"{name}{undo};")
        return start, end

    def _import_as_the_module_does(self, line: Line, name: str) -> None:
        path = self._document.subject.ref.path
        statement = imported(self._document.text, name)
        if statement is None:
            if line.reach(Ref(path, name)) != name:
                raise Refused("the test file has another use for the name")
        elif "* as" in statement or f"as {name}" in statement:
            raise Refused("a namespace cannot be spied on")
        elif not imported(self._text, name):
            quoted = re.search(r"""["']([^"']+)["']""", statement)
            if quoted is None:
                raise Refused("its import names no module")
            source = quoted[1]
            if source.startswith("."):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), source))
                source = relative_specifier(self._setup.path, target, True)
            bound = f"{{ {name} }}" if re.search(rf"{{[^}}]*\b{name}\b", statement) else name
            form = 'const {} = require("{}")' if "require(" in statement else 'import {} from "{}"'
            self._imports.append(form.format(bound, source))

    def _body(self, case: TestCase, call: str, checks: list[str]) -> list[str]:
        if case.name == "precondition":
            checks = ['throw new Error("the call should be refused");']
        elif not checks and not case.crash:
            checks = [self._is_a_number(case)]
        is_read = any(re.search(r"\bresult\b", each) for each in checks)
        if not case.refusable and not checks and not call.startswith("await "):
            return [self._wording.assertion("returns", call)]
        if not case.refusable:
            return [f"{'const result = ' * is_read}{call};", *checks]
        crash = case.crash or "TypeError"
        kind = "not a" if crash in ("TypeError", "RangeError") else "not named"
        return [
            *["let result;"] * is_read,
            "try {",
            f"\t{'result = ' * is_read}{call};",
            "} catch (error) {",
            "\t// It may refuse this input, but it must not crash.",
            f"\t{self._wording.assertion(kind, 'error', crash)}",
            *["\treturn;"] * bool(checks),
            "}",
            *checks,
        ]

    def _is_a_number(self, case: TestCase) -> str:
        """Where nothing is thrown, the fault shows in the result."""
        unit = self._project.unit(self._document.subject.ref)
        is_scalar = unit is not None and unit.function.result in (Basic.FLOAT, Basic.STR)
        if not is_scalar:
            self._wording.needs["inspect"] = ("inspect", "node:util")
        is_lookup = case.name in ("index out of range", "missing key")
        return self._wording.assertion(
            "unlike",
            "String(result)" if is_scalar else "inspect(result, { depth: null })",
            "/NaN|undefined/" if is_lookup else "/NaN|Infinity/",
        )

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
                declared = self._type_of(line, witness, position)
                setup.append(f"const {name}{declared} = {line.value(given[position])}")
                given[position] = Source(name)
        witness, this = replace(witness, arguments=Arguments(tuple(given))), "result"
        if isinstance(witness.receiver, Constructed):
            witness = replace(witness, receiver=Shared("this", witness.receiver))
        if witness.receiver is not None:
            this = line.value(witness.receiver)
        # A claim may read what TypeScript keeps private.
        this = f"({this} as any)" if self._is_typed else this
        conditions = [self._claim(line, each, this, setup, read) for each in claims]
        return witness, setup, [self._wording.assertion("true", each) for each in conditions]

    def _type_of(self, line: Line, witness: Witness, position: int) -> str:
        """Left to inference, `[]` would have no type, and a tag would widen to `string`."""
        function, value = self._document.function(), witness.arguments.positional[position]
        if not self._is_typed or function is None or isinstance(value, str | int | float):
            return ""
        if "." in witness.function.name or function.child_by_field_name("type_parameters"):
            return ": any"
        return f": Parameters<typeof {line.reach(witness.function)}>[{position}]"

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
        if name == "result" or any(
            each.startswith((f"const {name} ", f"const {name}:")) for each in setup
        ):
            return []
        if isinstance(self._project.binding(ref.path, name), ExternalBinding):
            return []
        return [(node, line.reach(replace(ref, name=name)))]


def _deeper(lines: Sequence[str]) -> list[str]:
    return [f"\t{each}" for each in lines]
