"""Lower a whole function, with those nested in it."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from provekit_lsp.ir import code
from provekit_lsp.ir.code import Passing, Role
from provekit_lsp.ir.types import Basic, Instance, Map, Opaque, Sequence, Type, union
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.python.frontend.guessing.parameters import (
    guess_parameters,
    type_of_literal,
)
from provekit_lsp.languages.python.frontend.lowering import contracts, decorators, inheritance
from provekit_lsp.languages.python.frontend.lowering.context import Context
from provekit_lsp.languages.python.frontend.lowering.frames import Scope
from provekit_lsp.languages.python.frontend.lowering.statements import Statements
from provekit_lsp.languages.python.frontend.reading.parsing import (
    Def,
    Parsed,
    callee_of,
    docstring_of,
    dotted,
    is_private,
    parameters_of,
    type_parameters,
)
from provekit_lsp.languages.python.frontend.reading.pieces import name_span
from provekit_lsp.languages.python.frontend.reading.scopes import Bound, bound_names

_WITHOUT_RECEIVER = (Role.FUNCTION, Role.STATIC)


_NO_ANSWERS: dict[str, object] = {"type": Basic.ANY, "exceptions": ("?",), "defined": True}

_BLIND = Context("", "", lambda question: _NO_ANSWERS.get(question[0], ""))


def sketch(parsed: Parsed | None, node: Def | ast.Lambda, class_name: str) -> code.Block:
    """A body as it lowers with nothing known of its surroundings, which is enough to guess from."""
    lowering = Functions(_BLIND, parsed)
    lowering.class_name = class_name
    body: list[ast.stmt] = [ast.Expr(node.body)] if isinstance(node, ast.Lambda) else node.body
    lowering.declare(
        dict.fromkeys(["self", *(a.arg for a in parameters_of(node.args)), *bound_names(body).own])
    )
    try:
        return lowering.block(body)
    except (Refused, RecursionError):
        return ()


class Functions(Statements):
    def __init__(self, context: Context, parsed: Parsed | None = None) -> None:
        super().__init__(context, parsed)
        self._root = parsed.tree if parsed else ast.Module([], [])
        self._nested = False
        if parsed and (b"nonlocal" in parsed.text or b":=" in parsed.text):
            for node in ast.walk(parsed.tree):
                match node:
                    case ast.Nonlocal(names):
                        self.volatile.update(names)
                    case ast.NamedExpr(ast.Name(name)):
                        self.volatile.add(name)

    def function(self, node: Def, steps: list[code.Stmt], *, is_method: bool) -> code.Function:
        """What must run where a nested function is defined, its defaults, is added to `steps`."""
        assert self.parsed is not None
        name = name_span(self.parsed, node)
        site = self.draft.site(name.start, name.end)
        self.generics.update(type_parameters(node))
        applied = [(dotted(callee_of(d)), self.external(callee_of(d))) for d in node.decorator_list]
        role = decorators.role_of_method(node.name, applied) if is_method else Role.FUNCTION
        result = self.annotation(node.returns) if node.returns else None
        given = (each.annotation for each in parameters_of(node.args))
        wrapped = decorators.wrapper_among(
            applied, [result, *(self.annotation(each) for each in given if each and applied)]
        )
        if role not in _WITHOUT_RECEIVER and not (node.args.posonlyargs or node.args.args):
            role, wrapped = Role.STATIC, wrapped or "a receiver that has no parameter of its own"
        parameters = list(self.signature(node, role, steps))
        stated = contracts.stated_conditions(self, self.parsed, node)
        if is_method and role is not Role.CONSTRUCTOR:
            stated = inheritance.with_inherited(self.context, node, stated, name)
        raises = contracts.intended_exceptions(self, node)
        names = [each.name for each in parameters]
        bound = bound_names(node.body)
        outer, self._nested = self._nested, True
        with self.inside(scope := Scope()):
            renamed = self._open(parameters, bound)
            if role not in _WITHOUT_RECEIVER:
                scope.receiver = renamed[0].name
            requires = tuple(contracts.lower_conditions(self, stated, "pre", names))
            ensures = tuple(contracts.lower_conditions(self, stated, "post", names))
            statements = node.body[1:] if docstring_of(node) else node.body
            asserted = tuple(self._leading_asserts(statements, names))
            body = self.block(statements[len(asserted) :])
        self._nested = outer
        return code.Function(
            node.name,
            renamed,
            body,
            tuple(scope.variables),
            site,
            result,
            role,
            requires + asserted,
            ensures,
            raises,
            is_async=isinstance(node, ast.AsyncFunctionDef),
            is_generator=bound.yields,
            wrapped=wrapped,
            stub=self._is_stub(statements, applied),
            private=is_method and is_private(node.name),
        )

    def closure(self, node: ast.Lambda) -> code.Expr:
        steps: list[code.Stmt] = []
        site = self.site(node)
        outer, self._nested = self._nested, True
        parameters = list(self.signature(node, Role.FUNCTION, steps))
        bound = bound_names([node.body])
        with self.inside(scope := Scope()):
            renamed = self._open(parameters, bound)
            body = (code.Return(self.expression(node.body), self.site(node.body)),)
        self._nested = outer
        variables = tuple(scope.variables)
        function = code.Function(
            "<lambda>", renamed, body, variables, site, is_generator=bound.yields
        )
        return _after(steps, code.Closure(function), "lambda")

    def definition(self, node: Def | ast.ClassDef) -> code.Block:
        steps: list[code.Stmt] = []
        value: code.Expr
        if isinstance(node, ast.ClassDef):
            value = code.Unknown("a local class", self._class_parts(node, steps), Opaque("type"))
        else:
            function = self.function(node, steps, is_method=False)
            value = code.Closure(function)
            if function.wrapped:
                operands = (*self.expressions(node.decorator_list), value)
                value = code.Unknown(f"the decorator {function.wrapped}", operands)
        return (*steps, code.Assign(self.variable(node.name), value))

    def outlives_handlers(self, name: str) -> bool:
        return name in self._read_outside_handlers

    @cached_property
    def _read_outside_handlers(self) -> set[str]:
        found = set()
        pending: list[tuple[ast.AST, tuple[str, ...]]] = [(self._root, ())]
        while pending:
            node, handled = pending.pop()
            if isinstance(node, ast.ExceptHandler) and node.name:
                handled = (*handled, node.name)
            elif isinstance(node, ast.Name) and node.id not in handled:
                found.add(node.id)
            pending.extend((child, handled) for child in ast.iter_child_nodes(node))
        return found

    def signature(
        self, node: Def | ast.Lambda, role: Role, steps: list[code.Stmt]
    ) -> Iterator[code.Parameter]:
        """The parameters under their source names, read in the scope around the function."""
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = dict(zip(reversed(positional), reversed(arguments.defaults), strict=False))
        defaults |= {
            a: d for a, d in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if d
        }
        receiver = None if role in _WITHOUT_RECEIVER else positional[0]
        untyped = [a for a in parameters_of(arguments) if not a.annotation and a is not receiver]
        guesses: dict[str, Type] = {each.arg: Basic.ANY for each in untyped}
        if untyped and self.context is not _BLIND:
            wanted = {each.arg: defaults.get(each) for each in untyped}
            guesses = guess_parameters(
                self, node, sketch(self.parsed, node, self.class_name), wanted
            )
        for each in parameters_of(arguments):
            default = self._default(defaults[each], steps) if each in defaults else None
            passing = _passing(arguments, each)
            declared = self.annotation(each.annotation) if each.annotation else None
            if each is receiver:
                owner = self.context.owner
                is_instance = owner is not None and role is not Role.CLASS_METHOD
                declared = Instance(owner) if owner and is_instance else Opaque("type")
            kind = guesses[each.arg] if declared is None else declared
            if passing in (Passing.REST, Passing.KEYWORD_REST):
                kind, declared = _gathered(passing, declared or Basic.ANY), Basic.ANY
            elif default == code.Const(None):
                kind = union([kind, Basic.NONE])
            guessed = declared is None and kind is not Basic.ANY
            yield code.Parameter(each.arg, kind, guessed, default, passing)

    def _default(self, node: ast.expr, steps: list[code.Stmt]) -> code.Expr:
        """A default is evaluated once, so a mutable one may hold whatever earlier calls left."""
        if self._nested:
            return self._copied(self.expression(node), steps)
        parts = [each for each in ast.walk(node) if isinstance(each, ast.expr)]
        plain = ast.Constant | ast.Name | ast.Attribute | ast.UnaryOp | ast.BinOp | ast.Tuple
        of_class = any(self.context.is_in_class(n.id) for n in parts if isinstance(n, ast.Name))
        if of_class or not all(isinstance(each, plain) for each in parts):
            return code.Unknown("a default that calls share", (), type_of_literal(node), pure=True)
        with self.without_sites():
            return self.expression(node)

    def _open(self, parameters: list[code.Parameter], bound: Bound) -> tuple[code.Parameter, ...]:
        """Declare a function's names in the current scope, and give its parameters theirs."""
        names = [each.name for each in parameters]
        imported = {n: t for n, t in bound.imports.items() if bound.own[n] == 1 and n not in names}
        imported = {name: target for name, target in imported.items() if name not in self.volatile}
        self.declare(name for name in dict.fromkeys([*names, *bound.own]) if name not in imported)
        self.scope.names |= {name: code.Global(target) for name, target in imported.items()}
        self.scope.names |= {name: code.Global(self.attribute(name)) for name in bound.globals}
        return tuple(replace(each, name=self.variable(each.name).name) for each in parameters)

    def _leading_asserts(self, body: list[ast.stmt], names: list[str]) -> Iterator[code.Claim]:
        for node in takewhile(lambda each: contracts.is_precondition(self, each, names), body):
            assert isinstance(node, ast.Assert)
            test = self.expression(node.test)
            yield code.Claim(ast.unparse(node.test), test, self.site(node, node.test))

    def _is_stub(self, body: list[ast.stmt], applied: list[decorators.Decorator]) -> bool:
        match body:
            case [ast.Expr(ast.Constant(value))] if value is Ellipsis:
                return True
            case [] | [ast.Pass() | ast.Raise()]:
                in_protocol = self.context.is_in_protocol()
                return (
                    in_protocol
                    or decorators.is_abstract(applied)
                    or decorators.is_overload(applied)
                )
        return False

    def _class_parts(self, node: ast.ClassDef, steps: list[code.Stmt]) -> tuple[code.Expr, ...]:
        """What a local class can reach: its bases, its methods, and whatever it names."""
        keywords = [each.value for each in node.keywords]
        parts = list(self.expressions([*node.decorator_list, *node.bases, *keywords]))
        outer, self.class_name = self.class_name, node.name
        for member in node.body:
            if isinstance(member, Def):
                with self.without_sites():
                    parts += self.expressions(member.decorator_list)
                parts.append(code.Closure(self.function(member, steps, is_method=False)))
                continue
            for each in ast.walk(member):
                if isinstance(each, ast.Nonlocal):
                    shared = tuple(self.variable(name).name for name in each.names)
                    steps.append(code.Havoc(shared, "a local class"))
                elif isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load):
                    parts.append(self.variable(each.id))
        self.class_name = outer
        return tuple(parts)


def _after(steps: list[code.Stmt], value: code.Expr, text: str) -> code.Expr:
    return code.Sequenced(tuple(steps), value, text) if steps else value


def _passing(arguments: ast.arguments, parameter: ast.arg) -> Passing:
    if parameter is arguments.vararg:
        return Passing.REST
    if parameter is arguments.kwarg:
        return Passing.KEYWORD_REST
    if parameter in arguments.kwonlyargs:
        return Passing.KEYWORD
    return Passing.POSITION if parameter in arguments.posonlyargs else Passing.EITHER


def _gathered(passing: Passing, item: Type) -> Type:
    return Sequence(item, "tuple") if passing is Passing.REST else Map(Basic.STR, item)
