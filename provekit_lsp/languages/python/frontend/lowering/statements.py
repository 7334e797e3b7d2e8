"""Python's statements."""

import ast
import re
from abc import abstractmethod
from collections.abc import Iterator

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.languages.frontend.limits import Refused
from provekit_lsp.languages.python.frontend.lowering.expressions import (
    OPERATORS,
    Expressions,
    conjunction,
)
from provekit_lsp.languages.python.frontend.lowering.frames import again, unknown_choice
from provekit_lsp.languages.python.frontend.lowering.patterns import Patterns
from provekit_lsp.languages.python.frontend.reading.parsing import Def, callee_of, dotted
from provekit_lsp.languages.python.frontend.reading.scopes import bound_names, imported_names

_OPENS_A_FILE = re.compile(r"(builtins|io|codecs|gzip|bz2|lzma|tokenize)\.open|os\.fdopen")
_NEVER_SWALLOWS = re.compile(
    r"(tempfile|zipfile|tarfile|socket|threading|subprocess|concurrent|decimal|urllib|sqlite3)\..*"
    r"|contextlib\.(closing|nullcontext|redirect_std...|chdir)|warnings\.catch_warnings|os\.scandir"
)


class Statements(Expressions):
    _open_tries = 0

    @abstractmethod
    def definition(self, node: Def | ast.ClassDef) -> code.Block: ...

    @abstractmethod
    def outlives_handlers(self, name: str) -> bool:
        """Whether a name that `except ... as` binds is also read outside such a handler."""

    def block(self, nodes: list[ast.stmt]) -> code.Block:
        lowered: list[code.Stmt] = []
        with self.draft.nesting:
            for node in nodes:
                lowered += self._simple(node)
        return tuple(lowered)

    def _simple(self, node: ast.stmt) -> code.Block:
        match node:
            case ast.Expr(ast.Constant()) | ast.Pass() | ast.Global() | ast.Nonlocal():
                return ()
            case ast.Expr(value):
                return (code.Evaluate(self.expression(value)),)
            case ast.Assign():
                return self._assignment(node)
            case ast.Return(result):
                return (code.Return(self.optional(result), self.site(node)),)
            case ast.AugAssign():
                return self._augmented(node)
            case ast.AnnAssign(target, annotation, ast.expr() as value):
                declared = code.Declared(self.expression(value), self.annotation(annotation))
                return self.assign(target, declared, node)
            case ast.AnnAssign():
                return ()
            case ast.Assert():
                return self._assertion(node)
            case ast.Raise():
                return self._raise(node)
            case ast.Delete(targets):
                return tuple(self._deletions(targets))
            case ast.Break() | ast.Continue():
                if not self.scope.loops:
                    raise Refused("it has a syntax error: break or continue outside a loop")
                jump = code.Break if isinstance(node, ast.Break) else code.Continue
                return (jump(self.scope.loops[-1]),)
            case ast.Import() | ast.ImportFrom():
                return self.imports(node)
        return self._compound(node)

    def _compound(self, node: ast.stmt) -> code.Block:
        match node:
            case ast.If(test, then, otherwise):
                condition, site = self.expression(test), self.site(test)
                first = self.block(then)
                is_elif = len(otherwise) == 1 and isinstance(otherwise[0], ast.If)
                rest = self._simple(otherwise[0]) if is_elif else self.block(otherwise)
                return (code.Branch(condition, first, rest, site),)
            case ast.While(test, body, otherwise):
                condition, site = self.expression(test), self.site(node, test)
                label, lowered = self._loop_body(body)
                return (code.Loop(label, condition, lowered, site, (), self.block(otherwise)),)
            case ast.For() | ast.AsyncFor():
                return self._for(node)
            case ast.Try() | ast.TryStar():
                return self._try(node)
            case ast.With(items, body) | ast.AsyncWith(items, body):
                return self._with(items, body, is_async=isinstance(node, ast.AsyncWith))
            case ast.Match():
                return self._match(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return self.definition(node)
        names = tuple(each.name for each in self.visible_locals())
        return (code.Havoc(names, "a statement of an unknown kind"),)

    def imports(self, node: ast.Import | ast.ImportFrom) -> code.Block:
        steps: list[code.Stmt] = [code.Evaluate(code.Unknown("an import"))]
        for name, target in imported_names(node):
            if self.variable(name) != code.Global(target) and name != "*":
                steps.append(code.Assign(self.variable(name), code.Unknown("an import", pure=True)))
        return tuple(steps)

    def _assignment(self, node: ast.Assign) -> code.Block:
        steps: list[code.Stmt] = []
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(items)) if _pair_up(targets, items):
                values = [self._copied(self.expression(each), steps) for each in items]
            case ast.Assign([target], value):
                return self.assign(target, self.expression(value), node)
            case _:
                targets = node.targets
                values = [self._copied(self.expression(node.value), steps)] * len(targets)
        for target, held in zip(targets, values, strict=True):
            steps += self.assign(target, held, node)
        return tuple(steps)

    def _copied(self, value: code.Expr, steps: list[code.Stmt]) -> code.Expr:
        if isinstance(value, code.Const):
            return value
        temporary = self.temporary()
        steps.append(code.Assign(temporary, value))
        return temporary

    def _augmented(self, node: ast.AugAssign) -> code.Block:
        steps: list[code.Stmt] = []
        written: code.Target
        if isinstance(node.target, ast.Name):
            read, written = self.expression(node.target), self.variable(node.target.id)
        else:
            read, written = self.held_place(self.place(node.target), steps)
        operands = (read, self.expression(node.value))
        result = code.Operator(OPERATORS[type(node.op)] + "=", operands, self.site(node))
        return (*steps, code.Assign(written, result))

    def _assertion(self, node: ast.Assert) -> code.Block:
        test = self.expression(node.test)
        # The message is evaluated once the check has failed, so only a handler sees its effects.
        parts = ast.walk(node.msg) if node.msg and self._open_tries else ()
        if node.msg and any(isinstance(each, ast.Call | ast.NamedExpr) for each in parts):
            message = code.Sequenced(
                (code.Evaluate(self.expression(node.msg)),), code.Const(False), "False"
            )
            test = code.Logical("or", test, message, NO_SITE)
        return (code.Check(test, self.site(node, node.test)),)

    def _raise(self, node: ast.Raise) -> code.Block:
        steps: list[code.Stmt] = []
        value = self.optional(node.exc)
        if value and node.cause and not isinstance(node.cause, ast.Constant):
            value = self.held(value, steps)
            steps.append(code.Evaluate(self.expression(node.cause)))
        names = self._classes(callee_of(node.exc)) if node.exc else ()
        known = names[0] if len(names) == 1 and names != ("?",) else ""
        return (*steps, code.Raise(value, known, self.site(node)))

    def _classes(self, node: ast.expr) -> tuple[str, ...]:
        if isinstance(node, ast.Tuple):
            return tuple(name for each in node.elts for name in self._classes(each)) or ("?",)
        path = self.global_path(node)
        return self.context.exceptions(path) if path else ("?",)

    def _deletions(self, targets: list[ast.expr]) -> Iterator[code.Stmt]:
        for target in targets:
            match target:
                case ast.Name(name):
                    found = self.variable(name)
                    yield code.Delete(type(found)(found.name, self.site(target)))
                case ast.Attribute() | ast.Subscript():
                    yield code.Delete(self.place(target))
                case ast.Tuple(items) | ast.List(items):
                    yield from self._deletions(items)

    def _loop_body(self, body: list[ast.stmt]) -> tuple[str, code.Block]:
        self.scope.loops.append(self.draft.label())
        lowered = self.block(body)
        return self.scope.loops.pop(), lowered

    def _for(self, node: ast.For | ast.AsyncFor) -> code.Block:
        iterable, waiting = self.iteration(node.iter, is_async=isinstance(node, ast.AsyncFor))
        site = self.site(node.iter)
        name, steps = self.receive(node.target)
        label, body = self._loop_body(node.body)
        otherwise = (*waiting, *self.block(node.orelse))
        return (code.ForEach(label, name, iterable, (*waiting, *steps, *body), site, otherwise),)

    def _try(self, node: ast.Try | ast.TryStar) -> code.Block:
        self._open_tries += 1
        body = self.block(node.body)
        self._open_tries -= 1
        handlers = tuple([self._handler(each) for each in node.handlers])
        if isinstance(node, ast.TryStar):
            handlers = (_any_of(handlers),)
        return (code.Try(body, handlers, self.block(node.orelse), self.block(node.finalbody)),)

    def _handler(self, node: ast.ExceptHandler) -> code.Handler:
        catches = self._classes(node.type) if node.type else ()
        if node.name is None:
            return code.Handler(catches, None, self.block(node.body))
        name, steps = self.receive(ast.Name(node.name))
        body = (*steps, *self.block(node.body))
        if self.outlives_handlers(node.name):
            variable = self.variable(node.name)
            unbinding = (code.Assign(variable, code.Const(None)), code.Delete(variable))
            body = (code.Try(body, final=unbinding),)
        return code.Handler(catches, name, body)

    def _with(
        self, items: list[ast.withitem], body: list[ast.stmt], *, is_async: bool
    ) -> code.Block:
        if not items:
            return self.block(body)
        source, target = items[0].context_expr, items[0].optional_vars
        maker = self.external(source.func) if isinstance(source, ast.Call) else ""
        inert = _OPENS_A_FILE.fullmatch(maker) or maker == "contextlib.suppress"
        steps: list[code.Stmt] = []
        entered = self.expression(source)
        leaving: code.Block = ()
        if maker == "contextlib.suppress":
            entered = code.Const(None)
        elif is_async or not inert:
            manager = self._copied(entered, steps)
            entered = self._manager_call(manager, is_async=is_async)
            leaving = (code.Evaluate(entered),)
        steps += self.assign(target, entered, target) if target else [code.Evaluate(entered)]
        with self.draft.nesting:
            inner = self._with(items[1:], body, is_async=is_async)
        handlers = self._swallowing(source, maker)
        return (
            *steps,
            *([code.Try(inner, handlers, (), leaving)] if handlers or leaving else inner),
        )

    def _manager_call(self, manager: code.Expr, *, is_async: bool) -> code.Expr:
        call = code.Unknown("a context manager", (manager,))
        return code.Suspend("await", call, NO_SITE) if is_async else call

    def _swallowing(self, source: ast.expr, maker: str) -> tuple[code.Handler, ...]:
        if isinstance(source, ast.Call) and maker == "contextlib.suppress":
            return (code.Handler(self._classes(ast.Tuple(source.args)), None, ()),)
        if _OPENS_A_FILE.fullmatch(maker) or _NEVER_SWALLOWS.fullmatch(maker):
            return ()
        return (code.Handler(("?",), None, ()),)

    def _match(self, node: ast.Match) -> code.Block:
        steps: list[code.Stmt] = []
        subject = self.expression(node.subject)
        if dotted(node.subject) in bound_names(case.pattern for case in node.cases).own:
            subject = self._copied(subject, steps)
        subject = self.held(subject, steps)
        label = self.draft.label()
        cases: list[code.Stmt] = [code.Evaluate(subject)]
        for case in node.cases:
            test = Patterns(self).test(case.pattern, again(subject))
            if case.guard:
                test = conjunction([test, self.expression(case.guard)])
            site = self.site(case.pattern, case.guard)
            cases.append(code.Branch(test, (*self.block(case.body), code.Break(label)), (), site))
        return (*steps, code.Labelled(label, tuple(cases)))


def _pair_up(targets: list[ast.expr], items: list[ast.expr]) -> bool:
    starred = any(isinstance(each, ast.Starred) for each in [*targets, *items])
    return len(targets) == len(items) and not starred


def _any_of(handlers: tuple[code.Handler, ...]) -> code.Handler:
    """Several `except*` clauses may run for one group, and the rest of it is raised again."""
    reason = "an exception group"
    steps: list[code.Stmt] = []
    for handler in handlers:
        group = code.Unknown(reason, pure=True)
        binding = (code.Assign(code.Local(handler.name), group),) if handler.name else ()
        steps.append(code.Branch(unknown_choice(reason), (*binding, *handler.body)))
    steps.append(code.Branch(unknown_choice(reason), (code.Raise(None, "", NO_SITE),)))
    catches = (*(name for handler in handlers for name in handler.catches), "?")
    return code.Handler(catches, None, tuple(steps))
