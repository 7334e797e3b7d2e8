"""Failures on a module's variable, which an application sets up as it starts and a run does not."""

from collections.abc import Iterator

from provekit_lsp.ir import code, types
from provekit_lsp.ir.program import Binding, ModuleBinding, VariableBinding
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.walk import walk
from provekit_lsp.triage.case import Case
from provekit_lsp.triage.flow import dereferenced

_OF_THE_HOST = (("global",), ("globalThis",))


def reads_unset_global(case: Case) -> bool:
    """As with a field, a declared type or a test says that the code must expect it to be unset."""
    lacks_a_member = case.check.rule is Rule.TYPE_ERROR and "AttributeError" in case.exceptions
    is_of_a_value = lacks_a_member or case.check.rule in (Rule.NULL_DEREFERENCE, Rule.MISSING_KEY)
    if not is_of_a_value or case.flow.entry.function.role is code.Role.MODULE:
        return False
    operands = dereferenced(case.flow.last.operation)
    if case.conventions.plain_objects and any(_path(it)[:-1] in _OF_THE_HOST for it in operands):
        return True
    if case.check.rule is Rule.MISSING_KEY and not (operands and _path(operands[0])[1:]):
        return False  # A table that is the variable itself may be one that the module spells out.
    tested = {_path(part) for _, test in case.flow.guards() for part in walk(test)}
    paths = (_path(value) for operand in operands[:1] for value in _alternatives(case, operand))
    return any(path not in tested and _is_set_up_elsewhere(case, path) for path in paths if path)


def _alternatives(case: Case, value: code.Expr) -> Iterator[code.Expr]:
    match value := case.flow.last.declared.definition(value):
        case code.Conditional(_, first, second) | code.Logical(_, first, second):
            yield from (first, second)
        case _:
            yield value


def _path(expression: object) -> tuple[str, ...]:
    match expression:
        case code.Global(name):
            return (name,)
        case code.Attribute(target, name) if holder := _path(target):
            return (*holder, name)
    return ()


def _is_set_up_elsewhere(case: Case, path: tuple[str, ...]) -> bool:
    first, *rest = path
    binding: Binding = case.program.binding(case.flow.last.unit.ref.path, first)
    while isinstance(binding, ModuleBinding) and rest:
        binding = case.program.export(binding.path, rest.pop(0))
    if not isinstance(binding, VariableBinding) or binding.is_never_set:
        return False
    return bool(rest) or not types.is_optional(binding.type)
