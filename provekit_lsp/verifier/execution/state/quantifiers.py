"""Facts about every item of a sequence, without quantifiers.

Code is run once for an arbitrary index. An instance of what it found is the same term at another
index, with each unknown that the run made turned into a function of that index.
"""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.terms import Term
from provekit_lsp.verifier.execution.state.store import Store

_MOST_INDEXES = 10
_LAST_INDEXES = 14
_MOST_TERMS = 1000
_MOST_TERMS_OF_FACTS = 2000


@dataclass(frozen=True, slots=True)
class Skolem:
    """A run for the arbitrary `index`, which made the symbols stamped from `start` to `end`."""

    index: Term
    start: int
    end: int


class Quantifiers:
    def __init__(self, m: Store) -> None:
        self.m = m
        self.indexes: dict[Term, None] = {t.ZERO: None}
        self.universals: list[tuple[Term, Skolem, Term, Term]] = []

    def for_all(self, about: Term, run: Skolem, body: Term, unless: Term = t.FALSE) -> None:
        """State that `body` holds at every index. It matters only where `about` appears."""
        self.universals.append((about, run, body, unless))

    def instantiate(self) -> None:
        """Apply each universal fact to the indexes that the code reads at."""
        found, has_contract = [], bool(self.m.entry.function.ensures)
        for about, run, body, unless in self.universals:
            outside = [i for i in self.indexes if not run.start <= i.newest <= run.end]
            nearest = sorted(outside, key=lambda i: abs(i.newest - run.end) if i.newest else 0)
            limit = t.count() + _MOST_TERMS * (1 + has_contract)
            # A postcondition reads last, and may be far from what it is about.
            latest = sorted(outside, key=lambda i: -i.newest)[: _LAST_INDEXES * has_contract]
            for index in dict.fromkeys((*latest, *nearest[:_MOST_INDEXES])):
                if t.count() < limit:
                    found.append((about, t.or_(unless, self.instance(run, body, index))))
        # Added last, or an instance would carry the instances of the loops inside it.
        for about, fact in found:
            self.m.fact(about, fact)

    def instance(self, run: Skolem, term: Term, index: Term) -> Term:
        done = {run.index: index}
        facts: deque[tuple[Term, Term]] = deque()

        def move(term: Term) -> Term:
            if term.newest < run.start:
                return term
            if term not in done:
                args = tuple(move(arg) for arg in term.args)
                if term.free and run.start <= term.stamp <= run.end:
                    moved = t.free(term.op, term.sort, *args, index, stamp=term.stamp)
                else:
                    moved = t.rebuild(term, args)
                done[term] = moved
                facts.extend((moved, fact) for fact in self.m.out.facts.get(term, ()))
            return done[term]

        result, limit = move(term), t.count() + _MOST_TERMS_OF_FACTS
        # Facts lead to the terms of other instances, and so on. Leaving some out is safe.
        while facts and t.count() < limit:
            about, fact = facts.popleft()
            self.m.fact(about, move(fact))
        return result
