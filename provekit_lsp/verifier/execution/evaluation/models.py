"""Choose the library model that fits a call."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import Passing
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.terms import Sort
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.evaluation import inlining
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE
from provekit_lsp.verifier.execution.operations import sequences
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments, Matched, match
from provekit_lsp.verifier.execution.state.values import Case, Shape, Value

_MOST_REENTRIES = 2
_STOP_EARLY = ("any", "all", "next", "zip", "iter", "enumerate", "map", "filter", "islice")


def has_model(m: Machine, callee: Shape) -> bool:
    match callee:
        case statics.External(name) | statics.Method(str(name)):
            return bool(m.semantics.library.overloads(name))
    return False


def reads_everything(callee: code.Expr) -> bool:
    name = callee.name if isinstance(callee, code.Global | code.Attribute) else ""
    return name not in _STOP_EARLY


def call(m: Machine, name: str, arguments: Arguments) -> Value | None:
    """None if nothing is known of this call."""
    library = m.semantics.library
    if overloads := library.overloads(f"{name}.new" if arguments.construct else name):
        result = _call_overloads(m, name, overloads, arguments)
        if result is not None:
            return result
    return _call_pure(m, name, arguments)


def call_helper(m: Machine, ref: Ref, arguments: Arguments) -> Value | None:
    unit = m.semantics.library.program.unit(ref)
    matched = unit and match(unit.function.parameters, arguments, m.traits.strict_arity)
    return inlining.call_model(m, unit, arguments, matched) if unit and matched else None


def _call_overloads(
    m: Machine, name: str, overloads: tuple[Unit, ...], arguments: Arguments
) -> Value | None:
    for unit in overloads:
        matched = match(unit.function.parameters, arguments, strict=True)
        if matched is not None and _fits(m, unit.function, matched) and not _recurs(m, unit):
            return inlining.call_model(m, unit, arguments, matched)
    mixed = next((at for at, each in enumerate(arguments.positional) if len(each.value) > 1), None)
    if mixed is None:
        return None
    return m.dispatch(arguments[mixed], lambda case: _retry(m, name, arguments, mixed, case))


def _recurs(m: Machine, unit: Unit) -> bool:
    """A model may call itself to convert its arguments, but some values never come to fit."""
    models = takewhile(lambda frame: frame.is_model, m.frame.callers())
    return sum(frame.function is unit.function for frame in models) >= _MOST_REENTRIES


def _retry(m: Machine, name: str, arguments: Arguments, position: int, case: Case) -> Value:
    positional = list(arguments.positional)
    positional[position] = replace(positional[position], value=case.value)
    narrowed = replace(arguments, positional=tuple(positional))
    result = call(m, name, narrowed)
    if result is None:
        return m.unknown_call(f"the call to `{m.show(arguments.callee)}`", narrowed.values())
    return result


def _call_pure(m: Machine, name: str, arguments: Arguments) -> Value | None:
    given = [case for value in arguments.values() for case in value]
    harmless = (statics.Pattern, statics.External)
    may_run = any(
        isinstance(case.shape, types.Callable)
        or case.shape == sequences.ITERATOR
        or (isinstance(case.shape, v.Static) and not isinstance(case.shape, harmless))
        for case in given
    )
    if may_run or not f"{name}.".startswith(m.semantics.library.pure):
        return None
    m.memory.escape(tuple(given))
    m.may_throw()
    return m.unknown(f"the call to `{m.show(arguments.callee)}`")


def _fits(m: Machine, function: code.Function, matched: Matched) -> bool:
    for parameter in function.parameters:
        wanted = Basic.ANY if parameter.guessed else parameter.type
        if parameter.passing is Passing.REST:
            wanted = wanted.item if isinstance(wanted, types.Sequence) else Basic.ANY
            given = [argument.value for argument in matched.rest]
            if matched.spread and not all(
                conforms(m, case, types.Sequence(wanted, "iterable"))
                for case in matched.spread.value
            ):
                return False
        else:
            given = [matched.named[parameter.name].value] if parameter.name in matched.named else []
        if not all(conforms(m, case, wanted) for value in given for case in value):
            return False
    return True


def conforms(m: Machine, case: Case, wanted: Type) -> bool:
    """Whether a value is sure to have a type. An int is a float only where the language says so."""
    shape = case.shape
    match wanted:
        case Basic.ANY | Basic.GENERIC:
            return True
        case types.Union(options):
            return any(conforms(m, case, option) for option in options)
        case Basic.FLOAT:
            return shape is wanted or (shape is Basic.INT and m.traits.one_number_type)
        case types.Exactly(value):
            expected = m.memory.constant(value)[0]
            return shape is expected.shape and case.term is expected.term
        case types.Sequence(item, kind):
            return _is_sequence_of(m, case, item, kind)
        case types.Map():
            return isinstance(shape, types.Map) and (shape.kind == "object") == (
                wanted.kind == "object"
            )
        case types.Set() | types.Tuple():
            return type(shape) is type(wanted)
        case types.Callable():
            functions = (statics.Closure, statics.ProjectFunction, statics.ProjectClass)
            return isinstance(shape, (*functions, statics.Method, statics.External, types.Callable))
        case types.Instance(cls) if isinstance(shape, types.Instance):
            actual = m.program.class_(shape.cls)
            return actual is not None and cls in (actual.ref, *actual.ancestors)
        case types.Opaque("RegExp" | "re.Pattern") if isinstance(shape, statics.Pattern):
            return True
    return shape == wanted


def _is_sequence_of(m: Machine, case: Case, item: Type, kind: str) -> bool:
    shape = case.shape
    if sequences.is_sequence(case):
        actual = shape.kind if isinstance(shape, types.Sequence) else "tuple"
        fits = kind in ("iterable", "sequence", actual) or not m.traits.immutable_tuples
    else:
        iterable = (types.Sequence, types.Set, types.Map, statics.View)
        fits = kind == "iterable" and (shape is Basic.STR or isinstance(shape, iterable))
    if not fits or item in (Basic.ANY, Basic.GENERIC):
        return fits
    with m.aside(purpose=FOR_VALUE):
        sample = sequences.view_of(m, case).item(m.symbol(Sort.INT, ""))
        return all(conforms(m, each, item) for each in sample)
