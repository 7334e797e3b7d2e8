"""A claim with `all` and `any` as a term without a quantifier or a loop, which implies the claim.

"Every item" becomes one arbitrary item, the same wherever that part of the claim is evaluated, so
a loop's invariant and the postcondition speak of the same one. "Some item" becomes one of a few
likely ones. What has no such form is false, which proves nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from provekit_lsp.ir import code
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.program import FunctionBinding, Unit
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import FALSE, TRUE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution.evaluation import claims, names
from provekit_lsp.verifier.execution.evaluation.item_by_item import (
    holds_plain_items,
    is_built_in,
    restated,
)
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE
from provekit_lsp.verifier.execution.operations import sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.values import Value

_DEEPEST = 6
_ITEM = "%item"
_IS_UNIVERSAL = {"all": True, "every": True, "any": False, "some": False}
_SAME = {"==": True, "===": True, "!=": False, "!==": False}


@dataclass(frozen=True, slots=True)
class Quantifier:
    """`names` get an item, its index and the whole. `body` emits the test of one item."""

    is_universal: bool
    names: tuple[str, ...]
    iterable: code.Expr
    body: code.Block


@dataclass(frozen=True, slots=True)
class Skolemizer:
    """`witnesses` gives the indexes to try for "some item", by its depth and the number of items.

    With `limits`, "every item" means those before them, in the order of nested loops. They apply
    where the outer indexes `are_at_limits`. `place` tells one quantifier from another.
    """

    m: Machine
    witnesses: Callable[[int, Term], Sequence[Term]]
    limits: tuple[Term, ...] = ()
    are_at_limits: Term = TRUE
    place: tuple[object, ...] = ()
    searches: int = 0

    def holds(self, expr: code.Expr, truth: bool = True) -> Term:
        """That the claim has this truth, provided that it can be evaluated at all."""
        m = self.m
        if other := restated(m, expr):
            # Until a loop ends, two lists agree only as far as it has come.
            expr = other.right if self.limits and isinstance(other, code.Logical) else other
        if not is_quantified(m, expr):
            return claims.meaning(m, expr if truth else code.Operator("not", (expr,), NO_SITE))
        match expr:
            case code.Operator("not", (inner,)):
                return self.holds(inner, not truth)
            case code.Logical("and" | "or" as name, left, right):
                join = t.and_ if (name == "and") == truth else t.or_
                return join(self.holds(left, truth), self.holds(right, truth))
            case code.Conditional(test, then, otherwise):
                arms = ((True, then), (False, otherwise))
                return t.or_(
                    *(t.and_(self.holds(test, it), self.holds(arm, truth)) for it, arm in arms)
                )
            case code.Operator(name, (left, right)) if name in _SAME and _are_truths(
                m, left, right
            ):
                is_same = _SAME[name] == truth
                cases = (
                    (self.holds(left, it), self.holds(right, it == is_same)) for it in (True, False)
                )
                return t.or_(*(t.and_(*each) for each in cases))
        if found := quantifier_of(m, expr):
            quantifier, is_negated = found
            return self.over(quantifier, truth != is_negated)
        return self._inside(expr, lambda inner, body: inner.holds(body, truth))

    def over(self, quantifier: Quantifier, truth: bool) -> Term:
        is_every = quantifier.is_universal == truth

        def of_item(inner: Skolemizer, body: code.Block) -> Term:
            match body:
                case (code.Emit(test),):
                    return inner.holds(test, truth)
                case (code.Branch(test, then, ()),):
                    join = t.or_ if is_every else t.and_
                    return join(inner.holds(test, not is_every), of_item(inner, then))
                case (code.ForEach(_, name, iterable, rest),):
                    return inner.over(
                        Quantifier(quantifier.is_universal, (name,), iterable, rest), truth
                    )
            return FALSE

        return self._each(quantifier, truth, is_every, of_item)

    def is_defined(self, expr: code.Expr) -> Term:
        """That no operation in the claim fails, at any item."""
        m = self.m
        expr = restated(m, expr) or expr
        if not is_quantified(m, expr):
            return t.or_(self.holds(expr, True), self.holds(expr, False))
        match expr:
            case code.Logical("and" | "or" as name, left, right):
                is_skipped = self.holds(left, name == "or")
                return t.and_(self.is_defined(left), t.or_(is_skipped, self.is_defined(right)))
            case code.Conditional(test, then, otherwise):
                arms = ((False, then), (True, otherwise))
                needed = (t.or_(self.holds(test, it), self.is_defined(arm)) for it, arm in arms)
                return t.and_(self.is_defined(test), *needed)
            case code.Operator(name, operands) if name == "not" or name in _SAME:
                return t.and_(*map(self.is_defined, operands))
            case code.Operator("in" | "not in", (item, _)) | code.Call(
                code.Attribute(_, "includes"), (item,)
            ):
                # The item is evaluated even where the list is empty. To compare it cannot fail.
                return self.is_defined(code.Items("list", (item, item)))
        if found := quantifier_of(m, expr):
            return self._each(found[0], None, True, Skolemizer._is_body_defined)
        return self._inside(expr, Skolemizer.is_defined)

    def _is_body_defined(self, body: code.Block) -> Term:
        match body:
            case (code.Emit(test),):
                return self.is_defined(test)
            case (code.Branch(test, then, ()),):
                rest = t.or_(self.holds(test, False), self._is_body_defined(then))
                return t.and_(self.is_defined(test), rest)
            case (code.ForEach(_, name, iterable, rest),):
                inner = Quantifier(True, (name,), iterable, rest)
                return self._each(inner, None, True, Skolemizer._is_body_defined)
        return FALSE

    def _each(
        self,
        quantifier: Quantifier,
        truth: bool | None,
        is_every: bool,
        of_item: Callable[[Skolemizer, code.Block], Term],
    ) -> Term:
        m, place = self.m, (*self.place, quantifier, truth)
        # One arbitrary item cannot serve for each of several witnesses.
        if (is_every and self.searches) or len(self.place) > 2 * _DEEPEST:
            return FALSE
        limits = self.limits if is_every else ()
        inner = replace(
            self, limits=limits[1:], place=place, searches=self.searches + (not is_every)
        )
        start = len(m.state.path)
        with m.aside(purpose=FOR_VALUE):
            domain = _domain(m, quantifier.iterable)
            if domain is None:
                return FALSE
            low, high, bound = domain
            is_there, found = t.and_(*m.state.path[start:]), []
            for index in (
                [_arbitrary(m, place)] if is_every else self.witnesses(self.searches, high)
            ):
                is_inside = t.within(low, index, high)
                if limits:
                    is_passed = (t.le if limits[1:] else t.lt)(index, limits[0])
                    is_inside = t.and_(is_inside, t.implies(self.are_at_limits, is_passed))
                    is_at = t.and_(self.are_at_limits, t.eq(index, limits[0]))
                    inner = replace(inner, are_at_limits=is_at)
                with m.aside():
                    m.quantifiers.indexes[index] = None
                    for name, value in zip(quantifier.names, bound(index), strict=False):
                        names.assign_local(m, name, value)
                    test = of_item(inner, quantifier.body)
                found.append(t.implies(is_inside, test) if is_every else t.and_(is_inside, test))
        return t.and_(is_there, t.or_(*found))

    def _inside(self, call: code.Expr, of_body: Callable[[Skolemizer, code.Expr], Term]) -> Term:
        """A predicate of the project that is one expression stands for that expression."""
        m, unit = self.m, predicate_of(self.m, call)
        if unit is None or not isinstance(call, code.Call) or len(self.place) > 2 * _DEEPEST:
            return FALSE
        inner, start = replace(self, place=(*self.place, call, None)), len(m.state.path)
        with m.aside(purpose=FOR_VALUE):
            given = [m.evaluate(each) for each in call.arguments]
            is_there = t.and_(*m.state.path[start:])
            parameters = (each.name for each in unit.function.parameters)
            with claims.scope(m, unit.ref, dict(zip(parameters, given, strict=True))):
                needs = (inner.holds(each.test) for each in unit.function.requires)
                return t.and_(is_there, *needs, of_body(inner, _only_expression(unit.function)))


def is_quantified(m: Machine, expr: code.Expr) -> bool:
    if restated(m, expr):
        return True
    match expr:
        case code.Logical(_, left, right):
            return is_quantified(m, left) or is_quantified(m, right)
        case code.Conditional(test, then, otherwise):
            return any(is_quantified(m, each) for each in (test, then, otherwise))
        case code.Operator(name, operands) if name == "not" or name in _SAME:
            return any(is_quantified(m, each) for each in operands)
    return bool(quantifier_of(m, expr) or predicate_of(m, expr))


def quantifier_of(m: Machine, expr: code.Expr) -> tuple[Quantifier, bool] | None:
    """The quantifier that an expression is, and whether it negates that."""
    match expr:
        case code.Call(
            code.Global("all" | "any" as name), (code.Comprehension() as it,), _, ()
        ) if it.kind in ("generator", "list") and is_built_in(m, name):
            return Quantifier(_IS_UNIVERSAL[name], (it.name,), it.iterable, it.body), False
        case code.Call(code.Attribute(items, "every" | "some" as name), (code.Closure(test),)) if (
            m.traits.has_undefined and _is_expression(test)
        ):
            body = (code.Emit(_only_expression(test)),)
            taken = tuple(each.name for each in test.parameters)
            return Quantifier(_IS_UNIVERSAL[name], taken, items, body), False
        case code.Operator("in" | "not in" as name, (item, items)) if not m.traits.has_undefined:
            return _membership(m, item, items, "==", is_negated=name != "in")
        case code.Call(code.Attribute(items, "includes"), (item,)) if m.traits.has_undefined:
            return _membership(m, item, items, "===", is_negated=False)
    return None


def _membership(
    m: Machine, item: code.Expr, items: code.Expr, equal: str, *, is_negated: bool
) -> tuple[Quantifier, bool] | None:
    is_plain = isinstance(item, code.Local | code.Index | code.Const)
    if not (is_plain and isinstance(items, code.Local) and holds_plain_items(m, items)):
        return None
    name = f"{_ITEM} of {items.name}"
    test = code.Operator(equal, (code.Local(name), item), NO_SITE)
    return Quantifier(False, (name,), items, (code.Emit(test),)), is_negated


def predicate_of(m: Machine, expr: code.Expr) -> Unit | None:
    match expr:
        case code.Call(code.Global(name), arguments, _, ()) if not expr.construct:
            binding = m.frame.program.binding(m.frame.unit.ref.path, name)
            unit = m.program.unit(binding.ref) if isinstance(binding, FunctionBinding) else None
            is_plain = unit and _is_expression(unit.function) and not unit.function.ensures
            is_counted = unit and len(arguments) == len(unit.function.parameters)
            if (
                unit
                and is_plain
                and is_counted
                and not any(isinstance(it, code.Spread) for it in arguments)
            ):
                ranges = (
                    getattr(it, "name", "") in _IS_UNIVERSAL for it in walk(unit.function.body)
                )
                return unit if any(ranges) else None
    return None


def _is_expression(function: code.Function) -> bool:
    is_deferred = function.is_async or function.is_generator or function.wrapped or function.stub
    is_plain = all(
        it.passing is not code.Passing.REST and not it.default for it in function.parameters
    )
    match function.body:
        case (code.Return(value),) if value is not None:
            return is_plain and not is_deferred
    return False


def _only_expression(function: code.Function) -> code.Expr:
    (only,) = function.body
    assert isinstance(only, code.Return) and only.value is not None
    return only.value


def _are_truths(m: Machine, *sides: code.Expr) -> bool:
    def is_truth(side: code.Expr) -> bool:
        if quantifier_of(m, side):
            return True
        if is_quantified(m, side):
            return False
        with m.aside(purpose=FOR_VALUE):
            return v.sole(m.evaluate(side), Basic.BOOL) is not None

    return all(map(is_truth, sides))


def _domain(
    m: Machine, iterable: code.Expr
) -> tuple[Term, Term, Callable[[Term], list[Value]]] | None:
    """The bounds of the indexes, and what is bound at each. In a range, an index is the item."""
    match iterable:
        case code.Call(code.Global("range"), (_,) | (_, _), _, ()) if is_built_in(m, "range"):
            ends = [v.sole(m.evaluate(each), Basic.INT) for each in iterable.arguments]
            low, high = [ZERO, *ends][-2:]
            return (low, high, lambda index: [v.integer(index)]) if low and high else None
    items = m.evaluate(iterable)
    if len(items) != 1 or not sequences.is_sequence(items[0]):
        return None
    whole = items[0]
    return (
        ZERO,
        m.memory.size(whole),
        lambda at: [sequences.item(m, whole, at), v.integer(at), items],
    )


def _arbitrary(m: Machine, place: tuple[object, ...]) -> Term:
    known = m.out.arbitrary_items
    return t.free(f"every_{known.setdefault(place, len(known))}", Sort.INT)
