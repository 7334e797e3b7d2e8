"""Rewrite a statement so that it reports its steps, decisions and definitions as it runs."""

from __future__ import annotations
import __future__

import ast
import builtins
import re
from collections.abc import Callable
from types import CodeType
from typing import Any

from . import probes
from .sites import Site, Source

_HARMLESS = frozenset(vars(builtins)) - {"open", "input"}
_OPTIONAL = re.compile(r"'?((\w+\.)?Optional\[.*\]|.* \| None)'?")
_REFERENCES = (ast.Name, ast.Attribute, ast.Subscript)


def compile_statement(
    statement: ast.stmt, source: Source, is_contract: Callable[[ast.expr], bool]
) -> CodeType:
    """`is_contract` tells the decorators to drop, since the runner evaluates their claims."""
    source.number(statement)
    tree = ast.Module([statement], [])
    ast.fix_missing_locations(_Probes(source, is_contract).visit(tree))
    # Annotations stay unevaluated, so that naming a missing package in one costs nothing.
    flags = __future__.annotations.compiler_flag
    code: CodeType = compile(tree, source.filename, "exec", flags, dont_inherit=True)
    return code


class _Probes(ast.NodeTransformer):
    def __init__(self, source: Source, is_contract: Callable[[ast.expr], bool]) -> None:
        self._source = source
        self._is_contract = is_contract
        self._in_function = self._is_optional = False

    def visit_FunctionDef(self, node: Any) -> ast.AST:
        nested, self._in_function = self._in_function, True
        outer = self._is_optional
        self._is_optional = bool(node.returns and _OPTIONAL.fullmatch(ast.unparse(node.returns)))
        node.body = self._block(node.body)
        self._in_function, self._is_optional = nested, outer
        node.decorator_list = [each for each in node.decorator_list if not self._is_contract(each)]
        if not nested:
            node.decorator_list.insert(0, self._hook("defined", node))
            node.decorator_list.append(self._hook("checked", node))
        documented = ast.get_docstring(node, clean=False) is not None
        node.body.insert(documented, self._statement("call", node))
        return node  # type: ignore[no-any-return]

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        kept = (each for each in node.decorator_list if not self._is_contract(each))
        node.decorator_list = [_call("lenient", each, each) for each in kept]
        node.bases = [_generic_base(each) for each in node.bases]
        node.body = self._block(node.body)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST:
        self.generic_visit(node)
        if node.value and self._is_optional:
            node.value = _call("optional", node, node.value)
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        node.test = self._test(node.test)
        node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        node.test = self._test(node.test)
        node.body, node.orelse = self.visit(node.body), self.visit(node.orelse)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        node.test = self._hook("test", node.test, self.visit(node.test))
        return node

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        node.test = ast.BoolOp(ast.And(), [self._hook("loop", node), self._test(node.test)])
        node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        return [self._statement("start", node), node]

    def visit_For(self, node: Any) -> ast.AST:
        node.iter = self._hook("over", node, self.visit(node.iter))
        node.body = [self._statement("item", node), *self._block(node.body)]
        node.orelse = self._block(node.orelse)
        return node  # type: ignore[no-any-return]

    visit_AsyncFor = visit_For

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        iterable = node.iter
        node.ifs = [self._hook("item", iterable), *map(self._test, node.ifs)]
        node.iter = self._hook("over", iterable, self.visit(iterable))
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        node.body = [self._statement("item", node), *self._block(node.body)]
        return node

    def visit_match_case(self, node: Any) -> ast.AST:
        node.guard = node.guard and self._test(node.guard)
        node.body = [self._statement("item", node.pattern), *self._block(node.body)]
        return node  # type: ignore[no-any-return]

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        result: ast.expr = self.visit(node.values[-1])
        for left in reversed(node.values[:-1]):
            kept = _call("kept", left)
            test = self._hook(_truth_hook(left), left, _call("keep", left, self.visit(left)))
            then, otherwise = (kept, result) if isinstance(node.op, ast.Or) else (result, kept)
            result = ast.copy_location(ast.IfExp(test, then, otherwise), node)
        return result

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        callee = node.func
        if isinstance(callee, ast.Constant) and callee.value == 0:
            # The host writes a string in newer syntax as a call of 0.
            return _call("text", node, *node.args)
        if not (isinstance(callee, ast.Name) and callee.id in _HARMLESS):
            node.func = _call("via", callee, callee)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        name = type(node.ops[0]).__name__
        if len(node.ops) > 1:
            node.left = _call("operand", node, node.left)
            node.comparators = [_call("operand", node, each) for each in node.comparators]
        elif name in probes.COMPARISONS:
            return _call("compare", node, ast.Constant(name), node.left, *node.comparators)
        return node

    def _test(self, node: ast.expr) -> ast.expr:
        """Rewrite an expression of which only the truth matters."""
        if isinstance(node, ast.BoolOp):
            node.values = [self._test(each) for each in node.values]
            return node
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._test(node.operand)
            return node
        return self._hook(_truth_hook(node), node, self.visit(node))

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        block = ast.Module(statements, [])
        self.generic_visit(block)
        return block.body

    def _hook(self, name: str, node: ast.AST, *arguments: ast.expr) -> ast.expr:
        site: Site = self._source.site(node)
        number = site.number
        probes.sites[number] = site
        return _call(name, node, ast.Constant(number), *arguments)

    def _statement(self, name: str, node: ast.AST) -> ast.stmt:
        return ast.copy_location(ast.Expr(self._hook(name, node)), node)


def _generic_base(base: ast.expr) -> ast.expr:
    """Some classes are generic only in their stubs, until a script's call patches them."""
    if not isinstance(base, ast.Subscript):
        return base
    nothing = ast.arguments([], [], None, [], [], None, [])
    return _call("base", base, base.value, ast.Lambda(nothing, base))


def _truth_hook(node: ast.expr) -> str:
    is_lookup = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "get"
    return "present" if is_lookup or isinstance(node, _REFERENCES) else "test"


def _call(hook: str, at: ast.AST, *arguments: ast.expr) -> ast.expr:
    function = ast.Name(f"__provekit_{hook}__", ast.Load())
    return ast.copy_location(ast.Call(function, list(arguments), []), at)
