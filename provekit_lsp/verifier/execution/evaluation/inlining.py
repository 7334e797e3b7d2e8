"""Run a callee's own code in place of a call. For a small function, that is its best summary."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice

from provekit_lsp.ir import code, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.code import Passing, Role
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.evaluation import (
    claims,
    comprehensions,
    names,
)
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE
from provekit_lsp.verifier.execution.operations import declared, hazards, maps, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments, Matched, match
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.statics import Closure
from provekit_lsp.verifier.execution.state.values import Value

_TINY, _SMALL, _NEIGHBOUR = 45, 100, 300
"""Sizes in nodes. A callee in the same file may be larger, as a helper is judged by its callers."""
_DEEPEST = 3
_SHARE_FOR_TINY, _SHARE_FOR_CALLEES, _SHARE_FOR_CLOSURES = 0.04, 0.012, 0.15
"""Inlining stops once the unit has used this share of its limits."""
TAKES_RECEIVER = (Role.METHOD, Role.CLASS_METHOD, Role.CONSTRUCTOR, Role.GETTER, Role.SETTER)


def call_unit(m: Machine, unit: Unit, arguments: Arguments) -> Value | None:
    """None if the callee is not inlined."""
    function, caller = unit.function, m.frame
    if (
        not _runs_when_called(function, arguments)
        or any(frame.unit.ref == unit.ref and frame.outer is None for frame in caller.callers())
        or not _is_affordable(m, unit)
    ):
        return None
    return _call(m, callee_frame(m, unit, arguments), arguments)


def callee_frame(m: Machine, unit: Unit, arguments: Arguments) -> Frame:
    calls = (*m.frame.calls, m.frame.node(arguments.site))
    return Frame(m.tick(), unit.function, unit, m.program, None, m.frame, calls)


def call_closure(m: Machine, closure: Closure, arguments: Arguments) -> Value | None:
    function = closure.function
    if (
        not (closure.frame.is_model or m.is_thrifty(_SHARE_FOR_CLOSURES))
        or not _runs_when_called(function, arguments)
        or any(frame.function is function for frame in m.frame.callers())
        or _calls_itself(m, closure)
    ):
        return None
    if function.role in TAKES_RECEIVER:
        if arguments.this is None:
            return None
        arguments = arguments.after(arguments.this.value)
    return _call(m, _closure_frame(m, closure, m.frame), arguments)


def _calls_itself(m: Machine, closure: Closure) -> bool:
    if closure.frame.is_model:
        return False
    read = {node.name for node in walk(closure.function) if isinstance(node, code.Local)}
    values = (m.state.variables.get(closure.frame.variable(name), ()) for name in read)
    return any(case.shape is closure for value in values for case in value)


def _closure_frame(m: Machine, closure: Closure, caller: Frame | None) -> Frame:
    home = closure.frame
    place = (home.unit, home.program, home, caller, home.calls, home.stands_for)
    return Frame(m.tick(), closure.function, *place)


def call_model(m: Machine, unit: Unit, arguments: Arguments, matched: Matched) -> Value:
    caller, models = m.frame, m.semantics.library.program
    stands_for = caller.node(arguments.site)
    frame = Frame(m.tick(), unit.function, unit, models, None, caller, caller.calls, stands_for)
    return within(m, frame, lambda: bind(m, matched) and run_body(m))


def run_unprompted(m: Machine, closure: Closure, given: dict[str, Value]) -> None:
    """Check a closure for any call that its types allow."""
    m.frame = frame = _closure_frame(m, closure, None)
    frame.emit = m.memory.escape
    for name, value in given.items():
        names.assign_local(m, name, value)
    for parameter in frame.function.parameters:
        name = parameter.name.partition("#")[0]
        what = "an argument" if name[0] == "%" else f"the argument `{name}`"
        value = m.unknown(f"{what} of a callback", parameter.type)
        bind_entry(m, parameter, value)
    for claim in frame.function.requires:
        claims.assume(m, claim.test)
    run_body(m)


def _runs_when_called(function: code.Function, arguments: Arguments) -> bool:
    deferred = function.is_generator or (function.is_async and not arguments.awaited)
    return not (deferred or function.stub or function.wrapped)


def _is_affordable(m: Machine, unit: Unit) -> bool:
    depth = len(m.frame.calls)
    if depth >= _DEEPEST or not m.is_thrifty(_SHARE_FOR_TINY):
        return False
    nodes = list(islice(walk(unit.function.body), _NEIGHBOUR + 1))
    loops = any(isinstance(node, code.Loop | code.ForEach | code.Comprehension) for node in nodes)
    if len(nodes) <= _TINY and not loops:
        return True
    is_near = unit.ref.path == m.entry.unit.ref.path
    largest = _NEIGHBOUR if is_near and depth == 0 else _SMALL
    may_loop = depth == 0 or (is_near and depth == 1)
    return len(nodes) <= largest and (may_loop or not loops) and m.is_thrifty(_SHARE_FOR_CALLEES)


def _call(m: Machine, frame: Frame, arguments: Arguments) -> Value | None:
    function = frame.function
    matched = match(function.parameters, arguments, m.traits.strict_arity)
    if matched is None:
        return None
    if arguments.this is not None and not m.traits.binds_methods:
        # A plain JavaScript function can still reach its receiver as `this`.
        m.memory.escape(arguments.this.value if _reads_receiver(m, function) else ())

    def run() -> Value:
        bind(m, matched)
        claims.check_preconditions(m, function.requires, arguments)
        return m.memory.declare(run_body(m), function.result)

    return within(m, frame, run)


def _reads_receiver(m: Machine, function: code.Function) -> bool:
    receiver = m.traits.receiver
    return any(isinstance(node, code.Local) and node.name == receiver for node in walk(function))


def within(m: Machine, frame: Frame, run: Callable[[], Value]) -> Value:
    caller, m.frame = m.frame, frame
    result = run()
    m.frame = caller
    if not frame.captured:
        for variable in [key for key in m.state.variables if key[0] == frame.number]:
            del m.state.variables[variable]
    return result


def run_body(m: Machine) -> Value:
    frame = m.frame
    m.execute(frame.function.body)
    return m.join([*frame.returns, (m.state, m.semantics.nothing)])


def bind(m: Machine, matched: Matched, *, is_followed: bool = True) -> Value:
    """Give the current frame its parameters. A body that `is_followed` sees their real values."""
    frame = m.frame
    for parameter in frame.function.parameters:
        given = matched.named.get(parameter.name)
        if parameter.passing is Passing.REST:
            value = _rest(m, matched)
        elif parameter.passing is Passing.KEYWORD_REST:
            entries = [(v.text(t.string(k)), a.value) for k, a in matched.keyword_rest.items()]
            value = maps.display(m, maps.DICT, entries).value
        elif given is None:
            value = m.semantics.nothing if parameter.default is None else _default(m, parameter)
        else:
            value = _or_default(m, parameter, given.value)
        if given is not None and frame.caller is not None:
            frame.definitions[parameter.name] = (given.expr, frame.caller)
        elif parameter.passing is Passing.REST and matched.spread and frame.caller:
            frame.definitions[parameter.name] = (matched.spread.expr, frame.caller)
        if not parameter.guessed and not frame.is_model:
            _check_given(m, parameter, value, is_followed=is_followed)
            value = m.memory.declare(value, parameter.type)
        names.assign_local(m, parameter.name, value)
    return v.NONE


def _check_given(m: Machine, parameter: code.Parameter, value: Value, is_followed: bool) -> None:
    callee = m.frame
    m.frame = callee.caller or callee
    what = f"the argument `{parameter.name.lstrip('%')}` of {callee.function.name}"
    declared.check(m, value, parameter.type, what, contents_only=is_followed)
    if not is_followed:
        declared.check_callable(m, value, parameter.type, what)
    m.frame = callee


def bind_entry(m: Machine, parameter: code.Parameter, value: Value) -> None:
    names.assign_local(m, parameter.name, _or_default(m, parameter, value))
    if parameter.guessed and Basic.ANY not in types.options(parameter.type):
        text = claims.describe_guess(m, code.Local(parameter.name, NO_SITE), parameter.type)
        m.frame.guessed[parameter.name] = text


def _rest(m: Machine, matched: Matched) -> Value:
    shape = sequences.TUPLE if m.traits.immutable_tuples else sequences.LIST
    given = [argument.value for argument in matched.rest]
    if matched.spread is None:
        return sequences.display(m, shape, given).value
    made = sequences.display(m, sequences.LIST, given)
    spread = comprehensions.listed(m, matched.spread.value)
    sequences.splice(m, made, t.integer(len(given)), t.ZERO, spread)
    return v.of(shape, made.term)


def _or_default(m: Machine, parameter: code.Parameter, value: Value) -> Value:
    """In JavaScript, passing undefined asks for the default."""
    if parameter.default is None or not m.traits.has_undefined:
        return value
    rest = tuple(case for case in value if case.shape is not Basic.UNDEFINED)
    return m.branch(
        hazards.is_kind(m, value, Basic.UNDEFINED), lambda: _default(m, parameter), lambda: rest
    )


def _default(m: Machine, parameter: code.Parameter) -> Value:
    """Python makes a default once, when the function is defined, so only constants are known."""
    default = parameter.default
    assert default is not None
    constant = (code.Const, code.Operator, code.Global, code.Attribute)
    if m.traits.early_defaults and not m.frame.is_model:
        value: Value = ()
        if all(isinstance(node, constant) for node in walk(default)):
            with m.aside(purpose=FOR_VALUE):
                value = m.evaluate(default)
        if not value or any(case.term.newest or case.term.args for case in value):
            of = Basic.ANY if parameter.guessed else parameter.type
            return m.unknown(f"the default of `{parameter.name}`", of)
        return value
    return m.evaluate(default)
