"""Respell the lambda of an icontract or deal contract as a condition of PEP 316."""

import ast
from copy import deepcopy

from provekit_lsp.languages.python.frontend.lowering.claims import OLD, RETURN
from provekit_lsp.languages.python.frontend.reading.parsing import dotted, parameters_of

_CONTAINER = ""
"""What deal's lone `_` stands for: all the arguments by name."""


def respelt(
    real: str, kind: str, condition: ast.Lambda, names: list[str], snapshots: dict[str, ast.Lambda]
) -> ast.expr | None:
    """`names` are the function's parameters. None if PEP 316 has no way to say it."""
    body = deepcopy(condition.body)
    if _reads_a_live_object(body, snapshots):
        return None
    if real.startswith("deal."):
        body = _without_messages(body)
    found: ast.expr = _Respelling(_meanings(real, kind, condition, names), snapshots).visit(body)
    return found


def _meanings(real: str, kind: str, condition: ast.Lambda, names: list[str]) -> dict[str, str]:
    own = [each.arg for each in parameters_of(condition.args)]
    if real.startswith("deal.") and own == ["_"] and kind != "inv":
        # deal.post has no names to put in the container, so the condition raises.
        return {"_": "the_arguments" if real == "deal.post" else _CONTAINER}
    if kind == "inv" or real == "deal.post":
        return dict.fromkeys(own[:1], RETURN if real == "deal.post" else "self")
    meanings = {"result": RETURN} if kind == "post" and "result" not in names else {}
    if not real.startswith("deal."):
        return meanings | {"_ARGS": _as_tuple(names)}
    positional = [each.arg for each in [*condition.args.posonlyargs, *condition.args.args]]
    if rest := condition.args.vararg:
        meanings[rest.arg] = _as_tuple(names[len(positional) :])
    return dict(zip(positional, names, strict=False)) | meanings


def _as_tuple(names: list[str]) -> str:
    return f"({''.join(f'{name}, ' for name in names)})"


def _without_messages(node: ast.expr) -> ast.expr:
    """To deal, a condition that gives a string has failed, and that is its message."""
    match node:
        case ast.Constant(str()) | ast.JoinedStr():
            return ast.Constant(False)
        case ast.BinOp(ast.Constant(str())) | ast.Call(ast.Attribute(ast.Constant(str()))):
            return ast.Constant(False)
        case ast.IfExp(test, then, otherwise):
            return ast.IfExp(test, _without_messages(then), _without_messages(otherwise))
        case ast.BoolOp(operator, [*tests, last]):
            last = _without_messages(last)
            if isinstance(operator, ast.Or) and ast.unparse(last) == "False":
                return tests[0] if len(tests) == 1 else ast.BoolOp(operator, tests)
            return ast.BoolOp(operator, [*tests, last])
    return node


def _reads_a_live_object(body: ast.expr, snapshots: dict[str, ast.Lambda]) -> bool:
    """icontract copies nothing, so a snapshot of a field is that very list, changes and all."""
    fields = {
        f"OLD.{name}"
        for name, capture in snapshots.items()
        if isinstance(capture.body, ast.Attribute | ast.Subscript)
    }
    as_numbers = {id(each) for node in ast.walk(body) for each in _taken_as_numbers(node)}
    return any(
        isinstance(node, ast.Attribute) and dotted(node) in fields and id(node) not in as_numbers
        for node in ast.walk(body)
    )


def _taken_as_numbers(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BinOp(left, _, right) if not any(isinstance(e, ast.List) for e in (left, right)):
            return [left, right]
        case ast.Compare(left, [ast.Eq() | ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
            return [left, right]
    return []


class _Respelling(ast.NodeTransformer):
    def __init__(self, meanings: dict[str, str], snapshots: dict[str, ast.Lambda]) -> None:
        self._meanings = meanings
        self._snapshots = snapshots

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(self._meanings.get(node.id) or node.id, node.ctx)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        holder = dotted(node.value)
        if holder == "OLD" and node.attr in self._snapshots:
            return _on_entry(self._snapshots[node.attr])
        return self._member(holder, node.attr) or self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        key = node.slice.value if isinstance(node.slice, ast.Constant) else None
        found = self._member(dotted(node.value), key) if isinstance(key, str) else None
        return found or self.generic_visit(node)

    def _member(self, holder: str, name: str) -> ast.AST | None:
        is_container = self._meanings.get(holder) == _CONTAINER
        return ast.Name(RETURN if name == "result" else name, ast.Load()) if is_container else None


def _on_entry(capture: ast.Lambda) -> ast.AST:
    """A snapshot of an argument itself is that argument, as it is by then."""
    if isinstance(capture.body, ast.Name):
        return capture.body
    olds = {each.arg: f"{OLD}.{each.arg}" for each in parameters_of(capture.args)}
    found: ast.AST = _Respelling(olds, {}).visit(deepcopy(capture.body))
    return found
