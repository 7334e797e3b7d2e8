"""Whether a `while` loop ends: falling measures for proofs, and recurring states for witnesses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from provekit_lsp.ir import code
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import LoopCut, Measure
from provekit_lsp.ir.terms import FALSE, ZERO, Sort, Term
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.state.paths import State

_MOST_MEASURES = 10
_LEAST_REAL_FALL = Fraction(1, 1024)


def with_measures(m: Machine, cut: LoopCut, guard: Term, start: int) -> LoopCut:
    """Propose the distances between the things that the loop compares.

    A round need not lower the measure if the guard fails after it.
    """
    after = {quantity.head: quantity.after for quantity in cut.quantities}
    after |= {t.not_(h): t.not_(a) for h, a in after.items() if h.sort is Sort.BOOL}
    next_guard = _after_round(guard, after, start)
    last = FALSE if next_guard is None else t.not_(next_guard)
    options = [last]
    for distance in _distances([guard, *cut.round[len(cut.entry) :]], start):
        later = _after_round(distance, after, start)
        if later is not None and len(options) <= _MOST_MEASURES:
            fall = t.ONE if distance.sort is Sort.INT else t.real(_LEAST_REAL_FALL)
            options.append(
                t.or_(last, t.and_(t.le(ZERO, distance), t.le(t.add(later, fall), distance)))
            )
    measures = (Measure(m.symbol(Sort.BOOL, "this loop"), falls) for falls in options)
    return replace(cut, measures=tuple(measures))


def _distances(conditions: list[Term], start: int) -> Iterator[Term]:
    # Where a guard has several limits, as in a merge, any one of them may come closer.
    limits = [part.args[0] for part in t.conjuncts(conditions[0]) if part.op == "not"]
    gaps = [t.sub(*limit.args) for limit in limits if limit.op == "<="]
    if len(gaps) > 1:
        yield reduce(t.add, gaps)
    for condition in conditions:
        for atom in t.subterms([condition]):
            is_number = atom.args and atom.args[0].sort in (Sort.INT, Sort.REAL)
            if atom.op in ("<=", "=") and is_number and atom.newest >= start:
                gap = t.sub(*atom.args)
                yield from (t.abs_(gap),) if atom.op == "=" else (gap, t.neg(gap))


def _after_round(term: Term, after: dict[Term, Term], start: int) -> Term | None:
    """The same function of the quantities, one round later. None if it is no function of them."""
    if term.newest < start:
        return term
    if term in after:
        return after[term]
    if term.is_literal or (term.free and term.stamp >= start):
        return None
    args = [_after_round(arg, after, start) for arg in term.args]
    moved = tuple(arg for arg in args if arg is not None)
    if len(moved) < len(args):
        return None
    after[term] = t.rebuild(term, moved)
    return after[term]


def recurs(m: Machine, loop: code.Loop, head: State) -> Term:
    """That a round has left everything that steers the loop as it was."""
    state = m.state
    if state.heap is not head.heap:
        return FALSE
    steering = _steering(loop) | m.memory.closures.captured_names()
    same = []
    for name, value in state.variables.items():
        before = head.variables.get(name)
        # A variable that is new was set before it was read, so it carries nothing over.
        if before is None or before is value or name[1] not in steering:
            continue
        pairs = [(a, b) for a in before for b in value if a.shape == b.shape and not a.is_any]
        same.append(t.or_(*(t.and_(a.guard, b.guard, t.eq(a.term, b.term)) for a, b in pairs)))
    return t.and_(*same)


def _steering(loop: code.Loop) -> set[str]:
    """Every variable that is read other than to do plain sums into one that does not steer."""
    nodes = list(walk(loop))
    sums = [
        n
        for n in nodes
        if isinstance(n, code.Assign) and isinstance(n.target, code.Local) and _is_sum(n.value)
    ]
    in_sums = {id(part) for each in sums for part in walk(each)}
    found = {n.name for n in nodes if isinstance(n, code.Local) and id(n) not in in_sums}
    for _ in sums:
        for each in sums:
            if isinstance(each.target, code.Local) and each.target.name in found:
                found |= {n.name for n in walk(each.value) if isinstance(n, code.Local)}
    return found


def _is_sum(expr: code.Expr) -> bool:
    return all(
        isinstance(node, code.Local | code.Const)
        or (isinstance(node, code.Operator) and node.name.removesuffix("=") in ("+", "-", "*"))
        for node in walk(expr)
    )
