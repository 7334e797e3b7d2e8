"""What one symbolic run holds: where it stands, its symbols, and what is known of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Final, Protocol

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.program import Program, Unit, Use
from provekit_lsp.ir.proofs import Suggestions, Summary
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.terms import TRUE, Sort, Term
from provekit_lsp.ir.types import Type
from provekit_lsp.verifier.execution.state.draft import Draft
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.heap import Havoc
from provekit_lsp.verifier.execution.state.paths import State
from provekit_lsp.verifier.execution.state.statics import Closure
from provekit_lsp.verifier.execution.state.traits import Traits
from provekit_lsp.verifier.execution.state.values import Value

MOST_WORK = 60_000
"""Expressions evaluated and merged reads made for one unit, with all inlining and repetition."""
MOST_TERMS = 100_000


class TooComplex(Exception):
    """The unit cannot be modelled. The message says why, as a noun phrase."""


class Derived(Protocol):
    """What has been proven about other code, and what code from outside declares."""

    def declared(self, use: Use) -> Type | None: ...

    def summary(self, ref: Ref) -> Summary: ...

    def invariants(self, cls: Ref) -> tuple[str, ...]: ...


@dataclass(frozen=True, slots=True)
class Options:
    """What a run is for. It is fixed when the run begins.

    With `unroll`, loops are cut short and the run is only good for witnesses. Unless it is
    `interruptible`, a statement raises only as it is modelled. `trusted_fields` is set while a
    class's field types are being inferred, and names those to take on trust meanwhile.
    An `odd` run does without the assumptions about ordinary values.
    """

    derived: Derived | None = None
    suggestions: Suggestions = field(default_factory=Suggestions)
    unroll: bool = False
    interruptible: bool = True
    allowance: float = 1.0
    trusted_fields: tuple[str, ...] | None = None
    odd: bool = False


class Store(ABC):
    def __init__(self, program: Program, traits: Traits, unit: Unit, options: Options) -> None:
        self.program = program
        self.traits: Final = traits
        self.options: Final = options
        self.unroll: Final = options.unroll
        self.out: Final = Draft()
        self.entry: Final = Frame(0, unit.function, unit, program)
        self.frame = self.entry
        self.state = State((), frozenset(), {}, Havoc(None, 0))
        self.stamp = 0
        self.steps = 0
        self._work, self._terms_elsewhere = 0, t.count()

    @abstractmethod
    def closure_escapes(self, closure: Closure, given: dict[str, Value]) -> None:
        """Unknown code may call it from here on."""

    def tick(self) -> int:
        self.stamp += 1
        return self.stamp

    def step(self) -> None:
        self.steps += 1
        self.spend()

    def spend(self) -> None:
        self._work += 1
        if not self.is_thrifty(self.options.allowance):
            raise TooComplex("the size of this function")

    def is_thrifty(self, share: float) -> bool:
        """Whether less than this share of the limits is used."""
        terms = t.count() - self._terms_elsewhere
        return self._work < share * MOST_WORK and terms < share * MOST_TERMS

    def symbol(self, sort: Sort, reason: str, *args: Term) -> Term:
        stamp = self.tick()
        if reason:
            self.out.reasons[f"u{stamp}"] = reason
        return t.free(f"u{stamp}", sort, *args, stamp=stamp)

    def may_be_interrupted(self) -> bool:
        return self.options.interruptible and not self.unroll and not self.frame.is_model

    def fact(self, about: Term, fact: Term) -> None:
        if fact is not TRUE and fact not in (facts := self.out.facts.setdefault(about, [])):
            facts.append(fact)

    def fact_here(self, about: Term, fact: Term) -> None:
        """A fact that would say too much about the other terms in it, on other paths."""
        self.fact(about, t.implies(t.and_(*self.state.path), fact))

    def rely_on(self, assumption: str) -> None:
        self.out.assumptions[assumption] = None

    def ordinarily(self, assumption: str) -> bool:
        """Whether this run may take one of `assumptions.ORDINARY` to hold."""
        self.rely_on(assumption)
        return not self.options.odd

    def guess(self, text: str) -> None:
        """From here on, whatever is proven holds only if `text` does."""
        self.out.guesses[text] = None
        if text not in self.state.guesses:
            self.state.guesses += (text,)

    def assume(self, condition: Term) -> None:
        self.state.assume(condition)
