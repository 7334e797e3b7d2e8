"""Write witnesses as JavaScript, on one line."""

import json
import math
import posixpath
import re
from dataclasses import dataclass, field, replace
from itertools import count

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir import values
from provekit_lsp.ir.code import Function, Role, Scalar, Undefined
from provekit_lsp.ir.program import (
    Binding,
    ExternalBinding,
    ModuleBinding,
    Program,
    VariableBinding,
)
from provekit_lsp.ir.runs import BrokenExample, Runner
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.values import Arguments, Step, Value, Witness
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.typescript import example_runs
from provekit_lsp.languages.typescript.examples import documented_calls
from provekit_lsp.languages.typescript.frontend.modules.declarations import DEFAULT, MODULE_EXPORTS

_NAME = re.compile(r"#?[A-Za-z_$][\w$]*", re.ASCII)
_ORDINAL = re.compile(r"#\d+$")
_RESERVED = frozenset({"default", "delete", "new", "class", "function", "in", "switch", "try"})


def create() -> "TypeScriptPrinter":
    return TypeScriptPrinter()


class TypeScriptPrinter:
    def witness(self, program: Program, witness: Witness, path: str = "") -> str:
        line = Line(program, path or witness.function.path)
        return line.finished(line.call(witness))

    def value(self, program: Program, path: str, value: Value) -> str:
        line = Line(program, path)
        text = line.value(value)
        return "; ".join([*line.steps, text])

    def examples(self, project: Project, sources: Sources, ref: Ref) -> tuple[Witness, ...]:
        return documented_calls(project, sources, ref)

    def broken_examples(
        self, source: bytes, path: str, runner: Runner
    ) -> tuple[BrokenExample, ...]:
        return example_runs.broken_examples(source, path, runner)


@dataclass(slots=True)
class Line:
    """A call as it is written at the end of the file `path`, with what must come before it.

    `names_real_files` keeps TypeScript's suffixes in imports, as Node needs when it runs them
    itself. `is_reachable` turns false when the line needs something that is not exported.
    """

    program: Program
    path: str
    names_real_files: bool = False
    is_reachable: bool = True
    imports: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    _names: dict[object, str] = field(default_factory=dict)

    def finished(self, call: str) -> str:
        return "; ".join([*self.imports, *self.steps, call])

    def call(self, witness: Witness) -> str:
        ref = witness.function
        if ref.name == MODULE_UNIT:
            return f"import({quoted(relative_specifier(self.path, ref.path))})"
        unit = self.program.unit(ref)
        function = None if unit is None else unit.function
        text = self._invocation(witness, Role.FUNCTION if function is None else function.role)
        text = text if function is None else _run_to_its_end(text, function)
        if len(witness.then) > 1:
            name = self._fresh("made")
            self.steps.append(f"const {name} = {text}")
            text = name
            for step in witness.then[:-1]:
                self.steps.append(self._called(text, step))
        return self._called(text, witness.then[-1]) if witness.then else text

    def _called(self, result: str, step: values.Step) -> str:
        result = f"({result})" if result.startswith("await ") else result
        return result + (step.name and _property(step.name)) + self._arguments(step.arguments)

    def value(self, value: Value) -> str:
        match value:
            case values.Collection(kind, items):
                return _collection(kind, [self.value(each) for each in items])
            case values.Mapping("dict", entries):
                pairs = [f"[{self.value(key)}, {self.value(each)}]" for key, each in entries]
                return f"new Map([{', '.join(pairs)}])" if pairs else "new Map()"
            case values.Mapping(_, entries):
                pairs = [f"{self._key(key)}: {self.value(each)}" for key, each in entries]
                return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
            case values.Constructed():
                return self._constructed(value, is_named=bool(value.steps))
            case values.EnumMember(cls, name):
                return self.reach(cls) + _property(name)
            case values.Callback():
                return "async " * value.is_async + self._callback(value)
            case values.Shared():
                return self._shared(value)
            case values.Outside(text) | values.Source(text):
                return text
        return scalar(value)

    def reach(self, ref: Ref) -> str:
        """An expression for a function or class, imported if the file has no name for it."""
        name = _ORDINAL.sub("", ref.name)
        root, dot, rest = name.partition(".")
        if ref.path == self.path and root != DEFAULT:
            return name
        meant = self.program.binding(ref.path, root)
        if root != DEFAULT and ExternalBinding(root) != meant == self.program.binding(
            self.path, root
        ):
            return name
        if root in ("module", "exports"):
            root, dot, rest = MODULE_EXPORTS, *name.partition("exports")[2].partition(".")[1:]
        key = (ref.path, root)
        if key not in self._names:
            is_anonymous = root in (DEFAULT, MODULE_EXPORTS)
            self._names[key] = self._fresh(_named_after(ref.path) if is_anonymous else root)
            self.imports.append(self._import(ref.path, root, self._names[key]))
        return self._names[key] + dot + rest

    def _import(self, path: str, name: str, local: str) -> str:
        source = quoted(relative_specifier(self.path, path, self.names_real_files))
        wanted = self.program.binding(path, name)
        is_whole = name in (DEFAULT, MODULE_EXPORTS) or (
            self.program.export(path, name) != wanted == self.program.export(path, DEFAULT)
        )
        self.is_reachable &= is_whole or self.program.export(path, name) == wanted
        if _is_common_js(self.program, path, wanted) or name == MODULE_EXPORTS:
            bound = local if is_whole else f"{{ {_renamed(name, local, ':')} }}"
            return f"const {bound} = require({source})"
        bound = local if is_whole else f"{{ {_renamed(name, local, ' as')} }}"
        return f"import {bound} from {source}"

    def _invocation(self, witness: Witness, role: Role) -> str:
        holder, _, word = _ORDINAL.sub("", witness.function.name).rpartition(".")
        if role is Role.CONSTRUCTOR:
            cls = self.reach(Ref(witness.function.path, holder))
            return f"new {cls}{self._arguments(witness.arguments)}"
        if role in (Role.FUNCTION, Role.STATIC):
            return self.reach(witness.function) + self._arguments(witness.arguments)
        step = Step(word, witness.arguments)
        if role is not Role.METHOD:
            step = replace(step, access="get" if role is Role.GETTER else "set")
        return self.value(witness.receiver) + self._step(step)

    def _constructed(self, value: values.Constructed, is_named: bool) -> str:
        made = f"new {self.reach(value.cls)}{self._arguments(value.arguments)}"
        if not is_named:
            return made
        name = self._declared(value.cls.name.rpartition(".")[2][:1].lower(), made)
        for step in value.steps:
            text = name + self._step(step)
            self.steps.append(f"await {text}" if self._is_async(value.cls, step) else text)
        return name

    def _is_async(self, cls: Ref, step: Step) -> bool:
        described = self.program.class_(cls)
        ref = None if described is None else described.method(step.name)
        unit = None if ref is None else self.program.unit(ref)
        return unit is not None and unit.function.is_async and not unit.function.is_generator

    def _step(self, step: Step) -> str:
        member = _property(step.name.removesuffix("="))
        if step.access == "set":
            return f"{member} = {', '.join(map(self.value, step.arguments.positional))}"
        return member if step.access == "get" else member + self._arguments(step.arguments)

    def _arguments(self, arguments: Arguments) -> str:
        return f"({', '.join(map(self.value, arguments.positional))})"

    def _callback(self, callback: values.Callback) -> str:
        if callback.echoes is not None:
            skipped = [f"_{position}" for position in range(callback.echoes)]
            return f"({', '.join([*skipped, 'x'])}) => x"
        result = self.value(callback.result)
        return f"() => ({result})" if result.startswith("{") else f"() => {result}"

    def _shared(self, shared: values.Shared) -> str:
        if shared.name not in self._names:
            if isinstance(shared.value, values.Constructed):
                self._names[shared.name] = self._constructed(shared.value, is_named=True)
            else:
                self._names[shared.name] = self._declared(shared.name, self.value(shared.value))
        return self._names[shared.name]

    def _key(self, key: Value) -> str:
        if not isinstance(key, str) or key == "__proto__":
            return f"[{self.value(key)}]"
        return key if _NAME.fullmatch(key) and not key.startswith("#") else quoted(key)

    def _declared(self, wish: str, value: str) -> str:
        name = self._names[object()] = self._fresh(wish)
        self.steps.append(f"const {name} = {value}")
        return name

    def _fresh(self, wish: str) -> str:
        is_usable = _NAME.fullmatch(wish) and not wish.startswith("#") and wish not in _RESERVED
        stem = wish if is_usable else "value"
        return next(
            name
            for name in (f"{stem}{number if number > 1 else ''}" for number in count(1))
            if name not in self._names.values() and self._is_free(name)
        )

    def _is_free(self, name: str) -> bool:
        binding = self.program.binding(self.path, name)
        is_unset = isinstance(binding, VariableBinding) and binding.is_never_set
        return is_unset or binding == ExternalBinding(name)


def scalar(value: Scalar) -> str:
    match value:
        case Undefined():
            return "undefined"
        case str():
            return quoted(value)
        case bytes():
            return f"new Uint8Array({list(value)})"
        case float() if value == 0 and math.copysign(1, value) < 0:
            return "-0"
        case float() if value.is_integer() and abs(value) < 1e21:
            return str(int(value))
    return re.sub(r"e([+-])0", r"e\1", json.dumps(value))


def quoted(text: str) -> str:
    """Printable characters stay as they are, and the others are escaped."""
    return '"{}"'.format(
        "".join(json.dumps(each, ensure_ascii=not each.isprintable())[1:-1] for each in text)
    )


def relative_specifier(importer: str, path: str, is_real: bool = False) -> str:
    """TypeScript's files are named without their suffix, and JavaScript's with it."""
    relative = posixpath.relpath(path, posixpath.dirname(importer) or ".")
    if not is_real:
        relative = re.sub(r"\.([cm])ts$", r".\1js", re.sub(r"\.tsx?$", "", relative))
    return relative if relative.startswith("../") else f"./{relative}"


def _run_to_its_end(call: str, function: Function) -> str:
    if function.is_generator:
        return f"await Array.fromAsync({call})" if function.is_async else f"[...{call}]"
    return f"await {call}" if function.is_async else call


def _collection(kind: str, items: list[str]) -> str:
    array = f"[{', '.join(items)}]"
    if kind == "set":
        return f"new Set({array if items else ''})"
    return f"{array}.values()" if kind == "iterator" else array


def _property(name: str) -> str:
    if name.startswith("[") and name.endswith("]"):
        return name.replace(":", ".")
    return f".{name}" if _NAME.fullmatch(name) or name.isidentifier() else f"[{quoted(name)}]"


def _named_after(path: str) -> str:
    folder, file = posixpath.split(path)
    stem = file.partition(".")[0]
    stem = posixpath.basename(folder) if stem == "index" and folder else stem
    return re.sub(r"[\W_]+(\w?)", lambda found: found[1].upper(), stem)


def _renamed(name: str, local: str, joint: str) -> str:
    return name if name == local else f"{name}{joint} {local}"


def _is_common_js(program: Program, path: str, wanted: Binding) -> bool:
    if not path.endswith((".js", ".cjs", ".jsx")):
        return False
    is_whole = program.export(path, MODULE_EXPORTS) == wanted
    return is_whole or program.export(path, DEFAULT) == ModuleBinding(path)
