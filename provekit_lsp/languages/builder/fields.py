"""The types of fields, where what a class does says more than what it declares."""

from __future__ import annotations

from typing import TYPE_CHECKING

from provekit_lsp.ir import types
from provekit_lsp.ir.program import Class, Field
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.languages.builder.semantics import Semantics
from provekit_lsp.languages.builder.values import Value

if TYPE_CHECKING:
    from provekit_lsp.languages.builder.machine import Machine

KEEPS_TYPE = "type of "
"""Starts the inferred invariant that a field always has its `hoped_type`."""


def hoped_type(semantics: Semantics, field: Field) -> Type:
    """The guessed type, or a whole number for a private field that may be any number."""
    counts = semantics.traits.one_number_type and field.private and field.type is Basic.FLOAT
    return Basic.INT if counts and not field.guessed else field.type


def type_of(m: Machine, cls: Class, field: Field) -> tuple[Type, bool]:
    """A field's type, and whether that is a mere guess."""
    hoped = hoped_type(m.semantics, field)
    if hoped is Basic.ANY or (hoped is field.type and not field.guessed):
        return field.type, False
    if m.field_writes is not None and cls.ref == m.entry.unit.owner:
        kept = field.name in m.trusted_fields
    else:
        kept = m.derived is not None and KEEPS_TYPE + field.name in m.derived.invariants(cls.ref)
    if kept:
        m.rely_on("fields keep the types that their class gives them")
    return (hoped, False) if kept else (field.type, field.guessed)


def note_write(m: Machine, cls: Class, name: str, value: Value) -> None:
    """A display has no item types, as it can later be given any items, so it fits no such type."""
    field = cls.field(name)
    if m.field_writes is None or field is None:
        return
    allowed = types.options(hoped_type(m.semantics, field))
    if m.traits.one_number_type and Basic.FLOAT in allowed:
        allowed += (Basic.INT,)
    fits = not m.state.guesses and all(case.shape in allowed for case in value)
    m.field_writes[name] = fits and m.field_writes.get(name, True)
