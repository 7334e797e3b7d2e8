"""Guesses a loop's invariants from its function's contracts. The prover keeps those that hold.

A postcondition about every item is tried for one arbitrary item, with the loop's progress in the
place of its end. What is invariant for an arbitrary item is so for each.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provekit_lsp.ir import code
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import LoopCut, Quantity
from provekit_lsp.ir.terms import ZERO, Sort, Term
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.evaluation import names
from provekit_lsp.verifier.execution.intrinsics.table import apply
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import AS_PROGRAM, FOR_VALUE
from provekit_lsp.verifier.execution.operations import folds, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.paths import State, Variable
from provekit_lsp.verifier.execution.state.quantifiers import Skolem

_MOST_CLAIMS = 3
_MOST_SUMS = 3

Moments = tuple[State, State, State]
"""Before a loop, at the head of a round, and after that round."""


def with_claims(m: Machine, cut: LoopCut, moments: Moments, counter: Variable | None) -> LoopCut:
    """To be called in the state that leaves the loop, which learns what is found to hold."""
    is_own = m.frame is m.entry and m.purpose is AS_PROGRAM
    if not is_own or moments[2].dead or not folds.stated_claims(m):
        return cut
    claims = []
    for each in list(_universals(m.entry.function))[:_MOST_CLAIMS]:
        for progress in dict.fromkeys((None, counter)):
            flag, left = m.symbol(Sort.BOOL, ""), m.symbol(Sort.BOOL, "")
            index = m.symbol(Sort.INT, "")
            head = _holds_at(m, each, index, moments[1], progress)
            run = Skolem(index, index.stamp, m.stamp)
            before, after = (_holds_at(m, each, index, moments[at], progress) for at in (0, 2))
            m.quantifiers.for_all(left, run, t.implies(t.and_(left, flag), head))
            m.assume(left)
            claims.append((flag, Quantity(before, head, after)))
    sums = list(_sums(m, moments, counter))[:_MOST_SUMS] if folds.speaks_of_sums(m) else []
    return replace(cut, quantities=(*sums, *cut.quantities), claims=tuple(claims), thorough=True)


def _sums(m: Machine, moments: Moments, counter: Variable | None) -> Iterator[Quantity]:
    """The sum of each list that the loop changes, and of the part of any other that it has seen."""
    lists = (value[0] for value in moments[1].variables.values() if len(value) == 1)
    for case in {it.term: it for it in lists if sequences.is_sequence(it)}.values():
        totals = [folds.total(m, case, None, each.heap) for each in moments]
        if totals[0] is totals[1] and counter:
            counts = (v.term_of(each.variables[counter]) for each in moments)
            totals = [folds.total(m, case, count, moments[1].heap) for count in counts]
        before, head, after = totals
        if before and head and after and before is not head:
            yield Quantity(before, head, after)


Universal = tuple[code.Expr, code.Comprehension | code.Closure]
"""What a claim ranges over, and its test of each item."""


def _universals(function: code.Function) -> Iterator[Universal]:
    for node in walk(tuple(claim.test for claim in function.ensures), into_closures=False):
        match node:
            case code.Call(code.Global("all"), (code.Comprehension(body=(code.Emit(),)) as test,)):
                yield test.iterable, test
            case code.Call(code.Attribute(items, "every"), (code.Closure() as closure,)):
                yield items, closure


def _holds_at(
    m: Machine, claim: Universal, index: Term, state: State, progress: Variable | None
) -> Term:
    iterable, test = claim
    with m.aside(state, FOR_VALUE):
        match m.frame.function.body[-1]:
            case code.Return(code.Local() as result):
                names.assign_local(m, code.RESULT, m.evaluate(result))
        first, items = len(m.state.path), m.evaluate(iterable)
        if not items or any(case.is_absent or case.is_any for case in items):
            return t.FALSE
        view = sequences.joint_view(m, items)
        in_range = t.within(ZERO, index, view.size())
        if progress:
            in_range = t.and_(in_range, t.lt(index, v.term_of(state.variables[progress])))
        start, is_defined = len(m.state.path), t.and_(*m.state.path[first:])
        m.assume(in_range)
        if m.state.dead:
            return t.and_(is_defined, t.not_(in_range))
        item = view.item(index)
        if isinstance(test, code.Closure):
            holds = m.truth(apply(m, m.evaluate(test), item, v.integer(index), items))
        else:
            names.assign_local(m, test.name, item)
            holds = t.and_(*(m.test(it.value) for it in test.body if isinstance(it, code.Emit)))
        return t.and_(is_defined, t.implies(in_range, t.and_(*m.state.path[start:], holds)))
