"""Choose the library model that fits a call."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from itertools import takewhile

from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import Passing
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.terms import Sort
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.evaluation import inlining
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE
from provekit_lsp.verifier.execution.operations import sequences
from provekit_lsp.verifier.execution.operations.outside import declared_type
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments, Matched, match
from provekit_lsp.verifier.execution.state.values import Case, Shape, Value

_MOST_REENTRIES = 2
_OPTIONS = (Basic.STR, Basic.BOOL)
_ABSENT = (code.Const(None), code.Const(code.UNDEFINED))
_STOP_EARLY = ("any", "all", "next", "zip", "iter", "enumerate", "map", "filter", "islice")
_WRITE_AS_THEY_READ = ("extend", "update")


class Reading(Enum):
    """How a callee reads an iterator that it is given."""

    WHOLLY = auto()
    PARTLY = auto()
    WHILE_WRITING = auto()
    LATER = auto()


def reading_of(m: Machine, callee: Shape) -> Reading:
    match callee:
        case statics.External(name) | statics.Method(str(name)):
            last = name.rpartition(".")[2]
            if m.semantics.library.overloads(name):
                if last in _WRITE_AS_THEY_READ:
                    return Reading.WHILE_WRITING
                return Reading.PARTLY if last in _STOP_EARLY else Reading.WHOLLY
    return Reading.LATER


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
            result = inlining.call_model(m, unit, arguments, matched)
            return m.memory.earn(result) if _may_find_nothing(unit.function) else result
    mixed = next((at for at, each in enumerate(arguments.positional) if len(each.value) > 1), None)
    if mixed is None:
        return None
    return m.dispatch(arguments[mixed], lambda case: _retry(m, name, arguments, mixed, case))


def _may_find_nothing(model: code.Function) -> bool:
    """As `get` or `find` may. A model that merely tests for an absent argument does not count."""
    given = (each.value for each in walk(model.body) if isinstance(each, code.Return))
    arms = [arm for value in given for arm in _arms(value)]
    optional = {each.name for each in model.parameters if each.default in _ABSENT}
    return any(arm in _ABSENT or getattr(arm, "name", None) in optional for arm in arms)


def _arms(value: code.Expr | None) -> Iterator[code.Expr | None]:
    if isinstance(value, code.Conditional):
        yield from (*_arms(value.then), *_arms(value.otherwise))
    else:
        yield value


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
    reason = f"the call to `{m.show(arguments.callee)}`"
    options = (case for each in arguments.keywords.values() for case in each.value)
    is_plain = not arguments.untracked and all(each.shape in _OPTIONS for each in options)
    if not (is_plain and f"{name}.".startswith(m.semantics.library.total)):
        m.may_throw(what=reason, assumed=True)
    else:
        for case in given:
            m.semantics.to_text(m, case)
    return m.outside_value(reason, declared_type(m, None, name, arguments))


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


def parameters_conform(m: Machine) -> bool:
    """Whether the current frame was given values of the types that its function is proven for."""
    frame = m.frame
    return all(
        conforms(m, case, parameter.type)
        or (parameter.type is Basic.FLOAT and case.shape is Basic.INT)
        for parameter in frame.function.parameters
        for case in m.state.variables.get(frame.variable(parameter.name), ())
    )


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
