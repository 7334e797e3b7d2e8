"""The sum of a sequence's items, as a term without a loop or a quantifier.

An item is a term in its index. Writes and slices make that term a choice by the index, so the sum
splits along it. What is left is the prefix sum of an unknown sequence: an uninterpreted function
that is 0 at 0 and grows by one item at each step. That defines it on all integers, so no lemma
needs a range.
"""

from __future__ import annotations

from collections.abc import Iterator

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.terms import ONE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import amounts, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.heap import Version
from provekit_lsp.verifier.execution.state.quantifiers import Skolem
from provekit_lsp.verifier.execution.state.values import Case

_MOST_STEPS = 120
_FOLDING = ("sum(", "reduce(")


def stated_claims(m: Machine) -> list[str]:
    """What the entry has to establish. Code without any is spared the work in this module."""
    unit = m.entry.unit
    owner = m.program.class_(unit.owner) if unit.owner else None
    invariants = (claim for _, claim in owner.invariants) if owner else ()
    stated = (claim.text for claim in (*unit.function.ensures, *invariants))
    return [*stated, *m.options.suggestions.ensures]


def speaks_of_sums(m: Machine) -> bool:
    return not m.unroll and any(word in text for text in stated_claims(m) for word in _FOLDING)


def total(
    m: Machine, items: Case, count: Term | None = None, version: Version | None = None
) -> Term | None:
    """The exact sum of the numbers among the first `count` items, if that can be said."""
    size = m.memory.size(items, version) if count is None else count
    index = m.symbol(Sort.INT, "")
    value = sequences.item(m, items, index, version)
    del m.quantifiers.indexes[index]
    body = ZERO
    for case in reversed(value):
        number = case.term if _is_number(case) else ZERO
        is_decimal = case.shape == amounts.DECIMAL
        body = t.ite(case.guard, amounts.facet(m, case) if is_decimal else number, body)
    # A later symbol is one that reading made up, and is no function of the index.
    if body.newest > index.stamp:
        return None
    return _Sum(m, index).of(body, t.max_(size, ZERO))


def _is_number(case: Case) -> bool:
    return case.shape in (Basic.INT, Basic.FLOAT)


def is_inexact(m: Machine, items: Case) -> Term:
    """That adding some item may round, or is no addition of numbers."""

    def is_odd(value: v.Value) -> Term:
        return v.holds(value, lambda case: t.not_(adds_exactly(m, case)))

    return sequences.exists(m, items, is_odd)


def adds_exactly(m: Machine, case: Case) -> Term:
    """With floats, the sums on the way are exact if they are whole and rise to a safe total."""
    if not m.traits.one_number_type:
        return t.boolean(case.shape is Basic.INT)
    return t.and_(t.is_whole(case.term), t.le(ZERO, case.term)) if _is_number(case) else t.FALSE


class _Sum:
    def __init__(self, m: Machine, index: Term) -> None:
        self._m = m
        self._index = index
        self._run = Skolem(index, index.stamp, index.stamp)
        self._steps = 0

    def of(self, body: Term, count: Term) -> Term:
        """Over the indexes from 0 up to `count`, which is not negative."""
        self._steps += 1
        # A sum is multiplied out, so that equal products cancel without nonlinear reasoning.
        if not self._varies(body) and (body.free or body.op != "+" or self._steps >= _MOST_STEPS):
            product = theory.multiply(count, body)
            self._m.fact(product, t.eq(product, theory.multiply(body, count)))
            return product
        if self._steps < _MOST_STEPS and not body.free:
            match body.op, body.args:
                case "+", (left, right):
                    return t.add(self.of(left, count), self.of(right, count))
                case "*", (factor, inner) if factor.is_literal:
                    return t.scale(factor.value, self.of(inner, count))
                case "to_real", (inner,):
                    return t.to_real(self.of(inner, count))
                case "ite", (test, then, otherwise) if not self._varies(test):
                    return t.ite(test, self.of(then, count), self.of(otherwise, count))
            tests = [each for each in _in_order(body) if self._compares_index(each)]
            if tests:
                return self._split(tests[0], body, count)
        return self._prefix(body, count)

    def _compares_index(self, term: Term) -> bool:
        if term.free or term.op not in ("=", "<="):
            return False
        own, other = sorted(term.args, key=self._varies, reverse=True)
        return self._offset(own) is not None and not self._varies(other)

    def _split(self, test: Term, body: Term, count: Term) -> Term:
        then, otherwise = (_replaced(body, {test: truth}) for truth in (t.TRUE, t.FALSE))
        left, right = test.args
        is_on_left = self._varies(left)
        own, other = (left, right) if is_on_left else (right, left)
        edge = t.sub(other, self._offset(own) or ZERO)
        if test.op == "=":
            change = t.sub(self._at(then, edge), self._at(otherwise, edge))
            return t.add(
                self.of(otherwise, count), t.ite(t.within(ZERO, edge, count), change, ZERO)
            )
        first, later = (then, otherwise) if is_on_left else (otherwise, then)
        cut = t.max_(ZERO, t.min_(t.add(edge, ONE) if is_on_left else edge, count))
        return t.add(self.of(first, cut), t.sub(self.of(later, count), self.of(later, cut)))

    def _prefix(self, body: Term, count: Term) -> Term:
        """Two reads of one sequence share a function, wherever each of them starts."""
        fixed: list[Term] = []
        offsets: set[Term] = set()
        stamps = [0]
        shapes: dict[Term, str] = {}

        def shape(term: Term) -> str:
            if term not in shapes:
                if not self._varies(term):
                    fixed.append(term)
                    shapes[term] = f"{len(fixed)}:{term.sort}"
                elif (offset := self._offset(term)) is not None:
                    offsets.add(offset)
                    shapes[term] = "index"
                else:
                    stamps.append(term.stamp if term.free else 0)
                    shapes[term] = digest(term.op, str(term.sort), [*map(shape, term.args)])
            return shapes[term]

        name = f"sum_{digest(shape(body))[:12]}"
        if len(offsets) > 1:
            return t.free(self._m.symbol(Sort.INT, "").op, body.sort, count, stamp=self._m.stamp)
        (start,) = offsets

        def applied(end: Term) -> Term:
            # The stamp makes it a function of an outer loop's round, where the items are.
            return t.free(name, body.sort, *fixed, end, stamp=max(stamps))

        def up_to(end: Term) -> Term:
            before = t.sub(end, ONE)
            step = t.eq(applied(end), t.add(applied(before), self._at(body, t.sub(before, start))))
            self._m.fact(applied(end), t.and_(step, t.eq(applied(ZERO), ZERO)))
            return applied(end)

        self._m.out.reasons[name] = "a sum"
        return t.sub(up_to(t.add(count, start)), up_to(start))

    def _varies(self, term: Term) -> bool:
        return term.newest >= self._index.stamp

    def _offset(self, term: Term) -> Term | None:
        """`c`, if the term is the index plus `c`."""
        if term is self._index:
            return ZERO
        if term.free or term.op != "+" or term.sort is not Sort.INT:
            return None
        own, other = sorted(term.args, key=self._varies, reverse=True)
        inner = None if self._varies(other) else self._offset(own)
        return None if inner is None else t.add(inner, other)

    def _at(self, body: Term, index: Term) -> Term:
        return self._m.quantifiers.instance(self._run, body, index)


def _in_order(root: Term) -> Iterator[Term]:
    """Its parts outside uninterpreted functions, in an order that is the same in every run."""
    seen, pending = {root}, [root]
    while pending:
        yield (term := pending.pop())
        new = [] if term.free else [each for each in term.args if each not in seen]
        seen.update(new)
        pending += reversed(new)


def _replaced(term: Term, done: dict[Term, Term]) -> Term:
    if term not in done:
        parts = () if term.free else tuple(_replaced(each, done) for each in term.args)
        done[term] = t.rebuild(term, parts) if parts else term
    return done[term]
