"""Finds a value that the code uses, and only afterwards tests for being there.

One of the two is wrong. The author believed that the value can be missing, which is evidence that
no run needs to reach the place for.
"""

import re
from collections.abc import Iterator

from provekit_lsp.ir import code
from provekit_lsp.ir.code import own_parameters
from provekit_lsp.ir.source import NO_SITE, Site
from provekit_lsp.ir.walk import walk

_ABSENT = (code.Const(None), code.Const(code.UNDEFINED))
_Use = code.Attribute | code.Index
_MOST_STATEMENTS_APART = 4
_OF_TEXT = re.compile(
    r"length$|to[A-Z]|trim|split|replace|s(ubstr|lice|tartsWith)|endsWith|in(cludes|dexOf)|match|char"
)
"""Members of strings and numbers, which are falsy while they are there."""


def late_tests(function: code.Function, *, has_empty_objects: bool) -> dict[Site, tuple[str, Site]]:
    """For the site of each such use, the variable and the site of its test.

    Where a language `has_empty_objects`, a test of truth may be one for emptiness.
    """
    found: dict[Site, tuple[str, Site]] = {}
    for block in _blocks(function):
        for at, statement in enumerate(block):
            for name, value in _definitions(statement):
                if isinstance(_bare(value), code.Call | code.Sequenced):
                    found.update(_use_before_test(name, block[at + 1 :], has_empty_objects))
    functions = (node.function for node in walk(function.body) if isinstance(node, code.Closure))
    for each in (function, *functions):
        for parameter in own_parameters(each):
            found.update(_parameter_before_test(parameter.name, each, has_empty_objects))
    return found


def tested_members(function: code.Function) -> Iterator[code.Attribute]:
    """Those whose presence a condition, a default or a `?.` asks about."""
    for node in walk(function.body):
        match node:
            case code.Sequenced(
                (code.Assign(_, code.Attribute() as member),),
                code.Conditional(_, code.Const(code.UNDEFINED)),
            ):
                yield member
            case code.Branch(test) | code.Conditional(test) | code.Logical(_, test):
                yield from _members_in(test)


def _members_in(test: code.Expr) -> Iterator[code.Attribute]:
    match test:
        case code.Operator("not", operands) | code.Operator(
            "==" | "!=" | "===" | "!==", (*operands, code.Const(None | code.UNDEFINED))
        ):
            yield from _members_in(operands[0])
        case code.Logical(_, left, right):
            yield from (*_members_in(left), *_members_in(right))
        case code.Attribute():
            yield test


def _parameter_before_test(
    name: str, function: code.Function, may_be_empty: bool
) -> dict[Site, tuple[str, Site]]:
    """The use may be under any condition, so long as none of them is about the parameter."""
    use: code.Attribute | None = None
    for statement in function.body:
        nodes = list(walk(statement, into_closures=False))
        if isinstance(statement, code.Branch) and _tests_presence(statement.test, name):
            return _telling(name, use, statement, may_be_empty)
        tests = (getattr(it, "test", getattr(it, "left", None)) for it in nodes)
        is_rebound = any(isinstance(it, code.Assign) and _is(it.target, {name}) for it in nodes)
        if is_rebound or any(_is(part, {name}) for test in tests if test for part in walk(test)):
            break
        reads = (it for it in nodes if isinstance(it, code.Attribute) and _is(it.target, {name}))
        use = use or next(reads, None)
    return {}


def _telling(
    name: str, use: _Use | None, test: code.Branch, may_be_empty: bool
) -> dict[Site, tuple[str, Site]]:
    """The use, unless the test may be one for an empty value."""
    is_of_absence = any(each in _ABSENT for each in walk(test.test))
    is_object = (
        isinstance(use, code.Attribute) and not may_be_empty and not _OF_TEXT.match(use.name)
    )
    is_telling = (is_of_absence or is_object) and test.site != NO_SITE
    return {use.site: (name, test.site)} if use and is_telling else {}


def _blocks(function: code.Function) -> Iterator[code.Block]:
    for node in (function, *walk(function.body)):
        for part in ("body", "then", "otherwise"):
            if isinstance(block := getattr(node, part, None), tuple):
                yield block


def _definitions(statement: code.Stmt) -> Iterator[tuple[str, code.Expr]]:
    match statement:
        case code.Assign(code.Local(name), value) if not name.startswith("%"):
            yield name, value


def _bare(value: code.Expr) -> code.Expr:
    return _bare(value.value) if isinstance(value, code.Declared | code.Suspend) else value


def _use_before_test(
    name: str, rest: code.Block, may_be_empty: bool
) -> dict[Site, tuple[str, Site]]:
    names, apart = {name}, 0
    use: _Use | None = None
    for statement in rest:
        if isinstance(statement, code.Branch) and _tests_presence(statement.test, name):
            return _telling(name, use, statement, may_be_empty)
        nodes = list(walk(statement))
        if any(isinstance(it, code.Assign) and _is(it.target, {name}) for it in nodes):
            break
        match statement:
            case code.Assign(code.Local(copy), value) if copy[0] == "%" and _is(value, names):
                names.add(copy)
        use = next(_sure_uses(statement, names), None) if use is None else use
        is_written = not (isinstance(statement, code.Assign) and _reads_temporary(statement))
        apart += use is not None and is_written
        if apart > _MOST_STATEMENTS_APART:
            break
    return {}


def _reads_temporary(statement: code.Assign) -> bool:
    return any(isinstance(it, code.Local) and it.name[0] == "%" for it in walk(statement))


def _is(expression: object, names: set[str]) -> bool:
    if isinstance(expression, code.Sequenced) and not expression.steps:
        expression = expression.value
    return isinstance(expression, code.Local) and expression.name in names


def _sure_uses(node: object, names: set[str]) -> Iterator[_Use]:
    """The reads of a member that happen whenever the statement runs."""
    match node:
        case code.Attribute(target) | code.Index(target) if _is(target, names):
            yield node
        case code.Branch(inner) | code.Logical(_, inner) | code.Conditional(inner):
            yield from _sure_uses(inner, names)
        case code.Assign(_, inner) | code.Evaluate(inner) | code.Attribute(inner):
            yield from _sure_uses(inner, names)
        case code.Suspend(_, inner) | code.Declared(inner) | code.Index(inner):
            yield from _sure_uses(inner, names)
        case code.Call(callee, arguments):
            yield from (site for each in (callee, *arguments) for site in _sure_uses(each, names))
        case code.Operator(_, operands) | code.Template(operands):
            yield from (site for each in operands for site in _sure_uses(each, names))


def _tests_presence(test: code.Expr, name: str) -> bool:
    match test:
        case code.Operator("not", (inner,)) | code.Logical("and" | "or", inner):
            return _tests_presence(inner, name)
        case code.Operator("is" | "is not" | "==" | "!=" | "===" | "!==", (value, other)):
            return _is(value, {name}) and other in _ABSENT
    return _is(test, {name})
