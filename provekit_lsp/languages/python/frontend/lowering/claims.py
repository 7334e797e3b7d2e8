"""Lower the text of one condition, in the notation of PEP 316."""

import ast
from collections.abc import Collection

from provekit_lsp.ir import code
from provekit_lsp.languages.frontend.limits import MAX_CLAIM_LENGTH, Refused
from provekit_lsp.languages.python.frontend.lowering.expressions import Expressions
from provekit_lsp.languages.python.frontend.lowering.frames import Scope
from provekit_lsp.languages.python.frontend.reading.parsing import parse_expression

OLD = "__old__"
RETURN = "__return__"
_WORDS = ("implies", "forall", "exists")
_RESULT_NAMES = (RETURN, "_", "result")


class Unreadable(Exception):
    """The message says what is wrong with a condition, and how to put it right."""


def lower_claim(
    lowering: Expressions, text: str, parameters: Collection[str], *, after: bool
) -> code.Expr:
    """`after` admits the result and `__old__`. The parameters must be in scope in `lowering`."""
    tree = _parsed(text)
    results = [name for name in _RESULT_NAMES if name not in parameters]
    _check_names(lowering, tree, parameters, results, after=after)
    if words := {word for word in _WORDS if word in text and not lowering.context.is_defined(word)}:
        tree = _Words(words).visit(tree)
    scope = Scope(variables=lowering.scope.variables)
    if after:
        scope.names = dict.fromkeys(results, code.Local(code.RESULT))
        tree = _with_old_values(tree, {*parameters, *results, *_inner_names(tree)})
    try:
        with lowering.without_sites(), lowering.inside(scope):
            return lowering.expression(tree)
    except Refused as refusal:
        raise Unreadable(f"The condition is not read: {refusal}.") from None


def _parsed(text: str) -> ast.expr:
    if not text:
        raise Unreadable("The condition is missing. Write a Python expression after the colon.")
    if len(text) > MAX_CLAIM_LENGTH:
        raise Unreadable(f"The condition is longer than {MAX_CLAIM_LENGTH:,} characters.")
    tree = parse_expression(text)
    if tree is None:
        raise Unreadable(f"`{text}` is not a Python expression.")
    if any(
        isinstance(n, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom) for n in ast.walk(tree)
    ):
        raise Unreadable("A condition cannot assign, await or yield.")
    return tree


def _inner_names(tree: ast.expr) -> set[str]:
    nodes = list(ast.walk(tree))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return stored | {each.arg for each in nodes if isinstance(each, ast.arg)}


def _check_names(
    lowering: Expressions,
    tree: ast.expr,
    parameters: Collection[str],
    results: list[str],
    *,
    after: bool,
) -> None:
    known = {*parameters, *_inner_names(tree), *_WORDS}
    old_reads = set()
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("__old__") as old, name) if after:
                if name not in parameters:
                    raise Unreadable(f"`{OLD}.{name}` names no parameter.")
                old_reads.add(old)
            case ast.Name(name) if (
                name in known or node in old_reads or (after and name in results)
            ):
                pass
            case ast.Name("__old__") if after:
                raise Unreadable(f"Write `{OLD}.name` for a parameter's value on entry.")
            case ast.Name(name) if name in (OLD, RETURN):
                raise Unreadable(f"`{name}` can be used only in a postcondition.")
            case ast.Name(name) if name in lowering.scope.names:
                raise Unreadable(f"`{name}` is a local variable, which a contract cannot read.")
            case ast.Name(name) if not (
                lowering.is_local(name) or lowering.context.is_defined(name)
            ):
                raise Unreadable(f"`{name}` is neither a parameter nor a name of the module.")


def _with_old_values(node: ast.expr, current: set[str]) -> ast.expr:
    """Wrap in `__old__(...)` each largest part that reads only values from the entry."""
    names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    if OLD not in names:
        return node
    if not names & current and not isinstance(node, ast.Starred | ast.Slice | ast.FormattedValue):
        return ast.Call(ast.Name(OLD, ast.Load()), [_Entry().visit(node)], [])
    _rewrite_children(node, current)
    return node


def _rewrite_children(node: ast.AST, current: set[str]) -> None:
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for index, child in enumerate(children):
            if isinstance(node, ast.Call) and field == "func" and isinstance(child, ast.Attribute):
                _rewrite_children(child, current)
            elif isinstance(child, ast.expr):
                children[index] = _with_old_values(child, current)
            elif isinstance(child, ast.AST):
                _rewrite_children(child, current)
        setattr(node, field, children if isinstance(value, list) else children[0])


class _Entry(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id == OLD:
            return ast.Name(node.attr, ast.Load())
        return self.generic_visit(node)


class _Words(ast.NodeTransformer):
    """Spells out those of PEP 316's own functions that the module does not define."""

    def __init__(self, words: set[str]) -> None:
        self._words = words

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        word = node.func.id if isinstance(node.func, ast.Name) else ""
        match word if word in self._words else "", node.args:
            case "implies", [premise, conclusion]:
                return ast.BoolOp(ast.Or(), [ast.UnaryOp(ast.Not(), premise), conclusion])
            case "implies", [premise, conclusion, otherwise]:
                return ast.IfExp(premise, conclusion, otherwise)
            case "forall" | "exists", [items, *test] if len(test) < 2:
                gather = ast.Name("all" if word == "forall" else "any", ast.Load())
                return ast.Call(gather, [_each(test[0], items) if test else items], [])
        return node


def _each(test: ast.expr, items: ast.expr) -> ast.expr:
    name = "_item"
    body: ast.expr = ast.Call(test, [ast.Name(name, ast.Load())], [])
    if isinstance(test, ast.Lambda) and len(test.args.args) == 1:
        name, body = test.args.args[0].arg, test.body
    return ast.GeneratorExp(body, [ast.comprehension(ast.Name(name, ast.Store()), items, [], 0)])
