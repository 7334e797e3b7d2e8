"""The numbers and strings that a function's own code suggests as inputs."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from provekit_lsp.ir import code
from provekit_lsp.ir.program import ClassBinding, ConstantBinding, FunctionBinding, Program, Unit
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.search.patterns import matching_strings

T = TypeVar("T")

_MOST_MARKS = 4
_MOST_DEFINITIONS = 12
_MOST_HINTS = 80
_LONGEST_STRING = 60
_SEARCHES = ("startswith", "endswith", "split", "find", "indexof", "includes", "partition")
_PATTERN_SIGNS = ("\\d", "\\w", "\\s", "]+", "]*", "]{", "(?", ".*", ".+", ")?")


@dataclass
class Hints:
    """Ordered by nearness to the entry, and without repeats. `marks` are the entry's own texts."""

    numbers: list[int | float] = field(default_factory=list)
    strings: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    risky: set[Ref] = field(default_factory=set)
    """The functions among those read that have a `while` loop or divide by a variable."""

    def learn(self, values: Iterable[object]) -> None:
        for value in values:
            if isinstance(value, bytes):
                _add(self.strings, value[:_LONGEST_STRING].decode("latin-1"))
            elif isinstance(value, str) and 0 < len(value) <= _LONGEST_STRING:
                _add(self.strings, value)
            elif type(value) is int or (type(value) is float and math.isfinite(value)):
                _add(self.numbers, value)


def _add(known: list[T], value: T) -> None:
    if len(known) < _MOST_HINTS and value not in known:
        known.append(value)


def hints_for(program: Program, unit: Unit) -> Hints:
    """The literals of a unit, and of the nearest constants and functions that it names."""
    hints = Hints(marks=list(dict.fromkeys(marks_in(unit.function)))[:_MOST_MARKS])
    pending: deque[tuple[Ref, object]] = deque([(unit.ref, unit.function)])
    seen = {unit.ref}
    for _ in range(_MOST_DEFINITIONS):
        if not pending:
            break
        owner, definition = pending.popleft()
        nodes = list(walk(definition))
        hints.learn(_literals(nodes))
        if any(map(_is_risky, nodes)):
            hints.risky.add(owner)
        for ref, body in _named(program, unit, owner.path, nodes):
            if ref not in seen and len(seen) < _MOST_DEFINITIONS:
                seen.add(ref)
                if found := body or ((callee := program.unit(ref)) and callee.function):
                    pending.append((ref, found))
    return hints


def _is_risky(node: object) -> bool:
    if isinstance(node, code.Operator) and node.name in ("/", "//"):
        return not isinstance(node.operands[-1], code.Const)
    return isinstance(node, code.Loop) and not node.step


def marks_in(function: code.Function) -> Iterator[str]:
    """The texts that a function compares with or looks for. Scanners do so by character code."""
    for node in walk(function.body):
        operands: tuple[code.Expr, ...] = ()
        if isinstance(node, code.Operator) and node.name in ("==", "!=", "===", "!==", "in"):
            operands = node.operands
        elif isinstance(node, code.Call) and getattr(node.callee, "name", "") == "RegExp":
            yield from ("\\", "(")
        elif isinstance(node, code.Call) and isinstance(node.callee, code.Attribute):
            operands = node.arguments[:1] if node.callee.name.lower() in _SEARCHES else ()
        for value in (each.value for each in operands if isinstance(each, code.Const)):
            if isinstance(value, str) and value:
                yield value
            elif isinstance(value, int) and 32 <= value < 127:
                yield chr(value)


def _literals(nodes: list[object]) -> Iterator[object]:
    messages = {id(part) for node in nodes if isinstance(node, code.Raise) for part in walk(node)}
    for node in nodes:
        match node:
            case code.Regex(pattern):
                yield from matching_strings(pattern, 8)
            case code.Const(str(text)) if any(sign in text for sign in _PATTERN_SIGNS):
                yield from matching_strings(text, 8)
            case code.Global("ZoneInfo") | code.Attribute(_, "ZoneInfo" | "timezone"):
                yield "UTC"
            case code.Const(value) if id(node) not in messages:
                yield value


def _named(
    program: Program, entry: Unit, path: str, nodes: list[object]
) -> Iterator[tuple[Ref, code.Expr | None]]:
    """Constants with their values, and functions."""
    owner = program.class_(entry.owner) if entry.owner else None
    for node in nodes:
        if isinstance(node, code.Attribute) and owner:
            if method := owner.method(node.name):
                yield method, None
            elif constant := dict(owner.constants).get(node.name):
                yield Ref(owner.ref.path, f"{owner.ref.name}.{node.name}"), constant
        elif isinstance(node, code.Global):
            match program.binding(path, node.name):
                case ConstantBinding(ref, value):
                    yield ref, value
                case FunctionBinding(ref):
                    yield ref, None
                case ClassBinding(ref) if (cls := program.class_(ref)) and cls.constructor:
                    yield cls.constructor, None
