"""Equality, order, and the operators that test a value's type."""

from __future__ import annotations

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.terms import FALSE, TRUE, Sort, Term
from provekit_lsp.ir.theory import Kind
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.typescript.frontend.semantics import coercions, properties
from provekit_lsp.verifier.execution.evaluation import objects
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import defaults, hazards, maps, numbers, sequences
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.values import Case, Static, Value

NAMES = (*numbers.ORDERINGS, "===", "!==", "==", "!=", "typeof", "instanceof", "in")
_TYPE_NAMES: dict[object, str] = {
    Basic.NONE: "object",
    Basic.UNDEFINED: "undefined",
    Basic.BOOL: "boolean",
    Basic.INT: "number",
    Basic.FLOAT: "number",
    Basic.NON_FINITE: "number",
    Basic.STR: "string",
}
_COMMON_MEMBERS = (
    "length",
    "name",
    "size",
    "toString",
    "valueOf",
    "slice",
    "forEach",
    "has",
    "get",
)
_BUILT_IN: dict[str, Type] = {"Array": sequences.LIST, "Map": maps.DICT, "Set": maps.SET}
_FUNCTIONS = (statics.Closure, statics.ProjectFunction, statics.ProjectClass, types.Callable)


def apply(m: Machine, node: code.Operator, operands: list[Value]) -> Value:
    name, left = node.name, operands[0]
    if name == "typeof":
        return v.text(v.term_of(tuple(Case(c.guard, Basic.STR, _type_name(m, c)) for c in left)))
    right = operands[1]
    if name == "instanceof":
        if not all(isinstance(c.shape, statics.ProjectClass | statics.External) for c in right):
            m.may_throw("TypeError")
        return v.boolean(v.pairwise(left, right, lambda a, b: _is_instance(m, a, b)))
    if name == "in":
        right = hazards.present(m, right, node.operands[1], node.site, "looks in it")
        return v.boolean(v.pairwise(right, left, lambda a, b: properties.has(m, a, b)))
    if name in numbers.ORDERINGS:
        return v.boolean(v.pairwise(left, right, lambda a, b: _ordered(m, name, a, b)))
    if all(case.is_absent for case in right):
        defaults.note_absence_test(m, node.operands[0], node.site, left)
    test = _strictly_equal if len(name) == 3 else _loosely_equal
    holds = v.pairwise(left, right, lambda a, b: test(m, a, b))
    return v.boolean(holds if name.startswith("=") else t.not_(holds))


def _opaque(m: Machine, name: str, *cases: Case) -> Term:
    key = (name, *((None if c.is_object else c.shape, c.term) for c in cases))
    return v.term_of(m.memory.stable(key, f"`{name}` on a value of unknown type", Basic.BOOL))


def _is_unclear(case: Case) -> bool:
    """Whether this may be a primitive that no basic type describes."""
    return isinstance(case.shape, types.Opaque | statics.External)


def _ordered(m: Machine, name: str, left: Case, right: Case) -> Term:
    if not any(case.is_scalar and case.shape is not Basic.STR for case in (left, right)):
        return _opaque(m, name, left, right)
    a, b = (coercions.to_number(m, case.value) for case in (left, right))
    return v.pairwise(a, b, lambda x, y: numbers.compare(name, x, y))


def _strictly_equal(m: Machine, left: Case, right: Case) -> Term:
    if left.is_any or (right.is_scalar and not left.is_scalar):
        left, right = right, left
    if left.shape in numbers.NUMERIC and right.shape in numbers.NUMERIC:
        return numbers.compare("==", left, right)
    if left.is_absent and not isinstance(right.shape, statics.External):
        assert isinstance(left.shape, Basic)
        return hazards.is_kind(m, right.value, left.shape)
    if left.is_scalar and right.is_any:
        return _equals_unknown(m, left, right)
    if _is_unclear(left) or _is_unclear(right) or left.is_any:
        return _opaque(m, "===", left, right)
    if left.is_scalar:
        return t.eq(left.term, right.term) if left.shape is right.shape else FALSE
    if isinstance(left.shape, Static) or isinstance(right.shape, Static):
        return _opaque(m, "===", left, right)
    same = m.memory.heap.same(left.term, right.term)
    return t.and_(t.not_(hazards.is_absent(m, right.value)), same)


def _equals_unknown(m: Machine, known: Case, other: Case) -> Term:
    shape = Basic.FLOAT if known.shape is Basic.INT else known.shape
    assert isinstance(shape, Basic)
    typed = m.memory.view(other.term, shape)[0]
    return t.and_(hazards.is_kind(m, other.value, shape), _strictly_equal(m, known, typed))


def _loosely_equal(m: Machine, left: Case, right: Case) -> Term:
    if right.is_absent:
        left, right = right, left
    if left.is_absent:
        external = isinstance(right.shape, statics.External)
        return _opaque(m, "==", left, right) if external else hazards.is_absent(m, right.value)
    if left.is_scalar and right.is_scalar:
        if left.shape is right.shape:
            return _strictly_equal(m, left, right)
        a, b = (coercions.to_number(m, case.value) for case in (left, right))
        return v.pairwise(a, b, lambda x, y: numbers.compare("==", x, y))
    if left.is_object and right.is_object:
        return _strictly_equal(m, left, right)
    m.rely_on(coercions.PURE_CONVERSIONS)
    return t.or_(_strictly_equal(m, left, right), _opaque(m, "==", left, right))


def _type_name(m: Machine, case: Case) -> Term:
    shape = case.shape
    if case.is_scalar:
        return t.string(_TYPE_NAMES[shape])
    if isinstance(shape, _FUNCTIONS):
        return t.string("function")
    if (
        (sequences.is_sequence(case) and not coercions.may_be_text(case))
        or isinstance(shape, types.Instance | types.Set | statics.Pattern)
        or maps.is_map(case)
    ):
        return t.string("object")
    if not (case.is_any or _is_data(case)):
        return v.term_of(
            m.memory.stable(
                ("typeof", shape, case.term), "a value from outside the project", Basic.STR
            )
        )
    if not case.is_any:
        return t.string("object")
    name = t.string("object")
    for other in ("function", "symbol", "bigint"):
        name = t.ite(t.free(f"is_{other}", Sort.BOOL, case.term), t.string(other), name)
    for basic in (
        Basic.NONE,
        Basic.UNDEFINED,
        Basic.BOOL,
        Basic.NON_FINITE,
        Basic.FLOAT,
        Basic.STR,
    ):
        name = t.ite(hazards.is_kind(m, case.value, basic), t.string(_TYPE_NAMES[basic]), name)
    for basic, word in ((Basic.STR, "string"), (Basic.BOOL, "boolean"), (Basic.FLOAT, "number")):
        refined = numbers.ANY_FLOAT if basic is Basic.FLOAT else basic
        *_, last = t.conjuncts(t.eq(name, t.string(word)))
        m.memory.refine(case.term, last, refined)
    return name


def is_array(m: Machine, case: Case) -> Term:
    if sequences.is_sequence(case) and getattr(case.shape, "kind", "list") == "list":
        return TRUE
    return _is_built_in(m, case, "Array")


def _is_instance(m: Machine, case: Case, cls: Case) -> Term:
    if case.is_scalar:
        return FALSE
    if isinstance(cls.shape, statics.ProjectClass):
        return objects.is_instance(m, case, cls.shape.ref)
    name = cls.shape.name if isinstance(cls.shape, statics.External) else ""
    if name in _BUILT_IN:
        return is_array(m, case) if name == "Array" else _is_built_in(m, case, name)
    return t.and_(t.not_(hazards.is_absent(m, case.value)), _opaque(m, "instanceof", case, cls))


def _is_built_in(m: Machine, case: Case, name: str) -> Term:
    shape = case.shape
    if maps.is_map(case) or isinstance(shape, types.Set):
        return t.boolean(name == ("Set" if isinstance(shape, types.Set) else "Map"))
    cls = objects.class_of(m, case)
    if (
        case.is_scalar
        or _is_data(case)
        or isinstance(shape, _FUNCTIONS)
        or (cls and not cls.foreign)
    ):
        return FALSE
    if isinstance(shape, Static):
        return _opaque(m, f"instanceof {name}", case)
    test = t.free(f"is_{name}", Sort.BOOL, case.term)
    m.fact(test, t.implies(test, theory.has_kind(case.term, Kind.OBJECT)))
    return m.memory.refine(case.term, test, _BUILT_IN[name]) if case.is_any else test


def _is_data(case: Case) -> bool:
    """Whether a structural type rules out arrays, strings and functions, which have members too."""
    shape = case.shape
    if not isinstance(shape, types.Record):
        return getattr(shape, "kind", "") == "object"
    required = (member.name for member in shape.members if not member.optional)
    return case.term.is_literal or any(name not in _COMMON_MEMBERS for name in required)
