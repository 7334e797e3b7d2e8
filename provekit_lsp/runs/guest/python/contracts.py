"""Evaluate stated preconditions, postconditions and invariants around calls."""

from __future__ import annotations

import ast
import builtins
import copy
import functools
import inspect
from collections.abc import Callable
from types import CodeType
from typing import Any

from ..link import Json
from . import probes
from .halts import Broken, Stop
from .snapshots import values_in

_RESULT_NAMES = ("__return__", "_", "result")

_WORDS: dict[str, Any] = {
    "forall": lambda items, test=bool: all(map(test, items)),
    "exists": lambda items, test=bool: any(map(test, items)),
}
enabled = True
"""Off while a claim is evaluated, since it may call the very function that it is about."""


def enforce(
    function: Any, site: int, claims: Json, namespace: dict[str, Any]
) -> Callable[..., Any]:
    """Wrap a function in its claims. Its leading asserts are left to run as they stand."""
    requires = [claim for claim in claims["requires"] if not claim["inline"]]
    ensures = [] if inspect.isgeneratorfunction(function) else claims["ensures"]
    if not requires and not ensures:
        return function  # type: ignore[no-any-return]
    signature = inspect.signature(function)

    def enter(arguments: Any, keywords: Any) -> Callable[[Any], Any]:
        probes.entered.add(site)
        if not enabled:
            return lambda result: result
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        scope = {**namespace, **bound.arguments}
        for claim in requires:
            _require(claim, "precondition", scope, None)
        for claim in ensures:
            scope.update(_old_values(claim, scope))

        def leave(result: Any) -> Any:
            scope.update({name: result for name in _RESULT_NAMES if name not in bound.arguments})
            for claim in ensures:
                _require(claim, "postcondition", scope, claim["place"])
            return result

        return leave

    def checked(*arguments: Any, **keywords: Any) -> Any:
        return enter(arguments, keywords)(function(*arguments, **keywords))

    async def checked_async(*arguments: Any, **keywords: Any) -> Any:
        return enter(arguments, keywords)(await function(*arguments, **keywords))

    wrapper = checked_async if inspect.iscoroutinefunction(function) else checked
    return functools.wraps(function)(wrapper)


def check_invariant(text: str, namespace: dict[str, Any], receiver: object, place: Json) -> None:
    if enabled:
        _require({"text": text}, "invariant", {**namespace, "self": receiver}, place)


def _require(claim: Json, rule: str, scope: dict[str, Any], place: Json) -> None:
    text = claim["text"]
    if not _evaluate(text, _compiled(text)[0], scope, bool):
        if rule == "precondition" and claim["exception"] != "AssertionError":
            # The contract names its own refusal, which a caller may catch.
            raise getattr(builtins, claim["exception"], ValueError)(text)
        raise probes.halt(Broken(rule, text, place, values_in(text, scope)))


def _old_values(claim: Json, scope: dict[str, Any]) -> dict[str, Any]:
    olds = _compiled(claim["text"])[1]
    return {name: _evaluate(claim["text"], code, scope, copy.deepcopy) for name, code in olds}


def _evaluate(text: str, code: CodeType, scope: dict[str, Any], use: Callable[[Any], Any]) -> Any:
    global enabled
    enabled = False
    try:
        return use(eval(code, {**_WORDS, **scope}))
    except Exception as error:
        detail = f"the contract `{text}` raised {type(error).__name__}"
        raise probes.halt(Stop("declined", detail)) from None
    finally:
        enabled = True


@functools.cache
def _compiled(text: str) -> tuple[CodeType, list[tuple[str, CodeType]]]:
    """A claim, and the parts of it that are evaluated on entry, each with its stand-in's name."""
    olds: list[tuple[str, CodeType]] = []

    def stand_in(value: ast.expr) -> ast.expr:
        name = f"old({ast.unparse(value)})"
        olds.append((name, compile(ast.unparse(value), "<contract>", "eval")))
        return ast.Name(name, ast.Load())

    class Olds(ast.NodeTransformer):
        def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
            if getattr(node.value, "id", "") == "__old__":
                return stand_in(ast.Name(node.attr, ast.Load()))
            return self.generic_visit(node)

        def visit_Call(self, node: ast.Call) -> ast.AST:
            is_old = getattr(node.func, "id", "") == "old" and len(node.args) == 1
            return stand_in(node.args[0]) if is_old else self.generic_visit(node)

    tree = ast.fix_missing_locations(Olds().visit(ast.parse(f"({text}\n)", mode="eval")))
    return compile(tree, "<contract>", "eval"), olds
