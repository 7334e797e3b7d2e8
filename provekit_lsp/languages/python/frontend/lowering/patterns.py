"""The patterns of `match`, as tests that bind their captures on the way."""

import ast
from functools import reduce

from provekit_lsp.ir import code
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.languages.python.frontend.lowering.expressions import Expressions, conjunction
from provekit_lsp.languages.python.frontend.lowering.frames import unknown_choice

_MATCH_THEMSELVES = frozenset(
    f"builtins.{name}"
    for name in [
        "bool",
        "bytearray",
        "bytes",
        "dict",
        "float",
        "frozenset",
        "int",
        "list",
        "set",
        "str",
        "tuple",
    ]
)
_PLAIN_CLASSES = ("str", "bytes", "int", "float", "list", "tuple", "dict", "set")


class Patterns:
    def __init__(self, lowering: Expressions) -> None:
        self._lowering = lowering
        self._captures: list[code.Stmt] = []

    def test(self, pattern: ast.pattern, subject: code.Expr) -> code.Expr:
        """Names are bound only once the whole pattern has matched, as in CPython."""
        outer, self._captures = self._captures, []
        with self._lowering.without_sites():
            tests = self._tests(pattern, subject)
        if self._captures:
            tests.append(code.Sequenced(tuple(self._captures), code.Const(True), "the pattern"))
        self._captures = outer
        return conjunction(tests)

    def _tests(self, pattern: ast.pattern, subject: code.Expr) -> list[code.Expr]:
        with self._lowering.draft.nesting:
            match pattern:
                case ast.MatchValue(value):
                    return [_operator("==", subject, self._lowering.expression(value))]
                case ast.MatchSingleton(singleton):
                    return [_operator("is", subject, code.Const(singleton))]
                case ast.MatchAs(inner, name):
                    tests = self._tests(inner, subject) if inner else []
                    self._capture(name, subject)
                    return tests
                case ast.MatchOr(options):
                    return [_either([self.test(each, subject) for each in options])]
                case ast.MatchSequence(items):
                    return self._sequence(items, subject)
                case ast.MatchMapping():
                    return self._mapping(pattern, subject)
                case ast.MatchClass():
                    return self._class(pattern, subject)
            return [unknown_choice("a pattern", subject)]

    def _capture(self, name: str | None, value: code.Expr) -> None:
        if name:
            self._captures.append(code.Assign(self._lowering.variable(name), value))

    def _sequence(self, items: list[ast.pattern], subject: code.Expr) -> list[code.Expr]:
        star = next((i for i, each in enumerate(items) if isinstance(each, ast.MatchStar)), None)
        size = code.Const(len(items) - (star is not None))
        tests = [
            _is_kind(subject, "list", "tuple"),
            _operator("==" if star is None else ">=", _call("len", subject), size),
        ]
        for index, item in enumerate(items):
            after = len(items) - index - 1
            if isinstance(item, ast.MatchStar):
                stop = code.Const(-after) if after else None
                rest = code.Slice(_call("list", subject), code.Const(index), stop, None, NO_SITE)
                self._capture(item.name, rest)
            else:
                key = code.Const(index if star is None or index < star else -after - 1)
                tests += self._tests(item, code.Index(subject, key, NO_SITE))
        return tests

    def _mapping(self, pattern: ast.MatchMapping, subject: code.Expr) -> list[code.Expr]:
        tests = [_is_kind(subject, "dict")]
        keys = self._lowering.expressions(pattern.keys)
        for key, item in zip(keys, pattern.patterns, strict=True):
            tests.append(_operator("in", key, subject))
            tests += self._tests(item, code.Index(subject, key, NO_SITE))
        self._capture(pattern.rest, code.Unknown("the rest of a mapping pattern", (subject,)))
        return tests

    def _class(self, pattern: ast.MatchClass, subject: code.Expr) -> list[code.Expr]:
        lowering = self._lowering
        tests = [_call("isinstance", subject, lowering.expression(pattern.cls))]
        path = lowering.global_path(pattern.cls)
        names = lowering.context.positions(path) if path and pattern.patterns else ()
        for index, item in enumerate(pattern.patterns):
            part: code.Expr = code.Unknown("a positional pattern", (subject,))
            if lowering.external(pattern.cls) in _MATCH_THEMSELVES:
                part = subject
            elif index < len(names):
                part = code.Attribute(subject, names[index], NO_SITE)
            tests += self._tests(item, part)
        for name, item in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
            tests += self._tests(item, code.Attribute(subject, name, NO_SITE))
        return tests


def _is_kind(subject: code.Expr, *classes: str) -> code.Expr:
    """One of these classes, or maybe some other class that is registered as their like."""
    unusual = [
        _operator("is not", subject, code.Const(None)),
        _operator("not", _is_instance(subject, _PLAIN_CLASSES)),
        unknown_choice("a pattern on a value of an unusual class"),
    ]
    return _either([_is_instance(subject, classes), conjunction(unusual)])


def _is_instance(subject: code.Expr, classes: tuple[str, ...]) -> code.Expr:
    options = tuple(code.Global(f"builtins.{name}") for name in classes)
    return _call("isinstance", subject, code.Items("tuple", options))


def _call(builtin: str, *arguments: code.Expr) -> code.Expr:
    return code.Call(code.Global(f"builtins.{builtin}"), arguments, NO_SITE)


def _operator(name: str, *operands: code.Expr) -> code.Expr:
    return code.Operator(name, operands, NO_SITE)


def _either(tests: list[code.Expr]) -> code.Expr:
    return reduce(lambda left, right: code.Logical("or", left, right, NO_SITE), tests)
