"""Types worth trying for a parameter that has none, from what the function does with it.

Whatever the uses leave open stays `ANY`, where a failure counts only if a run with values of the
same kind succeeds.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from provekit_lsp.guessing.uses import Guesser, Uses
from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import Function, Parameter, Passing
from provekit_lsp.ir.conventions import Conventions
from provekit_lsp.ir.program import Class
from provekit_lsp.ir.types import Basic, Type

_MOST_CLASSES = 3
_MOST_CALLEES = 3
_UNINFORMATIVE = (Basic.ANY, Basic.GENERIC, Basic.NONE, Basic.UNDEFINED)


@dataclass(frozen=True)
class Neighbours:
    """The classes that a value may be one of, and the parameters of what a function calls."""

    classes: Callable[[], Iterable[Class]]
    parameters_of: Callable[[code.Expr], tuple[Parameter, ...]]
    conventions: Conventions


def with_types_from_use(
    parameters: tuple[Parameter, ...],
    function: Function,
    neighbours: Neighbours,
) -> tuple[Parameter, ...]:
    if not any(map(_is_untyped, parameters)):
        return parameters
    untyped = Guesser(p.name for p in parameters if _is_untyped(p)).read(function.body)

    def refined(parameter: Parameter) -> Parameter:
        found = list(_types(untyped.get(parameter.name, Uses()), neighbours))
        if not found:
            return parameter
        return replace(parameter, type=types.union([*found, parameter.type]), guessed=True)

    return tuple(map(refined, parameters))


def _is_untyped(parameter: Parameter) -> bool:
    single = parameter.passing not in (Passing.REST, Passing.KEYWORD_REST)
    return single and (parameter.guessed or Basic.ANY in types.options(parameter.type))


def _types(uses: Uses, neighbours: Neighbours) -> Iterator[Type]:
    def inner(part: Uses) -> Type:
        return types.union([*_types(part, neighbours), Basic.ANY])

    def record(members: dict[str, Uses]) -> Type:
        return types.Record(tuple(types.Member(name, inner(u)) for name, u in members.items()))

    by_position = [(callee, slot) for callee, slot in uses.passed_to if isinstance(slot, int)]
    for callee, position in by_position[:_MOST_CALLEES]:
        for parameter in neighbours.parameters_of(callee)[position : position + 1]:
            is_single = parameter.passing in (Passing.EITHER, Passing.POSITION)
            options = types.options(parameter.type) if is_single else ()
            yield from (each for each in options if each not in _UNINFORMATIVE)
    if uses.called_with is not None:
        yield types.Callable((Basic.ANY,), Basic.ANY)
    if uses.keys:
        yield record(uses.keys)
    if uses.item:
        yield types.Sequence(inner(uses.item))
    fields = [
        name for name, u in uses.members.items() if u.called_with is None and name != "length"
    ]
    if fields and neighbours.conventions.plain_objects:
        yield record(uses.members)
    if uses.members:
        fitting = [cls for cls in neighbours.classes() if _has_all(cls, uses.members)]
        yield from (types.Instance(cls.ref) for cls in fitting[:_MOST_CLASSES])


def _has_all(cls: Class, names: Iterable[str]) -> bool:
    return all(cls.field(name) or cls.method(name) for name in names)
