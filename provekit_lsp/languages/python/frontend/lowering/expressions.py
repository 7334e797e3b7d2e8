"""Python's expressions, and the targets that values are assigned to."""

import ast
import math
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import reduce
from typing import Literal

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE, Site
from provekit_lsp.ir.types import Basic, Opaque
from provekit_lsp.languages.python.frontend.lowering.frames import Frames, Scope, again

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&",
    ast.BitOr: "|", ast.BitXor: "^", ast.UAdd: "+", ast.USub: "-", ast.Invert: "~", ast.Not: "not",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
}  # fmt: skip

_MAX_INT_BITS = 4096
_AWAIT = code.Evaluate(code.Suspend("await", code.Const(None), NO_SITE))


class Expressions(Frames, ABC):
    @abstractmethod
    def closure(self, node: ast.Lambda) -> code.Expr: ...

    def expression(self, node: ast.expr) -> code.Expr:
        with self.draft.nesting:
            return self._expression(node)

    def expressions(self, nodes: list[ast.expr]) -> tuple[code.Expr, ...]:
        return tuple([self.expression(each) for each in nodes])

    def optional(self, node: ast.expr | None) -> code.Expr | None:
        return None if node is None else self.expression(node)

    def _expression(self, node: ast.expr) -> code.Expr:
        match node:
            case ast.Name(name):
                return self.name(name, node)
            case ast.Constant(value):
                return _constant(value)
            case ast.Attribute() | ast.Subscript():
                return self.place(node)
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left, operator, right):
                operands = (self.expression(left), self.expression(right))
                return code.Operator(OPERATORS[type(operator)], operands, self.site(node))
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                return _constant(-number)
            case ast.UnaryOp(unary, operand):
                only = self.expressions([operand])
                return code.Operator(OPERATORS[type(unary)], only, self.site(node))
            case ast.Compare():
                return self._comparison(node)
            case ast.BoolOp():
                return self._logical(node)
            case ast.IfExp(test, then, otherwise):
                condition, site = self.expression(test), self.site(test)
                branches = self.expression(then), self.expression(otherwise)
                return code.Conditional(condition, *branches, site)
            case ast.NamedExpr(target, assigned):
                steps = self.assign(target, self.expression(assigned), node)
                return code.Sequenced(steps, self.variable(target.id), ast.unparse(node))
            case ast.Lambda():
                return self.closure(node)
        return self._display(node)

    def _display(self, node: ast.expr) -> code.Expr:
        match node:
            case ast.List(items):
                return code.Items("list", self.expressions(items))
            case ast.Tuple(items):
                return code.Items("tuple", self.expressions(items))
            case ast.Set(items):
                return code.Items("set", self.expressions(items))
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                return code.Entries(tuple([self._entry(key, value) for key, value in pairs]))
            case ast.Starred(value):
                return code.Spread(self.expression(value))
            case ast.JoinedStr(parts):
                with self.within_string(node):
                    return code.Template(self.expressions(parts))
            case ast.FormattedValue(value, conversion, None) if conversion in (-1, ord("s")):
                return self.expression(value)
            case ast.FormattedValue():
                return self._formatted(node)
            case ast.ListComp(item, clauses):
                return self._comprehension("list", item, clauses)
            case ast.SetComp(item, clauses):
                return self._comprehension("set", item, clauses)
            case ast.GeneratorExp(item, clauses):
                return self._comprehension("generator", item, clauses)
            case ast.DictComp(key, value, clauses):
                return self._comprehension("dict", ast.Tuple([key, value]), clauses)
            case ast.Await(value):
                return code.Suspend("await", self.expression(value), self.site(node))
            case ast.Yield(given):
                yielded = self.optional(given) or code.Const(None)
                return code.Suspend("yield", yielded, self.site(node))
            case ast.YieldFrom(value):
                return code.Suspend("yield", code.Spread(self.expression(value)), self.site(node))
        inner = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        return code.Unknown("a slice", self.expressions(inner), Opaque("slice"), pure=True)

    def _formatted(self, node: ast.FormattedValue) -> code.Expr:
        value = self.expression(node.value)
        if node.conversion != -1:
            value = code.Unknown("a formatted value", (value,), Basic.STR, pure=True)
        if node.format_spec is None:
            return value
        operands = (value, self.expression(node.format_spec))
        return code.Call(code.Global("builtins.format"), operands, self.site(node))

    def name(self, name: str, node: ast.expr) -> code.Expr:
        found = self.variable(name)
        return type(found)(found.name, self.site(node))

    def place(
        self, node: ast.Attribute | ast.Subscript
    ) -> code.Attribute | code.Index | code.Slice:
        target = self.expression(node.value)
        if isinstance(node, ast.Attribute):
            return code.Attribute(target, self.attribute(node.attr), self.site(node))
        if isinstance(key := node.slice, ast.Slice):
            start, stop = self.optional(key.lower), self.optional(key.upper)
            return code.Slice(target, start, stop, self.optional(key.step), self.site(node))
        return code.Index(target, self.expression(key), self.site(node))

    def assign(self, target: ast.expr, value: code.Expr, whole: ast.expr | ast.stmt) -> code.Block:
        """`whole` is marked when the value has the wrong number of items."""
        match target:
            case ast.Name(name):
                return (code.Assign(self.variable(name), value),)
            case ast.Attribute() | ast.Subscript():
                return (code.Assign(self.place(target), value),)
            case ast.Tuple(items) | ast.List(items):
                with self.draft.nesting:
                    return self._unpack(items, value, self.site(whole))
        return (code.Evaluate(code.Unknown("an unusual assignment", (value,))),)

    def receive(self, target: ast.expr) -> tuple[str, code.Block]:
        """A local for a value to arrive in, and the steps that pass it on to the target."""
        if isinstance(target, ast.Name) and self.is_local(target.id):
            return self.variable(target.id).name, ()
        temporary = self.temporary()
        return temporary.name, self.assign(target, temporary, target)

    def iteration(self, node: ast.expr, *, is_async: bool) -> tuple[code.Expr, code.Block]:
        """What a loop runs over, and what happens each time that it asks for an item."""
        iterable = self.expression(node)
        if is_async:
            return code.Unknown("an asynchronous iterator", (iterable,)), (_AWAIT,)
        return iterable, ()

    def _unpack(self, items: list[ast.expr], value: code.Expr, site: Site) -> code.Block:
        rest = next((i for i, each in enumerate(items) if isinstance(each, ast.Starred)), None)
        names: list[str] = []
        steps: list[code.Stmt] = []
        for item in items:
            target = item.value if isinstance(item, ast.Starred) else item
            if steps:
                # Targets are assigned in order, and an earlier one may read this one's old value.
                names.append(self.temporary().name)
                steps += self.assign(target, code.Local(names[-1]), target)
            else:
                name, passing_on = self.receive(target)
                names.append(name)
                steps += passing_on
        return (code.Unpack(tuple(names), value, site, rest), *steps)

    def _entry(self, key: ast.expr | None, value: ast.expr) -> tuple[code.Expr | None, code.Expr]:
        if key is None:
            return None, code.Spread(self.expression(value))
        return self.expression(key), self.expression(value)

    def _call(self, node: ast.Call) -> code.Expr:
        match node:
            case ast.Call(ast.Constant(0), parts):
                # See `parsing`: this stands for an f-string that the host cannot parse.
                return code.Unknown("an f-string", self.expressions(parts), Basic.STR, pure=True)
            case ast.Call(ast.Name("__old__"), [value]) if self.parsed is None:
                return code.Old(self.expression(value))
            case ast.Call(ast.Name("super"), arguments) if self._is_own_super(arguments):
                return code.Super(code.Local(self.scope.receiver))
            case ast.Call(ast.Name("locals" | "vars"), []) | ast.Call(
                ast.Name("eval" | "exec"), [_]
            ):
                if self.external(node.func):
                    reached = (*self.expressions(node.args), *self.visible_locals())
                    return code.Unknown("a call that reaches the local variables", reached)
        callee = self.expression(node.func)
        positional = self.expressions(node.args)
        keywords = tuple(
            [
                (each.arg, self.expression(each.value))
                if each.arg
                else ("", code.Spread(self.expression(each.value)))
                for each in node.keywords
            ]
        )
        return code.Call(callee, positional, self.site(node), keywords)

    def _is_own_super(self, arguments: list[ast.expr]) -> bool:
        own = [self.class_name.partition("#")[0], self.scope.receiver]
        plain = not arguments or [ast.unparse(each) for each in arguments] == own
        return bool(self.scope.receiver) and plain and not self.is_local("super")

    def _logical(self, node: ast.BoolOp) -> code.Expr:
        name: Literal["and", "or"] = "and" if isinstance(node.op, ast.And) else "or"
        left = self.expression(node.values[0])
        for each in node.values[1:]:
            right = self.expression(each)
            site = self.site(node, None if each is node.values[-1] else each)
            left = code.Logical(name, left, right, site)
        return left

    def _comparison(self, node: ast.Compare) -> code.Expr:
        left = self.expression(node.left)
        links: list[code.Expr] = []
        needs_temporaries = False
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            right = following = self.expression(operand)
            if operand is not node.comparators[-1]:
                steps: list[code.Stmt] = []
                following = again(self.held(right, steps))
                if steps:
                    right = code.Sequenced(tuple(steps), following, ast.unparse(operand))
                    needs_temporaries = True
            links.append(code.Operator(OPERATORS[type(operator)], (left, right), self.site(node)))
            left = following
        chain = conjunction(links)
        return code.Sequenced((), chain, ast.unparse(node)) if needs_temporaries else chain

    def _comprehension(
        self,
        kind: Literal["list", "set", "dict", "generator"],
        item: ast.expr,
        clauses: list[ast.comprehension],
    ) -> code.Expr:
        first = clauses[0]
        iterable, waiting = self.iteration(first.iter, is_async=bool(first.is_async))
        site = self.site(first.iter)
        with self.inside(Scope(variables=self.scope.variables)):
            targets = (each for clause in clauses for each in ast.walk(clause.target))
            stored = (n for n in targets if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
            self.declare(dict.fromkeys(each.id for each in stored))
            name, steps = self.receive(first.target)
            body = self._filtered(item, first.ifs, clauses[1:])
        return code.Comprehension(kind, name, iterable, (*waiting, *steps, *body), site)

    def _filtered(
        self, item: ast.expr, tests: list[ast.expr], clauses: list[ast.comprehension]
    ) -> code.Block:
        with self.draft.nesting:
            if tests:
                test, site = self.expression(tests[0]), self.site(tests[0])
                return (code.Branch(test, self._filtered(item, tests[1:], clauses), (), site),)
            if not clauses:
                return (code.Emit(self.expression(item)),)
            clause = clauses[0]
            iterable, waiting = self.iteration(clause.iter, is_async=bool(clause.is_async))
            site = self.site(clause.iter)
            name, steps = self.receive(clause.target)
            body = (*waiting, *steps, *self._filtered(item, clause.ifs, clauses[1:]))
            return (code.ForEach(self.draft.label(), name, iterable, body, site),)

    def held_place(
        self, place: code.Attribute | code.Index | code.Slice, steps: list[code.Stmt]
    ) -> tuple[code.Expr, code.Target]:
        """A place to read and then to write, whose operands are evaluated once."""
        target = self.held(place.target, steps)
        if isinstance(place, code.Attribute):
            return replace(place, target=target), code.Attribute(again(target), place.name, NO_SITE)
        if isinstance(place, code.Index):
            key = self.held(place.key, steps)
            return code.Index(target, key, place.site), code.Index(
                again(target), again(key), NO_SITE
            )
        start, stop, step = (
            each and self.held(each, steps) for each in (place.start, place.stop, place.step)
        )
        written = (each and again(each) for each in (start, stop, step))
        read = code.Slice(target, start, stop, step, place.site)
        return read, code.Slice(again(target), next(written), next(written), next(written), NO_SITE)


def conjunction(tests: list[code.Expr]) -> code.Expr:
    if not tests:
        return code.Const(True)
    return reduce(lambda left, right: code.Logical("and", left, right, NO_SITE), tests)


def _constant(value: object) -> code.Expr:
    if isinstance(value, float) and math.isinf(value):
        infinity = code.Const(str(value))
        return code.Call(code.Global("builtins.float"), (infinity,), NO_SITE)
    if isinstance(value, int) and value.bit_length() > _MAX_INT_BITS:
        return code.Unknown("a huge integer", type=Basic.INT, pure=True)
    if value is None or isinstance(value, int | float | str | bytes):
        return code.Const(value)
    kind = "complex" if isinstance(value, complex) else "ellipsis"
    reason = "a complex number" if isinstance(value, complex) else "an ellipsis"
    return code.Unknown(reason, type=Opaque(kind), pure=True)
