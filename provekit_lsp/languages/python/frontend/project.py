"""One view of a project's Python files. It reads, links and lowers only what it is asked about."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from provekit_lsp.environment.sources import Sources
from provekit_lsp.ir.code import Claim
from provekit_lsp.ir.program import (
    Binding,
    Class,
    ClassBinding,
    ConstantBinding,
    FunctionBinding,
    Unit,
    VariableBinding,
)
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.types import Basic, Type, union
from provekit_lsp.languages.frontend.memo import Traced
from provekit_lsp.languages.frontend.protocol import FileOutline
from provekit_lsp.languages.python.frontend.guessing.fields import (
    FieldWrite,
    field_writes,
    type_of_value,
)
from provekit_lsp.languages.python.frontend.linking.annotations import Annotations
from provekit_lsp.languages.python.frontend.linking.answers import Answers
from provekit_lsp.languages.python.frontend.linking.classes import Classes
from provekit_lsp.languages.python.frontend.linking.constants import Constants
from provekit_lsp.languages.python.frontend.linking.hierarchy import (
    Hierarchy,
    fields_of_named_tuple,
)
from provekit_lsp.languages.python.frontend.linking.modules import Modules
from provekit_lsp.languages.python.frontend.linking.names import Defined, Meaning, Resolver
from provekit_lsp.languages.python.frontend.linking.outlines import is_test_path, outline_of
from provekit_lsp.languages.python.frontend.linking.overrides import overrides_of
from provekit_lsp.languages.python.frontend.lowering.context import Context, Question
from provekit_lsp.languages.python.frontend.lowering.units import (
    lower_constant,
    lower_extra_claim,
    lower_function,
    lower_module,
    module_variables,
)
from provekit_lsp.languages.python.frontend.reading.files import File
from provekit_lsp.languages.python.frontend.reading.parsing import type_parameters
from provekit_lsp.languages.python.frontend.reading.pieces import parse_function
from provekit_lsp.languages.python.frontend.reading.symbols import (
    Assigned,
    ClassSymbol,
    FunctionSymbol,
)

_Ask = Callable[[Question], object]


class Memory:
    """What outlives a view. It is keyed by content, so views of any projects can share it."""

    def __init__(self) -> None:
        self.units: Traced[object, Question, Unit] = Traced(1_500_000)
        self.writes: Traced[object, Question, tuple[FieldWrite, ...]] = Traced(1_500_000)


_SETS_A_BUILT_IN = rb"builtins?(?:__)?\b[\w.]*\W+%b\b['\"\]]*\s*[,=]"
_SETS_A_GLOBAL = (
    rb"global [\w, ]*\b%b\b|globals\(\)|exec\(|builtins|sys\.modules"
    rb"|_convert_\(|global_enum"
)


class PythonProject:
    def __init__(self, sources: Sources, memory: Memory) -> None:
        self.modules = Modules(sources)
        self.resolver = Resolver(self.modules)
        self.hierarchy = Hierarchy(self.resolver)
        self.constants = Constants(self.resolver, self.hierarchy)
        self._memory = memory
        self._answer = Answers(self.resolver, self.hierarchy, self.class_).answer
        self._outlines: dict[str, FileOutline] = {}
        self._units: dict[Ref, Unit | None] = {}
        self._classes: dict[Ref, Class | None] = {}
        self._bindings: dict[Ref, Binding] = {}

    def outline(self, path: str) -> FileOutline:
        if path not in self._outlines:
            file = self.modules.file(path)
            self._outlines[path] = outline_of(file) if file else FileOutline(())
        return self._outlines[path]

    def imports(self, path: str) -> tuple[str, ...]:
        file = self.modules.file(path)
        nodes = file.uses_of("import").imports if file else []
        found = (self.modules.find(path, name) for node in nodes for name in _modules_in(node))
        return tuple(
            sorted({each for each in found if each and self.modules.exists(each)} - {path})
        )

    def unit(self, ref: Ref) -> Unit | None:
        if ref not in self._units:
            self._units[ref] = self._lower(ref)
        return self._units[ref]

    def class_(self, ref: Ref) -> Class | None:
        if ref not in self._classes:
            self._classes[ref] = Classes(self).build(ref)
        return self._classes[ref]

    def binding(self, path: str, name: str) -> Binding:
        found = self._binding(self.resolver.resolve(path, name))
        if isinstance(found, VariableBinding) and (own := self.resolver.despite_stars(path, name)):
            is_value = isinstance(own, Defined) and isinstance(own.symbol, Assigned | None)
            return found if is_value else replace(found, likely=self._binding(own))
        return found

    def export(self, path: str, name: str) -> Binding:
        return self._binding(self.resolver.export(path, name))

    def overrides(self, cls: Ref, name: str) -> tuple[Ref, ...] | None:
        return overrides_of(self.modules, self.hierarchy, self.class_, cls, name)

    def accessors(self, name: str, below: Ref | None) -> tuple[Ref, ...]:
        heirs = self.hierarchy.subclasses(below) if below else ()
        return tuple(
            ref
            for ref in heirs
            if not is_test_path(ref.path)
            and any(self._has_method(each, name) for each in self.hierarchy.order(ref))
        )

    def _has_method(self, cls: Ref, name: str) -> bool:
        symbol = self.hierarchy.symbol(cls)
        found = symbol.members.symbols.get(name, ()) if symbol else ()
        return any(isinstance(each, FunctionSymbol) for each in found)

    def claim(self, ref: Ref, text: str) -> Claim | None:
        unit = self.unit(ref)
        if unit is None:
            return None
        return lower_extra_claim(self.context(unit.owner or Ref(ref.path, "")), unit.function, text)

    def context(self, where: Ref) -> Context:
        """For code in a class, or, where the name is empty, at the top of a file."""
        return Context(where.path, where.name, self._answer)

    def type_of(self, where: Ref, annotation: ast.expr | None) -> Type:
        return Annotations(self.resolver, self.hierarchy).read(where, annotation)

    def field_writes(self, file: File, method: FunctionSymbol) -> tuple[FieldWrite, ...]:
        facts, text = file.facts(method), file.piece(method).text
        if facts.fault:
            return tuple(FieldWrite(name, Basic.ANY) for name in sorted(facts.uses.fields))
        if "staticmethod" in facts.decorators or not facts.uses.stores_attributes:
            return ()

        def read(ask: _Ask) -> tuple[FieldWrite, ...]:
            return field_writes(Context(file.path, method.owner, ask), *parse_function(text))

        key, place = (file.path, method.owner, text), (file.path, method.name)
        return self._memory.writes.get(key, self._answer, read, len(text), place)

    def _lower(self, ref: Ref) -> Unit | None:
        file = self.modules.file(ref.path)
        if file is not None and ref.name == MODULE_UNIT:
            return self._lower_module(file)
        function = file.symbols.functions.get(ref.name) if file else None
        if file is None or function is None:
            return None
        text, owner = file.piece(function).text, function.owner
        generics = type_parameters(file.symbols.classes[owner].node) if owner else ()

        def lower(ask: _Ask) -> Unit:
            return lower_function(Context(ref.path, owner, ask), ref, text, generics)

        return self._memory.units.get(
            (ref.path, ref.name, text, generics), self._answer, lower, len(text), ref
        )

    def _lower_module(self, file: File) -> Unit:
        variables, skeleton = module_variables(file), file.layout.skeleton

        def lower(ask: _Ask) -> Unit:
            return lower_module(Context(file.path, "", ask), file.symbols, variables)

        key = (file.path, skeleton, variables)
        unit = self._memory.units.get(key, self._answer, lower, len(skeleton) + 100, file.path)
        return replace(unit, sites=tuple(map(file.layout.in_file, unit.sites)))

    def _binding(self, meaning: Meaning) -> Binding:
        if not isinstance(meaning, Defined):
            return meaning
        if isinstance(meaning.symbol, FunctionSymbol):
            return FunctionBinding(meaning.ref)
        if isinstance(meaning.symbol, ClassSymbol):
            return ClassBinding(meaning.ref)
        if meaning.ref not in self._bindings:
            self._bindings[meaning.ref] = self._value_binding(meaning)
        return self._bindings[meaning.ref]

    def _may_be_made_up(self, ref: Ref) -> bool:
        """Whether code may add the name to its module, or to the built-ins."""
        searches = (
            (_SETS_A_GLOBAL, self.resolver.with_starred(ref.path)),
            (_SETS_A_BUILT_IN, self.modules.mentioning(ref.name)),
        )
        return any(
            self.modules.search(re.compile(pattern % ref.name.encode()), path)
            for pattern, paths in searches
            for path in paths
        )

    def _value_binding(self, meaning: Defined) -> Binding:
        ref, where = meaning.ref, Ref(meaning.ref.path, "")
        file = self.modules.file(ref.path)
        value = meaning.symbol.value if isinstance(meaning.symbol, Assigned) else None
        if fields_of_named_tuple(self.resolver, ref.path, value):
            return ClassBinding(ref)
        declared = self.type_of(
            where, file.symbols.module.annotations.get(ref.name) if file else None
        )
        if value is not None and self.constants.is_constant(meaning):
            return ConstantBinding(ref, lower_constant(self.context(where), value), declared)
        if file is not None and not file.symbols.module.symbols.get(ref.name):
            is_never_set = not (
                self.resolver.is_defined(ref.path, ref.name)
                or self.constants.is_rebound_elsewhere(ref)
                or self._may_be_made_up(ref)
            )
            return VariableBinding(ref, declared, may_be_unset=True, is_never_set=is_never_set)
        if declared is not Basic.ANY:
            starts_absent = file is not None and file.symbols.module.is_set_to_none(ref.name)
            return VariableBinding(
                ref, union([declared, Basic.NONE]) if starts_absent else declared
            )
        if value is None or self.constants.is_rebound_elsewhere(ref):
            return VariableBinding(ref)
        return VariableBinding(ref, type_of_value(self.context(where), value))


def _modules_in(node: ast.Import | ast.ImportFrom) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
        return
    module = "." * node.level + (node.module or "")
    yield module
    yield from (f"{module}{'.' if node.module else ''}{alias.name}" for alias in node.names)
