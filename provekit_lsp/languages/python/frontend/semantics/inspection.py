"""The built-ins that look at a value's type: `len` and `isinstance`."""

from __future__ import annotations

from provekit_lsp.ir import terms as t
from provekit_lsp.ir import theory, types
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.terms import FALSE, Sort, Term
from provekit_lsp.ir.theory import Kind
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.python.frontend.semantics.comparisons import (
    PURE_OPERATORS,
    is_container,
)
from provekit_lsp.verifier.execution.evaluation import objects
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Hazard
from provekit_lsp.verifier.execution.operations import hazards, maps, sequences
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.statics import External, ProjectClass, View
from provekit_lsp.verifier.execution.state.values import Case, Value

_REFINED: dict[str, Type] = {
    "builtins.str": Basic.STR,
    "builtins.bool": Basic.BOOL,
    "builtins.int": Basic.INT,
    "builtins.list": sequences.LIST,
    "builtins.tuple": sequences.TUPLE,
    "builtins.dict": maps.DICT,
    "builtins.set": maps.SET,
    "builtins.bytes": types.Sequence(Basic.INT, "bytes"),
}
_BUILT_IN = (*_REFINED, "builtins.float")


def call(m: Machine, name: str, arguments: Arguments) -> Value | None:
    if name == "builtins.len" and arguments.are_plain(1):
        given = arguments.positional[0]
        value = given.value
        if any(case.is_absent or case.is_any for case in value):
            value = hazards.present(m, value, given.expr, arguments.site, "calls len()")
        return m.dispatch(objects.as_tuple(m, value), lambda case: _length(m, case, arguments))
    if name == "builtins.type" and arguments.are_plain(1):
        return m.unknown("the class of a value", types.Opaque("type"))
    if name == "builtins.isinstance" and arguments.are_plain(2):
        classes = _classes(m, arguments[1])
        if not all(_is_class(case) for each in classes for case in each):
            m.may_throw("TypeError")
        return v.boolean(
            t.or_(
                *(
                    v.pairwise(arguments[0], cls, lambda a, b: _is_instance(m, a, b))
                    for cls in classes
                )
            )
        )
    return None


def _length(m: Machine, case: Case, arguments: Arguments) -> Value:
    shape = case.shape
    if shape is Basic.STR:
        return v.integer(theory.length(case.term))
    if is_container(case):
        return v.integer(m.memory.size(case))
    if isinstance(shape, View) and not shape.one_shot:
        return v.integer(shape.size())
    result = objects.call_special(m, case, "__len__", arguments.site)
    if result is not None and (size := v.sole(result, Basic.INT)) is not None:
        failure = "gets a negative length"
        hazard = Hazard(Rule.DOMAIN_ERROR, failure, (), None, "it is 0 or more", "ValueError")
        if m.state.decide(is_length := t.le(t.ZERO, size)) is not t.TRUE:
            m.require(is_length, arguments.site, hazard)
        return result
    if case.is_scalar:
        return m.refuse("calls len() on a number")
    m.rely_on(PURE_OPERATORS)
    m.may_throw("TypeError")
    return v.integer(m.memory.size(case) if case.is_any else sequences.some_size(m, "a length"))


def _is_class(case: Case) -> bool:
    return isinstance(case.shape, ProjectClass | External) or case.shape == types.Opaque("type")


def _classes(m: Machine, value: Value) -> list[Value]:
    if len(value) == 1 and isinstance(shape := value[0].shape, types.Tuple):
        return [sequences.item(m, value[0], t.integer(at)) for at in range(len(shape.items))]
    return [value]


def _is_instance(m: Machine, case: Case, cls: Case) -> Term:
    if isinstance(cls.shape, ProjectClass):
        return objects.is_instance(m, case, cls.shape.ref)
    name = cls.shape.name if isinstance(cls.shape, External) else ""
    if case.is_absent and name in _BUILT_IN:
        return FALSE
    if name not in _BUILT_IN or isinstance(case.shape, v.Static):
        return m.symbol(Sort.BOOL, "a test of a class")
    known = _is_built_in(m, case, name.removeprefix("builtins."))
    if known is not None:
        return t.boolean(known)
    if case.is_scalar:
        return m.symbol(Sort.BOOL, "a number that may be of a narrower type")
    test = t.free(f"is_{name}", Sort.BOOL, case.term)
    m.fact(test, t.implies(test, t.not_(theory.has_kind(case.term, Kind.NONE))))
    return (
        m.memory.refine(case.term, test, _REFINED[name])
        if name in _REFINED and case.is_any
        else test
    )


def _is_built_in(m: Machine, case: Case, name: str) -> bool | None:
    """None when the type leaves it open: a declared int may be a bool, and a float an int."""
    shape = case.shape
    if shape in (Basic.INT, Basic.FLOAT):
        own = "int" if shape is Basic.INT else "float"
        wider = ("bool",) if shape is Basic.INT else ("bool", "int", "float")
        return None if name in wider and not case.term.is_literal else name == own
    if case.is_scalar:
        return name in {Basic.BOOL: ("bool", "int"), Basic.STR: ("str",)}.get(shape, ("float",))  # type: ignore[arg-type]
    if isinstance(shape, types.Tuple) or getattr(shape, "kind", "") in ("list", "tuple", "dict"):
        return name == getattr(shape, "kind", "tuple")
    if isinstance(shape, types.Record) or getattr(shape, "kind", "") in ("defaultdict", "ordered"):
        return name == "dict"
    cls = objects.class_of(m, case)
    if (
        cls is not None
        and not cls.foreign
        and not cls.abstract
        and cls.kind in ("plain", "data", "frozen-data", "enum")
    ):
        return False
    is_collection = isinstance(shape, types.Map | types.Set | types.Sequence)
    return False if is_collection and name in ("bool", "int", "float") else None
