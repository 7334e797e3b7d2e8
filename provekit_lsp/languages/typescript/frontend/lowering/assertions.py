"""Lower calls of `node:assert`, `console.assert` and `invariant` to checks."""

import re

from tree_sitter import Node

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.typescript.frontend.lowering.context import Context, operator
from provekit_lsp.languages.typescript.frontend.nodes import (
    arguments_of,
    bare,
    dotted,
    field,
    spoken,
)

_NODE_ASSERT = re.compile(r"assert(?P<strict>[./]strict)?(?:\.(?P<method>\w+))?")
_INVARIANT = re.compile(r"(?:tiny-|ts-|fbjs/lib/)?invariant(?:\.invariant)?")
_STRICT = {"equal": "strictEqual", "notEqual": "notStrictEqual"}
_DEEP = ("deepEqual", "deepStrictEqual", "notDeepEqual", "notDeepStrictEqual")
_SPELT = {
    "equal": "{0} == {1}",
    "notEqual": "{0} != {1}",
    "strictEqual": "Object.is({0}, {1})",
    "notStrictEqual": "!Object.is({0}, {1})",
    "ifError": "{0} == null",
    "match": "{1}.test({0})",
    "doesNotMatch": "!{1}.test({0})",
}
_ARITY = {
    "fail": 0,
    **dict.fromkeys(("ok", "ifError", "console", "own"), 1),
    **dict.fromkeys((*_STRICT, *_STRICT.values(), *_DEEP, "match", "doesNotMatch"), 2),
}


def lower_assertion(context: Context, call: Node) -> code.Block | None:
    method = _method(context, call)
    arguments = arguments_of(call)
    if method not in _ARITY or len(arguments) < _ARITY[method]:
        return None
    if any(each.type == "spread_element" for each in arguments):
        return None
    values = [context.expression(each) for each in arguments]
    steps: code.Block = ()
    is_loose = method in _STRICT and not any(map(_is_ordinary, values[:2]))
    if is_loose or method == "own" or not all(map(_is_inert, values[_ARITY[method] :])):
        for index, source in enumerate(arguments):
            more, values[index] = context.held(values[index], source)
            steps += more
    test = _test(method, values[: _ARITY[method]])
    check = code.Check(test, context.site(call), fatal=method not in ("console", "own"))
    context.asserted[check.site] = _condition(method, arguments)
    if method != "own":
        return (*steps, check)
    # Only the project's own `invariant` knows whether the run goes on.
    callee = context.expression(field(call, "function"))
    return (*steps, check, code.Evaluate(code.Call(callee, tuple(values), NO_SITE)))


def _method(context: Context, call: Node) -> str:
    """A method of `node:assert`, "console", "own" for the project's `invariant`, or ""."""
    root, dot, members = dotted(field(call, "function")).partition(".")
    if not root or root == "this" or context.lookup(root) is not None:
        return ""
    package = context.around.package(root)
    name = (root if package is None else package) + dot + members
    if found := _NODE_ASSERT.fullmatch(name):
        method = found["method"] or "ok"
        return _STRICT.get(method, method) if found["strict"] else method
    if name == "console.assert":
        return "console"
    if _INVARIANT.fullmatch(name):
        return "ok"
    return "own" if root == "invariant" and not members else ""


def _test(method: str, values: list[code.Expr]) -> code.Expr:
    match method:
        case "fail":
            return code.Const(False)
        case "ifError":
            return operator("==", values[0], code.Const(None))
        case "equal" | "strictEqual":
            return _equality(values, is_strict=method != "equal")
        case "notEqual" | "notStrictEqual":
            return operator("not", _equality(values, is_strict=method != "notEqual"))
        case "match" | "doesNotMatch":
            # The text comes first here, as it does among the arguments.
            found = code.Call(code.Attribute(values[0], "search", NO_SITE), (values[1],), NO_SITE)
            return operator(">=" if method == "match" else "<", found, code.Const(0))
    if method in _DEEP:
        return code.Unknown("a deep comparison", tuple(values), Basic.BOOL, pure=True)
    return values[0]


def _condition(method: str, arguments: list[Node]) -> str:
    texts = [spoken(each, whole=True) for each in arguments[: _ARITY[method]]]
    for position, each in enumerate(arguments[: len(texts)] if method in _SPELT else []):
        if bare(each).type in ("binary_expression", "ternary_expression"):
            texts[position] = f"({texts[position]})"
    return _SPELT.get(method, "{0}").format(*texts, "false")


def _equality(values: list[code.Expr], is_strict: bool) -> code.Expr:
    """Both forms take NaN to equal itself, and the strict one tells 0 from minus 0."""
    if any(_is_ordinary(each) and (each != code.Const(0) or not is_strict) for each in values):
        return operator("===" if is_strict else "==", *values)
    if is_strict:
        return code.Call(code.Attribute(code.Global("Object"), "is", NO_SITE), (*values,), NO_SITE)
    left, right = (operator("!==", each, each) for each in values)
    both_nan = code.Logical("and", left, right, NO_SITE)
    return code.Logical("or", operator("==", *values), both_nan, NO_SITE)


def _is_ordinary(value: code.Expr) -> bool:
    return isinstance(value, code.Const) and repr(value.value) not in ("nan", "-0.0")


def _is_inert(message: code.Expr) -> bool:
    """Whether a message can be left out, since evaluating it neither fails nor changes anything."""
    if isinstance(message, code.Template):
        return all(map(_is_inert, message.parts))
    if isinstance(message, code.Operator) and message.name == "+":
        return all(map(_is_inert, message.operands))
    return isinstance(message, code.Const | code.Local)
