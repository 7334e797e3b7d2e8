"""Whether a function's calls of itself come to an end: one measure must fall at all of them."""

from __future__ import annotations

from itertools import permutations

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory
from provekit_lsp.ir.procedure import LoopCut, Measure
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.terms import FALSE, ONE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.evaluation import models
from provekit_lsp.verifier.execution.machine import Machine, RecursiveCall
from provekit_lsp.verifier.execution.obligations import AS_PROGRAM, Hazard
from provekit_lsp.verifier.execution.operations import sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.paths import State

_ENDS = Hazard(Rule.NON_TERMINATION, "calls itself without end", goal="the recursion ends")
_MOST_PARAMETERS = 4


def check(m: Machine) -> bool:
    """The current frame is the callee's. Gives whether the entry's own checks cover the call."""
    frame, caller = m.frame, m.frame.caller
    if m.purpose is not AS_PROGRAM or m.unroll or caller is None or m.on_entry is None:
        return False
    pairs = zip(_measures(m, m.entry, m.on_entry), _measures(m, frame, m.state), strict=True)
    falls = (
        t.and_(t.le(ZERO, was), t.le(t.add(now, ONE), was)) if was and now else FALSE
        for was, now in pairs
    )
    here = t.and_(*m.state.path)
    call = RecursiveCall(
        tuple(t.implies(here, each) for each in falls),
        m.symbol(Sort.BOOL, ""),
        m.symbol(Sort.BOOL, "this recursion"),
    )
    m.recursion.append(call)
    conforms = models.parameters_conform(m)
    with m.aside():
        m.frame, m.state.certain = caller, FALSE
        m.assume(call.cut)
        m.check(call.ends, m.site, _ENDS)
    return conforms


def cuts(m: Machine) -> list[LoopCut]:
    """Each call is a loop's round, whose one measure is any that falls at every call."""
    columns = zip(*(call.falls for call in m.recursion), strict=True)
    everywhere = [falls for column in columns if (falls := t.and_(*column)) is not FALSE]
    found = []
    for call in m.recursion:
        measures = tuple(Measure(m.symbol(Sort.BOOL, ""), falls) for falls in everywhere)
        m.fact(call.ends, t.implies(t.or_(*(each.flag for each in measures)), call.ends))
        found.append(LoopCut(call.cut, (), (), (), (), measures))
    return found


def _measures(m: Machine, frame: Frame, state: State) -> list[Term | None]:
    amounts = [_amount(m, frame, state, each.name) for each in frame.function.parameters]
    known = [at for at, each in enumerate(_kinds(m)) if each][:_MOST_PARAMETERS]
    sizes = [amounts[at] for at in known]
    gaps = (t.sub(a, b) if a and b else None for a, b in permutations(sizes, 2))
    return [*sizes, *gaps]


def _kinds(m: Machine) -> list[bool]:
    assert m.on_entry is not None
    names = (each.name for each in m.entry.function.parameters)
    return [_amount(m, m.entry, m.on_entry, name) is not None for name in names]


def _amount(m: Machine, frame: Frame, state: State, name: str) -> Term | None:
    value = state.variables.get(frame.variable(name), ())
    if (number := v.sole(value, Basic.INT, Basic.FLOAT)) is not None:
        return number
    if (text := v.sole(value, Basic.STR)) is not None:
        return theory.length(text)
    is_sized = len(value) == 1 and sequences.is_sequence(value[0])
    return m.memory.size(value[0], state.heap) if is_sized else None
