"""The front end for TypeScript, TSX and JavaScript.

A file is cut into top-level statements, and each is parsed, read and lowered by itself. So after
an edit, only the changed statement costs more than a look-up.
"""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import cast

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir import code
from provekit_lsp.ir.program import Binding, Class, ExternalBinding, Unit, VariableBinding
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.frontend.memo import Traced
from provekit_lsp.languages.frontend.protocol import FileOutline, Project
from provekit_lsp.languages.typescript.frontend.bindings import Bindings
from provekit_lsp.languages.typescript.frontend.classes.description import describe_class
from provekit_lsp.languages.typescript.frontend.classes.lineage import lineage_of
from provekit_lsp.languages.typescript.frontend.classes.overrides import (
    find_accessors,
    find_overrides,
)
from provekit_lsp.languages.typescript.frontend.lowering import units
from provekit_lsp.languages.typescript.frontend.lowering.context import UNDEFINED
from provekit_lsp.languages.typescript.frontend.lowering.surroundings import Question, Surroundings
from provekit_lsp.languages.typescript.frontend.modules.declarations import DEFAULT, Kind
from provekit_lsp.languages.typescript.frontend.modules.files import Files, Registry
from provekit_lsp.languages.typescript.frontend.modules.module import Module
from provekit_lsp.languages.typescript.frontend.modules.origins import Declared, Origins
from provekit_lsp.languages.typescript.frontend.modules.outlines import outline_of
from provekit_lsp.languages.typescript.frontend.modules.undefined_names import is_never_defined
from provekit_lsp.languages.typescript.frontend.types import algebra
from provekit_lsp.languages.typescript.frontend.types.remembering import KnownTypes, RememberedTypes

_KEPT_BYTES = 1_000_000
_KEPT_TYPES = 5_000


def create() -> "TypeScriptFrontEnd":
    return TypeScriptFrontEnd()


class TypeScriptFrontEnd:
    def __init__(self) -> None:
        self._registry = Registry()
        self._lowered: Traced[Hashable, Question, Unit] = Traced(_KEPT_BYTES)
        self._types: KnownTypes = Traced(_KEPT_TYPES)

    def open(self, sources: Sources) -> Project:
        return TypeScriptProject(Files(self._registry, sources), self._lowered, self._types)


class TypeScriptProject:
    def __init__(
        self, files: Files, lowered: Traced[Hashable, Question, Unit], known: KnownTypes
    ) -> None:
        self._files = files
        self._lowered = lowered
        self._origins = Origins(files)
        self._types = RememberedTypes(files, known)
        self._bindings = Bindings(files, self._origins, self._around)
        self._answers: dict[tuple[str, Question], object] = {}
        self._units: dict[Ref, Unit | None] = {}
        self._classes: dict[Ref, Class | None] = {}
        self._accessors: dict[str, tuple[Ref, ...]] = {}
        self._overrides: dict[tuple[Ref, str], tuple[Ref, ...] | None] = {}

    def outline(self, path: str) -> FileOutline:
        module = self._files.module(path)
        return FileOutline(()) if module is None else outline_of(module)

    def imports(self, path: str) -> tuple[str, ...]:
        module = self._files.module(path)
        specifiers = (
            [each for _, chunk in module.chunks for each in chunk.specifiers] if module else []
        )
        found = (self._files.resolver.file(path, each) for each in dict.fromkeys(specifiers))
        return tuple(dict.fromkeys(each for each in found if each is not None))

    def unit(self, ref: Ref) -> Unit | None:
        if ref not in self._units:
            self._units[ref] = self._lower(ref)
        return self._units[ref]

    def _lower(self, ref: Ref) -> Unit | None:
        module = self._files.module(ref.path)
        if module is None:
            return None
        answer = partial(self._answer, module)
        if ref.name == MODULE_UNIT:
            chunks = tuple(each for each in module.chunks if each[1].contents.code)
            weight = sum(len(chunk.text) for _, chunk in chunks) + 1
            lower = partial(units.lower_module, ref.path, chunks)
            return self._lowered.get((ref.path, chunks), answer, lower, weight, ref)
        entry = module.entries.get(ref.name)
        if entry is None:
            return None
        span = entry.definition.span
        key = (ref.path, ref.name, entry.definition, entry.role, entry.owner)
        lower = partial(units.lower_unit, ref.path, entry)
        return self._lowered.get(key, answer, lower, span.end - span.start + 1, ref)

    def class_(self, ref: Ref) -> Class | None:
        if ref not in self._classes and (cls := self._class(ref)) is not None:
            try:
                found = describe_class(lineage_of(cls, self._origins), self._around, self.unit)
            except (Refused, RecursionError):
                found = Class(ref, foreign=("a syntax error",))
            self._classes[ref] = found
        return self._classes.get(ref)

    def binding(self, path: str, name: str) -> Binding:
        module = self._files.module(path)
        origin = ExternalBinding(name) if module is None else self._origins.of(module, name)
        is_global = module and origin == ExternalBinding(name)
        if module and is_global and is_never_defined(module, name, self._files):
            return VariableBinding(Ref(path, name), may_be_unset=True, is_never_set=True)
        return VariableBinding(Ref(path, name)) if origin is None else self._bindings.of(origin)

    def export(self, path: str, name: str) -> Binding:
        origin = self._origins.exported(path, name)
        return VariableBinding(Ref(path, name)) if origin is None else self._bindings.of(origin)

    def overrides(self, cls: Ref, name: str) -> tuple[Ref, ...] | None:
        if (cls, name) not in self._overrides and (declared := self._class(cls)) is not None:
            try:
                found = find_overrides(declared, name, self._files, self._origins)
            except (Refused, RecursionError):
                found = None
            self._overrides[cls, name] = found
        return self._overrides.get((cls, name))

    def accessors(self, name: str, below: Ref | None) -> tuple[Ref, ...]:
        if name not in self._accessors:
            self._accessors[name] = find_accessors(name, self._files)
        return self._accessors[name]

    def claim(self, ref: Ref, text: str) -> code.Claim | None:
        module, unit = self._files.module(ref.path), self.unit(ref)
        if module is None or unit is None:
            return None
        entry = module.entries.get(ref.name)
        node = None if entry is None or unit.broken else entry.definition.node
        around = self._around(module, "" if entry is None else entry.definition.namespace)
        return units.lower_claim(unit, node, text, around)

    def package_result(self, path: str, name: str, count: int) -> Type:
        module = self._files.module(path)
        if module is None:
            return Basic.ANY
        return self._types.get(module, (name, count), lambda it: it.result(module, name, count))

    def _class(self, ref: Ref) -> Declared | None:
        module = self._files.module(ref.path)
        return Declared(module, ref.name) if module and module.is_class(ref.name) else None

    def _around(self, module: Module, namespace: str) -> Surroundings:
        return Surroundings(partial(self._answer, module), namespace)

    def _answer(self, module: Module, question: Question) -> object:
        key = (module.path, question)
        if key not in self._answers:
            # Two classes that extend each other would ask for each other's parameters for ever.
            self._answers[key] = None
            try:
                self._answers[key] = self._looked_up(module, question)
            except BaseException:
                del self._answers[key]
                raise
        return self._answers[key]

    def _looked_up(self, module: Module, question: Question) -> object:
        topic, namespace, name, arguments = question
        match topic:
            case "type":
                given = cast(tuple[Type, ...], arguments)
                return self._types.get(
                    module, question, lambda it: it.named(module, namespace, name, given)
                )
            case "typeof":
                return self._types.get(
                    module, question, lambda it: it.of_value(module, namespace, name)
                )
            case "qualified":
                return module.qualified(name, namespace)
            case "package":
                return _package(module, module.qualified(name, namespace))
            case "inherited":
                return self._inherited_parameters(Declared(module, name))
            case "locals":
                return self._bindings.module_locals(module)

    def _inherited_parameters(self, cls: Declared) -> tuple[code.Parameter, ...] | None:
        lineage = lineage_of(cls, self._origins)
        for base in lineage.classes[1:]:
            unit = self.unit(Ref(base.module.path, f"{base.name}.constructor"))
            if unit is not None:
                return None if unit.broken else tuple(map(_forwarded, unit.function.parameters[1:]))
        return None if lineage.foreign else ()


def _package(module: Module, name: str) -> str | None:
    declared = module.declaration(name)
    if declared is None:
        return None
    if declared.kind not in (Kind.IMPORT, Kind.REQUIRE):
        return ""
    members = [each for each in declared.members if each != DEFAULT]
    return ".".join([declared.source.removeprefix("node:"), *members])


def _forwarded(parameter: code.Parameter) -> code.Parameter:
    """The base applies its own default, to the undefined that is passed on."""
    if parameter.default is None:
        return parameter
    return replace(parameter, type=algebra.optional(parameter.type), default=UNDEFINED)
