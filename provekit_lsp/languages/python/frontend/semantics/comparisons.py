"""Truth, equality, identity, order and membership."""

from __future__ import annotations

from provekit_lsp.ir import code, theory, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.program import ClassKind
from provekit_lsp.ir.terms import FALSE, TRUE, ZERO, Sort, Term
from provekit_lsp.ir.theory import Kind
from provekit_lsp.ir.types import Basic
from provekit_lsp.languages.python.frontend.semantics import dates, decimals
from provekit_lsp.verifier.execution.evaluation import objects
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.operations import defaults, hazards, maps, numbers, sequences
from provekit_lsp.verifier.execution.operations.amounts import DECIMAL
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.statics import External, ProjectClass, View
from provekit_lsp.verifier.execution.state.values import Case, Static, Value

NAMES = (*numbers.ORDERINGS, "==", "!=", "is", "is not", "in", "not in")
_NUMBERS = (Basic.BOOL, *numbers.NUMERIC)
_LONGEST_SCANNED = 32
_HOOKS = {"truth": ("__bool__", "__len__"), "==": ("__eq__", "__ne__"), "in": ("__eq__",)}
PURE_OPERATORS = "operators on objects have no side effects, and == and truth never raise"


def truth(m: Machine, case: Case) -> Term:
    shape = case.shape
    if shape is Basic.BOOL:
        return case.term
    if case.is_absent:
        return FALSE
    if shape in numbers.NUMERIC:
        return numbers.is_nonzero(case)
    if shape is Basic.STR:
        return t.ne(theory.length(case.term), ZERO)
    if is_container(case):
        return t.ne(m.memory.size(case), ZERO)
    if shape == DECIMAL and (value := decimals.value_of(m, case)):
        return t.ne(value, ZERO)
    if isinstance(shape, View | External):
        return _opaque(m, "truth", case)
    if isinstance(shape, Static) or _is_always_true(m, case):
        return TRUE
    present = t.not_(hazards.is_absent(m, case.value))
    if not case.is_any:
        return _opaque(m, "truth", case)
    return t.and_(
        present, t.not_(is_zero(case)), t.free("truthy", Sort.BOOL, case.term, m.memory.size(case))
    )


def is_zero(case: Case) -> Term:
    """That a value of unknown type is a number that equals 0."""
    return t.free("is_zero", Sort.BOOL, case.term)


def is_container(case: Case) -> bool:
    return sequences.is_sequence(case) or isinstance(
        case.shape, types.Map | types.Set | types.Record
    )


def _is_always_true(m: Machine, case: Case) -> bool:
    if isinstance(case.shape, types.Opaque):
        return case.shape.name in (
            "re.Match",
            "re.Pattern",
            "datetime.date",
            "datetime.datetime",
            "pathlib.Path",
        )
    cls = objects.class_of(m, case)
    if cls is None or cls.foreign or cls.abstract or cls.kind is ClassKind.VALUE_ENUM:
        return False
    hooks = ("__bool__", "__len__")
    return all(not cls.method(name) and m.program.overrides(cls.ref, name) == () for name in hooks)


def _opaque(m: Machine, name: str, *cases: Case) -> Term:
    m.rely_on(PURE_OPERATORS)
    for case in cases:
        objects.may_call_special(m, case, *_HOOKS.get(name, ()))
    key = (name, *((None if c.is_object else c.shape, c.term) for c in cases))
    return v.term_of(m.memory.stable(key, f"`{name}` on a value of unknown type", Basic.BOOL))


def compare(m: Machine, node: code.Operator, left: Value, right: Value) -> Value:
    name = node.name
    if name in ("in", "not in"):
        right = hazards.present(m, right, node.operands[1], node.site, "looks in it")
        found = v.term_of(m.dispatch(right, lambda case: _contains(m, node, case, left)), FALSE)
        return v.boolean(found if name == "in" else t.not_(found))
    if name in numbers.ORDERINGS:
        left = hazards.operand(m, left, node, 0)
        right = hazards.operand(m, right, node, 1)
        m.each_case(left, lambda a: _check_ordered(m, name, a, right))
        return v.boolean(v.pairwise(left, right, lambda a, b: _ordered(m, name, a, b)))
    if right is v.NONE:
        defaults.note_absence_test(m, node.operands[0], node.site, left)
    test = equal if name in ("==", "!=") else _identical
    holds = v.pairwise(left, right, lambda a, b: test(m, a, b))
    return v.boolean(holds if name in ("==", "is") else t.not_(holds))


def _check_ordered(m: Machine, name: str, left: Case, rights: Value) -> None:
    def check(right: Case) -> None:
        is_text = [case.shape is Basic.STR for case in (left, right)]
        if _as_numbers(m, left, right):
            return
        if not (left.is_scalar and right.is_scalar):
            m.may_throw()
        elif any(is_text) and not all(is_text):
            m.refuse(f"applies {name} to a string and a number")

    if not all(case.shape in _NUMBERS for case in (left, *rights)):
        m.each_case(rights, check)


def _ordered(m: Machine, name: str, left: Case, right: Case) -> Term:
    if left.shape in _NUMBERS and right.shape in _NUMBERS:
        return numbers.compare(name, numbers.from_bool(left), numbers.from_bool(right))
    if pair := _as_numbers(m, left, right):
        return numbers.compare(name, *pair)
    unknown = _opaque(m, name, left, right)
    zero = v.integer(ZERO)[0]
    if left.is_any and right.shape in _NUMBERS:
        return t.ite(is_zero(left), _ordered(m, name, zero, right), unknown)
    if right.is_any and left.shape in _NUMBERS:
        return t.ite(is_zero(right), _ordered(m, name, left, zero), unknown)
    return unknown


def equal(m: Machine, left: Case, right: Case) -> Term:
    if _rank(left) > _rank(right):
        left, right = right, left
    if left.shape in _NUMBERS and right.shape in _NUMBERS:
        return numbers.compare("==", numbers.from_bool(left), numbers.from_bool(right))
    if pair := _as_numbers(m, left, right):
        return numbers.compare("==", *pair)
    if left.is_scalar and right.is_scalar:
        return t.eq(left.term, right.term) if left.shape is right.shape else FALSE
    if right.is_any:
        return _equals_unknown(m, left, right)
    if _goes_by_identity(m, left) and _goes_by_identity(m, right):
        return _identical(m, left, right)
    if left.is_absent and not _defines_equality(m, right):
        return _identical(m, left, right)
    if left.is_scalar and (is_container(right) or _goes_by_identity(m, right)):
        return FALSE
    if sequences.is_sequence(left) and sequences.is_sequence(right):
        return _equal_sequences(m, left, right)
    unknown = _opaque(m, "==", left, right)
    if is_container(left) and is_container(right):
        return t.and_(t.eq(m.memory.size(left), m.memory.size(right)), unknown)
    return unknown


def _as_numbers(m: Machine, left: Case, right: Case) -> tuple[Case, Case] | None:
    pair = decimals.operands(m, left, right) or dates.ordinals(m, left, right)
    return pair and (v.number(pair[0])[0], v.number(pair[1])[0])


def _rank(case: Case) -> int:
    return 0 if case.is_scalar else 2 if case.is_any else 1


def _equals_unknown(m: Machine, known: Case, other: Case) -> Term:
    unknown = _opaque(m, "==", known, other)
    is_none = theory.has_kind(other.term, Kind.NONE)
    if known.is_absent:
        return t.or_(is_none, t.and_(theory.has_kind(other.term, Kind.OBJECT), unknown))
    if known.shape in _NUMBERS:
        unknown = t.ite(is_zero(other), equal(m, known, v.integer(ZERO)[0]), unknown)
    return t.and_(t.not_(is_none), unknown) if known.is_scalar else unknown


def _defines_equality(m: Machine, case: Case) -> bool:
    cls = objects.class_of(m, case)
    if cls is None:
        return False
    return any(cls.method(it) or m.program.overrides(cls.ref, it) for it in ("__eq__", "__ne__"))


def _goes_by_identity(m: Machine, case: Case) -> bool:
    cls = objects.class_of(m, case)
    if cls is None or cls.foreign or cls.abstract or _defines_equality(m, case):
        return isinstance(case.shape, ProjectClass)
    plain = cls.kind is ClassKind.PLAIN and m.program.overrides(cls.ref, "__eq__") is not None
    return cls.kind is ClassKind.ENUM or (plain and case.term in m.memory.exact)


def _equal_sequences(m: Machine, left: Case, right: Case) -> Term:
    sizes = m.memory.size(left), m.memory.size(right)
    same_size, unknown = t.eq(*sizes), _opaque(m, "==", left, right)
    kinds = {getattr(case.shape, "kind", "tuple") for case in (left, right)}
    count = next((size.value for size in sizes if size.is_literal), None)
    if len(kinds) > 1 or kinds & {"sequence", "mutable"}:
        return t.and_(same_size, unknown)
    if count is None or count > 4 or same_size is FALSE:
        return t.and_(
            same_size,
            t.or_(t.eq(sizes[0], ZERO), m.memory.heap.same(left.term, right.term), unknown),
        )
    pairs = (
        [sequences.item(m, side, t.integer(at)) for side in (left, right)] for at in range(count)
    )
    return t.and_(same_size, *(_same_item(m, a, b) for a, b in pairs))


def _same_item(m: Machine, left: Value, right: Value) -> Term:
    """Containers try identity first, which only shows with NaN and with odd classes."""

    def same(a: Case, b: Case) -> Term:
        plain = any(each.is_scalar and each.shape is not Basic.NON_FINITE for each in (a, b))
        if plain or (_goes_by_identity(m, a) and _goes_by_identity(m, b)):
            return equal(m, a, b)
        return _opaque(m, "in", a, b)

    return v.pairwise(left, right, same)


def _identical(m: Machine, left: Case, right: Case) -> Term:
    if _rank(left) > _rank(right):
        left, right = right, left
    if left.is_absent:
        external = isinstance(right.shape, External)
        return _opaque(m, "is", left, right) if external else hazards.is_absent(m, right.value)
    if isinstance(left.shape, Static) or isinstance(right.shape, Static):
        if isinstance(left.shape, ProjectClass) and isinstance(right.shape, ProjectClass):
            return t.boolean(left.shape == right.shape)
        return FALSE if right.is_absent else _opaque(m, "is", left, right)
    if left.shape is Basic.BOOL and right.shape is Basic.BOOL:
        return t.eq(left.term, right.term)
    if left.is_scalar:
        may_be = right.is_any or (right.is_scalar and equal(m, left, right) is not FALSE)
        present = t.not_(hazards.is_absent(m, right.value))
        return t.and_(present, _opaque(m, "is", left, right)) if may_be else FALSE
    same = m.memory.heap.same(left.term, right.term)
    # Merged or converted views of one scalar need not share a handle.
    return same if left.is_object else t.or_(same, _opaque(m, "is", left, right))


def _contains(m: Machine, node: code.Operator, holder: Case, wanted: Value) -> Value:
    shape = holder.shape
    if isinstance(shape, types.Map | types.Set | types.Record):
        return v.boolean(maps.has(m, holder, maps.key_of(m, wanted)))
    if shape is Basic.STR and (part := v.sole(wanted, Basic.STR)) is not None:
        return v.boolean(theory.search("contains", holder.term, part))
    if shape is Basic.STR and any(case.is_absent for case in wanted):
        wanted = hazards.present(m, wanted, node.operands[0], node.site, "looks for it in a string")
        return _contains(m, node, holder, wanted) if wanted else ()
    if isinstance(shape, View) and shape.contains and (inside := shape.contains(wanted)):
        return v.boolean(inside)
    if sequences.is_sequence(holder) and getattr(shape, "kind", "") != "bytes":
        return v.boolean(_in_sequence(m, holder, wanted))
    if (result := objects.call_special(m, holder, "__contains__", node.site, wanted)) is not None:
        return v.boolean(m.truth(result))
    if isinstance(shape, View) or shape == sequences.ITERATOR:
        return m.unknown_call("a search in an iterator", [holder.value], Basic.BOOL)
    m.may_throw()
    return v.boolean(v.pairwise(holder.value, wanted, lambda a, b: _opaque(m, "contains", a, b)))


def _in_sequence(m: Machine, holder: Case, wanted: Value) -> Term:
    size = m.memory.size(holder)
    if size.is_literal and size.value <= _LONGEST_SCANNED:
        items = (sequences.item(m, holder, t.integer(at)) for at in range(size.value))
        return t.or_(*(_same_item(m, item, wanted) for item in items))
    found = sequences.exists(m, holder, lambda item: _same_item(m, item, wanted))
    text = v.sole(wanted, Basic.STR)
    if text is None or getattr(holder.shape, "kind", "") != "sequence":
        return found
    # A sequence may be a string, in which `in` also finds what is no single item.
    is_part = t.and_(t.le(theory.length(text), size), t.ne(theory.length(text), t.ONE))
    return t.or_(found, t.and_(is_part, _opaque(m, "contains", holder, *wanted)))
