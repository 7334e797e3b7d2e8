"""The declared types of what comes from outside the project."""

from dataclasses import replace

from provekit_lsp.ir import types
from provekit_lsp.ir.program import Use
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.values import Case, Value

_LONGEST = 16
"""Of a string that may choose an overload, as a file's mode does."""


def declared_type(
    m: Machine, holder: types.Opaque | None, name: str, arguments: Arguments | None = None
) -> Type:
    """A proof lists each declaration that it trusts."""
    if m.options.derived is None or (arguments and arguments.construct):
        return Basic.ANY
    use = Use(m.frame.unit.ref.path, holder, name)
    if arguments is not None:
        use = replace(
            use,
            arguments=tuple(_type_of(each.value) for each in arguments.positional),
            keywords=tuple((key, _type_of(it.value)) for key, it in arguments.keywords.items()),
            is_spread=bool(arguments.spread or arguments.untracked),
            is_awaited=arguments.awaited,
        )
    found = m.options.derived.declared(use)
    if found is None or found in (Basic.ANY, types.NEVER):
        return Basic.ANY
    m.rely_on(f"`{holder.name + '.' if holder else ''}{name}` gives what it declares")
    return found


def check_exists(m: Machine, name: str) -> None:
    """For a member of a module. In JavaScript, to read one that is missing is no failure."""
    derived, use = m.options.derived, Use(m.frame.unit.ref.path, None, name)
    if (
        derived
        and not (m.traits.has_undefined or m.frame.is_model)
        and derived.declared(use) is None
    ):
        m.unchecked(f"`{name}` exists", "AttributeError")


def _type_of(value: Value) -> Type:
    match value:
        case [Case(shape=statics.ProjectClass(ref))]:
            return types.Opaque("type", (types.Instance(ref),))
        case [Case(shape=Basic.STR, term=text)] if text.is_literal and len(text.value) < _LONGEST:
            return types.exactly(str(text.value))
        case [Case(shape=Basic.BOOL, term=truth)] if truth.is_literal:
            return types.exactly(bool(truth.value))
        case [Case(shape=types.Sequence(_, kind), term=identity)] if identity.is_literal:
            return types.Sequence(Basic.ANY, kind)
    return v.type_of(value)
