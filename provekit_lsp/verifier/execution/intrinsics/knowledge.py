"""Intrinsics that say what a model knows, demands and does not know."""

from __future__ import annotations

from provekit_lsp.ir import code, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import ZERO, Sort, Term
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.intrinsics.table import apply, intrinsic, on_cases, result_of
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.operations import hazards, maps, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.quantifiers import Skolem
from provekit_lsp.verifier.execution.state.values import Case, Value


def unknown(m: Machine, node: code.Call, given: list[Value], of: Type | None) -> Value:
    """Any value of a type: a new object, or a scalar that depends only on the scalars given."""
    reason, of = result_of(m), of or Basic.ANY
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
        m.fact(size, t.within(ZERO, size, t.integer(m.traits.longest)))
        item_type = of.item

        def item(index: Term) -> Value:
            return m.memory.view(t.free("nth", Sort.INT, handle, index), item_type)

        return sequences.create(m, types.Sequence(Basic.ANY, of.kind), size, item).value
    if isinstance(of, types.Map | types.Set) and getattr(of, "kind", "") != "object":
        return maps.arbitrary(m, of, of, reason).value
    if determined and not all(case.is_scalar for case in m.memory.view(handle, of)):
        return m.unknown(reason, of)
    return m.memory.view(handle, of)


@intrinsic
def _unknown(m: Machine, arguments: Arguments) -> Value:
    return m.unknown(result_of(m))


@intrinsic
def _assume(m: Machine, arguments: Arguments) -> Value:
    """Say something true of the model's unknowns."""
    fact = t.implies(t.and_(*m.state.path), m.truth(arguments[0]))
    for handle in m.frame.made or t.subterms([m.truth(arguments[0])]):
        m.fact(handle, fact)
    return v.NONE


@intrinsic
def _assume_each(m: Machine, arguments: Arguments) -> Value:
    items = arguments[0][0]
    index = m.symbol(Sort.INT, "")
    in_range = t.and_(*m.state.path, t.within(ZERO, index, m.memory.size(items)))
    with m.aside():
        holds = m.truth(apply(m, arguments[1], sequences.item(m, items, index)))
    del m.quantifiers.indexes[index]
    for handle in m.frame.made:
        m.quantifiers.for_all(
            handle, Skolem(index, index.stamp, m.stamp), t.implies(in_range, holds)
        )
    return v.NONE


def _hazard(arguments: Arguments, exception: str) -> Hazard:
    about = tuple(argument.expr for argument in arguments.positional[4 if exception else 3 :])
    failure = _text(arguments[3 if exception else 2])
    return Hazard(
        Rule(_text(arguments[0])), failure, about, arguments.positional[1].expr, exception=exception
    )


@intrinsic
def _demand(m: Machine, arguments: Arguments) -> Value:
    """`demand(rule, condition, exception, failure, *about)`: a check whose failure raises."""
    m.require(m.truth(arguments[1]), NO_SITE, _hazard(arguments, _text(arguments[2])))
    return v.NONE


@intrinsic
def _expect(m: Machine, arguments: Arguments) -> Value:
    """`expect(rule, condition, failure, *about)`: a check after which the run goes on."""
    m.check(m.truth(arguments[1]), NO_SITE, _hazard(arguments, ""))
    return v.NONE


@intrinsic
def _present(m: Machine, arguments: Arguments) -> Value:
    first = arguments.positional[0]
    return hazards.present(
        m, first.value, first.expr, NO_SITE, f"calls {m.frame.function.name.partition('__')[0]}"
    )


@intrinsic
def _may_raise(m: Machine, arguments: Arguments) -> Value:
    m.may_throw()
    return v.NONE


@intrinsic
def _refuse(m: Machine, arguments: Arguments) -> Value:
    """`refuse(failure)`: the call cannot work with values of these types."""
    return m.refuse(_text(arguments[0]))


@intrinsic
def _unmodelled(m: Machine, arguments: Arguments) -> Value:
    return m.unknown_call(result_of(m), arguments.values())


@on_cases
def _tagged(m: Machine, name: Case, items: Case) -> Value:
    """An unchanging library object that holds a list, which `untagged` gives back."""
    m.memory.freeze([items.term])
    return v.of(types.Opaque(name.term.value), items.term)


@on_cases
def _untagged(m: Machine, holder: Case) -> Value:
    return v.of(sequences.LIST, holder.term)


def _text(value: Value) -> str:
    return str(value[0].term.value)
