"""Stated invariants are assumed on entry, so they are checked wherever other code may look."""

from __future__ import annotations

from provekit_lsp.ir import code, types
from provekit_lsp.ir.code import Role
from provekit_lsp.ir.program import Class
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.source import Node
from provekit_lsp.ir.terms import FALSE
from provekit_lsp.ir.walk import walk
from provekit_lsp.verifier.execution import ownership
from provekit_lsp.verifier.execution.evaluation import claims
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import Handover
from provekit_lsp.verifier.execution.state.heap import Havoc
from provekit_lsp.verifier.execution.state.values import Case


def assume(m: Machine, instance: Case, cls: Class) -> None:
    for owner, claim in cls.invariants:
        with claims.scope(m, owner, {m.traits.receiver: instance.value}):
            claims.assume(m, claim.test)
        if cls.constructor is None and not cls.foreign:
            # No code of the class stands between its caller and its fields.
            m.guess(f"whoever made the {cls.ref.name} saw to it that {claim.text}")
        m.rely_on(claim.text)


def check(
    m: Machine, instance: Case, cls: Class, node: Node, when: str = "", only: str = ""
) -> None:
    """A run sees only what a method leaves behind on returning. `when` describes any other time."""
    for owner, claim in cls.invariants:
        if only in ("", claim.text):
            check_id = CheckId(Rule.INVARIANT, node, (), claim.text)
            failure = f"breaks the invariant {claim.text} {when}".rstrip()
            with claims.scope(m, owner, {m.traits.receiver: instance.value}):
                claims.check(m, claim, check_id, failure, latent=bool(when))


def after_write(m: Machine, instance: Case, cls: Class) -> None:
    for _, claim in cls.invariants:
        if claim.each_write:
            check(m, instance, cls, _here(m), "by this assignment", claim.text)


def touch(m: Machine, instance: Case, cls: Class) -> None:
    """A field is changed or handed out. A public method answers for its own receiver."""
    for frame in m.frame.callers() if cls.invariants else ():
        function = frame.function
        is_method = function.role not in (Role.FUNCTION, Role.MODULE, Role.STATIC)
        if is_method and function.parameters and (frame is m.entry or not function.private):
            receiver = m.state.variables.get(frame.variable(function.parameters[0].name), ())
            if any(case.term is instance.term for case in receiver):
                return
    if cls.invariants:
        m.memory.fields.touched[instance.term] = instance.value[0]


class Watch:
    """Over the entry's receiver, if it is a public method, and the instances that it touches."""

    def __init__(self, m: Machine, receiver: Case | None, cls: Class | None) -> None:
        self._m = m
        is_public = not m.entry.function.private
        self._own = (receiver, cls) if receiver and cls and cls.invariants and is_public else None

    def at_handover(self, how: Handover) -> None:
        m = self._m
        if isinstance(m.state.heap, Havoc) or not (self._own or m.memory.fields.touched):
            return
        with m.aside():
            if how is Handover.MAYBE:
                m.state.certain = FALSE
            when = f"when it {how.value}"
            if self._own and self._can_be_seen(self._own[0]):
                check(m, *self._own, _here(m), when)
            self._check_others(_here(m), when)

    def at_return(self) -> None:
        m = self._m
        node = m.entry.node(m.entry.function.site)
        if self._own:
            check(m, *self._own, node)
            self._check_aliases(self._own[1])
        if m.on_entry is not None and m.state.heap is not m.on_entry.heap:
            self._check_others(node, "")

    def _check_aliases(self, cls: Class) -> None:
        """Whoever else holds a field's very list can break what is stated about it."""
        claims_ = tuple(claim.test for _, claim in cls.invariants)
        stated = {node.name for node in walk(claims_) if isinstance(node, code.Attribute)}
        for name in sorted(stated & ownership.shared_fields(self._m.entry.function)):
            options = types.options(field.type) if (field := cls.field(name)) else ()
            if any(isinstance(each, types.Sequence | types.Map | types.Set) for each in options):
                self._m.unchecked(f"no other holder of `{name}` changes it", None, assumed=True)

    def _can_be_seen(self, receiver: Case) -> bool:
        is_new = self._m.entry.function.role is Role.CONSTRUCTOR
        return not is_new or receiver.term in self._m.memory.heap.escaped_at

    def _check_others(self, node: Node, when: str) -> None:
        m = self._m
        for instance in list(m.memory.fields.touched.values()):
            assert isinstance(instance.shape, types.Instance)
            cls = m.program.class_(instance.shape.cls)
            is_given = any(instance.term is each.handle for each in m.out.inputs)
            with m.aside():
                if not (is_given or instance.term in m.memory.blank):
                    # Its invariants were never assumed, so a witness might start out broken.
                    m.state.certain = FALSE
                if cls is not None:
                    check(m, instance, cls, node, f"of another {cls.ref.name} {when}".rstrip())


def _here(m: Machine) -> Node:
    """The entry's operation that is under way."""
    return m.entry.node(m.entry.site)
