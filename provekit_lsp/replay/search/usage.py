"""Types worth trying for a parameter that has none, from what the function does with it.

These only steer the search. Each keeps `ANY` inside it or beside it, so a failure still counts
only if a run with arguments of the same shape succeeds.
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


@dataclass
class _Uses:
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
    classes: Callable[[], Iterable[Class]],
    customs: Customs,
) -> tuple[Parameter, ...]:
    untyped = {p.name: _Uses() for p in parameters if _is_untyped(p)}
    if not untyped:
        return parameters
    _collect(function, dict(untyped))

    def refined(parameter: Parameter) -> Parameter:
        found = list(_types(untyped.get(parameter.name, _Uses()), classes, customs))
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
        match node:
            case code.Call(callee) if found := uses(callee):
                found.called = True
            case code.Assign(code.Local(name), value) if found := uses(value):
                named.setdefault(name, found)
            case code.ForEach() | code.Comprehension() if found := uses(node.iterable):
                named.setdefault(node.name, found.item())
            case _:
                uses(node)


def _types(uses: _Uses, classes: Callable[[], Iterable[Class]], customs: Customs) -> Iterator[Type]:
    def inner(part: _Uses) -> Type:
        return types.union([*_types(part, classes, customs), Basic.ANY])

    def record(members: dict[str, _Uses]) -> Type:
        return types.Record(tuple(types.Member(name, inner(u)) for name, u in members.items()))

    if uses.called:
        yield types.Callable((Basic.ANY,), Basic.ANY)
    if uses.keys:
        yield record(uses.keys)
    if uses.items:
        yield types.Sequence(inner(uses.items))
    fields = [name for name, u in uses.attributes.items() if not u.called and name != "length"]
    if fields and customs.plain_objects:
        yield record(uses.attributes)
    if uses.attributes:
        fitting = [cls for cls in classes() if _has_all(cls, uses.attributes)]
        yield from (types.Instance(cls.ref) for cls in fitting[:_MOST_CLASSES])


def _has_all(cls: Class, names: Iterable[str]) -> bool:
    return all(cls.field(name) or cls.method(name) for name in names)
