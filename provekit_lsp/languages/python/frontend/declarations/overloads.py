"""What a declared function gives for some arguments."""

import ast
from collections import defaultdict

from provekit_lsp.ir import types
from provekit_lsp.ir.program import Use
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Opaque, Type
from provekit_lsp.languages.python.frontend.declarations.reading import Reader
from provekit_lsp.languages.python.frontend.declarations.stubs import Symbol

_HARMLESS = {
    *("overload", "staticmethod", "classmethod", "abstractmethod", "final", "override"),
    *("deprecated", "cache", "lru_cache"),
}
"""The decorators that leave a function's result as it is declared."""
_OPEN = (Basic.ANY, Basic.GENERIC)

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Passed = list[tuple[ast.arg, ast.expr | None, Type]]
"""Each parameter that is given something, with its default and the type of what it is given."""


def result(reader: Reader, symbol: Symbol, use: Use, *, is_bound: bool) -> Type | None:
    """None if None is passed where no overload takes it. `ANY` if those that may fit disagree."""
    functions = [each for each in symbol.definitions if isinstance(each, _Function)]
    if "overload" in symbol.decorators:
        functions = [it for it in functions if "overload" in ast.unparse(it.decorator_list)]  # type: ignore[arg-type]
    elif len(symbol.definitions) != 1:
        return Basic.ANY
    if not functions or symbol.decorators - _HARMLESS:
        return Basic.ANY
    admitting = Reader(reader.stubs, admits=True)
    found, is_refused = [], False
    for function in functions:
        passed = _passed(function.args, use, skipped=int(is_bound))
        if passed is None:
            continue
        fits = [_fit(admitting, symbol.where, *each) for each in passed]
        if False in fits:
            pairs = zip(fits, passed, strict=True)
            is_refused |= any(fit is False and each[2] is Basic.NONE for fit, each in pairs)
            continue
        found.append(_returned(reader, symbol.where, function, passed, use))
        if all(fits) and not use.is_spread:
            break
    if not found:
        return None if is_refused else Basic.ANY
    return found[0] if len(set(found)) == 1 else Basic.ANY


def _passed(signature: ast.arguments, use: Use, skipped: int) -> _Passed | None:
    """None if the arguments do not fit the parameters' number and names."""
    positional = [*signature.posonlyargs, *signature.args]
    defaults = dict(zip(reversed(positional), reversed(signature.defaults), strict=False))
    defaults |= {
        a: d for a, d in zip(signature.kwonlyargs, signature.kw_defaults, strict=True) if d
    }
    left, given = positional[skipped:], []
    for of in use.arguments or ():
        given.append((left.pop(0) if left else signature.vararg, of))
    named = {it.arg: it for it in (*left, *signature.kwonlyargs)}
    given += [(named.pop(name, signature.kwarg), of) for name, of in use.keywords]
    is_short = not use.is_spread and any(each not in defaults for each in named.values())
    if is_short or any(parameter is None for parameter, _ in given):
        return None
    return [(each, defaults.get(each), of) for each, of in given if each]


def _fit(
    reader: Reader, where: Ref, parameter: ast.arg, default: ast.expr | None, given: Type
) -> bool | None:
    """Whether the parameter takes such a value. None where that cannot be told."""
    wanted = types.options(reader.read(where, parameter.annotation))
    if given is Basic.NONE:
        is_default = isinstance(default, ast.Constant) and default.value is None
        return True if is_default or given in wanted else None if set(_OPEN) & {*wanted} else False
    plain = given.of if isinstance(given, types.Exactly) else given
    if Basic.GENERIC in wanted or given in wanted or plain in wanted:
        return given not in _OPEN or None
    is_scalar = all(isinstance(it, types.Exactly) or it in (Basic.STR, Basic.NONE) for it in wanted)
    return False if is_scalar and wanted and isinstance(given, types.Exactly) else None


def _returned(reader: Reader, where: Ref, function: _Function, passed: _Passed, use: Use) -> Type:
    if function.returns is None or isinstance(function, ast.AsyncFunctionDef) != use.is_awaited:
        return Basic.ANY
    bound: dict[str, list[Type]] = defaultdict(list)
    wanted = set(reader.variables_in(where, function.returns)) - reader.variables.keys()
    for parameter, _, given in passed if wanted else ():
        written = parameter.annotation
        for name in wanted.intersection(reader.variables_in(where, written) if written else ()):
            bound[name].append(_bound(reader, where, written, given))
    variables = {name: _settled(bound[name]) for name in wanted}
    inner = Reader(reader.stubs, {**reader.variables, **variables}, reader.own)
    found = inner.read(where, function.returns)
    return Basic.ANY if Basic.ANY in types.options(found) or found is Basic.GENERIC else found


def _bound(reader: Reader, where: Ref, written: ast.expr | None, given: Type) -> Type:
    """What the one type variable in a parameter's annotation stands for."""
    match written:
        case ast.Name(name) if reader.variables_in(where, written):
            is_constrained = name == "AnyStr" or not isinstance(given, Opaque | types.Instance)
            plain = given.of if isinstance(given, types.Exactly) else given
            return Basic.ANY if is_constrained and plain is not Basic.STR else plain
        case ast.Subscript(ast.Name("type" | "Type"), ast.Name()):
            is_class = isinstance(given, Opaque) and given.name == "type" and given.arguments
            return given.arguments[0] if is_class else Basic.ANY  # type: ignore[union-attr]
        case ast.Subscript(_, ast.Name()) if isinstance(given, types.Sequence):
            is_of_items = isinstance(reader.read(where, written), types.Sequence)
            return given.item if is_of_items else Basic.ANY
    return Basic.ANY


def _settled(found: list[Type]) -> Type:
    return found[0] if len(set(found)) == 1 and found[0] is not Basic.ANY else Basic.GENERIC
