"""Which of a module's top-level statements each of its names needs."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_CHANGING_METHODS = frozenset(
    (
        *("append", "appendleft", "extend", "insert", "add", "update", "setdefault", "pop"),
        *("popleft", "popitem", "remove", "discard", "clear", "sort", "reverse", "register"),
    )
)
ANY_NAME = "*"
"""Stands for whatever a star import, or a use of `globals()`, may bind."""


class Plan:
    """A name needs the statements that bind it or change its value, in their order.

    The rest, such as a script's calls and its `__main__` block, never run.
    """

    def __init__(self, tree: ast.Module) -> None:
        self.statements = [part for each in tree.body for part in _split(each)]
        self.imports: dict[str, str] = {}
        self._eager = [list(_eager_nodes(each)) for each in self.statements]
        self._binders: dict[str, list[int]] = defaultdict(list)
        self._definitions: dict[str, ast.stmt] = {}
        for index, statement in enumerate(self.statements):
            for name in self._bound(statement):
                self._binders[name].append(index)
        self._changes: dict[str, set[str]] = {}
        self._changers: dict[str, list[int]] = defaultdict(list)
        for index, nodes in enumerate(self._eager):
            for name in self._changed_by(nodes):
                self._changers[name].append(index)
        self._reads = [_read(nodes) for nodes in self._eager]

    @cached_property
    def names(self) -> set[str]:
        return set(self._binders) - {ANY_NAME}

    @property
    def in_order(self) -> list[str]:
        return sorted(self.names, key=lambda name: self._binders[name][0])

    def is_class(self, name: str) -> bool:
        return isinstance(self._definitions.get(name), ast.ClassDef)

    def needs(self, name: str) -> list[int]:
        """The indexes of the statements to run for a name."""
        found = {*self._binders.get(name, ()), *self._changers.get(name, ())}
        if len(found) > 1:
            # A definition that reads the name between two of these must see it as it is then.
            binding = {index for indexes in self._binders.values() for index in indexes}
            between = range(min(found), max(found))
            found.update(i for i in between if i in binding and name in self._reads[i])
        return sorted(found)

    def binds(self, index: int) -> list[str]:
        return [name for name, indexes in self._binders.items() if index in indexes]

    def _bound(self, node: ast.AST) -> Iterator[str]:
        if isinstance(node, _DEFINITIONS):
            self._definitions[node.name] = node
            yield node.name
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                name = alias.asname or alias.name.partition(".")[0]
                self.imports[name] = getattr(node, "module", None) or alias.name
                yield name
        elif isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                yield node.id
            elif node.id in ("globals", "exec"):
                yield ANY_NAME
        elif not isinstance(node, (*_COMPREHENSIONS, ast.Lambda)) and not _is_declaration(node):
            for child in ast.iter_child_nodes(node):
                yield from self._bound(child)

    def _changed_by(self, nodes: list[ast.AST]) -> set[str]:
        """The names whose values top-level code may change, by itself or through its calls."""
        changed = {name for node in nodes for name in _changed(node)}
        for node in nodes:
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                changed.update(self._configured(node.value))
            called = [node.func] if isinstance(node, ast.Call) else []
            decorators = getattr(node, "decorator_list", ())
            for callee in (*called, *decorators):
                changed |= self.changes_of(_root(callee))
            if isinstance(node, ast.ClassDef):
                changed |= self._registered_by(node)
            changed.update(_root(each) for each in decorators if self._is_registration(each))
        return changed

    def _configured(self, call: ast.Call) -> list[str]:
        """What a call that is made only for its effect works on."""
        if isinstance(call.func, ast.Attribute):
            return [] if _root(call.func) in self.imports else [_root(call.func)]
        callee = self._definitions.get(_root(call.func))
        if isinstance(callee, _FUNCTIONS):
            changed = {name for node in ast.walk(callee) for name in _changed(node)}
            pairs = zip((*callee.args.posonlyargs, *callee.args.args), call.args)
            return [_root(value) for parameter, value in pairs if parameter.arg in changed]
        return []

    def _is_registration(self, decorator: ast.expr) -> bool:
        method = decorator.func if isinstance(decorator, ast.Call) else decorator
        return isinstance(method, ast.Attribute) and _root(method) not in self.imports

    def _registered_by(self, cls: ast.ClassDef) -> set[str]:
        """What merely defining a subclass may change."""
        changed: set[str] = set()
        for base in map(_root, cls.bases):
            for member in getattr(self._definitions.get(base), "body", ()):
                if getattr(member, "name", "") == "__init_subclass__":
                    changed |= {base, *(n for node in ast.walk(member) for n in _changed(node))}
        return changed

    def changes_of(self, name: str) -> set[str]:
        """The module's names that calling this definition may rebind or change."""
        if name not in self._changes and name in self._definitions:
            changed = self._changes[name] = set()
            nodes = list(ast.walk(self._definitions[name]))
            declared = {n for node in nodes if isinstance(node, ast.Global) for n in node.names}
            local = {node.arg for node in nodes if isinstance(node, ast.arg)}
            local |= {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
            touched = {each for node in nodes for each in _changed(node)}
            if "cls" in touched and isinstance(self._definitions[name], ast.ClassDef):
                changed.add(name)
            changed |= declared | (touched - local)
            for node in nodes:
                if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                    changed |= self.changes_of(node.func.id)
        return self._changes.get(name, set())


def _split(statement: ast.stmt) -> list[ast.stmt]:
    """One statement for each imported name, and none for what only a script runs."""
    if isinstance(statement, ast.If) and is_main_block(statement):
        return statement.orelse
    if isinstance(statement, ast.Import):
        return [ast.copy_location(ast.Import([each]), statement) for each in statement.names]
    if not isinstance(statement, ast.ImportFrom):
        return [statement]
    module, level = statement.module, statement.level
    names = [] if module == "__future__" else statement.names
    return [ast.copy_location(ast.ImportFrom(module, [each], level), statement) for each in names]


def is_main_block(statement: ast.stmt) -> bool:
    test = ast.unparse(statement.test) if isinstance(statement, ast.If) else ""
    return test in ("__name__ == '__main__'", "'__main__' == __name__")


def _is_declaration(node: ast.AST) -> bool:
    return isinstance(node, ast.AnnAssign) and node.value is None


def _eager_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run when the statement does, which leaves out the bodies of functions."""
    yield node
    children = node.decorator_list if isinstance(node, _FUNCTIONS) else ast.iter_child_nodes(node)
    for child in () if isinstance(node, ast.Lambda) else children:
        yield from _eager_nodes(child)


def _read(nodes: list[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _changed(node: ast.AST) -> list[str]:
    if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
        return [_root(node)]
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _CHANGING_METHODS:
        return [_root(node.func)]
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "setattr":
        return [_root(each) for each in node.args[:1]]
    return []


def _root(node: ast.AST) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""
