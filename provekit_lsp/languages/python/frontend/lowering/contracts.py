"""Gather the contracts of a function or a class, in every notation, as PEP 316 conditions."""

import ast
from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import dataclass

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE, Span
from provekit_lsp.languages.python.frontend.lowering.claims import (
    OLD,
    RETURN,
    Unreadable,
    lower_claim,
)
from provekit_lsp.languages.python.frontend.lowering.expressions import Expressions
from provekit_lsp.languages.python.frontend.lowering.frames import unknown_choice
from provekit_lsp.languages.python.frontend.reading.docstrings import (
    conditions,
    documented_exceptions,
)
from provekit_lsp.languages.python.frontend.reading.parsing import (
    Def,
    Parsed,
    docstring_of,
    dotted,
    keyword_of,
    parameters_of,
    parse_expression,
)

_KINDS = {
    "icontract.require": "pre",
    "icontract.ensure": "post",
    "icontract.invariant": "inv",
    "deal.pre": "pre",
    "deal.post": "post",
    "deal.ensure": "post",
    "deal.inv": "inv",
}
_CHANGING_METHODS = frozenset([
    "pop", "popleft", "popitem", "append", "extend", "add", "remove", "discard", "clear", "update",
    "setdefault", "insert", "sort", "read", "readline", "write", "send", "get_nowait",
])  # fmt: skip


@dataclass(frozen=True, slots=True)
class Stated:
    """A condition that is `opaque` is a named function: valid, but there is no text to read."""

    kind: str
    text: str
    span: Span
    opaque: bool = False


def stated_conditions(
    lowering: Expressions, parsed: Parsed, node: Def | ast.ClassDef
) -> list[Stated]:
    """Call this in the scope around the definition, which is where decorators are resolved."""
    names = [each.arg for each in parameters_of(node.args)] if isinstance(node, Def) else ["self"]
    calls = [(lowering.external(d.func), d) for d in node.decorator_list if isinstance(d, ast.Call)]
    snapshots = dict(_snapshots([call for real, call in calls if real == "icontract.snapshot"]))
    found = []
    for real, call in calls:
        given = keyword_of(call, "condition") or keyword_of(call, "validator")
        if real in _KINDS and (condition := given or next(iter(call.args), None)):
            opaque = not isinstance(condition, ast.Lambda)
            if isinstance(condition, ast.Lambda):
                respelt = _Respelling(_meanings(real, condition, names), snapshots)
                text, span = ast.unparse(respelt.visit(deepcopy(condition.body))), condition.body
            else:
                text, span = ast.unparse(condition), condition
            found.append(Stated(_KINDS[real], text, parsed.span(span), opaque))
    if docstring := docstring_of(node):
        for each in conditions(parsed, docstring):
            describes_parameter = each.kind in names and parse_expression(each.text) is None
            if not describes_parameter:
                found.append(Stated(each.kind, each.text, each.span))
    return found


def lower_conditions(
    lowering: Expressions, stated: list[Stated], kind: str, parameters: Collection[str]
) -> Iterator[code.Claim]:
    """The claims of one kind. One that cannot be read becomes a problem of the unit."""
    for each in stated:
        if each.kind != kind:
            continue
        site = lowering.draft.site(each.span.start, each.span.end) if lowering.parsed else NO_SITE
        try:
            if each.opaque:
                yield code.Claim(each.text, unknown_choice(f"the condition {each.text}"), site)
            else:
                test = lower_claim(lowering, each.text, parameters, after=kind == "post")
                yield code.Claim(each.text, test, site)
        except Unreadable as error:
            lowering.draft.problem(site, str(error))


def intended_exceptions(lowering: Expressions, node: Def) -> tuple[str, ...]:
    docstring = docstring_of(node)
    names = list(documented_exceptions(str(docstring.value))) if docstring else []
    for each in node.decorator_list:
        if isinstance(each, ast.Call) and lowering.external(each.func) == "deal.raises":
            names += [dotted(argument).rpartition(".")[2] or "*" for argument in each.args]
    return tuple(dict.fromkeys(names))


def is_precondition(lowering: Expressions, node: ast.stmt, parameters: Collection[str]) -> bool:
    """Whether a leading statement is an assert on parameters alone, which changes nothing."""
    if not isinstance(node, ast.Assert):
        return False
    parts = list(ast.walk(node.test))
    names = [each for each in parts if isinstance(each, ast.Name)]
    inner = {each.id for each in names if isinstance(each.ctx, ast.Store)}
    read = {each.id for each in names} - inner
    for part in parts:
        match part:
            case ast.NamedExpr() | ast.Await() | ast.Yield() | ast.YieldFrom():
                return False
            case ast.Call(ast.Name("next")):
                return False
            case ast.Call(ast.Attribute(_, method)) if method in _CHANGING_METHODS:
                return False
    others = read.difference(parameters)
    return others != read and not any(map(lowering.is_local, others))


def _meanings(real: str, condition: ast.Lambda, names: list[str]) -> dict[str, str]:
    """What each parameter of a library's lambda is called in PEP 316. "" is deal's container."""
    own = [each.arg for each in parameters_of(condition.args)]
    if _KINDS[real] == "inv" or real == "deal.post":
        return dict.fromkeys(own[:1], RETURN if real == "deal.post" else "self")
    if real.startswith("deal.") and own == ["_"]:
        return {"_": ""}
    meanings = {"result": RETURN} if _KINDS[real] == "post" and "result" not in names else {}
    if real.startswith("deal."):
        positional = [each.arg for each in [*condition.args.posonlyargs, *condition.args.args]]
        return dict(zip(positional, names, strict=False)) | meanings
    return meanings


def _snapshots(calls: list[ast.Call]) -> Iterator[tuple[str, ast.expr]]:
    for call in calls:
        capture = keyword_of(call, "capture") or next(iter(call.args), None)
        name = keyword_of(call, "name") or next(iter(call.args[1:]), None)
        if isinstance(capture, ast.Lambda) and (own := parameters_of(capture.args)):
            at_entry = _Respelling({each.arg: f"{OLD}.{each.arg}" for each in own}, {})
            key = name.value if isinstance(name, ast.Constant) else own[0].arg
            yield str(key), at_entry.visit(deepcopy(capture.body))


class _Respelling(ast.NodeTransformer):
    def __init__(self, meanings: dict[str, str], snapshots: dict[str, ast.expr]) -> None:
        self._meanings = meanings
        self._snapshots = snapshots

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(self._meanings.get(node.id) or node.id, node.ctx)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        holder = dotted(node.value)
        if holder == "OLD" and node.attr in self._snapshots:
            return self._snapshots[node.attr]
        if self._meanings.get(holder) == "":
            return ast.Name(RETURN if node.attr == "result" else node.attr, node.ctx)
        return self.generic_visit(node)
