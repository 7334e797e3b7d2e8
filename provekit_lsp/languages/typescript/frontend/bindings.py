"""Turn the end of a name's trail into a `Binding`, and decide which variables are constants."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.ir.program import (
    Binding,
    ClassBinding,
    ConstantBinding,
    ExternalBinding,
    FunctionBinding,
    VariableBinding,
)
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.limits import MAX_CONSTANT_NODES, Refused
from provekit_lsp.languages.typescript.frontend.lowering.statements import enum_value
from provekit_lsp.languages.typescript.frontend.lowering.surroundings import Surroundings
from provekit_lsp.languages.typescript.frontend.lowering.units import lower_constant
from provekit_lsp.languages.typescript.frontend.modules import constants, mutation
from provekit_lsp.languages.typescript.frontend.modules.declarations import Declaration, Kind
from provekit_lsp.languages.typescript.frontend.modules.files import Files
from provekit_lsp.languages.typescript.frontend.modules.module import Module
from provekit_lsp.languages.typescript.frontend.modules.origins import Declared, Origin, Origins
from provekit_lsp.languages.typescript.frontend.modules.uses import (
    Action,
    Use,
    action_of,
    outside_casts,
)
from provekit_lsp.languages.typescript.frontend.nodes import ACCESSES, bare
from provekit_lsp.languages.typescript.frontend.types import algebra, zod
from provekit_lsp.languages.typescript.frontend.types.annotations import TypeReader
from provekit_lsp.languages.typescript.frontend.types.values import type_of_form

_FIXED_EXTERNALS = re.compile(r"(?:Math|Number)\.\w+|Object\.freeze|Set|Map|NaN|Infinity")


class Bindings:
    def __init__(
        self, files: Files, origins: Origins, around: Callable[[Module, str], Surroundings]
    ) -> None:
        self._files = files
        self._origins = origins
        self._around = around
        self._known: dict[Ref, Binding] = {}
        self._depths: dict[Ref, int | None] = {}

    def of(self, origin: Origin) -> Binding:
        if not isinstance(origin, Declared):
            return origin
        ref = origin.ref
        if ref not in self._known:
            try:
                self._known[ref] = self._declared(ref, origin)
            except (Refused, RecursionError):
                self._known[ref] = VariableBinding(ref)
        return self._known[ref]

    def display_depth(self, module: Module, value: Node, namespace: str) -> int | None:
        """How many layers of a first value can be changed, or None if it is no constant's."""
        units = module.units_beside(value)
        return constants.Displays(
            lambda name: self._is_fixed(module, module.qualified(name, namespace)),
            lambda function: function.start_byte in units,
        ).depth(value)

    def module_locals(self, module: Module) -> tuple[str, ...]:
        """The variables that only the module's own code can rebind or change."""
        found = []
        for name, (declared, *_) in module.values.items():
            if (
                declared.kind is Kind.VARIABLE
                and "." not in name
                and _is_assigned(module, declared)
            ):
                depth = self._local_depth(module, declared)
                inside = [use for use in module.uses_of(declared) if use.within is not None]
                if all(use.action is not Action.WRITE and _reads(use, depth) for use in inside):
                    found.append(name)
        return tuple(found)

    def _local_depth(self, module: Module, declared: Declaration) -> float:
        if declared.node is None or module.is_rebound(declared):
            return mutation.UNBOUNDED
        if mutation.is_primitive(declared.node):
            return 0
        depth = constants.LITERALS.depth(declared.node)
        return mutation.UNBOUNDED if depth is None else depth

    def _declared(self, ref: Ref, origin: Declared) -> Binding:
        module, declared = origin.module, origin.value
        if declared is None:
            return VariableBinding(ref)
        around = self._around(module, declared.namespace)
        reader = TypeReader(around, {})
        annotated = reader.read(declared.annotation)
        if declared.kind is Kind.ENUM or declared.kind is Kind.NAMESPACE:
            return _table(ref, module, declared)
        if module.is_rebound(declared):
            starts_unset = declared.kind is Kind.VARIABLE and declared.node is None
            is_typed = annotated is not Basic.ANY
            return VariableBinding(
                ref, algebra.optional(annotated) if starts_unset and is_typed else annotated
            )
        if module.is_class(ref.name):
            return ClassBinding(ref)
        if declared.definition is not None:
            return FunctionBinding(Ref(ref.path, module.unit_names[declared.definition]))
        if declared.node is not None and self._constant_depth(origin) is not None:
            value = lower_constant(declared.node, module.units_beside(declared.node), around)
            if sum(1 for _ in walk(value)) <= MAX_CONSTANT_NODES:
                return ConstantBinding(ref, _thawed(value), annotated)
        shown = annotated if declared.annotation else type_of_form(declared.node, reader)
        if shown is Basic.ANY and declared.node and declared.node.type == "call_expression":
            shown = zod.schema_of(declared.node, reader)
        return VariableBinding(ref, shown)

    def _constant_depth(self, origin: Declared) -> int | None:
        ref = origin.ref
        if ref not in self._depths:
            # Constants that are defined by each other are not constants.
            self._depths[ref] = None
            self._depths[ref] = self._measured(origin)
        return self._depths[ref]

    def _measured(self, origin: Declared) -> int | None:
        module, declared = origin.module, origin.value
        if declared is None or declared.node is None or module.is_rebound(declared):
            return None
        if declared.kind not in (Kind.VARIABLE, Kind.ALIAS):
            return None
        value = bare(declared.node)
        if constants.is_stateful_regex(value) and b"y" not in (value.children[-1].text or b""):
            uses = self._uses(module, declared)
            return 1 if all(use and mutation.keeps_regex_state(use.trail) for use in uses) else None
        depth = self.display_depth(module, value, declared.namespace)
        if depth and not all(use and _reads(use, depth) for use in self._uses(module, declared)):
            return None
        return depth

    def _uses(self, module: Module, declared: Declaration) -> Iterator[Use | None]:
        """The uses of an object here and in other files, with None for any that cannot be seen."""
        word = declared.name.rpartition(".")[2]
        names = module.exported_as(declared.name)
        passing_on = [
            each.node for name in module.exports.values() for each in module.values.get(name, ())
        ]
        for use in module.uses_of(declared):
            if use.action is not Action.EXPORT and not (names and use.trail[0] in passing_on):
                yield use
        is_held = (
            "." in declared.name and "exports." not in declared.name and not declared.namespace
        )
        if is_held or names - {word, declared.name}:
            yield None
        elif names:
            for other in self._files.mentioning(word):
                if other.path != module.path:
                    yield from _foreign_uses(other, word)

    def _is_fixed(self, module: Module, name: str) -> bool:
        holder, members = name, 0
        while (origin := self._origins.of(module, holder)) is None or _is_member(origin):
            if "." not in holder:
                return False
            holder, members = holder.rpartition(".")[0], members + 1
        if isinstance(origin, ExternalBinding):
            return _FIXED_EXTERNALS.fullmatch(origin.name) is not None
        if not isinstance(origin, Declared) or origin.value is None:
            return False
        if origin.value.kind in (Kind.FUNCTION, Kind.CLASS, Kind.ENUM):
            is_enum = origin.value.kind is Kind.ENUM
            return members == is_enum and not origin.module.is_rebound(origin.value)
        depth = self._constant_depth(origin)
        return depth is not None and depth <= members


def _is_member(origin: Origin) -> bool:
    """Whether it is a property of an object, which is only as constant as the object is."""
    if not isinstance(origin, Declared) or origin.value is None:
        return False
    return "." in origin.name and "exports." not in origin.name and not origin.value.namespace


def _is_assigned(module: Module, declared: Declaration) -> bool:
    """False for what is only announced, and for a wrapper's parameter or an exported value."""
    if declared.name == "default" or declared.name in module.layout.wrapper_names:
        return False
    holder = declared.binder.parent if declared.binder is not None else None
    for _ in range(2):
        holder = holder and holder.parent
    return holder is None or holder.type != "ambient_declaration"


def _reads(use: Use, depth: float) -> bool:
    return use.action is not Action.WRITE and mutation.only_reads(use.trail, depth)


def _foreign_uses(module: Module, word: str) -> Iterator[Use | None]:
    for name, (declared, *_) in module.values.items():
        is_renamed = declared.members[-1:] == (word,) and re.split("[. ]", name)[-1] != word
        if is_renamed and declared.kind in (Kind.IMPORT, Kind.REQUIRE):
            yield None
    own = module.declaration(word)
    is_imported = own is not None and own.kind in (Kind.IMPORT, Kind.REQUIRE)
    for use in module.uses(word):
        if use.action is Action.EXPORT:
            yield from [None] * bool(module.exported_as(word) - {word})
        elif is_imported or use.path != word or own is None or own.kind is not Kind.VARIABLE:
            yield use


def _table(ref: Ref, module: Module, declared: Declaration) -> Binding:
    """An enum or a namespace, as the object that it is at run time."""
    parts = module.values[ref.name]
    if declared.kind is Kind.ENUM and declared.node is not None and len(parts) == 1:
        value = enum_value(declared.node)
    elif declared.kind is Kind.NAMESPACE:
        names = [name for name in module.exports if name.rpartition(".")[0] == ref.name]
        entries = [
            (code.Const(name.rpartition(".")[2]), name) for name in names if name in module.values
        ]
        value = code.Entries(tuple((key, code.Global(name)) for key, name in entries))
    else:
        return VariableBinding(ref, algebra.OBJECT)
    is_changed = any(_is_written_through(use) for use in module.uses_of(declared))
    if is_changed or not isinstance(value, code.Entries):
        return VariableBinding(ref, algebra.OBJECT)
    return ConstantBinding(ref, value)


def _is_written_through(use: Use) -> bool:
    trail = outside_casts(use.trail)
    return len(trail) > 1 and trail[1].type in ACCESSES and action_of(trail[1:]) is Action.WRITE


def _thawed(value: code.Expr) -> code.Expr:
    """Nothing tries to change a constant, so freezing it makes no difference."""
    match value:
        case code.Call(code.Attribute(code.Global("Object"), "freeze"), (frozen,)):
            return frozen
    return value
