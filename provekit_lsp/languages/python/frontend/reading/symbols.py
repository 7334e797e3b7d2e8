"""The names that a module and its classes define, read from the skeleton alone."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from provekit_lsp.languages.frontend.units import Names
from provekit_lsp.languages.python.frontend.reading.parsing import Def, dotted, mangled
from provekit_lsp.languages.python.frontend.reading.recovery import parse_despite_errors
from provekit_lsp.languages.python.frontend.reading.scopes import bound_names, imported_names
from provekit_lsp.languages.python.frontend.reading.uses import (
    merged,
    uses_of_broken,
    uses_of_statements,
)


@dataclass(frozen=True, slots=True)
class FunctionSymbol:
    """`name` is that of its `Ref`, `owner` that of its class, and `index` its piece's."""

    name: str
    plain_name: str
    owner: str
    index: int


@dataclass(slots=True, eq=False)
class ClassSymbol:
    name: str
    owner: str
    node: ast.ClassDef
    members: Namespace = field(default_factory=lambda: Namespace())


@dataclass(frozen=True, slots=True)
class Imported:
    """`target` is `import:module` or `import:module:name`."""

    target: str


@dataclass(frozen=True, slots=True)
class Assigned:
    """Without a value, the name is bound by a loop, an unpacking or the like."""

    value: ast.expr | None = None


Symbol: TypeAlias = FunctionSymbol | ClassSymbol | Imported | Assigned


@dataclass(slots=True)
class Namespace:
    """`stars` has each star import, with the names that were defined before it."""

    symbols: dict[str, list[Symbol]] = field(default_factory=dict)
    annotations: dict[str, ast.expr] = field(default_factory=dict)
    conditional: set[str] = field(default_factory=set)
    stars: list[tuple[str, frozenset[str]]] = field(default_factory=list)

    def only(self, name: str) -> Symbol | None:
        found = self.symbols.get(name, ())
        return found[0] if len(found) == 1 else None

    def value(self, name: str) -> ast.expr | None:
        symbol = self.only(name)
        return symbol.value if isinstance(symbol, Assigned) else None

    def is_set_to_none(self, name: str) -> bool:
        values = (each.value for each in self.symbols.get(name, ()) if isinstance(each, Assigned))
        return any(isinstance(each, ast.Constant) and each.value is None for each in values)


class Symbols:
    def __init__(self, skeleton: bytes) -> None:
        self.parsed, self.faults = parse_despite_errors(skeleton)
        self.module = Namespace()
        self.functions: dict[str, FunctionSymbol] = {}
        self.classes: dict[str, ClassSymbol] = {}
        self._names = Names()
        self._read(self.parsed.tree.body, self.module, "")
        lost = [skeleton[fault.span.start : fault.span.end] for fault in self.faults]
        broken = [uses_of_broken(text, at_top=True) for text in lost]
        self.uses = merged([uses_of_statements(self.parsed.tree.body), *broken])
        self.exported = self._exported()

    @cached_property
    def methods(self) -> dict[str, list[FunctionSymbol]]:
        found: dict[str, list[FunctionSymbol]] = {}
        for function in self.functions.values():
            found.setdefault(function.owner, []).append(function)
        return found

    @cached_property
    def named_in_classes(self) -> set[str]:
        nodes = (node for cls in self.classes.values() for node in ast.walk(cls.node))
        return {node.id for node in nodes if isinstance(node, ast.Name)}

    @cached_property
    def aliases(self) -> dict[str, list[str]]:
        """For a name that is imported or assigned under another, those others."""
        found: dict[str, list[str]] = {}
        for name, symbols in self.module.symbols.items():
            for each in symbols:
                value = dotted(each.value) if isinstance(each, Assigned) else ""
                target = each.target.replace(":", ".") if isinstance(each, Imported) else value
                if (last := target.rpartition(".")[2]) not in ("", name):
                    found.setdefault(last, []).append(name)
        return found

    @cached_property
    def heirs(self) -> dict[str, list[str]]:
        """For each name that is used as a base, the classes of this file that use it."""
        found: dict[str, list[str]] = {}
        for cls in self.classes.values():
            for base in cls.node.bases:
                name = dotted(base.value if isinstance(base, ast.Subscript) else base)
                found.setdefault(name, []).append(cls.name)
        return found

    def is_damaged(self, cls: ClassSymbol) -> bool:
        """Whether a statement that does not parse may have been part of the class."""
        if not self.faults:
            return False
        start = self.parsed.span(cls.node).start
        later = (self.parsed.span(each).start for each in self.parsed.tree.body)
        end = next((each for each in later if each > start), len(self.parsed.text))
        return any(start <= fault.span.start < end for fault in self.faults)

    def _read(self, body: list[ast.stmt], space: Namespace, owner: str) -> None:
        pending = [(node, False, False) for node in reversed(body)]
        while pending:
            node, conditional, repeated = pending.pop()
            blocks = list(_blocks(node))
            for name, symbol in self._defined(node, space, owner):
                found = space.symbols.setdefault(mangled(name, owner), [])
                found.append(Assigned() if repeated and isinstance(symbol, Assigned) else symbol)
                if conditional:
                    space.conditional.add(name)
            repeated = repeated or isinstance(node, ast.For | ast.While)
            inner = [(each, True, repeated) for block in blocks for each in block]
            pending.extend(reversed(inner))

    def _defined(
        self, node: ast.stmt, space: Namespace, owner: str
    ) -> Iterator[tuple[str, Symbol]]:
        value: ast.expr | None = None
        match node:
            case ast.FunctionDef(name, body=[ast.Expr(ast.Constant(int(index)))]):
                function = FunctionSymbol(self._unique(owner, name), name, owner, index)
                self.functions[function.name] = function
                yield name, function
                return
            case ast.ClassDef(name):
                cls = ClassSymbol(self._unique(owner, name), owner, node)
                self.classes[cls.name] = cls
                self._read(node.body, cls.members, cls.name)
                yield name, cls
                return
            case ast.Import() | ast.ImportFrom():
                for name, target in imported_names(node):
                    if name == "*":
                        space.stars.append((target.removesuffix(":*"), frozenset(space.symbols)))
                    else:
                        yield name, Imported(target)
                return
            case ast.AnnAssign(ast.Name(name), annotation, value):
                space.annotations[mangled(name, owner)] = annotation
                if value is None:
                    return
            case ast.Assign([ast.Name()], value):
                pass
            case ast.Assign(targets, ast.Constant() as constant) if all(map(dotted, targets)):
                value = constant
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)) if _pair_up(names, values):
                yield from ((dotted(n), Assigned(v)) for n, v in zip(names, values, strict=True))
                return
        bound = bound_names(_header(node)).own
        plain = {dotted(each) for each in getattr(node, "targets", [getattr(node, "target", None)])}
        yield from ((name, Assigned(value if name in plain else None)) for name in bound.elements())

    def _unique(self, owner: str, name: str) -> str:
        return self._names.unique(f"{owner}.{name}" if owner else name)

    def _exported(self) -> frozenset[str] | None:
        """The strings in the statements that build `__all__`, if there are any."""
        if "__all__" not in self.module.symbols:
            return None
        names: set[str] = set()
        for node in ast.walk(self.parsed.tree):
            match node:
                case (
                    ast.Assign([ast.Name("__all__")], value)
                    | ast.AugAssign(ast.Name("__all__"), _, value)
                    | ast.AnnAssign(ast.Name("__all__"), _, ast.expr() as value)
                    | ast.Call(ast.Attribute(ast.Name("__all__"), "append" | "extend"), [value])
                ):
                    if any(isinstance(each, ast.comprehension) for each in ast.walk(value)):
                        return None
                    for each in ast.walk(value):
                        if isinstance(each, ast.Constant) and isinstance(each.value, str):
                            names.update(each.value.replace(",", " ").split())
        return frozenset(names)


def _pair_up(names: list[ast.expr], values: list[ast.expr]) -> bool:
    plain = all(isinstance(each, ast.Name) for each in names)
    simple = not any(isinstance(n, ast.Name | ast.Starred) for v in values for n in ast.walk(v))
    return plain and simple and len(names) == len(values)


def _blocks(node: ast.stmt) -> Iterator[list[ast.stmt]]:
    if isinstance(node, Def | ast.ClassDef):
        return
    yield getattr(node, "body", [])
    for clause in [*getattr(node, "handlers", []), *getattr(node, "cases", [])]:
        yield clause.body
    yield getattr(node, "orelse", [])
    yield getattr(node, "finalbody", [])


def _header(node: ast.stmt) -> list[ast.AST]:
    """The parts of a statement that are not in its blocks."""
    if isinstance(node, Def):
        return [ast.Name(node.name, ast.Store())]
    parts: list[ast.AST] = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ExceptHandler):
            parts.append(ast.ExceptHandler(child.type, child.name, []))
        elif isinstance(child, ast.match_case):
            parts += filter(None, [child.pattern, child.guard])
        elif not isinstance(child, ast.stmt):
            parts.append(child)
    return parts
