"""Turn one unit into a `Procedure`: make its inputs, run it, and check what it promises."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import replace

from provekit_lsp.ir import code, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.code import Passing, Role
from provekit_lsp.ir.procedure import Input, Procedure
from provekit_lsp.ir.program import Class, ClassKind, Program, Unit
from provekit_lsp.ir.proofs import CheckId, Rule, Suggestions
from provekit_lsp.ir.source import Node, Ref
from provekit_lsp.ir.terms import FALSE, Sort
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.builder import (
    claims,
    closures,
    construction,
    contracts,
    effects,
    hazards,
    inlining,
    statements,
)
from provekit_lsp.languages.builder.arguments import Argument, Arguments
from provekit_lsp.languages.builder.fields import KEEPS_TYPE
from provekit_lsp.languages.builder.frames import Frame
from provekit_lsp.languages.builder.machine import Derived, Hazard, Machine
from provekit_lsp.languages.builder.semantics import Semantics
from provekit_lsp.languages.builder.state import State
from provekit_lsp.languages.builder.values import Value

_NO_SUGGESTIONS = Suggestions()
_SHARE_FOR_UNROLLING = 0.03
_SHARE_FOR_A_SUMMARY = 0.1
"""Little is proven of a function that takes more, and every caller would wait for it."""


def passify(
    program: Program,
    semantics: Semantics,
    unit: Unit,
    derived: Derived | None = None,
    suggestions: Suggestions = _NO_SUGGESTIONS,
    *,
    unroll: bool = False,
) -> Procedure:
    m = Machine(program, semantics, unit, derived, suggestions, unroll)
    if derived is None:
        m.allowance = min(m.allowance, _SHARE_FOR_A_SUMMARY)
    function = unit.function
    cls = _receiver_class(m, unit)
    enter(m)
    if cls is not None and function.role is not Role.CONSTRUCTOR:
        _assume_invariants(m, cls)
    for claim in function.requires:
        claims.assume(m, claim.test)
        m.rely_on(claim.text)
    m.out.premises = m.state.path
    on_entry = m.state.fork()
    m.propose = contracts.Needs(m, on_entry).propose
    m.entry.branching = closures.set_in_branches(function) if m.traits.unbound_variables else set()
    result = run(m)
    m.out.pure = effects.are_private(m, on_entry)
    if not m.state.dead:
        _leave(m, cls, on_entry, result)
    return finish(m)


def finish(m: Machine) -> Procedure:
    m.out.is_small = m.is_thrifty(_SHARE_FOR_UNROLLING)
    m.quantifiers.instantiate()
    if m.has_guessed:
        # A check that folds away under a guess would pass for proven.
        m.out.followed.clear()
    # A NaN that is tested before it escapes is no fault.
    escapes = t.or_(*m.memory.non_finite_escapes)
    m.out.obligations = [
        replace(each, certain=t.and_(each.certain, escapes)) if each.id in m.silent else each
        for each in m.out.obligations
        if each.id not in m.excused
    ]
    return m.out


def _receiver_class(m: Machine, unit: Unit) -> Class | None:
    function = unit.function
    if function.role not in inlining.TAKES_RECEIVER or function.role is Role.CLASS_METHOD:
        return None
    return m.program.class_(unit.owner) if unit.owner and function.parameters else None


def enter(m: Machine) -> None:
    """Bind each parameter to an input."""
    function = m.entry.function
    has_receiver = function.role in inlining.TAKES_RECEIVER
    for position, parameter in enumerate(function.parameters):
        is_receiver, of = has_receiver and position == 0, parameter.type
        if is_receiver and function.role is Role.CONSTRUCTOR and isinstance(of, types.Instance):
            value = construction.blank(m, of.cls, exact=m.unroll).value
        else:
            made, value = _input(m, parameter, f"in{position}")
            if not is_receiver:
                m.out.inputs += (made,)
            elif function.role is not Role.CLASS_METHOD:
                m.out.receiver = made
        inlining.bind_entry(m, parameter, value)


def _input(m: Machine, parameter: code.Parameter, name: str) -> tuple[Input, Value]:
    handle, of = t.free(name, Sort.INT), parameter.type
    m.out.reasons[name] = f"the type of `{parameter.name}`" if of is Basic.ANY else ""
    cls = m.program.class_(of.cls) if isinstance(of, types.Instance) else None
    if cls is not None and _needs_constructor(cls):
        # Invented field values prove nothing, so a witness must come through the constructor.
        m.out.cut = True
        if m.unroll and name.count("_") < 2 and (built := _constructed(m, cls, name)):
            return Input(parameter, handle, built[0]), built[1]
    return Input(parameter, handle), m.memory.view(handle, of)


def _needs_constructor(cls: Class) -> bool:
    has_code = cls.kind is ClassKind.PLAIN or cls.constructor or cls.method("__post_init__")
    return bool(has_code) and not cls.abstract and not cls.foreign


def _constructed(m: Machine, cls: Class, name: str) -> tuple[tuple[Input, ...], Value] | None:
    parameters = construction.constructor_parameters(m, cls)
    if parameters is None:
        return None
    taken = [p for p in parameters if p.passing not in (Passing.REST, Passing.KEYWORD_REST)]
    inputs = [_input(m, parameter, f"{name}_{at}") for at, parameter in enumerate(taken)]
    by_keyword = {
        made.parameter.name: Argument(value)
        for made, value in inputs
        if made.parameter.passing is Passing.KEYWORD
    }
    by_position = tuple(
        Argument(value) for made, value in inputs if made.parameter.name not in by_keyword
    )
    m.muted = True
    value = construction.construct(m, cls.ref, Arguments(by_position, by_keyword))
    m.muted = False
    return tuple(made for made, _ in inputs), value


def _assume_invariants(m: Machine, cls: Class) -> None:
    if m.entry.function.private or m.unroll:
        return
    for owner, claim in cls.invariants:
        with _in_class_scope(m, owner):
            claims.assume(m, claim.test)
        m.rely_on(claim.text)
    has_private = any(field.private for field in cls.fields)
    inferred = m.derived.invariants(cls.ref) if m.derived and has_private else ()
    m.out.invariants = tuple(text for text in inferred if not text.startswith(KEEPS_TYPE))
    for text in m.out.invariants:
        if (read := m.program.claim(m.entry.unit.ref, text)) is not None:
            claims.assume(m, read.test)
            m.rely_on("private fields change only in the class's methods, and none is running")


def _in_class_scope(m: Machine, owner: Ref) -> AbstractContextManager[None]:
    """An invariant sees the receiver, and the names of the file that states it."""
    receiver = m.state.variables[m.entry.variable(m.entry.function.parameters[0].name)]
    return claims.scope(m, owner, {m.traits.receiver: receiver})


def run(m: Machine) -> Value:
    frame = m.entry
    statements.execute(m, frame.function.body)
    _check_exhaustive(m, frame)
    return m.join([*frame.returns, (m.state, m.semantics.nothing)])


def _check_exhaustive(m: Machine, frame: Frame) -> None:
    function = frame.function
    declared = types.options(function.result or Basic.ANY)
    lenient = (Basic.ANY, Basic.GENERIC, m.semantics.nothing[0].shape)
    if function.is_generator or function.role is Role.CONSTRUCTOR:
        return
    if not declared or any(option in lenient for option in declared):
        return
    nothing = "undefined" if m.traits.has_undefined else "None"
    failure = f"returns {nothing}, against its declared type"
    hazard = Hazard(Rule.NON_EXHAUSTIVE, failure, goal="every path returns a value")
    m.check(FALSE, function.site, hazard)
    for state, value in frame.returns:
        with m.aside(state):
            is_nullable = Basic.NONE in declared
            absent = (
                hazards.is_kind(m, value, Basic.UNDEFINED)
                if is_nullable
                else hazards.is_absent(m, value)
            )
            goal = t.not_(absent)
            m.check(goal, function.site, hazard, hazards.never_tested(m, value, goal))


def _leave(m: Machine, cls: Class | None, on_entry: State, result: Value) -> None:
    unit, function = m.entry.unit, m.entry.function
    m.memory.escape(result)
    m.state.variables.update(on_entry.variables)
    m.state.variables[m.entry.variable(code.RESULT)] = result
    m.out.exit = m.state.path
    if function.is_generator:
        return
    here = Node(unit.ref, function.site)
    with claims.remembering(m, on_entry):
        for claim in function.ensures:
            check = CheckId(Rule.POSTCONDITION, Node(unit.ref, claim.site), (), claim.text)
            claims.check(m, claim, check, f"breaks its postcondition {claim.text}")
        for text in m.suggestions.ensures:
            if (suggested := m.program.claim(unit.ref, text)) is not None:
                check = CheckId(Rule.SUGGESTED_CLAIM, here, (), text)
                claims.check(m, suggested, check, f"breaks the suggested claim {text}")
    for owner, claim in cls.invariants if cls and not function.private else ():
        with _in_class_scope(m, owner):
            check = CheckId(Rule.INVARIANT, here, (), claim.text)
            claims.check(m, claim, check, f"breaks the invariant {claim.text}")
    if not m.unroll and function.role is not Role.MODULE and not function.ensures:
        m.out.promises, m.out.promised_if = contracts.promises(m, result), m.state.guesses
