"""What can be called, with which parameters, and how arguments are matched to them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

from provekit_lsp.guessing.candidates import Neighbours, with_types_from_use
from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import Function, Parameter, Passing, own_parameters
from provekit_lsp.ir.conventions import Conventions
from provekit_lsp.ir.program import Class, ClassBinding, FunctionBinding, Program, Unit
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments, Collection, Step, Value
from provekit_lsp.runs.search.class_facts import ClassFacts
from provekit_lsp.runs.search.factories import handed_out

Signature: TypeAlias = tuple[Parameter, ...]
Bound: TypeAlias = dict[str, Value]
Access: TypeAlias = Literal["call", "get", "set"]

_DEEPEST_CALLEE = 3


@dataclass(frozen=True, slots=True)
class Method:
    name: str
    access: Access
    signature: Signature


class Signatures:
    """Reads signatures on demand. `classes` gives those that an untyped parameter may be one of."""

    def __init__(
        self,
        program: Program,
        conventions: Conventions,
        classes: Callable[[], Iterable[Class]],
        facts: ClassFacts,
    ) -> None:
        self.program = program
        self.conventions = conventions
        self._classes = classes
        self._facts = facts
        self._known: dict[Ref, Signature] = {}
        self._depth = 0
        self._results: dict[Ref, dict[str, Signature]] = {}
        self._steps: dict[Ref, tuple[Method, ...]] = {}

    def of(self, ref: Ref) -> Signature:
        """The parameters of a function or of a class's constructor, without the receiver."""
        if ref not in self._known:
            self._known[ref] = ()  # What a recursive call finds.
            self._known[ref] = self._read(ref)
        return self._known[ref]

    def _read(self, ref: Ref) -> Signature:
        if unit := self.program.unit(ref):
            return self._of_function(unit, unit.function)
        cls = self.program.class_(ref)
        if cls and cls.constructor:
            return self.of(cls.constructor)
        fields = [field for field in cls.fields if field.generated] if cls else []
        return tuple(field.parameter for field in fields)

    def stand_ins(self, ref: Ref, keeping: Ref | None = None) -> list[Ref]:
        return list(self._facts.stand_ins(ref, keeping))

    def _of_function(self, unit: Unit, function: Function) -> Signature:
        neighbours = Neighbours(self._classes, partial(self._of_callee, unit), self.conventions)
        return with_types_from_use(own_parameters(function), function, neighbours)

    def _of_callee(self, caller: Unit, callee: code.Expr) -> Signature:
        ref = None
        match callee:
            case code.Global(name):
                binding = self.program.binding(caller.ref.path, name)
                ref = binding.ref if isinstance(binding, FunctionBinding | ClassBinding) else None
            case code.Attribute(code.Local("self" | "this"), name) if caller.owner:
                cls = self.program.class_(caller.owner)
                ref = cls.method(name) if cls else None
        if ref is None or self._depth >= _DEEPEST_CALLEE:
            return ()
        self._depth += 1
        signature = self.of(ref)
        self._depth -= 1
        return signature

    def of_result(self, ref: Ref) -> dict[str, Signature]:
        """The parameters of each function that this one hands out, by the name of its step."""
        if ref not in self._results:
            self._results[ref] = {}
            if unit := self.program.unit(ref):
                for name, closure in handed_out(unit.function, self.conventions).items():
                    self._results[ref][name] = self._of_function(unit, closure)
        return self._results[ref]

    def steps(self, ref: Ref) -> tuple[Method, ...]:
        """The public methods and setters that may change an instance."""
        if ref not in self._steps:
            cls = self.program.class_(ref)
            self._steps[ref] = tuple(self._read_steps(cls)) if cls else ()
        return self._steps[ref]

    def _read_steps(self, cls: Class) -> Iterator[Method]:
        for name, ref in self._facts.changers(cls.ref):
            access: Access = "set" if name.endswith("=") else "call"
            yield Method(name.removesuffix("="), access, self.of(ref))

    def of_step(self, cls: Ref, step: Step) -> Signature | None:
        found = self.program.class_(cls)
        ref = found.method(step.name + "=" * (step.access == "set")) if found else None
        return self.of(ref) if ref else None


def is_optional(parameter: Parameter) -> bool:
    return parameter.default is not None or parameter.passing in (
        Passing.REST,
        Passing.KEYWORD_REST,
    )


def bind(signature: Signature, arguments: Arguments) -> Bound:
    """Arguments by parameter. Those for a rest parameter are one collection."""
    bound: Bound = {}
    left = list(arguments.positional)
    for parameter in signature:
        if parameter.passing is Passing.REST:
            bound[parameter.name], left = Collection("list", tuple(left)), []
        elif left and parameter.passing in (Passing.EITHER, Passing.POSITION):
            bound[parameter.name] = left.pop(0)
    return bound | dict(arguments.keywords)


def assemble(signature: Signature, bound: Bound) -> Arguments:
    """The inverse of `bind`: by position until a parameter is left out, and then by name."""
    positional: list[Value] = []
    keywords: list[tuple[str, Value]] = []
    skipped: list[Parameter] = []
    for parameter in signature:
        if parameter.name not in bound:
            skipped.append(parameter)
            continue
        value = bound[parameter.name]
        by_name = parameter.passing is Passing.EITHER and skipped
        if by_name or parameter.passing is Passing.KEYWORD:
            keywords.append((parameter.name, value))
        elif all(types.Basic.UNDEFINED in types.options(each.type) for each in skipped):
            positional += [code.UNDEFINED] * len(skipped)
            skipped.clear()
            spread = parameter.passing is Passing.REST and isinstance(value, Collection)
            positional += value.items if spread and isinstance(value, Collection) else [value]
    return Arguments(tuple(positional), tuple(keywords))


def value_type(parameter: Parameter) -> types.Type:
    """The type of what `bind` gives for a parameter."""
    if parameter.passing is not Passing.REST or isinstance(parameter.type, types.Tuple):
        return parameter.type
    if isinstance(parameter.type, types.Sequence):
        return replace(parameter.type, kind="list")
    return types.Sequence(types.Basic.ANY)
