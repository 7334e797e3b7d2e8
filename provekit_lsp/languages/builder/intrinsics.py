"""The few operations that library models are written with. docs/architecture.md lists them."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import FALSE, ONE, ZERO, Sort, Term
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.builder import (
    calls,
    comprehensions,
    hazards,
    loops,
    maps,
    names,
    numbers,
    patterns,
    sequences,
    slices,
)
from provekit_lsp.languages.builder import values as v
from provekit_lsp.languages.builder.arguments import Argument, Arguments
from provekit_lsp.languages.builder.machine import Hazard
from provekit_lsp.languages.builder.quantifiers import Generic
from provekit_lsp.languages.builder.statics import Pattern, View
from provekit_lsp.languages.builder.values import Case, Value

if TYPE_CHECKING:
    from provekit_lsp.languages.builder.machine import Machine

    Intrinsic = Callable[[Machine, Arguments], Value]

TABLE: dict[str, Intrinsic] = {}


def _intrinsic(function: Intrinsic) -> Intrinsic:
    TABLE[function.__name__.lstrip("_")] = function
    return function


def _on_cases(function: Callable[..., Value]) -> Intrinsic:
    """Register an intrinsic that takes one case of each argument."""

    def run(m: Machine, arguments: Arguments) -> Value:
        def with_cases(*cases: Case) -> Value:
            if len(cases) == len(arguments.positional):
                return function(m, *cases)
            return m.dispatch(arguments[len(cases)], lambda case: with_cases(*cases, case))

        return with_cases()

    TABLE[function.__name__.lstrip("_")] = run
    return run


def _text(value: Value) -> str:
    return str(value[0].term.value)


def _reason(m: Machine) -> str:
    model = [frame for frame in m.frame.callers() if frame.stands_for == m.frame.stands_for][-1]
    return f"the result of `{model.function.name.partition('__')[0].rstrip('_')}`"


def _int(m: Machine, case: Case) -> Term:
    return (
        case.term
        if case.shape is Basic.INT
        else m.symbol(Sort.INT, "a number that may not be whole")
    )


def _apply(m: Machine, function: Value, *given: Value) -> Value:
    return calls.call(m, function, Arguments(tuple(map(Argument, given))))


# Knowledge and ignorance


def unknown(m: Machine, node: code.Call, given: list[Value], of: Type | None) -> Value:
    """Any value of a type: a new object, or a scalar that depends only on the scalars given."""
    reason, of = _reason(m), of or Basic.ANY
    cases = [case for value in given for case in value]
    determined = bool(given) and all(case.is_scalar for case in cases)
    if determined:
        where = (m.frame.unit.ref, node.site, [[case.shape for case in value] for value in given])
        name = f"model_{digest(where)[:8]}"
        m.out.reasons[name] = reason
        parts = [term for case in cases for term in (case.guard, case.term) if term is not t.TRUE]
        handle = t.free(name, Sort.INT, *parts)
    else:
        handle = m.symbol(Sort.INT, reason)
    m.frame.made.append(handle)
    if isinstance(of, types.Sequence) and of.kind != "iterable":
        size = t.free("count", Sort.INT, handle)
        m.fact(size, t.within(ZERO, size, t.integer(m.semantics.longest)))
        item_type = of.item

        def item(index: Term) -> Value:
            return m.memory.view(t.free("nth", Sort.INT, handle, index), item_type)

        return sequences.create(m, types.Sequence(Basic.ANY, of.kind), size, item).value
    if isinstance(of, types.Map | types.Set) and getattr(of, "kind", "") != "object":
        return maps.arbitrary(m, of, of, reason).value
    if determined and not all(case.is_scalar for case in m.memory.view(handle, of)):
        return m.unknown(reason, of)
    return m.memory.view(handle, of)


@_intrinsic
def _unknown(m: Machine, arguments: Arguments) -> Value:
    return m.unknown(_reason(m))


@_intrinsic
def _assume(m: Machine, arguments: Arguments) -> Value:
    """Say something true of the model's unknowns."""
    fact = t.implies(t.and_(*m.state.path), m.truth(arguments[0]))
    for handle in m.frame.made or t.subterms([m.truth(arguments[0])]):
        m.fact(handle, fact)
    return v.NONE


@_intrinsic
def _assume_each(m: Machine, arguments: Arguments) -> Value:
    items = arguments[0][0]
    index = m.symbol(Sort.INT, "")
    in_range = t.and_(*m.state.path, t.within(ZERO, index, m.memory.size(items)))
    with m.aside():
        holds = m.truth(_apply(m, arguments[1], sequences.item(m, items, index)))
    del m.quantifiers.indexes[index]
    for handle in m.frame.made:
        m.quantifiers.for_all(
            handle, Generic(index, index.stamp, m.stamp), t.implies(in_range, holds)
        )
    return v.NONE


def _hazard(arguments: Arguments, exception: str) -> Hazard:
    about = tuple(argument.expr for argument in arguments.positional[4 if exception else 3 :])
    failure = _text(arguments[3 if exception else 2])
    return Hazard(
        Rule(_text(arguments[0])), failure, about, arguments.positional[1].expr, exception=exception
    )


@_intrinsic
def _demand(m: Machine, arguments: Arguments) -> Value:
    """`demand(rule, condition, exception, failure, *about)`: a check whose failure raises."""
    m.require(m.truth(arguments[1]), NO_SITE, _hazard(arguments, _text(arguments[2])))
    return v.NONE


@_intrinsic
def _expect(m: Machine, arguments: Arguments) -> Value:
    """`expect(rule, condition, failure, *about)`: a check after which the run goes on."""
    m.check(m.truth(arguments[1]), NO_SITE, _hazard(arguments, ""))
    return v.NONE


@_intrinsic
def _present(m: Machine, arguments: Arguments) -> Value:
    first = arguments.positional[0]
    return hazards.present(
        m, first.value, first.expr, NO_SITE, f"calls {m.frame.function.name.partition('__')[0]}"
    )


@_intrinsic
def _may_raise(m: Machine, arguments: Arguments) -> Value:
    m.may_throw()
    return v.NONE


@_intrinsic
def _unmodelled(m: Machine, arguments: Arguments) -> Value:
    return m.unknown_call(_reason(m), arguments.values())


@_on_cases
def _tagged(m: Machine, name: Case, items: Case) -> Value:
    """An unchanging library object that holds a list, which `untagged` gives back."""
    m.memory.freeze([items.term])
    return v.of(types.Opaque(name.term.value), items.term)


@_on_cases
def _untagged(m: Machine, holder: Case) -> Value:
    return v.of(sequences.LIST, holder.term)


# Numbers


@_on_cases
def _floored(m: Machine, number: Case) -> Value:
    return number.value if number.shape is Basic.NON_FINITE else v.integer(t.floor(number.term))


@_on_cases
def _is_whole(m: Machine, number: Case) -> Value:
    if number.is_any:
        finite = hazards.is_kind(m, number.value, Basic.FLOAT)
        return v.boolean(t.and_(finite, t.is_whole(theory.payload(number.term, Basic.FLOAT))))
    return v.boolean(t.is_whole(number.term) if number.shape in (Basic.INT, Basic.FLOAT) else FALSE)


@_on_cases
def _is_finite(m: Machine, number: Case) -> Value:
    return v.boolean(
        t.TRUE if number.shape is Basic.INT else hazards.is_kind(m, number.value, Basic.FLOAT)
    )


@_on_cases
def _as_float(m: Machine, number: Case) -> Value:
    number = numbers.from_bool(number)
    is_int = number.shape is Basic.INT
    return v.number(t.to_real(numbers.to_float(number.term))) if is_int else number.value


@_on_cases
def _non_finite(m: Machine, sign: Case) -> Value:
    return v.of(Basic.NON_FINITE, sign.term)


# Strings


@_on_cases
def _as_text(m: Machine, value: Case) -> Value:
    return v.text(m.semantics.to_text(m, value))


@_on_cases
def _text_starts(m: Machine, text: Case, part: Case) -> Value:
    return v.boolean(theory.search("starts_with", text.term, part.term))


@_on_cases
def _text_ends(m: Machine, text: Case, part: Case) -> Value:
    return v.boolean(theory.search("ends_with", text.term, part.term))


@_on_cases
def _text_has(m: Machine, text: Case, part: Case) -> Value:
    return v.boolean(theory.search("contains", text.term, part.term))


@_on_cases
def _text_find(m: Machine, text: Case, part: Case) -> Value:
    return v.integer(theory.index_of(text.term, part.term))


@_on_cases
def _pattern(m: Machine, source: Case, flags: Case) -> Value:
    """A regular expression. The flags are letters, as in JavaScript, with `a` for ASCII."""
    if source.term.is_literal and flags.term.is_literal:
        return v.of(Pattern(source.term.value, flags.term.value))
    m.may_throw()
    return m.unknown(
        "a pattern that is not constant", types.Opaque(m.semantics.dialect.word("re.Pattern"))
    )


@_on_cases
def _pattern_flags(m: Machine, pattern: Case) -> Value:
    if isinstance(pattern.shape, Pattern):
        return v.text(t.string(pattern.shape.flags))
    return m.unknown(_reason(m), Basic.STR)


@_on_cases
def _pattern_matches(m: Machine, pattern: Case, text: Case, how: Case) -> Value:
    return v.boolean(patterns.matches(m, pattern, text, how.term.value))


@_on_cases
def _pattern_groups(m: Machine, pattern: Case, text: Case) -> Value:
    return patterns.groups(m, pattern, text).value


@_on_cases
def _group_number(m: Machine, match: Case, name: Case) -> Value:
    return v.integer(patterns.group_number(m, match, name))


# Sequences


@_on_cases
def _sliced(m: Machine, source: Case, start: Case, stop: Case) -> Value:
    return slices.between(m, source, start.value, stop.value)


@_on_cases
def _item_at(m: Machine, source: Case, index: Case) -> Value:
    """The index must be in range."""
    if source.shape is Basic.STR:
        return v.text(theory.substring(source.term, _int(m, index), ONE))
    return sequences.item(m, source, _int(m, index))


@_intrinsic
def _append_to(m: Machine, arguments: Arguments) -> Value:
    value = names.storable(m, arguments[1])
    return m.each_case(arguments[0], lambda case: sequences.append(m, case, value))


@_on_cases
def _splice_in(m: Machine, target: Case, start: Case, count: Case, added: Case) -> Value:
    sequences.splice(m, target, _int(m, start), _int(m, count), added)
    return v.NONE


@_intrinsic
def _listed(m: Machine, arguments: Arguments) -> Value:
    return comprehensions.listed(m, arguments[0]).value


@_on_cases
def _as_kind(m: Machine, fresh: Case, kind: Case) -> Value:
    return v.of(types.Sequence(Basic.ANY, kind.term.value), fresh.term)


@_on_cases
def _rearranged(m: Machine, source: Case, count: Case) -> Value:
    return sequences.rearranged(m, source, sequences.LIST, _int(m, count), _reason(m)).value


@_intrinsic
def _repeated(m: Machine, arguments: Arguments) -> Value:
    value = names.storable(m, arguments[0])
    m.memory.escape(value)
    return m.dispatch(
        arguments[1],
        lambda n: sequences.create(m, sequences.LIST, _int(m, n), lambda _: value).value,
    )


@_intrinsic
def _mapped(m: Machine, arguments: Arguments) -> Value:
    """`mapped(items, lambda item, index: ...)`."""
    return _gather(m, arguments, keeps=False)


@_intrinsic
def _filtered(m: Machine, arguments: Arguments) -> Value:
    return _gather(m, arguments, keeps=True)


def _gather(m: Machine, arguments: Arguments, keeps: bool) -> Value:
    def body(item: Value, index: Term) -> None:
        emit = m.emit
        assert emit is not None
        result = _apply(m, arguments[1], item, v.integer(index))
        if keeps:
            m.branch(m.truth(result), lambda: emit(m.memory.narrow(item)) or v.NONE, lambda: v.NONE)
        elif result:
            emit(result)

    view = loops.view_over(m, arguments[0], arguments.positional[0].expr, NO_SITE)
    return comprehensions.gather(m, view, body, comprehensions.Yield(always=not keeps)).value


# Views


@_on_cases
def _counting(m: Machine, start: Case, stop: Case, step: Case) -> Value:
    first, last, stride = (_int(m, numbers.from_bool(each)) for each in (start, stop, step))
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


@_intrinsic
def _zipped(m: Machine, arguments: Arguments) -> Value:
    views = [loops.view_over(m, each.value, each.expr, NO_SITE) for each in arguments.positional]

    def size() -> Term:
        return reduce(t.min_, [view.size() for view in views])

    def item(index: Term) -> Value:
        return sequences.display(m, sequences.TUPLE, [view.item(index) for view in views]).value

    return v.of(
        View(size, item, tuple(arguments.values()), finite=all(each.finite for each in views))
    )


@_intrinsic
def _numbered(m: Machine, arguments: Arguments) -> Value:
    view = loops.view_over(m, arguments[0], arguments.positional[0].expr, NO_SITE)
    first = v.term_of(arguments[1])

    def item(index: Term) -> Value:
        return sequences.display(
            m, sequences.TUPLE, [v.integer(t.add(first, index)), view.item(index)]
        ).value

    return v.of(View(view.size, item, (arguments[0],), finite=view.finite))


@_on_cases
def _backwards(m: Machine, source: Case) -> Value:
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


@_on_cases
def _map_view(m: Machine, source: Case, what: Case) -> Value:
    return v.of(sequences.map_view(m, source, what.term.value))


# Maps and sets


@_intrinsic
def _has_key(m: Machine, arguments: Arguments) -> Value:
    key = maps.key_of(m, arguments[1])
    return m.dispatch(arguments[0], lambda case: v.boolean(maps.has(m, case, key)))


@_intrinsic
def _entry_at(m: Machine, arguments: Arguments) -> Value:
    key = maps.key_of(m, arguments[1])
    return m.dispatch(arguments[0], lambda case: maps.entry(m, case, key))


@_intrinsic
def _store_entry(m: Machine, arguments: Arguments) -> Value:
    key, value = (names.storable(m, arguments[at]) for at in (1, 2))
    return m.each_case(arguments[0], lambda case: maps.store(m, case, key, value))


@_intrinsic
def _remove_key(m: Machine, arguments: Arguments) -> Value:
    key = maps.key_of(m, arguments[1])
    return m.each_case(arguments[0], lambda case: maps.remove(m, case, key))


@_on_cases
def _clear_map(m: Machine, target: Case) -> Value:
    maps.clear(m, target)
    return v.NONE


@_on_cases
def _copy_map(m: Machine, source: Case) -> Value:
    return maps.copy(
        m, source, maps.SET if isinstance(source.shape, types.Set) else maps.DICT
    ).value


@_intrinsic
def _set_of(m: Machine, arguments: Arguments) -> Value:
    return comprehensions.distinct(
        m, comprehensions.listed(m, arguments[0], copy=False), pairs=False
    ).value


@_intrinsic
def _map_of(m: Machine, arguments: Arguments) -> Value:
    return comprehensions.distinct(
        m, comprehensions.listed(m, arguments[0], copy=False), pairs=True
    ).value
