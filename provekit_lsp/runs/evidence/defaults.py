"""Finds where an optional number, boolean or generic value is defaulted by a test of its truth."""

from collections.abc import Iterator
from dataclasses import dataclass

from provekit_lsp.ir import code, types
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.proofs import CheckResult, Verdict
from provekit_lsp.ir.source import NO_SITE, Site
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.evidence.declared import DeclaredTypes
from provekit_lsp.runs.evidence.locate import operations

_NUMBERS = (Basic.INT, Basic.FLOAT)
_LONGEST_CHAIN = 8
_DIVISIONS = ("/", "//", "%", "/=", "//=", "%=")


@dataclass(frozen=True, slots=True)
class Defaulting:
    """`site` is that of the `or`, or of the test that holds the truth test of `value`."""

    site: Site
    value: code.Expr


def defaultings(program: Program, unit: Unit) -> list[Defaulting]:
    nodes = list(walk(unit.function.body))
    declared = DeclaredTypes(program, unit)
    in_tests = {id(part) for node in nodes for part in _truth_tested(getattr(node, "test", None))}
    return [
        found
        for node in nodes
        if id(node) not in in_tests
        for found in _defaultings_at(node, declared)
        if not _guards_a_divisor(node, found.value, nodes, declared)
        and not _is_used_as_object(found.value, nodes, declared)
    ]


def falsy_default_applies(program: Program, check: CheckResult) -> bool:
    """Whether one of the prover's checks is about a defaulting, or about a test for absence.

    Any other `or` is left out even when proven: in `a or b or c`, a proof about `a` alone would
    seem to vouch for `b`.
    """
    node = check.id.node
    unit = program.unit(node.unit)
    if unit is None:
        return False
    operation = operations(unit.function).get(node.site)
    is_or = isinstance(operation, code.Logical) and operation.name == "or"
    if check.verdict is Verdict.PROVEN and not is_or:
        return True
    sites = {node.site, *(getattr(part, "site", NO_SITE) for part in walk(operation))} - {NO_SITE}
    found = defaultings(program, unit)
    return any(each.site in sites or getattr(each.value, "site", None) in sites for each in found)


def _defaultings_at(node: object, declared: DeclaredTypes) -> Iterator[Defaulting]:
    match node:
        case code.Logical("or", left, right, site):
            value = left.right if isinstance(left, code.Logical) and left.name == "or" else left
            if _is_defaulted_by_or(value, right, declared):
                yield Defaulting(site, value)
        case code.Conditional(test, then, otherwise, site):
            value, present = _without_not(test), otherwise if _is_not(test) else then
            is_kept = _same(present, value)
            if _mentions(present, value) and _may_be_falsy(declared.of(value), flags=is_kept):
                yield Defaulting(site, value)
        case code.Branch(test, then, (), site):
            for value in _absence_tests(test):
                is_replaced = any(
                    isinstance(s, code.Assign) and _same(s.target, value) for s in then
                )
                leaves = len(then) == 1 and isinstance(then[0], code.Return)
                is_input = _is_input(value, declared)
                if (
                    is_input
                    and (is_replaced or leaves)
                    and _may_be_falsy(declared.of(value), flags=is_replaced)
                ):
                    yield Defaulting(site, value)


def _is_defaulted_by_or(value: code.Expr, default: code.Expr, declared: DeclaredTypes) -> bool:
    of = declared.of(value)
    kinds = {_kind(option) for option in types.options(of)}
    if isinstance(default, code.Const) and default.value in (0, ""):
        return False
    if isinstance(
        default, code.Items | code.Entries | code.Closure | code.Operator | code.Template
    ):
        return bool(kinds & set(_NUMBERS)) and types.is_optional(of)
    if _may_be_falsy(of, flags=isinstance(default, code.Const | code.Global)):
        return True
    # Without types, the default shows what kind of value is expected.
    if Basic.ANY not in kinds or not isinstance(default, code.Const):
        return False
    if default.value is None:
        # For an argument, this only gives all that is empty one form.
        return types.is_optional(of) and not _is_input(value, declared)
    is_read = isinstance(value, code.Attribute) or _is_input(value, declared)
    return isinstance(default.value, int | float) and (is_read or types.is_optional(of))


def _may_be_falsy(of: Type, *, flags: bool) -> bool:
    """A boolean counts only with `flags`: elsewhere, testing its truth is what it is for."""
    kinds = {_kind(option) for option in types.options(of)}
    wanted = {*_NUMBERS, Basic.BOOL} if flags else set(_NUMBERS)
    return Basic.GENERIC in kinds or (types.is_optional(of) and bool(kinds & wanted))


def _kind(option: Type) -> Type:
    return option.of if isinstance(option, types.Exactly) else option


def _is_input(value: code.Expr, declared: DeclaredTypes) -> bool:
    """The chain is cut short, since `node = node.next` defines a variable by itself."""
    for _ in range(_LONGEST_CHAIN):
        match declared.definition(value):
            case code.Local(name):
                return name in declared.parameters
            case code.Attribute(target) if not _same(target, code.Local(declared.receiver)):
                value = target
            case _:
                break
    return False


def _guards_a_divisor(
    node: object, value: code.Expr, nodes: list[object], declared: DeclaredTypes
) -> bool:
    holders = [value] + [
        code.Local(name)
        for name, values in declared.values.items()
        if any(v is node for v in values)
    ]
    divisors = (
        n.operands[-1] for n in nodes if isinstance(n, code.Operator) and n.name in _DIVISIONS
    )
    return any(
        any(part is node for part in walk(divisor)) or any(_mentions(divisor, h) for h in holders)
        for divisor in divisors
    )


def _is_used_as_object(value: code.Expr, nodes: list[object], declared: DeclaredTypes) -> bool:
    """A generic value that is taken apart is no number or flag, whatever its type admits."""
    if Basic.GENERIC not in types.options(declared.of(value)):
        return False
    for node in nodes:
        match node:
            case (
                code.Attribute(whole)
                | code.Index(whole)
                | code.Entries(((None, code.Spread(whole)), *_))
                | code.ForEach(iterable=whole)
                | code.Call(code.Attribute(code.Global("Object")), (whole, *_))
            ) if _same(whole, value):
                return True
    return False


def _truth_tested(test: object) -> Iterator[object]:
    yield test
    match test:
        case code.Logical(_, left, right):
            yield from _truth_tested(left)
            yield from _truth_tested(right)
        case code.Operator("not", (operand,)):
            yield from _truth_tested(operand)


def _absence_tests(test: code.Expr) -> Iterator[code.Expr]:
    if isinstance(test, code.Logical) and test.name == "or":
        yield from _absence_tests(test.left)
        yield from _absence_tests(test.right)
    elif _is_not(test):
        yield _without_not(test)


def _is_not(test: code.Expr) -> bool:
    return isinstance(test, code.Operator) and test.name == "not"


def _without_not(test: code.Expr) -> code.Expr:
    return test.operands[0] if isinstance(test, code.Operator) and _is_not(test) else test


def _mentions(expression: code.Expr, value: code.Expr) -> bool:
    return any(_same(part, value) for part in walk(expression))


def _same(first: object, second: object) -> bool:
    path = access_path(first)
    return bool(path) and path == access_path(second)


def access_path(expression: object) -> str:
    """`a.b.c` for a variable or its fields, and otherwise nothing."""
    match expression:
        case code.Local(name):
            return name
        case code.Declared(value):
            return access_path(value)
        case code.Attribute(target, name) | code.Index(target, code.Const(str(name))):
            owner = access_path(target)
            return owner and f"{owner}.{name}"
    return ""
