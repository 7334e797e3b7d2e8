"""Witnesses as Python source."""

import builtins
import keyword
import math
import sys
from collections import Counter
from collections.abc import Container
from itertools import count

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.code import Function, Role, Undefined
from provekit_lsp.ir.program import (
    Binding,
    ClassBinding,
    ClassKind,
    ExternalBinding,
    FunctionBinding,
    ModuleBinding,
    Program,
)
from provekit_lsp.ir.runs import BrokenExample, Runner
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.values import (
    Arguments,
    Callback,
    Collection,
    Constructed,
    EnumMember,
    Mapping,
    Outside,
    Shared,
    Source,
    Step,
    Value,
    Witness,
)
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.printing import Printer
from provekit_lsp.languages.python.doctests import example_calls
from provekit_lsp.languages.python.frontend.reading.parsing import mangled

_LONGEST_PLAIN_INT = 10**15


def create() -> Printer:
    return PythonPrinter()


class PythonPrinter:
    def witness(self, program: Program, witness: Witness, path: str = "") -> str:
        script = Script(program, path or witness.function.path)
        call = script.call(witness)
        return "; ".join([*script.imports, *script.steps, call])

    def value(self, program: Program, path: str, value: Value) -> str:
        script = Script(program, path)
        text = script.value(value)
        return "; ".join([*script.steps, text])

    def examples(self, project: Project, sources: Sources, ref: Ref) -> tuple[Witness, ...]:
        return example_calls(project, sources.read(ref.path) or b"", ref)

    def broken_examples(
        self, source: bytes, path: str, runner: Runner
    ) -> tuple[BrokenExample, ...]:
        if b">>>" not in source:
            return ()
        # doctest brings pdb and unittest with it, which few files need.
        from provekit_lsp.languages.python.example_runs import broken_doctests

        return broken_doctests(source, path, runner)


class Script:
    """Spells values for the file `path`, and gathers what must come before them.

    `bound` has the file's names that an import must not replace.
    """

    def __init__(self, program: Program, path: str, bound: Container[str] = ()) -> None:
        self._bound = bound
        self._imported: dict[Ref, str] = {}
        self.imports: list[str] = []
        self.steps: list[str] = []
        self.receiver = ""
        self._program = program
        self._path = path
        self._taken: set[str] = set()
        self._shared: dict[str, str] = {}
        self._places: Counter[str] = Counter()

    def plan(self, witness: Witness) -> None:
        """Note which values stand in several places, and so need names."""
        self._places |= Counter(each.name for each in walk(witness) if isinstance(each, Shared))

    def call(self, witness: Witness, *, names_receiver: bool = False) -> str:
        """The last line of a witness. A setter's is a statement, and any other an expression."""
        unit = self._program.unit(witness.function)
        if unit is None or witness.function.name == MODULE_UNIT:
            return f"import {module_name(witness.function.path)}"
        function = unit.function
        self.plan(witness)
        if function.role is Role.CONSTRUCTOR and unit.owner:
            made = witness.receiver.cls if isinstance(witness.receiver, Constructed) else unit.owner
            text = f"{self.reference(made)}({self._arguments(witness.arguments)})"
        elif unit.owner:
            holder = self._holder(witness, unit.owner, names_receiver=names_receiver)
            access = {Role.GETTER: "get", Role.SETTER: "set"}.get(function.role, "call")
            name = mangled(function.name, unit.owner.name)
            arguments = witness.arguments
            if name == "__new__":
                return f"{holder}({self._arguments(arguments)})"
            text = self._access(holder, name, arguments, access)
        else:
            text = f"{self.reference(witness.function)}({self._arguments(witness.arguments)})"
        text = self._completed(text, function)
        calls = [
            f"{'.' * bool(it.name)}{it.name}({self._arguments(it.arguments)})"
            for it in witness.then
        ]
        if len(calls) > 1:
            text = self.variable("made", text)
            self.steps += [text + each for each in calls[:-1]]
        return text + "".join(calls[-1:])

    def value(self, value: Value) -> str:
        match value:
            case Collection():
                return self._collection(value)
            case Mapping("object", entries):
                return self._namespace(entries)
            case Mapping(kind, entries) if kind != "dict":
                made = "OrderedDict" if kind == "ordered" else "defaultdict"
                factory = [] if kind == "ordered" else [kind.removeprefix("of ")]
                given = [self.value(Mapping("dict", entries))] if entries else []
                return f"{self._library('collections', made)}({', '.join(factory + given)})"
            case Mapping(_, entries):
                return (
                    "{" + ", ".join(f"{self.value(k)}: {self.value(v)}" for k, v in entries) + "}"
                )
            case Constructed():
                return self._constructed(value)
            case EnumMember(cls, name):
                return f"{self.reference(cls)}.{name}"
            case Callback(result, None):
                return f"lambda *_, **__: {self.value(result)}"
            case Callback(_, echoes):
                return f"lambda *args, **_: args[{echoes}]"
            case Shared(name, inner):
                return self._shared_value(name, inner)
            case Outside(name):
                return name
            case Source(text):
                return self._source(text)
        return _scalar(value)

    def reference(self, ref: Ref) -> str:
        """A function or class of the project, imported if the file does not know it."""
        first, dot, rest = ".".join(p.partition("#")[0] for p in ref.name.split(".")).partition(".")
        outermost = Ref(ref.path, first)
        is_known = self._binding(first) in (ClassBinding(outermost), FunctionBinding(outermost))
        if ref.path != self._path and not is_known:
            first = self._imported.get(outermost) or self._import_name(outermost)
        self._taken.add(first)
        return first + dot + rest

    def _import_name(self, ref: Ref) -> str:
        module, name = self.module(ref.path), ref.name
        if name in self._bound or name in self._imported.values():
            stem = f"{module.rpartition('.')[2]}_{name}"
            name = next(n for n in (stem + "_" * i for i in count()) if self._may_import(n, ref))
        alias = f" as {name}" if name != ref.name else ""
        self._import(f"from {module} import {ref.name}{alias}")
        self._imported[ref] = name
        return name

    def _may_import(self, name: str, ref: Ref) -> bool:
        is_same = self._binding(name) in (ClassBinding(ref), FunctionBinding(ref))
        return is_same or name not in self._bound

    def module(self, path: str) -> str:
        """The shortest name by which this file can import another."""
        parts = module_name(path).split(".")
        names = (".".join(parts[start:]) for start in reversed(range(len(parts))))
        found = (name for name in names if self._binding(f"import:{name}") == ModuleBinding(path))
        return next(found, ".".join(parts))

    def variable(self, wanted: str, text: str) -> str:
        name = self.reserve(wanted)
        self.steps.append(f"{name} = {text}")
        return name

    def reserve(self, wanted: str) -> str:
        """A new name, which hides nothing that the module uses."""
        candidates = (wanted + (str(n) if n > 1 else "") for n in range(1, len(self._taken) + 50))
        name = next((each for each in candidates if self._is_free(each)), wanted + "_")
        self._taken.add(name)
        return name

    def _is_free(self, name: str) -> bool:
        reserved = name in self._taken or keyword.iskeyword(name) or name in vars(builtins)
        return not reserved and not self._program_defines(name)

    def _program_defines(self, name: str) -> bool:
        # A claim can be read only if each of its names is defined.
        return self._program.claim(Ref(self._path, MODULE_UNIT), name) is not None

    def _binding(self, name: str) -> Binding:
        return self._program.binding(self._path, name)

    def _import(self, statement: str) -> None:
        if statement not in self.imports:
            self.imports.append(statement)

    def _library(self, module: str, name: str) -> str:
        if self._binding(name) == ExternalBinding(f"{module}.{name}"):
            return name
        if self._binding(module) != ExternalBinding(module):
            self._import(f"import {module}")
        return f"{module}.{name}"

    def _holder(self, witness: Witness, owner: Ref, *, names_receiver: bool) -> str:
        if witness.receiver is None:
            return self.reference(owner)
        text = self.value(witness.receiver)
        needs_name = names_receiver and not text.isidentifier()
        self.receiver = self.variable(_initial(owner), text) if needs_name else text
        return self.receiver

    def _access(self, holder: str, name: str, arguments: Arguments, access: str) -> str:
        if access == "get":
            return f"{holder}.{name}"
        given = self._arguments(arguments)
        if access == "set":
            values = [*arguments.positional, *(value for _, value in arguments.keywords)]
            return f"{holder}.{name} = {self.value(values[0]) if arguments.keywords else given}"
        return f"{holder}.{name}({given})"

    def _completed(self, call: str, function: Function | None) -> str:
        """Await a coroutine and drain a generator, since until then none of its code has run."""
        if function is None or not (function.is_async or function.is_generator):
            return call
        if not function.is_async:
            is_manager = "contextmanager" in function.wrapped
            return (
                f"{call}.__enter__()"
                if is_manager
                else f"{self._library('builtins', 'list')}({call})"
            )
        run = self._library("asyncio", "run")
        if function.is_generator:
            drained = f"anext([item async for item in {call}] for _ in [0])"
            return f"{run}({self._library('asyncio', 'wait_for')}({drained}, None))"
        return f"{run}({call})"

    def _arguments(self, arguments: Arguments) -> str:
        positional = [self.value(each) for each in arguments.positional]
        return ", ".join([*positional, *(self._keyword(*each) for each in arguments.keywords)])

    def _keyword(self, name: str, value: Value) -> str:
        text = self.value(value)
        plain = name.isidentifier() and not keyword.iskeyword(name)
        return f"{name}={text}" if plain else f"**{{{name!r}: {text}}}"

    def _collection(self, value: Collection) -> str:
        items = ", ".join(self.value(each) for each in value.items)
        match value.kind:
            case "tuple":
                return f"({items},)" if len(value.items) == 1 else f"({items})"
            case "set":
                return f"{{{items}}}" if items else "set()"
            case "deque":
                return f"{self._library('collections', 'deque')}([{items}])"
            case "iterator":
                return f"iter([{items}])"
        return f"[{items}]"

    def _namespace(self, entries: tuple[tuple[Value, Value], ...]) -> str:
        given = ", ".join(self._keyword(str(key), value) for key, value in entries)
        return f"{self._library('types', 'SimpleNamespace')}({given})"

    def _constructed(self, value: Constructed) -> str:
        cls = self._program.class_(value.cls)
        arguments = value.arguments
        if cls and cls.constructor is None and cls.kind in (ClassKind.DATA, ClassKind.FROZEN_DATA):
            # By keyword, which reads better and also suits fields that are keyword-only.
            names = [each.name for each in cls.fields if each.generated]
            if len(arguments.positional) <= len(names) and not any(n[0] == "_" for n in names):
                named = zip(names, arguments.positional, strict=False)
                arguments = Arguments((), (*named, *arguments.keywords))
        text = f"{self.reference(value.cls)}({self._arguments(arguments)})"
        if not value.steps:
            return text
        name = self.variable(_initial(value.cls), text)
        for step in value.steps:
            call = self._access(name, step.name, step.arguments, step.access)
            self.steps.append(self._completed(call, self._method(value.cls, step)))
        return name

    def _method(self, cls: Ref, step: Step) -> Function | None:
        known = self._program.class_(cls)
        ref = known.method(step.name) if known and step.access == "call" else None
        unit = self._program.unit(ref) if ref else None
        return unit.function if unit else None

    def _shared_value(self, name: str, value: Value) -> str:
        if name not in self._shared:
            text = self.value(value)
            inline = text in self._taken or self._places[name] < 2
            self._shared[name] = (
                text if inline else self.variable(_first_free_letter(self._shared), text)
            )
        return self._shared[name]

    def _source(self, text: str) -> str:
        module = text.partition("(")[0].rpartition(".")[0].partition(".")[0]
        if module in sys.stdlib_module_names and self._binding(module) != ExternalBinding(module):
            self._import(f"import {module}")
        return text


def module_name(path: str) -> str:
    """The name that a file is imported by, from the project's root or from its `src` folder."""
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    return ".".join(parts[parts.index("src") + 1 :] if "src" in parts[:-1] else parts)


def _initial(cls: Ref) -> str:
    letters = [each for each in cls.name.rpartition(".")[2] if each.isascii() and each.isalpha()]
    return letters[0].lower() if letters else "x"


def _first_free_letter(shared: dict[str, str]) -> str:
    return chr(ord("a") + len(shared) % 26)


def _scalar(value: Value) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, int) and abs(value) > _LONGEST_PLAIN_INT:
        return _large(value)
    return "None" if isinstance(value, Undefined) else repr(value)


def _large(number: int) -> str:
    """`2**53 + 1` says more than its digits do."""
    size = abs(number)
    for base, exponent in ((10, round(math.log10(size))), (2, round(math.log2(size)))):
        rest = size - base**exponent
        if abs(rest) < 100:
            text = f"{base}**{exponent}" + (
                f" {'+' if rest > 0 else '-'} {abs(rest)}" if rest else ""
            )
            return text if number > 0 else f"-({text})"
    return repr(number) if size.bit_length() < 4000 else hex(number)
