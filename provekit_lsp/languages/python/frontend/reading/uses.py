"""What a piece of code does with the names of its module, and with attributes."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product

from provekit_lsp.languages.python.frontend.reading.parsing import Def, dotted, parameters_of
from provekit_lsp.languages.python.frontend.reading.scopes import bound_names

ANY_ATTRIBUTE = ".*"
"""Among what is stored: an attribute whose name is computed."""
KEPT = 99
"""The depth of exposure of a value that is only looked at."""

_LOOKS = frozenset(
    ["len", "bool", "str", "repr", "isinstance", "print", "any", "all", "hash", "type", "format"]
)
_TAKES_ITEMS = frozenset([
    "sorted", "list", "tuple", "set", "frozenset", "dict", "min", "max", "sum", "enumerate", "zip",
    "reversed", "iter", "map", "filter", "random.choice", "random.sample", "random.choices",
])  # fmt: skip
_READING_METHODS = frozenset([
    "get", "keys", "items", "values", "copy", "index", "count", "union", "intersection",
    "difference", "issubset", "issuperset", "isdisjoint", "__contains__",
])  # fmt: skip
_READS_ARGUMENT = frozenset([
    "join", "union", "intersection", "difference", "issubset", "issuperset",
    "isdisjoint", "translate",
])  # fmt: skip


@dataclass(slots=True)
class Uses:
    """A name of the module is `name` here, and an attribute of anything is `.name`.

    `exposed` says how many levels into a value the code goes before it hands a part out or changes
    it: 0 for `f(table)` and `table[k] = v`, 1 for `f(table[k])`. `stored` has the names that are
    rebound, and the attributes that are assigned on anything but `self`; those on it are `fields`.
    `reached` has the attributes that are assigned, and the private ones that are used,
    through anything but `self`.
    `local_overrides` pairs the base of a class in a function with each name that the class defines.
    """

    called: set[str] = field(default_factory=set)
    exposed: dict[str, int] = field(default_factory=dict)
    stored: set[str] = field(default_factory=set)
    fields: set[str] = field(default_factory=set)
    reached: set[str] = field(default_factory=set)
    local_overrides: set[tuple[str, str]] = field(default_factory=set)
    imports: list[ast.Import | ast.ImportFrom] = field(default_factory=list)

    @property
    def stores_attributes(self) -> bool:
        return bool(self.fields) or any(name.startswith(".") for name in self.stored)

    def exposure(self, *names: str) -> int:
        return min((self.exposed.get(name, KEPT) for name in names), default=KEPT)

    def mentions(self, name: str) -> bool:
        return name in self.called or name in self.exposed


def merged(parts: Iterable[Uses]) -> Uses:
    whole = Uses()
    for part in parts:
        whole.called |= part.called
        whole.stored |= part.stored
        whole.fields |= part.fields
        whole.reached |= part.reached
        whole.local_overrides |= part.local_overrides
        whole.imports += part.imports
        for name, depth in part.exposed.items():
            whole.exposed[name] = min(depth, whole.exposed.get(name, KEPT))
    return whole


def uses_of_function(function: Def) -> Uses:
    arguments = function.args
    parameters = [each.arg for each in parameters_of(arguments)]
    reader = _Reader(receiver=parameters[0] if parameters[:1] == ["self"] else "")
    reader.read(
        [*function.decorator_list, *arguments.defaults, *filter(None, arguments.kw_defaults)]
    )
    outside = set(reader.uses.called) | set(reader.uses.exposed)
    reader.read(function.body)
    imported = {a.asname or a.name for node in reader.uses.imports for a in node.names}
    local = {*parameters, *bound_names(function.body).own} - reader.shared - outside - imported
    uses = reader.uses
    for cls in reader.classes:
        bases = [dotted(each).rpartition(".")[2] for each in cls.bases]
        uses.local_overrides.update(product(bases, bound_names(cls.body).own))
    uses.called -= local
    uses.exposed = {name: depth for name, depth in uses.exposed.items() if name not in local}
    uses.stored |= reader.shared & (reader.assigned | imported)
    return uses


def uses_of_statements(statements: list[ast.stmt]) -> Uses:
    reader = _Reader(receiver="")
    reader.read(statements)
    reader.uses.stored |= reader.shared & reader.assigned
    return reader.uses


def uses_of_broken(text: bytes, *, at_top: bool) -> Uses:
    """Code that does not parse may do anything with each word in it."""
    source = text.decode("utf-8", "replace")
    words = set(re.findall(r"[^\W\d]\w*", source))
    attributes = set(re.findall(r"\.[^\W\d]\w*", source))
    assigned = set(re.findall(r"(\.\w+)\s*[-+*/%|&^]*=(?!=)", source))
    shared = " ".join(re.findall(r"\bglobal\b(.*)", source))
    rebound = words if at_top else set(re.findall(r"\w+", shared))
    mentioned = words | attributes
    fields = {name[1:] for name in assigned}
    return Uses(mentioned, dict.fromkeys(mentioned, 0), rebound | assigned, fields, fields)


class _Reader:
    def __init__(self, receiver: str) -> None:
        self.uses = Uses()
        self.shared: set[str] = set()
        self.assigned: set[str] = set()
        self.classes: list[ast.ClassDef] = []
        self._receiver = receiver

    def read(self, roots: Iterable[ast.AST]) -> None:
        pending = [(root, 0) for root in roots]
        while pending:
            node, depth = pending.pop()
            if isinstance(node, ast.Name):
                if isinstance(node.ctx, ast.Load):
                    self._expose(node.id, depth)
                else:
                    self.assigned.add(node.id)
            elif not isinstance(node, ast.Constant):
                pending.extend(self._parts(node, depth))

    def _expose(self, name: str, depth: int) -> None:
        self.uses.exposed[name] = min(depth, self.uses.exposed.get(name, KEPT))

    def _store(self, target: ast.expr, name: str) -> None:
        if self._receiver and dotted(target) == self._receiver:
            self.uses.fields.add(name)
        else:
            self.uses.stored.add("." + name)
            self.uses.reached.add(name)

    def _parts(self, node: ast.AST, depth: int) -> Iterable[tuple[ast.AST, int]]:
        match node:
            case ast.Attribute(value, name, ast.Load()):
                self._expose("." + name, depth)
                if name.startswith("_") and depth == 0 and dotted(value) != self._receiver:
                    self.uses.reached.add(name)
                return [(value, 0)]
            case ast.Attribute(value, name):
                self._store(value, name)
                return [(value, 0)]
            case ast.Call():
                return self._call(node, depth)
            case ast.Subscript(value, key, ast.Load()):
                return [(value, 1 if isinstance(key, ast.Slice) else depth + 1), (key, 0)]
            case ast.Compare(left, operators, others):
                by_identity = any(isinstance(each, ast.Is | ast.IsNot) for each in operators)
                return [(each, 0 if by_identity else KEPT) for each in [left, *others]]
            case ast.BinOp(left, _, right):
                return [(left, 1), (right, 1)]
            case ast.BoolOp(_, values):
                return [(each, depth) for each in values]
            case ast.UnaryOp(_, value) | ast.Expr(value):
                return [(value, KEPT)]
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                return [*((k, 0) for k in keys if k), *((v, int(k is None)) for k, v in pairs)]
            case ast.AugAssign(ast.Attribute(_, name)):
                self._expose("." + name, 0)
            case ast.Global(names):
                self.shared.update(names)
            case ast.Import() | ast.ImportFrom():
                self.uses.imports.append(node)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                self.assigned.add(name)
            case ast.ClassDef(name):
                self.assigned.add(name)
                self.classes.append(node)
        looked_at, depth = _looked_at(node)
        return [(each, depth if each is looked_at else 0) for each in ast.iter_child_nodes(node)]

    def _call(self, call: ast.Call, depth: int) -> Iterator[tuple[ast.AST, int]]:
        callee = dotted(call.func)
        passed = KEPT if callee in _LOOKS else int(callee in _TAKES_ITEMS)
        match call.func:
            case ast.Name(name):
                self.uses.called.add(name)
            case ast.Attribute(value, name):
                self.uses.called.add("." + name)
                if name.startswith("_") and dotted(value) != self._receiver:
                    self.uses.reached.add(name)
                passed = passed or int(name in _READS_ARGUMENT)
                taken = depth + 1 if name == "get" else KEPT if name == "keys" else 1
                yield value, taken if name in _READING_METHODS else 0
            case other:
                yield other, 0
        match callee, call.args:
            case "setattr" | "delattr", [target, ast.Constant(str(name)), *_]:
                self._store(target, name)
            case (("setattr" | "delattr" | "vars" | "object.__setattr__"), [_, *_]):
                self.uses.stored.add(ANY_ATTRIBUTE)
            case "globals", [] if depth == 0:
                self.uses.stored.add("*")
        yield from ((each, passed) for each in call.args)
        yield from ((each.value, int(each.arg is None)) for each in call.keywords)


def _looked_at(node: ast.AST) -> tuple[ast.AST | None, int]:
    """The one child, if any, that a node reads without handing it out whole."""
    match node:
        case ast.If(test) | ast.While(test) | ast.Assert(test) | ast.IfExp(test):
            return test, KEPT
        case ast.FormattedValue(value):
            return value, KEPT
        case ast.For(_, value) | ast.comprehension(_, value) | ast.Starred(value):
            return value, 1
        case ast.Assign([ast.Tuple()], value) | ast.AugAssign(_, _, value) | ast.YieldFrom(value):
            return value, 1
    return None, 0
