"""Loop invariants: guess many simple ones, and keep the largest set that is inductive (Houdini)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, permutations
from typing import TypeAlias

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.procedure import LoopCut, Procedure, Quantity
from provekit_lsp.ir.terms import FALSE, ONE, TRUE, ZERO, Sort, Term
from provekit_lsp.prover.solver import Solver, Status

_MOST_NUMBERS = 6
_MOST_TRUTHS = 4

Moment: TypeAlias = Callable[[Quantity], Term]


def infer(solver: Solver, loops: Sequence[LoopCut]) -> None:
    """Define each loop's `invariant` and the flags of its measures, as facts of the solver."""
    alive = [_candidates(loop) for loop in loops]
    order = sorted(range(len(loops)), key=lambda at: loops[at].invariant.stamp)
    changed = True
    while changed:
        changed = False
        for at in order:
            _define(solver, loops, alive)
            loop, before = loops[at], len(alive[at])
            alive[at] = _holding(solver, loop.entry, alive[at], lambda each: each.before)
            while True:
                _define(solver, loops, alive)
                kept = _holding(solver, loop.round, alive[at], lambda each: each.after, once=True)
                if len(kept) == len(alive[at]):
                    break
                alive[at] = kept
            # Only a loop around this one, or inside it, can have leant on what was dropped.
            changed |= len(alive[at]) < before and any(_nested(loop, other) for other in loops)
    _define(solver, loops, alive)
    for loop in loops:
        falling = always_true(solver, loop.round, [measure.falls for measure in loop.measures])
        for measure in loop.measures:
            solver.facts[measure.flag] = [
                measure.flag if measure.falls in falling else t.not_(measure.flag)
            ]


def kept_by_all(
    solver: Solver, methods: Iterable[tuple[Procedure, list[Term], list[Term]]], count: int
) -> list[int]:
    """Which candidates hold after every method, given each one's meaning before and after it.

    The first method is the constructor, which may assume none of them.
    """
    alive, seen = list(range(count)), []

    def narrow(procedure: Procedure, before: list[Term], after: list[Term]) -> list[int]:
        with solver.using(procedure.facts):
            assumed = [before[at] for at in alive] if procedure is not seen[0][0] else []
            kept = always_true(solver, [*assumed, *procedure.exit], [after[at] for at in alive])
        return [at for at in alive if after[at] in kept]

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


def always_true(solver: Solver, path: Sequence[Term], claims: Sequence[Term]) -> list[Term]:
    """Those of the claims that follow from the path."""
    remaining = [
        claim
        for claim in dict.fromkeys(claims)
        if claim is not FALSE or not _is_possible(solver, path)
    ]
    while (kept := _sift(solver, path, remaining)) != remaining:
        remaining = kept
    return remaining


def _is_possible(solver: Solver, path: Sequence[Term]) -> bool:
    return solver.ask(path, deep=False).status is not Status.UNSAT


def _sift(solver: Solver, path: Sequence[Term], claims: list[Term]) -> list[Term]:
    """The claims less some that may fail. If none is taken away, they all hold."""
    open_claims = [claim for claim in claims if claim is not TRUE]
    if not open_claims:
        return claims
    answer = solver.ask([*path, t.not_(t.and_(*open_claims))], wanted=open_claims)
    if answer.status is Status.UNSAT:
        return claims
    kept = [claim for claim in claims if answer.values.get(claim, claim is TRUE) is True]
    if answer.status is Status.SAT and len(kept) < len(claims):
        return kept
    alone = (solver.ask([*path, t.not_(claim)], deep=False) for claim in claims)
    return [claim for claim, each in zip(claims, alone, strict=True) if each.status is Status.UNSAT]


def _holding(
    solver: Solver,
    path: Sequence[Term],
    candidates: list[Quantity],
    moment: Moment,
    once: bool = False,
) -> list[Quantity]:
    if FALSE in path:
        return candidates
    claims = list(dict.fromkeys(moment(each) for each in candidates))
    kept = set(_sift(solver, path, claims) if once else always_true(solver, path, claims))
    return [each for each in candidates if moment(each) in kept]


def _define(solver: Solver, loops: Sequence[LoopCut], alive: list[list[Quantity]]) -> None:
    for loop, candidates in zip(loops, alive, strict=True):
        holds = t.and_(*(each.head for each in candidates))
        solver.facts[loop.invariant] = [t.implies(loop.invariant, holds)]


def _nested(loop: LoopCut, other: LoopCut) -> bool:
    def encloses(outer: LoopCut, inner: LoopCut) -> bool:
        return outer.invariant in inner.entry and inner.invariant.stamp <= max(
            p.newest for p in outer.round
        )

    return loop is not other and (encloses(loop, other) or encloses(other, loop))


def _candidates(loop: LoopCut) -> list[Quantity]:
    """Each candidate is itself a quantity: its truth before the loop, at the head, and after."""
    moments: tuple[Moment, ...] = (lambda q: q.before, lambda q: q.head, lambda q: q.after)
    trios = zip(*(_guesses(loop, moment) for moment in moments), strict=True)
    found = {
        head: Quantity(before, head, after) for before, head, after in trios if before is not FALSE
    }
    return [each for each in found.values() if not each.head.is_literal]


def _guesses(loop: LoopCut, now: Moment) -> Iterator[Term]:
    numbers = [q for q in loop.quantities if q.head.sort is not Sort.BOOL][:_MOST_NUMBERS]
    truths = [q for q in loop.quantities if q.head.sort is Sort.BOOL][:_MOST_TRUTHS]
    for q in numbers:
        for bound in dict.fromkeys((q.before, ZERO, ONE, *loop.bounds)):
            yield t.le(now(q), bound)
            yield t.le(bound, now(q))
        yield t.lt(ZERO, now(q))
        for bound in loop.bounds:
            yield t.lt(now(q), bound)
            # A loop that is never entered leaves the start value, wherever that lies.
            yield t.le(now(q), t.max_(bound, q.before))
    for a, b in permutations(numbers, 2):
        gains = t.sub(now(a), a.before), t.sub(now(b), b.before)
        yield t.le(*gains)
        yield t.le(now(a), now(b))
        yield t.le(now(a), t.add(now(b), ONE))
        yield t.implies(t.lt(ZERO, gains[0]), t.lt(ZERO, gains[1]))
    for a, b in combinations(numbers, 2):
        yield t.eq(t.add(now(a), now(b)), t.add(a.before, b.before))
    for truth in truths:
        yield t.eq(now(truth), truth.before)
        for q in numbers:
            moved = t.lt(q.before, now(q))
            yield t.implies(moved, now(truth))
            yield t.implies(t.ne(now(truth), truth.before), moved)
    for a, b in permutations(truths, 2):
        yield t.implies(now(a), now(b))
