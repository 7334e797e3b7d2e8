"""Terms as SMT-LIB text, and the solver's replies as values."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import TypeAlias

from provekit_lsp.ir.terms import Sort, Term

PRELUDE = """\
(define-sort Str () Int)
(declare-datatypes ((Key 0)) ((
  (key.number (key.number.of Real))
  (key.string (key.string.of Int))
  (key.other (key.other.of Int)))))
"""

Expression: TypeAlias = "str | list[Expression]"
Concrete: TypeAlias = "bool | int | Fraction | str | tuple[str, Concrete]"

_TOKEN = re.compile(r'"(?:[^"]|"")*"|\|[^|]*\||[()]|[^\s()"|]+')
_ESCAPE = re.compile(r"\\u\{([0-9a-fA-F]{1,5})\}")


class UnreadableReply(Exception):
    """The solver said something other than what was asked for."""


class Script:
    """Names each term once, in the order of first use, so equal procedures give equal text."""

    def __init__(self) -> None:
        self.strings: dict[str, int] = {"": 0}
        self._names: dict[Term, str] = {}
        self._functions: dict[tuple[str, tuple[Sort, ...]], str] = {}
        self._taken: set[str] = set()
        self._lines: list[str] = []

    def take_definitions(self) -> str:
        """The declarations that the names given since the last call need."""
        text, self._lines = "".join(self._lines), []
        return text

    def names(self, terms: Iterable[Term]) -> list[str]:
        return [self.name(term) for term in terms]

    def name(self, root: Term) -> str:
        names, pending = self._names, [root]
        while pending:
            term = pending[-1]
            missing = [] if term in names else [arg for arg in term.args if arg not in names]
            if missing:
                pending += reversed(missing)
            elif pending.pop() not in names:
                names[term] = self._define(term)
        return names[root]

    def inline(self, term: Term) -> str:
        """A connective over terms that have names already."""
        if term in self._names:
            return self._names[term]
        if term.is_literal:
            return self._literal(term)
        return f"({term.op} {' '.join([self.inline(arg) for arg in term.args])})"

    def _define(self, term: Term) -> str:
        if term.is_literal:
            return self._literal(term)
        operator = self._function(term) if term.free else term.op
        if not term.args:
            return operator
        text = f"({operator} {' '.join([self._names[arg] for arg in term.args])})"
        if len(text) < 48:
            return text
        name = f"t{len(self._names)}"
        self._lines.append(f"(define-fun {name} () {term.sort} {text})\n")
        return name

    def _function(self, term: Term) -> str:
        sorts = (*(arg.sort for arg in term.args), term.sort)
        if (term.op, sorts) not in self._functions:
            name = f"{term.op}!"
            while name in self._taken:
                name += "!"
            self._taken.add(name)
            self._functions[term.op, sorts] = name
            self._lines.append(f"(declare-fun {name} ({' '.join(sorts[:-1])}) {term.sort})\n")
        return self._functions[term.op, sorts]

    def _literal(self, term: Term) -> str:
        value = term.value
        match term.sort:
            case Sort.BOOL:
                return "true" if value else "false"
            case Sort.STR:
                return str(self.strings.setdefault(value, len(self.strings)))
            case Sort.TEXT:
                return (
                    '"'
                    + "".join(
                        c if c.isalnum() and c.isascii() else f"\\u{{{ord(c):x}}}" for c in value
                    )
                    + '"'
                )
            case Sort.INT:
                text = str(abs(value))
            case _:
                text = f"{abs(value.numerator)}.0"
                text = text if value.denominator == 1 else f"(/ {text} {value.denominator}.0)"
        return f"(- {text})" if value < 0 else text


def parse(reply: str) -> list[Expression]:
    stack: list[list[Expression]] = [[]]
    for token in _TOKEN.findall(reply):
        if token == "(":
            stack.append([])
        elif token != ")":
            stack[-1].append(token)
        elif len(stack) > 1:
            done = stack.pop()
            stack[-1].append(done)
        else:
            raise UnreadableReply(reply[:200])
    if len(stack) > 1:
        raise UnreadableReply(reply[:200])
    return stack[0]


def read_values(reply: str, count: int) -> list[Concrete]:
    """The answer to `get-value`."""
    match parse(reply):
        case [list(pairs)] if len(pairs) == count and all(
            isinstance(p, list) and len(p) == 2 for p in pairs
        ):
            try:
                return [_value(pair[1]) for pair in pairs]
            except (
                ValueError,
                TypeError,
                ZeroDivisionError,
                RecursionError,
                OverflowError,
            ) as error:
                raise UnreadableReply(reply[:200]) from error
    raise UnreadableReply(reply[:200])


def _value(expression: Expression) -> Concrete:
    match expression:
        case "true" | "false":
            return expression == "true"
        case str() if expression.startswith('"'):
            return _ESCAPE.sub(
                lambda found: chr(int(found[1], 16)), expression[1:-1].replace('""', '"')
            )
        case str():
            return Fraction(expression.rstrip("?")) if "." in expression else int(expression)
        case ["-", operand]:
            return -_number(operand)
        case ["/", numerator, denominator]:
            return Fraction(_number(numerator), _number(denominator))
        case [str(constructor), operand] if constructor.startswith("key."):
            return constructor, _value(operand)
    raise ValueError(f"not a value: {expression}")


def _number(expression: Expression) -> int | Fraction:
    value = _value(expression)
    if not isinstance(value, int | Fraction):
        raise TypeError(f"not a number: {expression}")
    return value
