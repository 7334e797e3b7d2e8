"""Which variables can feed the decisions of a loop, or of a function that calls itself."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

_LINEAR = (
    *(ast.Name, ast.Constant, ast.Attribute, ast.Subscript, ast.Tuple, ast.Compare, ast.BoolOp),
    *(ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.USub, ast.Not),
    *(ast.expr_context, ast.cmpop, ast.boolop),
)
_CHANGING_NOTHING = ("print", "len", "str", "int", "tuple", "min", "max", "abs", "join", "format")


class Slice(NamedTuple):
    """`exposed` names reach a call in a decision. A `linear` slice only adds and compares."""

    names: set[str]
    feeding: set[str]
    exposed: set[str]
    linear: bool


def slice_of(root: ast.AST) -> Slice:
    """The slice of a `while` statement or a function's definition, as it was written."""
    nodes = list(ast.walk(root))
    names = _names(root) | {node.arg for node in nodes if isinstance(node, ast.arg)}
    decisions = [test for node in nodes for test in _decisions(node)]
    calls = [call for test in decisions for call in ast.walk(test) if _is_opaque_call(call)]
    if any(isinstance(node, ast.Try) for node in nodes):
        # Any operation may then decide, by raising.
        return Slice(names, names, _names(*calls), linear=False)
    flows = [flow for node in nodes for flow in _flows(node, root)]
    feeding = _names(*decisions)
    while more := _names(*(value for to, value in flows if to & feeding)) - feeding:
        feeding |= more
    computed = [*decisions, *(value for to, value in flows if to & feeding)]
    linear = all(
        isinstance(node, _LINEAR) or _is_call_of(node, "len")
        for value in computed
        for node in ast.walk(value)
    )
    return Slice(names, feeding, _names(*calls), linear)


def _decisions(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, (ast.While, ast.If, ast.IfExp, ast.Assert)):
        return [node.test]
    if isinstance(node, ast.BoolOp):
        return node.values[:-1]
    if isinstance(node, (ast.For, ast.AsyncFor)):
        return [node.iter]
    if isinstance(node, ast.comprehension):
        return [node.iter, *node.ifs]
    # The parts of a match statement, whose classes Python 3.9 does not have.
    return [part for name in ("subject", "guard") if (part := getattr(node, name, None))]


def _flows(node: ast.AST, root: ast.AST) -> Iterator[tuple[set[str], ast.AST]]:
    """The names that a node may change, each with the code that their new values come from."""
    if isinstance(node, ast.Assign):
        for target in node.targets:
            yield _roots(target), node.value
            yield _roots(target), target
    elif isinstance(node, ast.AugAssign):
        yield _roots(node.target), ast.BinOp(node.target, node.op, node.value)
    elif isinstance(node, (ast.AnnAssign, ast.NamedExpr)) and node.value:
        yield _roots(node.target), node.value
    elif isinstance(node, ast.withitem) and node.optional_vars:
        yield _roots(node.optional_vars), node.context_expr
    elif isinstance(node, ast.Call):
        yield from _call_flows(node, root)


def _call_flows(call: ast.Call, root: ast.AST) -> Iterator[tuple[set[str], ast.AST]]:
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    if isinstance(root, (ast.FunctionDef, ast.AsyncFunctionDef)) and name == root.name:
        parameters = [each.arg for each in (*root.args.posonlyargs, *root.args.args)]
        if isinstance(call.func, ast.Attribute) and parameters[:1] in (["self"], ["cls"]):
            yield {parameters.pop(0)}, call.func.value
        if call.keywords or any(isinstance(each, ast.Starred) for each in call.args):
            yield set(parameters), call
        yield from (({each}, value) for each, value in zip(parameters, call.args))
    elif name in ("append", "extend", "add"):
        yield _roots(call.func), call
    elif name not in _CHANGING_NOTHING:
        yield _roots(call.func).union(*map(_roots, call.args)), call


def _roots(node: ast.AST) -> set[str]:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Starred)):
        node = node.value
    if isinstance(node, (ast.Tuple, ast.List)):
        return set().union(*map(_roots, node.elts))
    return {node.id} if isinstance(node, ast.Name) else set()


def _names(*roots: ast.AST) -> set[str]:
    return {node.id for root in roots for node in ast.walk(root) if isinstance(node, ast.Name)}


def _is_call_of(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == name


def _is_opaque_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and not _is_call_of(node, "len")
