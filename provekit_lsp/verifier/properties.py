"""Guesses the properties of a returned list that cost too much to try for every function.

A guess is only a claim, and is shown once a run with it as a postcondition has proven it.
"""

from collections.abc import Iterator

from provekit_lsp.ir import code, types
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk

_NUMBERS = (Basic.INT, Basic.FLOAT)
_MOST_NODES = 150
_PYTHON = {
    "sum": "sum(result) == {}",
    "order": "all(result[i] {} result[i + 1] for i in range(len(result) - 1))",
}
_JAVASCRIPT = {
    "sum": "result.reduce((a, b) => a + b, 0) === {}",
    "order": "result.every((x, i) => i === 0 || result[i - 1] {} x)",
}


def guessed_properties(function: code.Function, *, is_javascript: bool) -> tuple[str, ...]:
    result = function.result
    is_list = (
        isinstance(result, types.Sequence) and result.kind == "list" and result.item in _NUMBERS
    )
    if (
        not is_list
        or function.ensures
        or "result" in function.variables[: len(function.parameters)]
    ):
        return ()
    nodes = list(walk(function.body))
    forms = _JAVASCRIPT if is_javascript else _PYTHON
    found = _guesses(function, nodes) if len(nodes) <= _MOST_NODES else ()
    return tuple(dict.fromkeys(forms[kind].format(word) for kind, word in found))


def _guesses(function: code.Function, nodes: list[object]) -> Iterator[tuple[str, str]]:
    numbers = {each.name for each in function.parameters if each.type in _NUMBERS}
    for node in nodes:
        match node:
            case code.Operator("//" | "/", (code.Local(name), _)) | code.Call(
                code.Global("divmod"), (code.Local(name), _)
            ) if name in numbers:
                yield "sum", name
            case code.Call(code.Global("sorted") | code.Attribute(_, "sort" | "toSorted")):
                yield "order", ">=" if _is_descending(node) else "<="


def _is_descending(call: code.Call) -> bool:
    match call.arguments:
        case (
            code.Closure(code.Function(_, (_, second), (code.Return(code.Operator("-", terms)),))),
        ):
            return getattr(terms[0], "name", "") == second.name
    return "reverse" in dict(call.keywords)
