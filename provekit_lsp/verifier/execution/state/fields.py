"""The types of fields, where what a class does says more than what it declares."""

from provekit_lsp.ir import code, types
from provekit_lsp.ir.assignment import surely_set_fields
from provekit_lsp.ir.program import Class, Field
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.terms import Term
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.state.store import Store
from provekit_lsp.verifier.execution.state.traits import Traits
from provekit_lsp.verifier.execution.state.values import Case, Value

KEEPS_TYPE = "type of "
"""Starts the inferred invariant that a field always has its `hoped_type`."""


def hoped_type(traits: Traits, field: Field) -> Type:
    """The guessed type, or a whole number for a private field that may be any number."""
    counts = traits.one_number_type and field.private and field.type is Basic.FLOAT
    return Basic.INT if counts and not field.guessed else field.type


class FieldTypes:
    """`writes` says of each field whether all that this run stored in it had its `hoped_type`.

    `touched` has the instances with invariants that this run may have changed from outside.
    """

    def __init__(self, m: Store) -> None:
        self._m = m
        self.writes: dict[str, bool] = {}
        self.touched: dict[Term, Case] = {}
        self._set_up: dict[Ref, set[str]] = {}

    def starts_unset(self, field: Field) -> bool:
        """Whether reading the field raises until some method assigns it."""
        return not (self._m.traits.has_undefined or field.preset or field.generated)

    def may_be_unset(self, cls: Class, field: Field) -> bool:
        """Whether a finished instance may lack a field, so that reading it raises."""
        if not self.starts_unset(field):
            return False
        if cls.ref not in self._set_up:
            self._set_up[cls.ref] = self._set_by(cls, cls.constructor, ())
        return field.name not in self._set_up[cls.ref]

    def _set_by(self, cls: Class, method: Ref | None, seen: tuple[Ref, ...]) -> set[str]:
        program = self._m.program
        unit = program.unit(method) if method and method not in seen else None
        if unit is None:
            return set()

        def set_by_call(callee: code.Attribute) -> set[str]:
            owner = program.class_(unit.owner) if unit.owner else None
            inherited = owner.ancestors[0] if owner and owner.ancestors else None
            holder = cls if isinstance(callee.target, code.Local) else None
            holder = holder or (program.class_(inherited) if inherited else None)
            called = holder.method(callee.name) if holder else None
            return self._set_by(cls, called, (*seen, unit.ref))

        return surely_set_fields(unit.function, set_by_call)

    def type_of(self, cls: Class, field: Field) -> tuple[Type, bool]:
        """A field's type, and whether that is a mere guess."""
        m, hoped = self._m, hoped_type(self._m.traits, field)
        if hoped is Basic.ANY or (hoped is field.type and not field.guessed):
            return field.type, False
        trusted, derived = m.options.trusted_fields, m.options.derived
        if trusted is not None and cls.ref == m.entry.unit.owner:
            kept = field.name in trusted
        else:
            kept = derived is not None and KEEPS_TYPE + field.name in derived.invariants(cls.ref)
        if kept:
            m.rely_on("fields keep the types that their class gives them")
        return (hoped, False) if kept else (field.type, field.guessed)

    def note_write(self, cls: Class, name: str, value: Value) -> None:
        """A display has no item types, as it can later be given any, so it fits no such type."""
        m, field = self._m, cls.field(name)
        if field is None:
            return
        allowed = types.options(hoped_type(m.traits, field))
        if m.traits.one_number_type and Basic.FLOAT in allowed:
            allowed += (Basic.INT,)
        fits = not m.state.guesses and all(case.shape in allowed for case in value)
        self.writes[name] = fits and self.writes.get(name, True)
