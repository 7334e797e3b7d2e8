"""Types worth trying for a parameter that has none, from what the function does with it.

Whatever the uses leave open stays `ANY`, where a failure counts only if a run with values of the
same kind succeeds.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import Function, Parameter, Passing
from provekit_lsp.ir.customs import Customs
from provekit_lsp.ir.program import Class
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.walk import walk

_MOST_CLASSES = 3
_MOST_CALLEES = 3
_UNINFORMATIVE = (Basic.ANY, Basic.GENERIC, Basic.NONE, Basic.UNDEFINED)


@dataclass(frozen=True)
class Neighbours:
    """The classes that a value may be one of, and the parameters of what a function calls."""

    classes: Callable[[], Iterable[Class]]
    parameters_of: Callable[[code.Expr], tuple[Parameter, ...]]
    customs: Customs


@dataclass
class _Uses:
    passed_to: list[tuple[code.Expr, int]] = field(default_factory=list)
    called: bool = False
    attributes: dict[str, "_Uses"] = field(default_factory=dict)
    keys: dict[str, "_Uses"] = field(default_factory=dict)
    items: "_Uses | None" = None

    def item(self) -> "_Uses":
        self.items = self.items or _Uses()
        return self.items


def with_types_from_use(
    parameters: tuple[Parameter, ...],
    function: Function,
    neighbours: Neighbours,
) -> tuple[Parameter, ...]:
    untyped = {p.name: _Uses() for p in parameters if _is_untyped(p)}
    if not untyped:
        return parameters
    _collect(function, dict(untyped))

    def refined(parameter: Parameter) -> Parameter:
        found = list(_types(untyped.get(parameter.name, _Uses()), neighbours))
        if not found:
            return parameter
        return replace(parameter, type=types.union([*found, parameter.type]), guessed=True)

    return tuple(map(refined, parameters))


def _is_untyped(parameter: Parameter) -> bool:
    single = parameter.passing not in (Passing.REST, Passing.KEYWORD_REST)
    return single and (parameter.guessed or Basic.ANY in types.options(parameter.type))


def _collect(function: Function, named: dict[str, _Uses]) -> None:
    def uses(expression: object) -> _Uses | None:
        match expression:
            case code.Local(name):
                return named.get(name)
            case code.Attribute(target, name) if owner := uses(target):
                return owner.attributes.setdefault(name, _Uses())
            case code.Index(target, code.Const(str(key))) if owner := uses(target):
                return owner.keys.setdefault(key, _Uses())
            case code.Index(target) if owner := uses(target):
                return owner.item()
        return None

    for node in walk(function.body):
        for position, argument in enumerate(node.arguments if isinstance(node, code.Call) else ()):
            if isinstance(node, code.Call) and (passed := uses(argument)):
                passed.passed_to.append((node.callee, position))
        match node:
            case code.Call(callee) if found := uses(callee):
                found.called = True
            case code.Assign(code.Local(name), value) if found := uses(value):
                named.setdefault(name, found)
            case code.ForEach() | code.Comprehension() if found := uses(node.iterable):
                named.setdefault(node.name, found.item())
            case _:
                uses(node)


def _types(uses: _Uses, neighbours: Neighbours) -> Iterator[Type]:
    def inner(part: _Uses) -> Type:
        return types.union([*_types(part, neighbours), Basic.ANY])

    def record(members: dict[str, _Uses]) -> Type:
        return types.Record(tuple(types.Member(name, inner(u)) for name, u in members.items()))

    for callee, position in uses.passed_to[:_MOST_CALLEES]:
        for parameter in neighbours.parameters_of(callee)[position : position + 1]:
            is_single = parameter.passing in (Passing.EITHER, Passing.POSITION)
            options = types.options(parameter.type) if is_single else ()
            yield from (each for each in options if each not in _UNINFORMATIVE)
    if uses.called:
        yield types.Callable((Basic.ANY,), Basic.ANY)
    if uses.keys:
        yield record(uses.keys)
    if uses.items:
        yield types.Sequence(inner(uses.items))
    fields = [name for name, u in uses.attributes.items() if not u.called and name != "length"]
    if fields and neighbours.customs.plain_objects:
        yield record(uses.attributes)
    if uses.attributes:
        fitting = [cls for cls in neighbours.classes() if _has_all(cls, uses.attributes)]
        yield from (types.Instance(cls.ref) for cls in fitting[:_MOST_CLASSES])


def _has_all(cls: Class, names: Iterable[str]) -> bool:
    return all(cls.field(name) or cls.method(name) for name in names)
