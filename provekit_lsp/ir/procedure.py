"""A unit in single-assignment form: what the builder hands to the prover."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from provekit_lsp.ir.code import Parameter
from provekit_lsp.ir.program import Class
from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.terms import Term


@dataclass(frozen=True, slots=True)
class Condition:
    """Text in the user's language, and what it means."""

    text: str
    term: Term


@dataclass(frozen=True, slots=True)
class Obligation:
    """One way to reach a check: when all of `path` holds, `goal` must.

    `certain` holds when no unknown call, which might not return, lies on the way. `guesses` are
    the guessed types and suggested assumptions used so far. `hopeless` gives the reason why there
    is no point in asking. `needs` proposes conditions on the parameters that may suffice.
    """

    id: CheckId
    path: tuple[Term, ...]
    goal: Term
    certain: Term
    goal_text: str
    failure_text: str
    guesses: tuple[str, ...] = ()
    hopeless: str = ""
    shown: tuple[Condition, ...] = ()
    needs: Callable[[], Sequence[Condition]] = tuple


@dataclass(frozen=True, slots=True)
class Quantity:
    """Something that a loop changes: before it, at the head of any round, and after that round."""

    before: Term
    head: Term
    after: Term


@dataclass(frozen=True, slots=True)
class Measure:
    """`falls` says that a round lowers a bounded measure. Set `flag` if every round does."""

    flag: Term
    falls: Term


@dataclass(frozen=True, slots=True)
class LoopCut:
    """A loop, cut at its head. Paths through it hold `invariant`, which the prover defines.

    `bounds` are numbers that the loop does not change.
    """

    invariant: Term
    entry: tuple[Term, ...]
    round: tuple[Term, ...]
    quantities: tuple[Quantity, ...]
    bounds: tuple[Term, ...]
    measures: tuple[Measure, ...] = ()


@dataclass(frozen=True, slots=True)
class Input:
    """A parameter. `built_from` holds the arguments of the constructor that made it, if one did."""

    parameter: Parameter
    handle: Term
    built_from: tuple[Input, ...] | None = None


@dataclass(slots=True)
class Procedure:
    """The checks of one unit, over its inputs.

    `facts` are true by definition, and each matters only where its key appears. `reasons` says
    why a symbol's value is unknown, and `guards` gives the source of tests. `ordinary` holds what
    an everyday input also meets, such as whole indexes. Of each group in `promises`, strongest
    first, the summary takes the first that holds on `exit`, given the guesses in `promised_if`.
    Recursive calls assume the stated
    postconditions if `induction` holds. `cut` says that a loop or a `try` was approximated, so
    that unrolling may find better witnesses, if the unit `is_small` enough for that.
    """

    unit: Ref
    class_: Callable[[Ref], Class | None]
    utf16: bool
    receiver: Input | None = None
    inputs: tuple[Input, ...] = ()
    premises: tuple[Term, ...] = ()
    obligations: list[Obligation] = field(default_factory=list)
    loops: list[LoopCut] = field(default_factory=list)
    facts: dict[Term, list[Term]] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    guards: dict[Term, str] = field(default_factory=dict)
    ordinary: dict[Term, None] = field(default_factory=dict)
    assumptions: dict[str, None] = field(default_factory=dict)
    exit: tuple[Term, ...] = ()
    promises: list[list[Condition]] = field(default_factory=list)
    promised_if: tuple[str, ...] = ()
    induction: Term | None = None
    followed: dict[Ref, bool] = field(default_factory=dict)
    invariants: tuple[str, ...] = ()
    pure: bool = False
    cut: bool = False
    is_small: bool = True
