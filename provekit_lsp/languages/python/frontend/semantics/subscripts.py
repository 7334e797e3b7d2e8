"""Reading, writing and deleting `target[key]`."""

from __future__ import annotations

from dataclasses import replace

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE
from provekit_lsp.ir.terms import ONE, ZERO, Sort, Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.evaluation import models, objects
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.operations import declared, hazards, maps, numbers, sequences
from provekit_lsp.verifier.execution.semantics import comparison
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Argument, Arguments
from provekit_lsp.verifier.execution.state.assumptions import PLAIN_DICTS
from provekit_lsp.verifier.execution.state.values import Case, Value

_UNKNOWN = "an item of a value of unknown type"


def read(m: Machine, node: code.Index, target: Case, key: Value) -> Value:
    (target,) = objects.as_tuple(m, target.value)
    if target.shape is Basic.STR or sequences.is_sequence(target):
        key = hazards.present(m, key, node.key, node.site, "indexes") if _may_be_none(key) else key
        return m.dispatch(key, lambda case: _item(m, node, target, numbers.from_bool(case)))
    if isinstance(target.shape, types.Map | types.Record):
        return _entry(m, node, target, key)
    if target.shape == types.Opaque("re.Match"):
        given = Arguments((Argument(target.value), Argument(key, node.key)), site=node.site)
        if (group := models.call(m, "re.Match.group", given)) is not None:
            return group
    result = objects.call_special(m, target, "__getitem__", node.site, key)
    return _unknown_item(m, node, target, key) if result is None else result


def write(m: Machine, node: code.Index, target: Case, key: Value, value: Value | None) -> None:
    shape, index = target.shape, v.sole(key, Basic.INT)
    if isinstance(shape, types.Map | types.Record) and getattr(shape, "kind", "") != "mapping":
        if value is not None:
            maps.store(m, target, key, value)
        else:
            _require_key(m, node, target, maps.key_of(m, key))
            maps.remove(m, target, maps.key_of(m, key))
    elif isinstance(shape, types.Sequence) and shape.kind in ("list", "deque") and index:
        place = _position(m, node, m.memory.size(target), index)
        if value is not None:
            declared.check_item(m, target, value)
            m.memory.write(Slot.ITEM, target, place, value)
        else:
            sequences.splice(m, target, place, ONE, sequences.display(m, sequences.LIST, []))
    else:
        name, given = ("__delitem__", (key,)) if value is None else ("__setitem__", (key, value))
        if objects.call_special(m, target, name, node.site, *given) is None:
            if value is None or index is not None or sequences.is_sequence(target):
                _check_unknown(m, node, target, key)
            m.unknown_call(f"the change to `{m.show(node)}`", [target.value, *given])


def _may_be_none(key: Value) -> bool:
    return any(case.is_absent for case in key)


def _item(m: Machine, node: code.Index, target: Case, key: Case) -> Value:
    is_text = target.shape is Basic.STR
    size = theory.length(target.term) if is_text else m.memory.size(target)
    if key.shape is not Basic.INT:
        if key.is_scalar:
            return m.refuse(f"indexes with {m.show(node.key)}, which is not an int")
        m.memory.escape(target.value)
        return _unknown_item(m, node, target, key.value)
    place = _position(m, node, size, key.term)
    return (
        v.text(theory.substring(target.term, place, ONE))
        if is_text
        else sequences.item(m, target, place)
    )


def _position(m: Machine, node: code.Index, size: Term, index: Term) -> Term:
    length = m.semantics.length(node.target)
    if index.is_literal:
        least = index.value + 1 if index.value >= 0 else -index.value
        inside, need = t.le(t.integer(least), size), comparison(length, ">", least - 1)
        failure = "indexes {0}, which is " + ("empty" if least == 1 else f"shorter than {least}")
    else:
        inside = t.within(t.neg(size), index, size)
        both = comparison(node.key, ">=", 0), comparison(node.key, "<", length)
        need, failure = code.Logical("and", *both, NO_SITE), "indexes {0} out of range, at {1}"
    about = (node.target, node.key)
    goal = "" if index.is_literal else "{1} is within {0}"
    m.require(
        inside, node.site, Hazard(Rule.INDEX_OUT_OF_RANGE, failure, about, need, goal, "IndexError")
    )
    negative = m.state.decide(t.lt(index, ZERO))
    return t.ite(negative, t.add(index, size), index)


def _key_hazard(node: code.Index) -> Hazard:
    need = comparison(node.key, "in", node.target)
    return Hazard(
        Rule.MISSING_KEY,
        "looks up {}, which is not in {}",
        (node.key, node.target),
        need,
        exception="KeyError",
    )


def _require_key(m: Machine, node: code.Index, target: Case, key: Term) -> None:
    m.require(maps.has(m, target, key), node.site, _key_hazard(node))


def _entry(m: Machine, node: code.Index, target: Case, key: Value) -> Value:
    place, shape = maps.key_of(m, key), target.shape
    # Only code that expects the KeyError can be surprised by its absence.
    is_expected = m.is_intended("KeyError", m.frame) and not target.term.is_literal
    if isinstance(shape, types.Map) and is_expected and not m.ordinarily(PLAIN_DICTS):
        m.may_end("KeyError")
        shape = replace(shape, kind="defaultdict")
    if isinstance(shape, types.Map) and shape.kind == "defaultdict":
        of = shape.value

        def made_up() -> Value:
            # A Counter gives a value without storing it, and a defaultdict stores it.
            value = m.unknown("a default value", of)
            stores = m.symbol(Sort.BOOL, "a default value")

            def stored() -> Value:
                maps.store(m, target, key, value)
                return value

            return m.branch(stores, stored, lambda: value)

        m.check(t.TRUE, node.site, _key_hazard(node))
        return m.branch(maps.has(m, target, place), lambda: maps.entry(m, target, place), made_up)
    _require_key(m, node, target, place)
    return maps.entry(m, target, place)


def _check_unknown(m: Machine, node: code.Index, target: Case, key: Value) -> None:
    if isinstance(target.shape, v.Static):
        return
    hazard = _key_hazard(node)
    if sequences.is_sequence(target) or target.shape is Basic.STR or v.sole(key, Basic.INT):
        about = (node.target, node.key)
        hazard = Hazard(
            Rule.INDEX_OUT_OF_RANGE,
            "indexes {0} out of range, at {1}",
            about,
            None,
            "{1} is within {0}",
            "IndexError",
        )
    m.check(m.symbol(Sort.BOOL, _UNKNOWN), node.site, hazard, hopeless=_UNKNOWN)


def _unknown_item(m: Machine, node: code.Index, target: Case, key: Value) -> Value:
    _check_unknown(m, node, target, key)
    m.memory.escape(key)
    m.may_throw(assumed=isinstance(target.shape, v.Static))
    if all(case.is_scalar for case in key) and not isinstance(target.shape, v.Static):
        return m.memory.stable((target.term, *((c.guard, c.shape, c.term) for c in key)), _UNKNOWN)
    return m.unknown(_UNKNOWN)
