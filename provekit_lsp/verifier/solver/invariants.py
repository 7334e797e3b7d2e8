"""Invariants: guess many simple ones, and keep the largest set that is inductive (Houdini)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, permutations
from typing import TypeAlias

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import LoopCut, Procedure, Quantity
from provekit_lsp.ir.terms import FALSE, ONE, TRUE, ZERO, Sort, Term
from provekit_lsp.verifier.solver.solver import Solver, Status

_MOST_NUMBERS = 4
_MOST_TRUTHS = 3

Moment: TypeAlias = Callable[[Quantity], Term]


def infer(solver: Solver, loops: Sequence[LoopCut]) -> None:
    """Define each loop's `invariant` and the flags of its measures, as facts of the solver."""
    loops = sorted(loops, key=lambda loop: loop.invariant.stamp)
    alive = {loop.invariant: _candidates(loop) for loop in loops}
    for loop in loops:
        _define(solver, loop, alive[loop.invariant])
    pending = list(loops)
    while pending:
        loop = pending.pop(0)
        before = alive[loop.invariant]
        kept = _inductive(solver, loop, before) if before else []
        alive[loop.invariant] = kept
        _define(solver, loop, kept)
        if len(kept) < len(before):
            pending += [
                each
                for each in loops
                if _leans_on(each, loop) and not any(each is p for p in pending)
            ]
    for loop in loops:
        falling = always_true(solver, loop.round, [measure.falls for measure in loop.measures])
        for measure in loop.measures:
            flag = measure.flag
            solver.facts[flag] = [flag if measure.falls in falling else t.not_(flag)]


def always_true(solver: Solver, path: Sequence[Term], claims: Sequence[Term]) -> list[Term]:
    """Those of the claims that follow from the path, by the shallow lemmas."""
    if FALSE in path:
        return list(claims)
    same = [Quantity(claim, TRUE, claim) for claim in dict.fromkeys(claims) if claim is not FALSE]
    return [each.after for each in _sift(solver, path, same)]


def kept_by_all(
    solver: Solver, methods: Iterable[tuple[Procedure, list[Term], list[Term]]], count: int
) -> list[int]:
    """Which candidates hold after every method, given each one's meaning before and after it.

    The first method is the constructor, which may assume none of them.
    """
    alive = list(range(count))
    seen: list[tuple[Procedure, list[Term], list[Term]]] = []

    def narrow(procedure: Procedure, before: list[Term], after: list[Term]) -> list[int]:
        with solver.using(procedure.facts):
            assumed = [before[at] for at in alive] if procedure is not seen[0][0] else []
            changed = [after[at] for at in alive if after[at] not in assumed]
            kept = always_true(solver, [*assumed, *procedure.exit], changed)
        return [at for at in alive if after[at] in kept or after[at] in assumed]

    for method in methods:
        seen.append(method)
        if not (alive := narrow(*method)):
            return []
    while True:
        previous = len(alive)
        for method in seen[1:]:
            alive = narrow(*method)
        if len(alive) == previous:
            return alive


def _sift(solver: Solver, path: Sequence[Term], candidates: list[Quantity]) -> list[Quantity]:
    """The largest set that holds `after`, given the path and that it holds at the `head`."""
    if all(each.after is TRUE or each.after is each.head for each in candidates):
        return candidates
    about = [term for each in candidates for term in (each.head, each.after)]
    with solver.session(path, about) as ask:
        while claims := [each.after for each in candidates if each.after is not TRUE]:
            assumed = t.and_(*(each.head for each in candidates))
            answer = ask(t.and_(assumed, t.not_(t.and_(*claims))), list(dict.fromkeys(claims)))
            if answer.status is Status.UNSAT:
                break
            kept = [
                each for each in candidates if answer.values.get(each.after, each.after is TRUE)
            ]
            if len(kept) == len(candidates):
                return []
            candidates = kept
    return candidates


def _inductive(solver: Solver, loop: LoopCut, candidates: list[Quantity]) -> list[Quantity]:
    initially = set(always_true(solver, loop.entry, [each.before for each in candidates]))
    candidates = [each for each in candidates if each.before in initially]
    _define(solver, loop, [])
    return candidates if FALSE in loop.round else _sift(solver, loop.round, candidates)


def _define(solver: Solver, loop: LoopCut, candidates: list[Quantity]) -> None:
    holds = t.and_(*(each.head for each in candidates))
    solver.facts[loop.invariant] = [t.implies(loop.invariant, holds)]


def _leans_on(loop: LoopCut, other: LoopCut) -> bool:
    """Whether a loop's paths may hold the other's invariant."""
    return loop is not other and any(part.newest >= other.invariant.stamp for part in loop.round)


def _candidates(loop: LoopCut) -> list[Quantity]:
    """Each candidate is itself a quantity: its truth before the loop, at the head, and after."""
    moments: tuple[Moment, ...] = (lambda q: q.before, lambda q: q.head, lambda q: q.after)
    trios = zip(*(_guesses(loop, moment) for moment in moments), strict=True)
    found = {
        now: Quantity(before, now, after) for before, now, after in trios if before is not FALSE
    }
    found |= {claim.head: claim for claim in loop.claims if claim.before is not FALSE}
    return [each for each in found.values() if not each.head.is_literal]


def _guesses(loop: LoopCut, now: Moment) -> Iterator[Term]:
    numbers = [q for q in loop.quantities if q.head.sort is not Sort.BOOL]
    numbers = numbers[: _MOST_NUMBERS + 2 * loop.thorough]
    truths = [q for q in loop.quantities if q.head.sort is Sort.BOOL][:_MOST_TRUTHS]
    for q in numbers:
        for bound in dict.fromkeys((q.before, ZERO, ONE, *loop.bounds)):
            yield t.le(now(q), bound)
            yield t.le(bound, now(q))
        yield t.lt(ZERO, now(q))
        for bound in loop.bounds:
            yield t.lt(now(q), bound)
    for a, b in permutations(numbers, 2):
        gains = t.sub(now(a), a.before), t.sub(now(b), b.before)
        yield t.le(*gains)
        yield t.le(now(a), now(b))
        yield t.le(now(a), t.add(now(b), ONE))
        yield t.implies(t.lt(ZERO, gains[0]), t.lt(ZERO, gains[1]))
    for a, b in combinations(numbers, 2):
        yield t.eq(t.add(now(a), now(b)), t.add(a.before, b.before))
    for whole in numbers if loop.thorough else ():
        for a, b in combinations([q for q in numbers if q is not whole], 2):
            gain, first, second = (t.sub(now(q), q.before) for q in (whole, a, b))
            yield t.eq(gain, t.add(first, second))
    for truth in truths:
        yield t.eq(now(truth), truth.before)
        for q in numbers:
            moved = t.lt(q.before, now(q))
            yield t.implies(moved, now(truth))
            yield t.implies(t.ne(now(truth), truth.before), moved)
    for a, b in permutations(truths, 2):
        yield t.implies(now(a), now(b))
