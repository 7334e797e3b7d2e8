"""What a class keeps true of its fields: their guessed types, and simple relations among them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from provekit_lsp.ir import code, printer, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.assignment import surely_set_fields
from provekit_lsp.ir.code import Role
from provekit_lsp.ir.procedure import Procedure
from provekit_lsp.ir.program import ClassKind, Field, Program, Unit
from provekit_lsp.ir.source import NO_SITE, Ref
from provekit_lsp.ir.terms import FALSE, Sort, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution import ownership, procedures
from provekit_lsp.verifier.execution.contracts import is_sized
from provekit_lsp.verifier.execution.evaluation import claims
from provekit_lsp.verifier.execution.evaluation.executor import Executor
from provekit_lsp.verifier.execution.machine import Catcher, Machine
from provekit_lsp.verifier.execution.obligations import FOR_VALUE, Handover
from provekit_lsp.verifier.execution.semantics import Semantics, comparison
from provekit_lsp.verifier.execution.state.fields import KEEPS_TYPE, hoped_type
from provekit_lsp.verifier.execution.state.paths import State
from provekit_lsp.verifier.execution.state.store import Options

_MOST_METHODS = 20
_MOST_FIELDS = 6
_SET_BY_NAME = ("setattr", "__setattr__", "__dict__", "vars", "assign", "defineProperty", "Reflect")
_ON_INSTANCES = (Role.CONSTRUCTOR, Role.METHOD, Role.GETTER, Role.SETTER)


class ClassInvariants:
    """Says nothing of a class whose code it cannot see in full."""

    def __init__(self, program: Program, semantics: Semantics, ref: Ref) -> None:
        self.program, self.semantics = program, semantics
        self._typed: list[str] = []
        cls = program.class_(ref)
        plain = cls and cls.kind is ClassKind.PLAIN and not cls.foreign and not cls.ancestors
        self._fields = cls.fields if cls and plain and cls.constructor else ()
        refs = dict.fromkeys(
            [cls.constructor, *cls.methods.values()] if cls and self._fields else ()
        )
        found = [program.unit(each) for each in refs if each] if len(refs) <= _MOST_METHODS else []
        self._units = [unit for unit in found if unit]
        if not found or not all(unit and self._is_open_to_view(unit) for unit in found):
            self._fields = ()

    def typed_fields(self) -> list[str]:
        """The fields to which the class only ever gives values of their `hoped_type`."""
        hoped = (
            f for f in self._fields if f.guessed or hoped_type(self.semantics.traits, f) != f.type
        )
        own = (f for f in hoped if f.type is not Basic.ANY and not f.stored_elsewhere)
        typed = [f.name for f in own if not self._may_be_unset(f)]
        # A write inside a closure, or by a function with no receiver, is not followed.
        for unit in self._units if typed else ():
            closures = [node for node in walk(unit.function) if isinstance(node, code.Closure)]
            unseen = _assigned_fields(
                closures if unit.function.role in _ON_INSTANCES else unit.function
            )
            typed = [name for name in typed if name not in unseen]
        while typed:
            self._typed, writes = typed, []
            for unit in self._units:
                if not _assigned_fields(unit.function).isdisjoint(typed):
                    procedures.run(m := self._start(unit, interruptible=True))
                    writes.append(m.memory.fields.writes)
            fits = {name: [each[name] for each in writes if name in each] for name in typed}
            typed = [name for name in typed if fits[name] and all(fits[name])]
            if typed == self._typed:
                break
        self._typed = typed
        return typed

    def candidates(self, typed: Sequence[str]) -> list[code.Expr]:
        receiver = code.Local(self.semantics.traits.receiver)
        functions = [unit.function for unit in self._units]
        by_statics = _assigned_fields(
            [each for each in functions if each.role not in _ON_INSTANCES]
        )
        unseen = by_statics.union(*map(ownership.fields_of_others, functions))
        private = (f for f in self._fields if f.private and f.name not in unseen)
        own = [f for f in private if not f.guessed or f.name in typed]
        if not own or not self._is_closed():
            return []
        fields = [(code.Attribute(receiver, f.name, NO_SITE), f.type) for f in own[:_MOST_FIELDS]]
        amounts: list[code.Expr] = [expr for expr, of in fields if of in (Basic.INT, Basic.FLOAT)]
        shared = {name for each in functions for name in ownership.shared_fields(each)}
        sizes = [
            self.semantics.length(expr)
            for expr, of in fields
            if is_sized(of) and of is not Basic.STR and (expr.name not in shared or _is_tuple(of))
        ]
        pairs = [(a, b) for a in amounts + sizes for b in amounts + sizes if a is not b]
        return [
            *(comparison(each, ">=", 0) for each in amounts),
            *(comparison(each, ">", 0) for each in amounts + sizes),
            *(self.semantics.presence(expr) for expr, of in fields if types.is_optional(of)),
            *(comparison(a, "<=", b) for a, b in pairs),
            *(comparison(a, "<", b) for a, b in pairs if a in amounts),
        ]

    def methods(
        self, candidates: Sequence[code.Expr]
    ) -> Iterator[tuple[Procedure, list[Term], list[Term]]]:
        """The constructor and each public method, with the candidates on entry and on any exit."""
        for unit in self._units if candidates else ():
            role = unit.function.role
            if role not in _ON_INSTANCES or (
                unit.function.private and role is not Role.CONSTRUCTOR
            ):
                continue
            m = self._start(unit, interruptible=False)
            before = [claims.meaning(m, each) for each in candidates]
            on_entry = dict(m.state.variables)
            m.join_states(_visible_states(m))
            m.state.variables.update(on_entry)
            m.out.exit = m.state.path
            after = [claims.meaning(m, each) for each in candidates]
            if m.state.guesses or m.memory.closures.escapes:
                # What holds only for guessed arguments, or until a closure runs, is no invariant.
                unchanged = not m.memory.closures.escapes and role is not Role.CONSTRUCTOR
                after = [
                    now if unchanged and now is was else FALSE
                    for was, now in zip(before, after, strict=True)
                ]
            yield procedures.finish(m), before, after

    def describe(self, typed: Sequence[str], kept: Sequence[code.Expr]) -> tuple[str, ...]:
        relations = (printer.show(each, self.semantics.dialect) for each in kept)
        return (*(KEEPS_TYPE + name for name in typed), *relations)

    def _may_be_unset(self, field: Field) -> bool:
        """Where reading such a field raises, no value of a wrong type is ever seen."""
        if not self.semantics.traits.has_undefined or Basic.UNDEFINED in types.options(field.type):
            return False
        return field.name not in surely_set_fields(self._units[0].function)

    def _is_open_to_view(self, unit: Unit) -> bool:
        """Whether each field that the method sets is named in an assignment."""
        for node in walk(unit.function):
            match node:
                case code.Global(name) | code.Attribute(_, name) if name in _SET_BY_NAME:
                    return False
                case code.Assign(code.Index(code.Local(name))) if (
                    name == self.semantics.traits.receiver
                ):
                    return False
        return not unit.broken

    def _is_closed(self) -> bool:
        """Whether every method that runs on an instance is one of the class's own, as written."""
        owner, receiver = self._units[0].owner, self.semantics.traits.receiver
        on_instances = [
            unit.function for unit in self._units if unit.function.role in _ON_INSTANCES
        ]
        return owner is not None and all(
            each.parameters[:1]
            and each.parameters[0].name == receiver
            and not each.wrapped
            and not each.is_generator
            and self.program.overrides(owner, each.name) == ()
            for each in on_instances
        )

    def _start(self, unit: Unit, *, interruptible: bool) -> Machine:
        options = Options(interruptible=interruptible, trusted_fields=tuple(self._typed))
        m = Executor(self.program, self.semantics, unit, options, FOR_VALUE)
        procedures.enter(m)
        for claim in unit.function.requires:
            claims.assume(m, claim.test)
        return m


def _visible_states(m: Machine) -> list[State]:
    """Run a method. Other code sees its receiver when it ends, and whenever it calls out."""
    is_new = m.entry.function.role is Role.CONSTRUCTOR
    receiver = m.state.variables[m.entry.variable(m.entry.function.parameters[0].name)]
    leaving, calling = Catcher(()), Catcher(())

    def call_out(how: Handover) -> None:
        has_escaped = all(case.term in m.memory.heap.escaped_at for case in receiver)
        if how is not Handover.RAISE and (has_escaped or not is_new):
            looks = m.symbol(Sort.BOOL, "")
            calling.raised.append((m.state.fork(looks), ""))
            m.assume(t.not_(looks))

    m.catchers += [calling, leaving]
    m.on_handover = call_out
    procedures.run(m)
    m.on_handover, m.catchers = None, []
    others = calling.raised + ([] if is_new else leaving.raised)
    return [m.state, *(state for state, _ in others)]


def _is_tuple(of: types.Type) -> bool:
    return isinstance(of, types.Sequence) and of.kind == "tuple"


def _assigned_fields(root: object) -> set[str]:
    nodes = walk(tuple(root) if isinstance(root, list) else root)
    targets = (node.target for node in nodes if isinstance(node, code.Assign | code.Delete))
    return {target.name for target in targets if isinstance(target, code.Attribute)}
