"""Calls: evaluate the arguments, and choose between a model, inlining, a summary and ignorance."""

from __future__ import annotations

from dataclasses import replace

from provekit_lsp.ir import code, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.evaluation import (
    claims,
    comprehensions,
    construction,
    expressions,
    inlining,
    models,
    objects,
    summaries,
)
from provekit_lsp.verifier.execution.evaluation.models import Reading
from provekit_lsp.verifier.execution.intrinsics import knowledge
from provekit_lsp.verifier.execution.intrinsics.table import TABLE
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import AS_PROGRAM, FOR_VALUE, Handover
from provekit_lsp.verifier.execution.operations import hazards, sequences
from provekit_lsp.verifier.execution.operations.outside import declared_type
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state.arguments import Argument, Arguments
from provekit_lsp.verifier.execution.state.values import Case, Shape, Value

_LONGEST_SPREAD = 8
_PROMISE = types.Opaque("Promise")


def evaluate_expecting(m: Machine, expr: code.Expr, of: Type | None) -> Value:
    """In a model, `unknown(...)` takes its type from the annotation around it."""
    match expr:
        case code.Call(code.Global("unknown"), given) if m.frame.is_model:
            return knowledge.unknown(m, expr, [m.evaluate(e) for e in given], of)
    return m.evaluate(expr)


def evaluate_exception(m: Machine, expr: code.Expr) -> Value:
    """Making the exception that is about to be raised has no effects worth following."""
    if isinstance(expr, code.Call) and isinstance(expr.callee, code.Global):
        for value in _arguments(m, expr, ()).values():
            m.memory.escape(value)
        binding = m.evaluate(expr.callee)
        if not all(isinstance(c.shape, statics.External | statics.ProjectClass) for c in binding):
            m.memory.havoc(f"the call to `{m.show(expr.callee)}`")
        return ()
    value = m.evaluate(expr)
    if not m.traits.throws_anything and value and all(case.is_scalar for case in value):
        return m.refuse("raises what is not an exception")
    return value


def evaluate_call(m: Machine, node: code.Call, *, awaited: bool = False) -> Value:
    this = None
    if isinstance(node.callee, code.Attribute):
        holder = m.evaluate(node.callee.target)
        callee = objects.attribute(m, node.callee, holder, called=True)
        this = Argument(m.memory.narrow(holder), node.callee.target)
    else:
        callee = m.evaluate(node.callee)
    arguments = replace(_arguments(m, node, callee), this=this, awaited=awaited)
    if any(case.is_absent for case in callee) or not isinstance(node.callee, code.Attribute):
        callee = hazards.present(m, callee, node.callee, node.site, "calls it")
    return m.memory.narrow(call(m, callee, arguments))


def _arguments(m: Machine, node: code.Call, callee: Value) -> Arguments:
    positional: list[Argument] = []
    spread: Argument | None = None
    for index, expr in enumerate(node.arguments):
        if not isinstance(expr, code.Spread):
            positional.append(Argument(_single(m, expr, callee), expr))
            continue
        value = expressions.spread_value(m, expr, node.site)
        later = node.arguments[index + 1 :]
        # Python takes the items of a lone spread after its keywords, and of any other before them.
        may_change = any(isinstance(part, code.Call | code.Suspend) for part in walk(node.keywords))
        is_taken_late = may_change and len(node.arguments) == 1
        if not is_taken_late and (items := _known_items(m, value)) is not None:
            positional += map(Argument, items)
        elif later or (may_change and not is_taken_late):
            tail = comprehensions.listed(m, value)
            expressions.extend(m, tail, later, node.site)
            spread = Argument(tail.value, code.Items("list", (expr, *later)))
            break
        else:
            spread = Argument(value, expr.value)
    keywords, untracked = {}, []
    for name, expr in node.keywords:
        if isinstance(expr, code.Spread):
            untracked.append(m.evaluate(expr.value))
        else:
            keywords[name] = Argument(m.evaluate(expr), expr)
    return Arguments(
        tuple(positional),
        keywords,
        spread,
        tuple(untracked),
        None,
        node.site,
        node.callee,
        node.construct,
    )


def _single(m: Machine, expr: code.Expr, callee: Value) -> Value:
    """A generator expression is only followed when this very call consumes it."""
    if not (callee and isinstance(expr, code.Comprehension) and expr.kind == "generator"):
        return m.evaluate(expr)
    readings = {models.reading_of(m, case.shape) for case in callee}
    if Reading.LATER in readings or (Reading.WHILE_WRITING in readings and _reads_objects(m, expr)):
        return m.evaluate(expr)
    return comprehensions.gathered(m, expr, Reading.PARTLY in readings)


def _reads_objects(m: Machine, generator: code.Comprehension) -> bool:
    """Whether its items may depend on what its consumer has done with the earlier ones."""
    with m.aside(purpose=FOR_VALUE):
        for node in walk(generator.body):
            value: Value = ()
            if isinstance(node, code.Local):
                value = m.state.variables.get(m.frame.variable(node.name), ())
            elif isinstance(node, code.Global):
                value = m.evaluate(node)
            if not all(c.is_scalar or isinstance(c.shape, statics.External) for c in value):
                return True
    return False


def _known_items(m: Machine, value: Value) -> list[Value] | None:
    if len(value) != 1 or not sequences.is_sequence(value[0]):
        return None
    size = m.memory.size(value[0])
    if not size.is_literal or size.value > _LONGEST_SPREAD:
        return None
    return [sequences.item(m, value[0], t.integer(index)) for index in range(size.value)]


def call(m: Machine, callee: Value, arguments: Arguments) -> Value:
    return m.dispatch(callee, lambda case: _call_case(m, case, arguments))


def _call_case(m: Machine, callee: Case, arguments: Arguments) -> Value:
    shape = callee.shape
    result: Value | None = None
    match shape:
        case statics.Intrinsic(name):
            return TABLE[name](m, arguments)
        case statics.External(name):
            result = m.semantics.native(m, name, arguments)
            if result is None:
                result = models.call(m, name, replace(arguments, this=None))
        case statics.Method(str(name), receiver):
            result = m.semantics.native(m, name, arguments.after(receiver))
            if result is None:
                result = models.call(m, name, arguments.after(receiver))
        case statics.OutsideMethod(name, Case(shape=types.Opaque(owner)) as holder):
            result = m.semantics.native(m, f"{owner}.{name}", arguments.after(holder.value))
        case statics.Method(Ref() as ref, receiver):
            return call_unit(m, ref, arguments.after(receiver))
        case statics.ProjectFunction(ref) if not arguments.construct:
            return call_unit(m, ref, arguments)
        case statics.ModelHelper(ref):
            result = models.call_helper(m, ref, arguments)
        case statics.ProjectClass(ref):
            if m.traits.has_undefined and not arguments.construct:
                m.may_throw("TypeError", "calling a class without `new`")
            return construction.construct(m, ref, arguments)
        case statics.BaseView():
            return construction.construct_base(m, shape, arguments)
        case statics.Closure() if not arguments.construct:
            result = inlining.call_closure(m, shape, arguments)
            m.frame.has_coroutine = arguments.awaited and shape.function.is_async
    if result is not None:
        return result
    if callee.is_scalar:
        return m.refuse(f"calls {m.show(arguments.callee)}, which is not a function")
    how = Handover.CALLBACK if isinstance(shape, types.Callable) else Handover.MAYBE
    returns = _declared_result(m, shape, arguments)
    return claims.call_unknown(m, arguments, returns, callee.value, how)


def _declared_result(m: Machine, callee: Shape, arguments: Arguments) -> Type:
    match callee:
        case statics.External(name):
            return declared_type(m, None, name, arguments)
        case statics.OutsideMethod(name, Case(shape=types.Opaque() as holder)):
            return declared_type(m, holder, name, arguments)
    if not isinstance(callee, types.Callable):
        return Basic.ANY
    return _PROMISE if callee.is_async and not arguments.awaited else callee.result


def call_unit(m: Machine, ref: Ref, arguments: Arguments) -> Value:
    unit = m.program.unit(ref)
    if unit is None:
        return claims.call_unknown(m, arguments)
    result = inlining.call_unit(m, unit, arguments)
    m.frame.has_coroutine = arguments.awaited and unit.function.is_async
    checked = result is not None and m.purpose is AS_PROGRAM
    m.out.followed[ref] = checked and m.out.followed.get(ref, True)
    return summaries.call(m, unit, arguments) if result is None else result
