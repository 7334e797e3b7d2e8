"""Two functions on the same inputs, with one check: that they end alike."""

from __future__ import annotations

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import types
from provekit_lsp.ir.procedure import Procedure
from provekit_lsp.ir.program import Program, Unit
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.source import Node
from provekit_lsp.ir.terms import FALSE, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution import procedures
from provekit_lsp.verifier.execution.evaluation import claims, effects, inlining
from provekit_lsp.verifier.execution.evaluation.executor import Executor
from provekit_lsp.verifier.execution.machine import Catcher, Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE
from provekit_lsp.verifier.execution.operations import numbers, sequences
from provekit_lsp.verifier.execution.semantics import Semantics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.store import Options
from provekit_lsp.verifier.execution.state.values import Case, Value

_RAISES = "raises "
_UNCOMPARED = "a result or an effect that the solver does not compare"


def compared(
    semantics: Semantics, first: tuple[Program, Unit], second: tuple[Program, Unit], *, unroll: bool
) -> Procedure:
    options = Options(unroll=unroll, interruptible=False, allowance=procedures.share(unroll))
    m = Executor(first[0], semantics, first[1], options, FOR_VALUE)
    procedures.enter(m)
    given = [m.state.variables[m.entry.variable(p.name)] for p in m.entry.function.parameters]
    start, outcomes, comparable = m.state.fork(), [], True
    for program, unit in (first, second):
        m.program, m.frame = program, Frame(m.tick(), unit.function, unit, program)
        m.state.heap = start.heap
        for parameter, value in zip(unit.function.parameters, given, strict=False):
            inlining.bind_entry(m, parameter, value)
        for claim in unit.function.requires:
            claims.assume(m, claim.test)
        outcomes.append(_outcome(m))
        function = unit.function
        comparable &= effects.are_private(m, start) and not (
            function.is_generator or function.wrapped
        )
    same = v.pairwise(outcomes[0], outcomes[1], lambda left, right: _same(m, left, right))
    # Loops are cut without a proof that they end, and a dead state compares nothing.
    if not comparable or m.out.loops or m.state.certain is not t.TRUE:
        same = t.and_(same, m.symbol(Sort.BOOL, _UNCOMPARED)) if not unroll else same
    m.frame = m.entry
    check = CheckId(Rule.POSTCONDITION, Node(first[1].ref, first[1].function.site))
    m.ledger.add(m, check, same, ("both end alike", "they differ"))
    m.out.cut = True
    return procedures.finish(m)


def _outcome(m: Machine) -> Value:
    m.catchers.append(Catcher(()))
    result = inlining.run_body(m)
    raised = m.catchers.pop().raised
    failures = [(state, v.of(types.Opaque(_RAISES + name))) for state, name in raised]
    return m.join([*failures, (m.state, result)])


def _same(m: Machine, left: Case, right: Case) -> Term:
    names = [
        case.shape.name if isinstance(case.shape, types.Opaque) else "" for case in (left, right)
    ]
    if any(name.startswith(_RAISES) for name in names):
        return t.boolean(names[0] == names[1] != _RAISES)
    if left.is_scalar and right.is_scalar:
        both_numbers = left.shape in numbers.NUMERIC and right.shape in numbers.NUMERIC
        if both_numbers and (m.traits.one_number_type or left.shape is right.shape):
            both_nan = t.and_(numbers.is_nan(left), numbers.is_nan(right))
            return t.or_(both_nan, numbers.compare("==", left, right))
        return t.eq(left.term, right.term) if left.shape is right.shape else FALSE
    unknown = t.TRUE if m.unroll else m.symbol(Sort.BOOL, _UNCOMPARED)
    if sequences.is_sequence(left) and sequences.is_sequence(right):
        return t.and_(t.eq(m.memory.size(left), m.memory.size(right)), unknown)
    return (
        unknown
        if Basic.ANY in (left.shape, right.shape) or left.is_object == right.is_object
        else FALSE
    )
