"""Evaluate contracts. A claim has no effects, and one that would raise does not hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from provekit_lsp.ir import code, types
from provekit_lsp.ir import terms as t
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.source import NO_SITE, Ref
from provekit_lsp.ir.terms import Term
from provekit_lsp.ir.theory import Slot
from provekit_lsp.ir.types import Basic, Type
from provekit_lsp.verifier.execution.machine import Machine
from provekit_lsp.verifier.execution.obligations import (
    ASSERTION_ERROR,
    FOR_VALUE,
    AsClaim,
    Handover,
)
from provekit_lsp.verifier.execution.state import values as v
from provekit_lsp.verifier.execution.state.arguments import Arguments
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.heap import Place, Version
from provekit_lsp.verifier.execution.state.paths import State
from provekit_lsp.verifier.execution.state.values import Case, Value


def meaning(m: Machine, claim: code.Expr) -> Term:
    """A term that implies the claim, here and now. Without loops, it also follows from it."""
    start = len(m.state.path)
    with m.aside(purpose=FOR_VALUE):
        holds = m.test(claim)
        term, guesses = t.and_(*m.state.path[start:], holds), m.state.guesses
    m.state.guesses = guesses
    return term


def assume(m: Machine, claim: code.Expr) -> None:
    m.assume(meaning(m, claim))


def check(
    m: Machine,
    claim: code.Claim,
    check_id: CheckId,
    failure: str,
    *,
    latent: bool = False,
    implied_by: Term = t.FALSE,
) -> None:
    """`implied_by` is another way to prove it, which holds for all values of its own symbols."""
    outer = m.purpose
    if outer is FOR_VALUE or m.state.dead or check_id.node.site == NO_SITE:
        return
    owner = outer if isinstance(outer, AsClaim) else AsClaim(check_id, (claim.text, failure))
    first = len(m.ledger.pending)
    with m.aside(purpose=owner):
        holds = m.test(claim.test)
        m.ledger.add(m, owner.check, holds, owner.texts, need=claim.test, latent=latent)
    if implied_by is not t.FALSE:
        m.ledger.pending[first:] = [
            replace(
                it, obligation=replace(it.obligation, goal=t.or_(it.obligation.goal, implied_by))
            )
            for it in m.ledger.pending[first:]
        ]


def check_preconditions(
    m: Machine,
    requires: Iterable[code.Claim],
    arguments: Arguments,
    stated: bool = True,
    latent: bool = False,
) -> None:
    """The current frame is the callee's."""
    caller = m.frame.caller
    assert caller is not None
    for claim in requires:
        check_id = CheckId(Rule.PRECONDITION, caller.node(arguments.site), caller.calls, claim.text)
        verb = "requires" if stated else "needs"
        # What a derived need guards against may raise anything.
        if not m.is_intended(claim.exception if stated else "Exception", caller):
            failure = f"calls {m.frame.function.name}, which {verb} {claim.text}"
            check(m, claim, check_id, failure, latent=latent or claim.exception != ASSERTION_ERROR)
        if stated:
            holds = meaning(m, claim.test)
            if m.catchers:
                m.throw_unless(m.symbol(t.Sort.BOOL, "an exception"), "")
            m.assume(holds)


def call_unknown(
    m: Machine,
    arguments: Arguments,
    returns: Type = Basic.ANY,
    callee: Value = (),
    how: Handover = Handover.MAYBE,
) -> Value:
    name = m.show(arguments.callee)
    result = m.unknown_call(f"the call to `{name}`", [callee, *arguments.values()], returns, how)
    return assume_suggested(m, name, result)


def assume_suggested(m: Machine, callee: str, result: Value) -> Value:
    """Apply the assumptions that were suggested for an unknown call."""
    for name, text in m.options.suggestions.assumptions:
        claim = m.program.claim(m.entry.unit.ref, text) if name == callee else None
        if claim is not None and m.purpose is not FOR_VALUE:
            with scope(m, m.entry.unit.ref, {code.RESULT: result}, m.entry):
                assume(m, claim.test)
            m.guess(f"{text}, for {callee}(…)")
    return result


@contextmanager
def scope(
    m: Machine, owner: Ref, variables: dict[str, Value], outer: Frame | None = None
) -> Iterator[None]:
    """A frame for a claim: it has these variables, and sees the names of the owner's file."""
    function, caller = code.Function(owner.name, (), (), tuple(variables), NO_SITE), m.frame
    m.frame = Frame(m.tick(), function, Unit(owner, function, (), ""), m.program, outer)
    m.state.variables.update({m.frame.variable(name): each for name, each in variables.items()})
    yield
    m.frame = caller


@contextmanager
def remembering(m: Machine, entry: State) -> Iterator[None]:
    """Let `old` refer to this state."""
    frame = m.frame
    frame.old = entry
    yield
    frame.old = None


def old(m: Machine, expr: code.Expr) -> Value:
    entry = next((frame.old for frame in m.frame.callers() if frame.old), None)
    if entry is None:
        return m.unknown("an old value outside a postcondition")
    now, m.state.heap = m.state.heap, entry.heap
    value = m.evaluate(expr)
    then, m.state.heap = m.state.heap, now
    return _snapshot(m, value, then)


def _snapshot(m: Machine, value: Value, version: Version) -> Value:
    """A deep copy that no later change reaches."""

    def copy(case: Case) -> Case:
        if case.is_any and version is not m.state.heap:
            return Case(case.guard, case.shape, m.symbol(t.Sort.INT, "an old value of any type"))
        if not case.is_object or m.memory.enum(case.shape):
            return case

        def read(place: Place) -> Value:
            found = m.memory.read(place.slot, case, place.key, place.declared, version)
            return _snapshot(m, found, version)

        assert not isinstance(case.shape, v.Static)
        made = m.memory.allocate(case.shape)
        for slot in Slot:
            m.memory.initialize(slot, made, read)
        return Case(case.guard, case.shape, made.term)

    return tuple(map(copy, value))


def describe_guess(m: Machine, about: code.Expr, of: Type) -> str:
    return f"{m.show(about)} is {describe(m, of)}"


def describe(m: Machine, of: Type) -> str:
    word = m.semantics.dialect.word
    match of:
        case types.Union(options):
            return " or ".join(dict.fromkeys(describe(m, option) for option in options))
        case types.Sequence(_, "mutable") | types.Map(_, _, "ordered"):
            return "a sequence" if isinstance(of, types.Sequence) else "a dict"
        case types.Sequence(_, kind) | types.Map(_, _, kind):
            return word(f"an {kind}" if kind[0] in "io" else f"a {kind}")
        case types.Instance(cls):
            return f"a {cls.name}"
        case types.Exactly(_, base):
            return describe(m, base)
        case types.Opaque(name):
            return f"a {name}"
        case Basic():
            return word(_BASIC_WORDS.get(of, "any value"))
    return word(_SHAPE_WORDS[type(of)])


_BASIC_WORDS = {
    Basic.NONE: "None",
    Basic.UNDEFINED: "undefined",
    Basic.BOOL: "a bool",
    Basic.INT: "an int",
    Basic.FLOAT: "a number",
    Basic.STR: "a string",
}
_SHAPE_WORDS: dict[type, str] = {
    types.Tuple: "a tuple",
    types.Set: "a set",
    types.Record: "an object",
    types.Callable: "a function",
}
