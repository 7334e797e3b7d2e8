"""What a run gathers for its `Procedure`, whose fields these are."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from types import MappingProxyType

from provekit_lsp.ir.procedure import Condition, Input, LoopCut, Obligation, Procedure
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.terms import Term


@dataclass(slots=True)
class Draft:
    receiver: Input | None = None
    inputs: tuple[Input, ...] = ()
    premises: tuple[Term, ...] = ()
    loops: list[LoopCut] = field(default_factory=list)
    facts: dict[Term, list[Term]] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    guards: dict[Term, str] = field(default_factory=dict)
    ordinary: dict[Term, None] = field(default_factory=dict)
    assumptions: dict[str, None] = field(default_factory=dict)
    exit: tuple[Term, ...] = ()
    postconditions: list[list[Condition]] = field(default_factory=list)
    postconditions_if: tuple[str, ...] = ()
    induction: Term | None = None
    followed: dict[Ref, bool] = field(default_factory=dict)
    raises: list[Condition] = field(default_factory=list)
    stated: tuple[str, ...] = ()
    invariants: tuple[str, ...] = ()
    pure: bool = False
    cut: bool = False
    guesses: dict[str, None] = field(default_factory=dict)
    arbitrary_items: dict[object, int] = field(default_factory=dict)
    witnesses: dict[object, dict[tuple[Term, object], Term]] = field(default_factory=dict)
    """For a claim about some item, the index that each guessed invariant says there is."""
    counters: list[Term] = field(default_factory=list)
    outer_loop: tuple[Term, Term] | None = None
    """The loop whose round is running, and how far it has come."""
    specifications: dict[object, int] = field(default_factory=dict)
    is_unfolding: bool = False

    def freeze(
        self, unit: Ref, obligations: Iterable[Obligation], *, utf16: bool, is_small: bool
    ) -> Procedure:
        # A check that folds away under a guess would pass for proven.
        followed = (ref for ref, whole in self.followed.items() if whole and not self.guesses)
        return Procedure(
            unit=unit,
            utf16=utf16,
            receiver=self.receiver,
            inputs=self.inputs,
            premises=self.premises,
            obligations=tuple(obligations),
            loops=tuple(self.loops),
            facts=MappingProxyType({term: tuple(facts) for term, facts in self.facts.items()}),
            reasons=MappingProxyType(self.reasons),
            guards=MappingProxyType(self.guards),
            ordinary=tuple(self.ordinary),
            assumptions=tuple(self.assumptions),
            exit=self.exit,
            postconditions=tuple(map(tuple, self.postconditions)),
            postconditions_if=self.postconditions_if,
            induction=self.induction,
            followed=tuple(followed),
            raises=tuple(self.raises),
            stated=self.stated,
            invariants=self.invariants,
            pure=self.pure,
            cut=self.cut,
            is_small=is_small,
        )
