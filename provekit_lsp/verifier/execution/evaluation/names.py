"""Variables, module names and constants."""

from __future__ import annotations

from provekit_lsp.ir import code, program, theory
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import NO_SITE, Ref
from provekit_lsp.ir.terms import FALSE, TRUE
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.intrinsics.table import TABLE
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE, Hazard
from provekit_lsp.verifier.execution.operations import declared, sequences
from provekit_lsp.verifier.execution.state import statics
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.heap import Havoc
from provekit_lsp.verifier.execution.state.paths import UNSET, State
from provekit_lsp.verifier.execution.state.values import Case, Value


def read_local(m: Machine, node: code.Local) -> Value:
    variable = m.frame.variable(node.name)
    value = m.state.variables.get(variable)
    if value is None and m.frame.owner_of(node.name) is None:
        return m.unknown(f"`{m.show(node)}`")
    value = UNSET if value is None else value
    if guess := (m.frame.owner_of(node.name) or m.frame).guessed.get(node.name):
        m.guess(guess)
    unbound = v.when(value, v.UNBOUND)
    if unbound is not FALSE or node.name in m.frame.branching:
        m.frame.branching.discard(node.name)
        failure = "reads {} before it has a value"
        hazard = Hazard(
            Rule.UNBOUND_VARIABLE, failure, (node,), None, "{} has a value", "UnboundLocalError"
        )
        m.require(t.not_(unbound), node.site, hazard)
        value = tuple(case for case in value if case.shape is not v.UNBOUND)
        value = value[0].value if len(value) == 1 else value
    return m.memory.narrow(value)


def assign_local(m: Machine, name: str, value: Value) -> None:
    variable = m.frame.variable(name)
    is_global = m.frame.function.role is code.Role.MODULE and not name.startswith("%")
    if is_global or variable in m.memory.closures.shared:
        m.memory.escape(value)
    m.state.variables[variable] = value if m.frame.is_model else storable(m, value)


def storable(m: Machine, value: Value) -> Value:
    """What is left of a value that may be used more than once."""
    if any(isinstance(case.shape, statics.View) and case.shape.one_shot for case in value):
        m.memory.escape(value)
        result: Value = ()
        for case in reversed(value):
            spent = isinstance(case.shape, statics.View)
            kept = m.unknown("an iterator", sequences.ITERATOR) if spent else case.value
            result = v.choose(case.guard, kept, result)
        return result
    return m.memory.limit(value)


def read_global(m: Machine, name: str) -> Value:
    if m.frame.is_model and name in TABLE:
        return v.of(statics.Intrinsic(name))
    binding = m.frame.program.binding(m.frame.unit.ref.path, name)
    if isinstance(binding, program.ExternalBinding) and m.semantics.is_undefined(binding.name):
        m.unchecked(f"`{name}` is defined", "NameError")
    return bound_value(m, binding, m.frame.program)


def bound_value(
    m: Machine, binding: program.Binding, source: program.Program | None = None
) -> Value:
    match binding:
        case program.FunctionBinding(ref):
            is_model = source is not None and source is not m.program
            return v.of(statics.ModelHelper(ref) if is_model else statics.ProjectFunction(ref))
        case program.ClassBinding(ref):
            return v.of(statics.ProjectClass(ref))
        case program.ModuleBinding(path):
            return v.of(statics.ProjectModule(path))
        case program.ExternalBinding(name):
            return external_value(m, name)
        case program.ConstantBinding(ref, value, of):
            return constant(m, ref, value, of, source or m.program)
        case program.VariableBinding(ref, of, may_be_unset):
            if may_be_unset:
                m.unchecked(f"`{ref.name}` has been set", "NameError", assumed=True)
            return m.memory.narrow(m.memory.read(Slot.FIELD, *_cell(m, ref), of))


def external_value(m: Machine, name: str) -> Value:
    library = m.semantics.library
    if binding := library.constant(name):
        return constant(m, binding.ref, binding.value, binding.type, library.program)
    return v.of(statics.External(name))


def assign_bound(m: Machine, binding: program.Binding, value: Value | None) -> None:
    if isinstance(binding, program.VariableBinding) and value is not None:
        declared.check(m, value, binding.type, f"`{binding.ref.name}`")
        m.memory.write(Slot.FIELD, *_cell(m, binding.ref), storable(m, value))
    else:
        m.unknown_call("a change to a module", [value or ()])


def _cell(m: Machine, ref: Ref) -> tuple[Case, t.Term]:
    """A module's variables are the fields of an object that any code can reach."""
    module = Case(TRUE, Basic.ANY, m.memory.atom(ref.path))
    return module, theory.string_key(t.string(ref.name))


def constant(m: Machine, ref: Ref, expr: code.Expr, of: Type, source: program.Program) -> Value:
    """Evaluate a constant once, apart from the run, and freeze the objects that it makes."""
    known, key = m.memory.constants, (ref, id(source))
    if key not in known:
        reason = f"the value of `{ref.name}`"
        known[key] = m.unknown(reason, of)
        function = code.Function(ref.name, (), (), (), NO_SITE)
        unit = program.Unit(ref, function, (), "")
        first = len(m.memory.allocated)
        root = Havoc(None, m.tick())
        m.out.reasons.update({slot.at(root.stamp): reason for slot in Slot})
        with m.aside(State((), frozenset(), {}, root), FOR_VALUE):
            m.frame = Frame(m.tick(), function, unit, source)
            if source is not m.program:
                m.frame.stands_for = m.entry.node(NO_SITE)
            value = storable(m, m.memory.declare(m.evaluate(expr), of))
            if value and not m.state.dead:
                known[key] = value
                m.memory.freeze(m.memory.allocated[first:])
    return known[key]
