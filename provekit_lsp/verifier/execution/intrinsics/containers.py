"""Intrinsics on sequences, views, maps and sets."""

from __future__ import annotations

from functools import reduce

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import ONE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.evaluation import comprehensions, loops, names
from provekit_lsp.verifier.execution.intrinsics.table import (
    apply,
    intrinsic,
    on_cases,
    result_of,
    whole,
)
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import maps, numbers, sequences, slices
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.statics import View
from provekit_lsp.verifier.execution.state.values import Case, Value


@on_cases
def _sliced(m: Machine, source: Case, start: Case, stop: Case) -> Value:
    return slices.between(m, source, start.value, stop.value)


@on_cases
def _item_at(m: Machine, source: Case, index: Case) -> Value:
    """The index must be in range."""
    if source.shape is Basic.STR:
        return v.text(theory.substring(source.term, whole(m, index), ONE))
    return sequences.item(m, source, whole(m, index))


@intrinsic
def _append_to(m: Machine, arguments: Arguments) -> Value:
    value = names.storable(m, arguments[1])
    return m.each_case(arguments[0], lambda case: sequences.append(m, case, value))


@on_cases
def _splice_in(m: Machine, target: Case, start: Case, count: Case, added: Case) -> Value:
    sequences.splice(m, target, whole(m, start), whole(m, count), added)
    return v.NONE


@intrinsic
def _listed(m: Machine, arguments: Arguments) -> Value:
    return comprehensions.listed(m, arguments[0]).value


@on_cases
def _as_kind(m: Machine, fresh: Case, kind: Case) -> Value:
    return v.of(types.Sequence(Basic.ANY, kind.term.value), fresh.term)


@on_cases
def _rearranged(m: Machine, source: Case, count: Case) -> Value:
    return sequences.rearranged(m, source, sequences.LIST, whole(m, count), result_of(m)).value


@intrinsic
def _repeated(m: Machine, arguments: Arguments) -> Value:
    value = names.storable(m, arguments[0])
    m.memory.escape(value)
    return m.dispatch(
        arguments[1],
        lambda n: sequences.create(m, sequences.LIST, whole(m, n), lambda _: value).value,
    )


@intrinsic
def _mapped(m: Machine, arguments: Arguments) -> Value:
    """`mapped(items, lambda item, index: ...)`."""
    return _gather(m, arguments, keeps=False)


@intrinsic
def _filtered(m: Machine, arguments: Arguments) -> Value:
    return _gather(m, arguments, keeps=True)


def _gather(m: Machine, arguments: Arguments, keeps: bool) -> Value:
    def body(item: Value, index: Term) -> None:
        emit = m.frame.emit
        assert emit is not None
        result = apply(m, arguments[1], item, v.integer(index))
        if keeps:
            m.branch(m.truth(result), lambda: emit(m.memory.narrow(item)) or v.NONE, lambda: v.NONE)
        elif result:
            emit(result)

    view = loops.view_over(m, arguments[0], arguments.positional[0].expr, NO_SITE)
    return comprehensions.gather(m, view, body, comprehensions.Yield(always=not keeps)).value


@on_cases
def _counting(m: Machine, start: Case, stop: Case, step: Case) -> Value:
    first, last, stride = (whole(m, numbers.from_bool(each)) for each in (start, stop, step))
    span = t.sub(last, first)
    size = t.max_(span if stride is ONE else t.neg(theory.quotient(t.neg(span), stride)), ZERO)

    def item(index: Term) -> Value:
        value = t.add(first, theory.multiply(index, stride))
        if not stride.is_literal:
            rising = t.within(first, value, last)
            m.assume(
                t.ite(t.lt(ZERO, stride), rising, t.and_(t.lt(last, value), t.le(value, first)))
            )
        return v.integer(value)

    def contains(value: Value) -> Term | None:
        number = v.sole(value, Basic.INT)
        return t.within(first, number, last) if number and stride is ONE else None

    return v.of(View(lambda: size, item, one_shot=False, contains=contains))


@intrinsic
def _zipped(m: Machine, arguments: Arguments) -> Value:
    views = [loops.view_over(m, each.value, each.expr, NO_SITE) for each in arguments.positional]

    def size() -> Term:
        return reduce(t.min_, [view.size() for view in views])

    def item(index: Term) -> Value:
        return sequences.display(m, sequences.TUPLE, [view.item(index) for view in views]).value

    return v.of(
        View(size, item, tuple(arguments.values()), finite=all(each.finite for each in views))
    )


@intrinsic
def _numbered(m: Machine, arguments: Arguments) -> Value:
    view = loops.view_over(m, arguments[0], arguments.positional[0].expr, NO_SITE)
    first = v.term_of(arguments[1])

    def item(index: Term) -> Value:
        return sequences.display(
            m, sequences.TUPLE, [v.integer(t.add(first, index)), view.item(index)]
        ).value

    return v.of(View(view.size, item, (arguments[0],), finite=view.finite))


@on_cases
def _backwards(m: Machine, source: Case) -> Value:
    if isinstance(source.shape, types.Set) or getattr(source.shape, "kind", "") == "iterable":
        m.may_throw("TypeError")
    view = sequences.view_of(m, source)
    size = view.size()

    def remaining() -> Term:
        """A list that shrinks on the way ends the loop early."""
        return (
            size
            if view.size() is size
            else sequences.some_size(m, "a list that changes in its loop")
        )

    def item(index: Term) -> Value:
        place = t.sub(t.sub(size, ONE), index)
        m.assume(t.within(ZERO, place, view.size()))
        return view.item(place)

    return v.of(View(remaining, item, (source.value,), finite=view.finite))


@intrinsic
def _while_unchanged(m: Machine, arguments: Arguments) -> Value:
    """`while_unchanged(found, *sources)`: an iterator that reads its sources only when asked."""
    found, *sources = (each.value for each in arguments.positional)
    return v.of(sequences.while_unchanged(m, found[0], sources)) if found else ()


@on_cases
def _all_are(m: Machine, items: Case, kind: Case) -> Value:
    """Whether the types of a list's items show them to be all "text", "numbers" or "ordered"."""
    kinds = _kinds(m, items)
    wanted = kind.term.value
    return v.boolean(t.boolean(kinds <= {wanted} or (wanted == "ordered" and _is_one(kinds))))


def _kinds(m: Machine, items: Case) -> set[object]:
    def kind_of(case: Case, is_nested: bool = False) -> object:
        if isinstance(case.shape, types.Tuple) and not is_nested:
            parts = (sequences.item(m, case, t.integer(at)) for at in range(len(case.shape.items)))
            kinds = [{kind_of(each, is_nested=True) for each in part} for part in parts]
            return tuple(each.pop() for each in kinds) if all(map(_is_one, kinds)) else None
        is_number = case.shape in (Basic.BOOL, *numbers.NUMERIC)
        return "numbers" if is_number else "text" if case.shape is Basic.STR else None

    if m.memory.size(items) is ZERO:
        return set()
    with m.aside():
        index = m.symbol(Sort.INT, "")
        sample = sequences.item(m, items, index)
        del m.quantifiers.indexes[index]
        return {kind_of(case) for case in sample}


def _is_one(kinds: set[object]) -> bool:
    return len(kinds) == 1 and None not in kinds


@on_cases
def _map_view(m: Machine, source: Case, what: Case) -> Value:
    return v.of(sequences.map_view(m, source, what.term.value))


@intrinsic
def _has_key(m: Machine, arguments: Arguments) -> Value:
    key = maps.key_of(m, arguments[1])
    return m.dispatch(arguments[0], lambda case: v.boolean(maps.has(m, case, key)))


@intrinsic
def _entry_at(m: Machine, arguments: Arguments) -> Value:
    key = maps.key_of(m, arguments[1])
    return m.dispatch(arguments[0], lambda case: maps.entry(m, case, key))


@intrinsic
def _store_entry(m: Machine, arguments: Arguments) -> Value:
    key, value = (names.storable(m, arguments[at]) for at in (1, 2))
    return m.each_case(arguments[0], lambda case: maps.store(m, case, key, value))


@intrinsic
def _remove_key(m: Machine, arguments: Arguments) -> Value:
    key = maps.key_of(m, arguments[1])
    return m.each_case(arguments[0], lambda case: maps.remove(m, case, key))


@on_cases
def _clear_map(m: Machine, target: Case) -> Value:
    maps.clear(m, target)
    return v.NONE


@on_cases
def _copy_map(m: Machine, source: Case) -> Value:
    return maps.copy(
        m, source, maps.SET if isinstance(source.shape, types.Set) else maps.DICT
    ).value


@intrinsic
def _set_of(m: Machine, arguments: Arguments) -> Value:
    return comprehensions.distinct(
        m, comprehensions.listed(m, arguments[0], copy=False), pairs=False
    ).value


@intrinsic
def _map_of(m: Machine, arguments: Arguments) -> Value:
    return comprehensions.distinct(
        m, comprehensions.listed(m, arguments[0], copy=False), pairs=True
    ).value
