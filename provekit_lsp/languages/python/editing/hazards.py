"""When an operation fails, as a test in source text that a guard can make."""

import ast
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass

from provekit_lsp.ir.program import FunctionBinding
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.languages.editing import Failure
from provekit_lsp.languages.python.editing.document import Document
from provekit_lsp.languages.python.frontend.reading.parsing import dotted, parse_expression

_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Eq: ast.NotEq, ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.Is: ast.IsNot, ast.In: ast.NotIn,
}  # fmt: skip
_OPPOSITES |= {after: before for before, after in _OPPOSITES.items()}
_DOMAINS = {
    name: domain
    for names, domain in {
        "sqrt isqrt factorial": ("{0} < 0", "{0} is negative"),
        "log log2 log10": ("{0} <= 0", "{0} is not positive"),
        "acos asin": ("not -1 <= {0} <= 1", "{0} is not between -1 and 1"),
        "chr": ("not 0 <= {0} <= 0x10FFFF", "{0} is not a code point"),
        "randrange": ("{0} <= 0", "{0} is not positive"),
    }.items()
    for name in names.split()
}


@dataclass(frozen=True, slots=True)
class Hazard:
    """`test` and `words` are templates over the `operands`, as in "{0} == 0" and "{0} is 0"."""

    test: str
    words: str
    operands: tuple[ast.expr, ...] = ()


def hazards(document: Document, node: ast.expr | ast.stmt, failure: Failure) -> Iterator[Hazard]:
    match failure.rule:
        case Rule.NULL_DEREFERENCE:
            yield from (Hazard("{0} is None", "{0} is None", (each,)) for each in operands_of(node))
        case Rule.ASSERTION if isinstance(node, ast.Assert):
            yield unless(node.test)
        case Rule.PRECONDITION if isinstance(node, ast.Call):
            if claim := _at_call(document, node, failure.claim):
                yield unless(claim)
        case Rule.UNPACK_MISMATCH:
            yield from _unpacking(node)
        case _ if isinstance(node, ast.Call):
            yield from _of_call(node, failure.rule)
        case _:
            yield from _of_operator(node, failure.rule)


def unless(condition: ast.expr) -> Hazard:
    """The hazard that a condition does not hold."""
    match condition:
        case ast.Compare(ast.Call(ast.Name("len"), [items]), [operator], [ast.Constant(bound)]):
            if (type(operator), bound) in ((ast.Gt, 0), (ast.NotEq, 0), (ast.GtE, 1)):
                name = _literal(ast.unparse(items))
                return Hazard(_literal(negation(items)), f"{name} is empty")
    test = _literal(negation(condition))
    return Hazard(test, test)


def negation(condition: ast.expr) -> str:
    match condition:
        case ast.UnaryOp(ast.Not(), inner):
            return ast.unparse(inner)
        case ast.Compare(left, [operator], others):
            return ast.unparse(ast.Compare(left, [_OPPOSITES[type(operator)]()], others))
    return ast.unparse(ast.UnaryOp(ast.Not(), condition))


def operands_of(node: ast.AST) -> list[ast.expr]:
    """The values that an operation needs to be present, the likeliest first."""
    found: list[ast.expr]
    match node:
        case ast.Attribute(value) | ast.UnaryOp(_, value) | ast.Assign(_, value):
            found = [value]
        case ast.Subscript(value, key):
            found = [value, key, node]
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
            found = [right, left]
        case ast.Compare(left, _, others):
            found = [left, *others]
        case ast.Call(callee, arguments):
            found = [
                *arguments,
                callee.value if isinstance(callee, ast.Attribute) else callee,
                node,
            ]
        case _:
            found = [node] if isinstance(node, ast.expr) else []
    may_be_none = ast.Name | ast.Attribute | ast.Subscript | ast.Call
    return [each for each in found if isinstance(each, may_be_none) and not _is_length(each)]


def _of_operator(node: ast.AST, rule: Rule) -> Iterator[Hazard]:
    match node:
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            if isinstance(operator, ast.LShift | ast.RShift):
                yield Hazard("{0} < 0", "{0} is negative", (right,))
            elif isinstance(operator, ast.Pow):
                yield Hazard("{0} == 0 and {1} < 0", "{0} is 0 and {1} is negative", (left, right))
            else:
                yield _zero(right)
        case ast.Subscript(items, key) if rule is Rule.MISSING_KEY:
            yield Hazard("{1} not in {0}", "{1} is not in {0}", (items, key))
        case ast.Subscript(_, ast.Slice(step=ast.expr() as step)):
            yield _zero(step)
        case ast.Subscript(items, key) if not isinstance(key, ast.Slice):
            yield _out_of_range(items, key)


def _of_call(node: ast.Call, rule: Rule) -> Iterator[Hazard]:
    holder = node.func.value if isinstance(node.func, ast.Attribute) else None
    name = node.func.attr if isinstance(node.func, ast.Attribute) else dotted(node.func)
    match name, node.args:
        case ("divmod" | "fmod", [_, divisor]) | ("range", [_, _, divisor]):
            yield _zero(divisor)
        case "randint", [low, high]:
            yield Hazard("{0} > {1}", "{0} is above {1}", (low, high))
        case "randrange", [low, high]:
            yield Hazard("{0} >= {1}", "{0} is not below {1}", (low, high))
        case _, [value, *_] if name in _DOMAINS:
            yield Hazard(*_DOMAINS[name], (value,))
        case "pop", [key] if holder and rule is not Rule.MISSING_KEY:
            yield _out_of_range(holder, key)
        case "pop" | "remove" | "index" | "rindex", [key] if holder:
            yield Hazard("{1} not in {0}", "{1} is not in {0}", (holder, key))
        case "pop" | "popleft" | "popitem", [] if holder:
            yield _empty(holder)
        case ("reduce", [_, items]) | (_, [items, *_]):
            yield _empty(_source_of(items))


def _source_of(items: ast.expr) -> ast.expr:
    """What a lazy or copied sequence is made from, which is empty just when it is."""
    match items:
        case ast.GeneratorExp(_, [ast.comprehension(_, inner, [])]):
            return _source_of(inner)
        case ast.GeneratorExp(item, clauses):
            return ast.ListComp(item, clauses)
        case ast.Call(ast.Name("iter" | "map" | "reversed" | "sorted" | "enumerate"), [*_, inner]):
            return _source_of(inner)
        case ast.Call(ast.Attribute(inner, "values" | "keys" | "items"), []):
            return inner
    return items


def _unpacking(node: ast.AST) -> Iterator[Hazard]:
    match node:
        case ast.Assign([ast.Tuple(targets) | ast.List(targets)], value):
            if any(isinstance(each, ast.Starred) for each in targets):
                yield Hazard(f"len({{0}}) < {len(targets) - 1}", "{0} is too short", (value,))
            else:
                size = len(targets)
                yield Hazard(f"len({{0}}) != {size}", f"{{0}} does not have {size} items", (value,))


def _zero(divisor: ast.expr) -> Hazard:
    if isinstance(divisor, ast.Call) and _is_length(divisor):
        return _empty(divisor.args[0])
    return Hazard("{0} == 0", "{0} is 0", (divisor,))


def _empty(items: ast.expr) -> Hazard:
    return Hazard("not {0}", "{0} is empty", (items,))


def _out_of_range(items: ast.expr, key: ast.expr) -> Hazard:
    match key:
        case ast.Constant(0) | ast.UnaryOp(ast.USub(), ast.Constant(1)):
            return _empty(items)
        case ast.Constant(int(index)):
            return Hazard(f"len({{0}}) < {index + 1}", "{0} is too short", (items,))
        case ast.UnaryOp(ast.USub(), ast.Constant(int(size))):
            return Hazard(f"len({{0}}) < {size}", "{0} is too short", (items,))
    return Hazard("not -len({0}) <= {1} < len({0})", "{1} is out of range for {0}", (items, key))


def _at_call(document: Document, call: ast.Call, claim: str) -> ast.expr | None:
    """A callee's precondition, with the call's arguments in the place of its parameters."""
    project, condition = document.subject.project, parse_expression(claim)
    binding = project.binding(document.ref.path, dotted(call.func) or "?")
    unit = project.unit(binding.ref) if isinstance(binding, FunctionBinding) else None
    if unit is None or condition is None:
        return None
    names = [each.name for each in unit.function.parameters]
    given = dict(zip(names, call.args, strict=False)) | {
        k.arg: k.value for k in call.keywords if k.arg
    }
    needed = {each.id for each in ast.walk(condition) if isinstance(each, ast.Name)} & {*names}
    return substituted(condition, given) if needed <= given.keys() else None


def substituted(node: ast.expr, values: dict[str, ast.expr]) -> ast.expr:
    class Substitution(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return values.get(node.id, node)

    result: ast.expr = Substitution().visit(deepcopy(node))
    return result


def _is_length(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and dotted(node.func) == "len" and len(node.args) == 1


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
