"""Witnesses as tests, for pytest or for unittest."""

import ast
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from posixpath import basename, commonpath, dirname, join

from provekit_lsp.ir.code import Const, Function, Passing, Role
from provekit_lsp.ir.program import ExternalBinding
from provekit_lsp.ir.source import MODULE_UNIT, Edit, Ref, Span
from provekit_lsp.ir.values import Arguments, Source, Witness
from provekit_lsp.languages.editing import Rehearsal, Subject, TestCase, TestFile
from provekit_lsp.languages.mocking import holds_test
from provekit_lsp.languages.python.editing.document import (
    Document,
    indentation_step,
    indented,
    unused_name,
)
from provekit_lsp.languages.python.editing.hazards import substituted
from provekit_lsp.languages.python.editing.mocks import mocks_for
from provekit_lsp.languages.python.editing.views import not_found
from provekit_lsp.languages.python.frontend.reading.parsing import dotted, mangled, parse_expression
from provekit_lsp.languages.python.printing import Script, module_name

_TEST_NAME = re.compile(r"test_\w+\.py|\w+_test\.py")
_IMPORT = re.compile(rb"^(?:import|from) [^\n(]*(?:\([^)]*\)[^\n]*)?\n", re.MULTILINE)
_RELATIVE = re.compile(rb"^from \.", re.MULTILINE)
_MAIN = re.compile(rb"\n+if __name__ ==")
_STRING = re.compile(r"""'((?:\\[^'"]|[^'"\\])*)'|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
_FILES_TO_SAMPLE = 10
_LIKE_A_REFUSAL = re.compile(r"|(Value|Unicode\w*|JSONDecode|Statistics)Error")
"""The crashes that `except ValueError` would let pass, and one that is not known."""


class _Unreachable(Exception):
    """A claim reads something that the test cannot name."""


def test_file(subject: Subject, cases: Sequence[TestCase]) -> TestFile | None:
    if subject.ref.name == MODULE_UNIT or not cases:
        return None
    tests = [each for each in subject.sources.paths() if _may_test(each, subject.ref.path)]
    path = _test_path(subject, tests)
    text = subject.sources.read(path) or b""
    samples = [text] if text else [subject.sources.read(p) or b"" for p in tests[:_FILES_TO_SAMPLE]]
    with_classes = any(b"TestCase" in s for s in samples) and not any(
        b"pytest" in s for s in samples
    )
    writer = _Writer(subject, path, text, with_classes=with_classes)
    try:
        lines = writer.definitions(cases)
    except _Unreachable:
        return None
    if not all(
        re.fullmatch(r"(from [\w.]+ )?import [\w.]+( as \w+)?", each) for each in writer.imports
    ):
        return None
    sample = text or subject.text
    if sample.count(b'"') >= sample.count(b"'"):
        lines = [
            _STRING.sub(lambda it: f'"{it[1]}"' if it[1] is not None else it[0], e) for e in lines
        ]
    body = indented(lines, "", indentation_step(sample))
    framework = "unittest" if with_classes else "pytest"
    opening = next(each.strip() for each in lines if each.lstrip().startswith("def "))
    return TestFile(path, framework, _edits(text, writer.imports, body), opening, writer.repeats)


def rehearsal(subject: Subject, witness: Witness) -> Rehearsal:
    script = Script(subject.project, subject.ref.path)
    call = script.call(witness)
    # The sandbox may know the module by another name than a test does.
    mocks = mocks_for(subject, witness, "{__name__}")
    mocks.patches = [each.replace('("{__name__}', '(f"{__name__}') for each in mocks.patches]
    lines = [*script.imports, *mocks.imports, *mocks.around([*script.steps, call])]
    return Rehearsal("", indented(lines, "", "    "))


def _may_test(path: str, source: str) -> bool:
    """Whether a file is a test, and not one of some other part of the repository."""
    home = re.split(r"(?:^|/)tests?(?:/|$)", dirname(path))[0]
    return bool(_TEST_NAME.fullmatch(basename(path))) and source.startswith(join(home, ""))


def _test_path(subject: Subject, tests: list[str]) -> str:
    """The module's own test file, or a new one beside the nearest tests."""
    source = subject.ref.path
    stem = module_name(source).rpartition(".")[2].lstrip("_")
    names = (f"test_{stem}.py", f"{stem}_test.py")
    nearest = sorted(tests, key=lambda each: (-len(commonpath([each, source])), each.count("/")))
    if own := next((each for each in nearest if basename(each) in names), None):
        return own
    if subject.sources.read(join(dirname(source), "__init__.py")) is None and not tests:
        return join(dirname(source), names[0])
    return join(dirname(nearest[0]) if tests else "tests", names[0])


def _edits(text: bytes, imports: list[str], body: str) -> tuple[Edit, ...]:
    missing = [each for each in imports if f"\n{each}\n".encode() not in b"\n" + text]
    missing.sort(key=lambda each: (each.startswith("from"), each))
    standard = [each for each in missing if each.split()[1] in sys.stdlib_module_names]
    groups = [standard, [each for each in missing if each not in standard]]
    if not text.strip():
        header = "\n\n".join("\n".join(group) for group in groups if group)
        return (Edit(Span(0, len(text)), f"{header}\n\n\n{body}"),)
    first_definition = re.search(rb"^(def|class|async|@)", text, re.MULTILINE)
    found = list(
        _IMPORT.finditer(text, 0, first_definition.start() if first_definition else len(text))
    )
    top = found[-1].end() if found else first_definition.start() if first_definition else 0
    end = main.start() if (main := _MAIN.search(text)) else len(text.rstrip())
    header = "".join(f"{each}\n" for group in groups for each in group)
    edits = (Edit(Span(top, top), header), Edit(Span(end, end), "\n\n\n" + body.rstrip("\n")))
    return tuple(each for each in edits if each.text)


class _TestScript(Script):
    def __init__(self, subject: Subject, path: str, bound: set[str]) -> None:
        super().__init__(subject.project, path, bound)
        self._sources = subject.sources

    def module(self, path: str) -> str:
        """A module with relative imports loads only as a part of its package."""
        folder = dirname(path)
        near = (it for it in self._sources.paths() if dirname(it) == folder and it.endswith(".py"))
        is_packaged = any(_RELATIVE.search(self._sources.read(each) or b"") for each in near)
        short = super().module(path)
        return module_name(path) if is_packaged and "." not in short else short


class _Writer:
    def __init__(self, subject: Subject, path: str, text: bytes, *, with_classes: bool) -> None:
        self.imports: list[str] = []
        self.repeats = True
        self._subject = subject
        self._text = text.decode("utf-8", "replace")
        self._path = path
        self._with_classes = with_classes
        self._taken = set(re.findall(r"\w+", self._text))
        self._bound = set(re.findall(r"(?<![\w.])\w+", self._text))

    def definitions(self, cases: Sequence[TestCase]) -> list[str]:
        """Lines whose leading tabs are levels of indentation."""
        words = _words(self._subject.ref.name)
        lines: list[str] = []
        for case in cases:
            name = self._name("_".join(["test", *words, *_words(case.name)]))
            lines += [""] if self._with_classes else ["", ""]
            lines += [f"def {name}({'self' if self._with_classes else ''}):"]
            lines += ["\t" + line for line in self._body(case)]
        if not self._with_classes:
            return lines[2:]
        self._need("import unittest")
        holder = self._name("Test" + "".join(word.title() for word in words))
        return [f"class {holder}(unittest.TestCase):", *("\t" + line for line in lines[1:])]

    def _name(self, wanted: str) -> str:
        self._taken.add(name := unused_name(wanted, self._taken))
        return name

    def _need(self, *imports: str) -> None:
        self.imports += [each for each in imports if each not in self.imports]

    def _body(self, case: TestCase) -> list[str]:
        script = _TestScript(self._subject, self._path, self._bound)
        if case.claims:
            call, checks = self._with_claims(script, case)
        elif case.expected:
            call, checks = f"result = {script.call(case.witness)}", [f"result == {case.expected}"]
        else:
            call, checks = script.call(case.witness), []
        mocks = mocks_for(self._subject, case.witness, script.module(self._subject.ref.path))
        self._need(*script.imports, *mocks.imports)
        steps, assertions = [*script.steps, call], [self._assertion(each) for each in checks]
        # The call alone tells findings apart. A known result may be known only for a while.
        made = [*mocks.patches, *mocks.setup, *script.steps, call.removeprefix("result = ")]
        own = [*made, *assertions] if case.claims or case.name == "result" else made
        self.repeats &= holds_test(self._text, r"\bdef (?=test)", [*own, *_words(case.name)])
        if not case.refusable:
            return mocks.around([*steps, *assertions])
        return mocks.around(self._or_refused(case, steps, assertions))

    def _or_refused(self, case: TestCase, steps: list[str], assertions: list[str]) -> list[str]:
        refusals = self._refusals()
        if assertions:
            caught = refusals[0] if len(refusals) == 1 else f"({', '.join(refusals)})"
            refused = "\treturn  # It may refuse this input."
            return ["try:", *("\t" + it for it in steps), f"except {caught}:", refused, *assertions]
        if not _LIKE_A_REFUSAL.fullmatch(case.crash):
            self._need("import contextlib")
            return [
                "# It may refuse this input, but it must not crash.",
                f"with contextlib.suppress({', '.join(refusals)}):",
                *("\t" + line for line in steps),
            ]
        self._need("import traceback")
        file = basename(case.witness.function.path)
        return [
            "try:",
            *("\t" + line for line in steps),
            "except ValueError as error:",
            "\t# It may refuse this input, but only with a raise of its own.",
            "\tplace = traceback.extract_tb(error.__traceback__)[-1]",
            f'\tif not (place.filename.endswith("{file}") and place.line.startswith("raise")):',
            "\t\traise",
        ]

    def _refusals(self) -> list[str]:
        document = Document.of_function(self._subject)
        view = not_found(document, document.function_of(document.root)) if document else None
        if view is None:
            return ["ValueError"]
        module, _, name = view.exception.rpartition(".")
        self._need(f"from {module} import {name}")
        return ["ValueError", name]

    def _assertion(self, condition: str) -> str:
        if not self._with_classes:
            return f"assert {condition}"
        match parse_expression(condition):
            case ast.Compare(left, [ast.Eq()], [right]):
                return f"self.assertEqual({ast.unparse(left)}, {ast.unparse(right)})"
        return f"self.assertTrue({condition})"

    def _with_claims(self, script: Script, case: TestCase) -> tuple[str, list[str]]:
        """Give the arguments their parameters' names, since the claims read those."""
        witness = case.witness
        unit = self._subject.project.unit(witness.function)
        claims = [tree for each in case.claims if (tree := parse_expression(each))]
        if unit is None or len(claims) != len(case.claims):
            raise _Unreachable
        script.plan(witness)
        arguments, names = _named_arguments(script, unit.function, witness.arguments)
        call = script.call(replace(witness, arguments=arguments), names_receiver=True)
        is_made = unit.function.role is Role.CONSTRUCTOR
        result = script.reserve("result")
        if unit.owner and unit.function.role is not Role.STATIC:
            receiver = result if is_made else script.receiver
            names |= dict.fromkeys(["self", unit.function.parameters[0].name], receiver)
        names = dict.fromkeys(["__return__", "_", "result"], result) | names
        checks = [self._claim(script, each, names, unit.owner) for each in claims]
        return call if unit.function.role is Role.SETTER else f"{result} = {call}", checks

    def _claim(
        self, script: Script, claim: ast.expr, names: dict[str, str], owner: Ref | None
    ) -> str:
        nodes = list(ast.walk(claim))
        own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        values = {name: parse_expression(text) or ast.Name(text) for name, text in names.items()}
        for node in nodes:
            if isinstance(node, ast.Attribute) and dotted(node.value) == "__old__":
                self._need("import copy", "import types")
                kept = ", ".join(f"{n}=copy.deepcopy({names[n]})" for n in _old_names(nodes, names))
                if "__old__" not in values:
                    values["__old__"] = ast.Name(
                        script.variable("old", f"types.SimpleNamespace({kept})")
                    )
            elif isinstance(node, ast.Attribute) and owner:
                node.attr = mangled(node.attr, owner.name)
            elif isinstance(node, ast.Name) and node.id not in {*names, *own, "__old__"}:
                self._reach(script, node.id)
        return ast.unparse(substituted(claim, values))

    def _reach(self, script: Script, name: str) -> None:
        project, path = self._subject.project, self._subject.ref.path
        if project.binding(path, name) == ExternalBinding(f"builtins.{name}"):
            return
        if project.claim(Ref(path, MODULE_UNIT), name) is None:
            raise _Unreachable
        script.reference(Ref(path, name))


def _named_arguments(
    script: Script, function: Function, given: Arguments
) -> tuple[Arguments, dict[str, str]]:
    has_receiver = function.role not in (Role.FUNCTION, Role.STATIC)
    parameters = function.parameters[1:] if has_receiver else function.parameters
    by_position = [p.name for p in parameters if p.passing in (Passing.EITHER, Passing.POSITION)]
    names = {p.name: repr(p.default.value) for p in parameters if isinstance(p.default, Const)}
    for name, value in [*zip(by_position, given.positional, strict=False), *given.keywords]:
        names[name] = script.variable(name, script.value(value))
    count = min(len(by_position), len(given.positional))
    positional = (*(Source(names[name]) for name in by_position[:count]), *given.positional[count:])
    return Arguments(positional, tuple((k, Source(names[k])) for k, _ in given.keywords)), names


def _old_names(nodes: list[ast.AST], names: dict[str, str]) -> list[str]:
    read = {n.attr for n in nodes if isinstance(n, ast.Attribute) and dotted(n.value) == "__old__"}
    if not read <= names.keys():
        raise _Unreachable
    return sorted(read)


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text.partition("#")[0])
    return re.findall(r"[^\W_]+", spaced.lower())
