"""Whether a call's arguments fit the parameters of the project's own function."""

from provekit_lsp.ir import code
from provekit_lsp.ir.code import Parameter, Passing

_BY_POSITION = (Passing.EITHER, Passing.POSITION)
_BY_NAME = (Passing.EITHER, Passing.KEYWORD)


def is_spread(call: code.Call) -> bool:
    values = (*call.arguments, *(value for _, value in call.keywords))
    return any(isinstance(each, code.Spread) for each in values)


def positional(parameters: tuple[Parameter, ...]) -> list[str]:
    return [each.name for each in parameters if each.passing in _BY_POSITION]


def omitted(call: code.Call, parameters: tuple[Parameter, ...]) -> list[Parameter]:
    passed = {*positional(parameters)[: len(call.arguments)], *dict(call.keywords)}
    plain = (each for each in parameters if each.passing in (*_BY_POSITION, *_BY_NAME))
    return [] if is_spread(call) else [each for each in plain if each.name not in passed]


def misfit(call: code.Call, parameters: tuple[Parameter, ...]) -> str:
    """Why Python refuses the call, to complete "calls f() ...", or nothing if it does not."""
    kinds, by_position = {each.passing for each in parameters}, positional(parameters)
    count = sum(not isinstance(each, code.Spread) for each in call.arguments)
    if count > len(by_position) and Passing.REST not in kinds:
        return f"with {count} argument{'s' * (count > 1)}, where it takes {len(by_position)}"
    named = {each.name for each in parameters if each.passing in _BY_NAME}
    for name in filter(None, dict(call.keywords)):
        if name in named and name in by_position[:count]:
            return f"with two values for {name}"
        if name not in named and Passing.KEYWORD_REST not in kinds:
            return f"with {name}, which it does not take"
    needed = (each.name for each in omitted(call, parameters) if each.default is None)
    return next((f"without {name}" for name in needed), "")
