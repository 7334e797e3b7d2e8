"""Turn one unit into a `Procedure`: make its inputs, run it, and check what it promises."""

from __future__ import annotations

from dataclasses import replace

from provekit_lsp.ir import code, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.code import Passing, Role
from provekit_lsp.ir.procedure import Input, Obligation, Procedure
from provekit_lsp.ir.program import Class, ClassKind, Program, Unit
from provekit_lsp.ir.proofs import CheckId, Rule, Suggestions
from provekit_lsp.ir.source import Node
from provekit_lsp.ir.terms import FALSE, Sort
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution import contracts, stated_invariants
from provekit_lsp.verifier.execution.evaluation import (
    claims,
    construction,
    effects,
    inlining,
    objects,
    recursion,
)
from provekit_lsp.verifier.execution.evaluation.executor import Executor
from provekit_lsp.verifier.execution.evaluation.loop_claims import implying
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE, Hazard
from provekit_lsp.verifier.execution.operations import hazards
from provekit_lsp.verifier.execution.semantics import Semantics
from provekit_lsp.verifier.execution.state import closures
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Argument, Arguments
from provekit_lsp.verifier.execution.state.fields import KEEPS_TYPE
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.paths import State
from provekit_lsp.verifier.execution.state.store import Derived, Options
from provekit_lsp.verifier.execution.state.values import Value

_NO_SUGGESTIONS = Suggestions()
_SHARE_FOR_UNROLLING, _SHARE_WHEN_UNROLLED = 0.03, 0.08
_SHARE_FOR_A_SUMMARY = 0.1
"""Little is proven of a function that takes more, and every caller would wait for it."""


def execute_unit(
    program: Program,
    semantics: Semantics,
    unit: Unit,
    derived: Derived | None = None,
    suggestions: Suggestions = _NO_SUGGESTIONS,
    *,
    unroll: bool = False,
    odd: bool = False,
) -> Procedure:
    allowance = min(share(unroll), _SHARE_FOR_A_SUMMARY if derived is None else 1.0)
    options = Options(derived, suggestions, unroll, allowance=allowance, odd=odd)
    m = Executor(program, semantics, unit, options)
    function = unit.function
    cls = _receiver_class(m, unit)
    enter(m)
    receiver = m.state.variables[m.entry.variable(function.parameters[0].name)] if cls else ()
    if not function.private:
        _assume_invariants(m, cls)
    for claim in function.requires:
        claims.assume(m, claim.test)
        m.rely_on(claim.text)
    if function.ensures and m.traits.one_number_type:
        _make_whole(m, function)
    m.out.premises = m.state.path
    m.out.stated = tuple(claim.text for claim in function.requires)
    m.on_entry = on_entry = m.state.fork()
    m.entry.branching = closures.set_in_branches(function) if m.traits.unbound_variables else set()
    watch = stated_invariants.Watch(m, receiver[0] if len(receiver) == 1 else None, cls)
    m.on_handover = watch.at_handover
    result = run(m)
    m.on_handover = None
    m.out.pure = effects.are_private(m, on_entry)
    if not m.state.dead:
        _leave(m, watch, on_entry, result)
    _own_up_to_guesses(m, on_entry)
    m.out.loops += recursion.cuts(m)
    return finish(m, None if unroll or odd else contracts.Preconditions(m, on_entry))


def _own_up_to_guesses(m: Machine, on_entry: State) -> None:
    """An operation may need no check only because of a guessed type."""
    if m.out.guesses and not any(each.obligation.guesses for each in m.ledger.pending):
        with m.aside(on_entry):
            m.unchecked(", ".join(m.out.guesses), None, assumed=True)


def share(unroll: bool) -> float:
    return _SHARE_WHEN_UNROLLED if unroll else 1.0


def finish(m: Machine, preconditions: contracts.Preconditions | None = None) -> Procedure:
    is_small = m.is_thrifty(_SHARE_FOR_UNROLLING)
    m.quantifiers.instantiate()
    # A NaN that is tested before it escapes is no fault.
    escapes = t.or_(*m.memory.non_finite_escapes)
    obligations, guards, assumptions = [], dict(m.out.guards), dict(m.out.assumptions)
    for pending in m.ledger.pending:
        each = pending.obligation
        if each.id in m.ledger.silent:
            each = replace(each, certain=t.and_(each.certain, escapes))
        if preconditions and each.goal is not t.TRUE and not _is_beyond_help(each):
            each = replace(each, preconditions=preconditions.propose(pending.need, pending.frame))
        if each.id not in m.ledger.excused:
            obligations.append(each)
    # What the proposed preconditions test or assume is no part of the code.
    m.out.guards, m.out.assumptions = guards, assumptions
    return m.out.freeze(m.entry.unit.ref, obligations, utf16=m.traits.utf16, is_small=is_small)


def _is_beyond_help(obligation: Obligation) -> bool:
    return bool(obligation.hopeless) and (obligation.goal is FALSE or bool(obligation.goal.newest))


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
    return Input(parameter, handle), m.memory.given(handle, of)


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
    with m.evaluating(FOR_VALUE):
        value = construction.construct(m, cls.ref, Arguments(by_position, by_keyword))
    return tuple(made for made, _ in inputs), value


def _assume_invariants(m: Machine, cls: Class | None) -> None:
    function = m.entry.function
    is_new = function.role is Role.CONSTRUCTOR
    for parameter in function.parameters[is_new:]:
        given = m.state.variables[m.entry.variable(parameter.name)]
        stating = objects.class_of(m, given[0]) if len(given) == 1 else None
        if stating is not None and not parameter.guessed and given[0].term not in m.memory.blank:
            stated_invariants.assume(m, given[0], stating)
    if (
        cls is None
        or is_new
        or m.unroll
        or not m.options.derived
        or not any(f.private for f in cls.fields)
    ):
        return
    inferred = m.options.derived.invariants(cls.ref)
    m.out.invariants = tuple(text for text in inferred if not text.startswith(KEEPS_TYPE))
    for text in m.out.invariants:
        if (read := m.program.claim(m.entry.unit.ref, text)) is not None:
            claims.assume(m, read.test)
            m.rely_on("private fields change only in the class's methods")


def run(m: Machine) -> Value:
    frame = m.entry
    m.execute(frame.function.body)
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


def _make_whole(m: Machine, function: code.Function) -> None:
    """A parameter that has to be whole is an integer, which the solver does far better with."""
    required = {part for term in m.state.path for part in t.conjuncts(term)}
    for variable in (m.entry.variable(each.name) for each in function.parameters):
        number = v.sole(m.state.variables.get(variable, ()), Basic.FLOAT)
        if number is not None and t.is_whole(number) in required:
            whole = m.symbol(t.Sort.INT, "")
            m.fact_here(whole, t.eq(whole, number))
            m.state.variables[variable] = v.integer(whole)


def _leave(m: Machine, watch: stated_invariants.Watch, on_entry: State, result: Value) -> None:
    unit, function = m.entry.unit, m.entry.function
    m.memory.escape(result)
    m.state.variables.update(on_entry.variables)
    m.state.variables[m.entry.variable(code.RESULT)] = result
    m.out.exit = m.state.path
    watch.at_return()
    if function.role is Role.CONSTRUCTOR and unit.owner:
        construction.check_inherited_fields(m, unit.owner)
    if function.is_generator:
        for claim in function.ensures:
            m.unchecked(f"what it yields meets {claim.text}", claim.exception)
        return
    here = Node(unit.ref, function.site)
    with claims.remembering(m, on_entry):
        for claim in function.ensures:
            check = CheckId(Rule.POSTCONDITION, Node(unit.ref, claim.site), (), claim.text)
            failure, other = f"breaks its postcondition {claim.text}", implying(m, claim.test)
            claims.check(m, claim, check, failure, implied_by=other)
        for text in m.options.suggestions.ensures:
            if (suggested := m.program.claim(unit.ref, text)) is not None:
                check = CheckId(Rule.SUGGESTED_CLAIM, here, (), text)
                failure, other = f"breaks the suggested claim {text}", implying(m, suggested.test)
                claims.check(m, suggested, check, failure, implied_by=other)
    if not m.unroll and function.role is not Role.MODULE and not function.ensures:
        m.out.postconditions, m.out.postconditions_if = (
            contracts.postconditions(m, result),
            m.state.guesses,
        )
