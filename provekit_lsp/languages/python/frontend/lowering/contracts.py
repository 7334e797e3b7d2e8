"""Gather the contracts of a function or a class, in every notation, as PEP 316 conditions."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE, Span
from provekit_lsp.languages.python.frontend.lowering import lambdas
from provekit_lsp.languages.python.frontend.lowering.claims import (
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
    callee_of,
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
    """A condition that is `opaque` is valid, but cannot be read: a named function, say.

    `source` is the library that enforces it, if one does, by raising `exception`.
    """

    kind: str
    text: str
    span: Span
    opaque: bool = False
    source: str = ""
    exception: str = "AssertionError"


def stated_conditions(
    lowering: Expressions, parsed: Parsed, node: Def | ast.ClassDef
) -> list[Stated]:
    """Call this in the scope around the definition, which is where decorators are resolved."""
    names = [each.arg for each in parameters_of(node.args)] if isinstance(node, Def) else ["self"]
    calls = list(_decorating_calls(lowering, node.decorator_list))
    snapshots = dict(_snapshots([call for real, call in calls if real == "icontract.snapshot"]))
    found = []
    for real, call in calls:
        given = keyword_of(call, "condition") or keyword_of(call, "validator")
        condition = given or next(iter(call.args), None)
        if real not in _KINDS or condition is None or not _is_enabled(call):
            continue
        read, library = None, real.partition(".")[0]
        if isinstance(condition, ast.Lambda):
            read = lambdas.respelt(real, _KINDS[real], condition, names, snapshots)
            condition = condition.body
        text, span = ast.unparse(read or condition), parsed.span(condition)
        found.append(Stated(_KINDS[real], text, span, read is None, library, _exception(call)))
    if docstring := docstring_of(node):
        for each in conditions(parsed, docstring):
            describes_parameter = each.kind in names and parse_expression(each.text) is None
            if not describes_parameter:
                found.append(Stated(each.kind, each.text, each.span))
    return found


def _decorating_calls(
    lowering: Expressions, decorators: list[ast.expr]
) -> Iterator[tuple[str, ast.Call]]:
    for call in (each for each in decorators if isinstance(each, ast.Call)):
        real = lowering.external(call.func)
        yield from (
            _decorating_calls(lowering, call.args) if real == "deal.chain" else [(real, call)]
        )


def _is_enabled(call: ast.Call) -> bool:
    """A contract that may be off, as `icontract.SLOW` is by default, promises nothing."""
    enabled = keyword_of(call, "enabled")
    return enabled is None or ast.unparse(enabled) in ("True", "__debug__")


def _exception(call: ast.Call) -> str:
    given = keyword_of(call, "error") or keyword_of(call, "exception")
    made = given.body if isinstance(given, ast.Lambda) else given
    name = dotted(callee_of(made)).rpartition(".")[2] if made else ""
    return name if name[:1].isupper() else "AssertionError"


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
                test = unknown_choice(f"the condition {each.text}")
            else:
                test = lower_claim(lowering, each.text, parameters, after=kind == "post")
            each_write = (kind, each.source) == ("inv", "deal")
            yield code.Claim(each.text, test, site, each.exception, each_write)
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


def _snapshots(calls: list[ast.Call]) -> Iterator[tuple[str, ast.Lambda]]:
    for call in calls:
        capture = keyword_of(call, "capture") or next(iter(call.args), None)
        name = keyword_of(call, "name") or next(iter(call.args[1:]), None)
        if isinstance(capture, ast.Lambda) and (own := parameters_of(capture.args)):
            yield str(name.value if isinstance(name, ast.Constant) else own[0].arg), capture
