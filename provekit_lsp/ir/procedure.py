"""A unit in single-assignment form: what the executor hands to the prover."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from provekit_lsp.ir.code import Parameter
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
    is no point in asking. `preconditions` are conditions on the parameters that may suffice.
    An `assumed` goal is up to code from outside. For `latent`, see `CheckResult`.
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
    preconditions: tuple[Condition, ...] = ()
    assumed: bool = False
    latent: bool = False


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

    `bounds` are numbers that the loop does not change. Each of `claims` is a guessed invariant.
    A `thorough` loop is in a unit that has contracts to prove.
    """

    invariant: Term
    entry: tuple[Term, ...]
    round: tuple[Term, ...]
    quantities: tuple[Quantity, ...]
    bounds: tuple[Term, ...]
    measures: tuple[Measure, ...] = ()
    claims: tuple[Quantity, ...] = ()
    thorough: bool = False


@dataclass(frozen=True, slots=True)
class Input:
    """A parameter. `built_from` holds the arguments of the constructor that made it, if one did."""

    parameter: Parameter
    handle: Term
    built_from: tuple[Input, ...] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Procedure:
    """The checks of one unit, over its inputs.

    `facts` are true by definition, and each matters only where its key appears. `reasons` says
    why a symbol's value is unknown, and `guards` gives the source of tests. `ordinary` holds what
    an everyday input also meets, such as whole indexes. Of each group in `postconditions`,
    strongest first, the summary takes the first that holds on `exit`, given the guesses in
    `postconditions_if`. Recursive calls assume the stated postconditions if `induction` holds.
    `followed` are the callees whose every call was checked in full. `raises` pairs each exception
    that the code raises on purpose with the condition under which it does.
    `cut` says that a loop or a `try` was approximated, so
    that unrolling may find better witnesses, if the unit `is_small` enough for that.
    """

    unit: Ref
    utf16: bool
    receiver: Input | None
    inputs: tuple[Input, ...]
    premises: tuple[Term, ...]
    obligations: tuple[Obligation, ...]
    loops: tuple[LoopCut, ...]
    facts: Mapping[Term, tuple[Term, ...]]
    reasons: Mapping[str, str]
    guards: Mapping[Term, str]
    ordinary: tuple[Term, ...]
    assumptions: tuple[str, ...]
    exit: tuple[Term, ...]
    postconditions: tuple[tuple[Condition, ...], ...]
    postconditions_if: tuple[str, ...]
    induction: Term | None
    followed: tuple[Ref, ...]
    raises: tuple[Condition, ...]
    stated: tuple[str, ...]
    invariants: tuple[str, ...]
    pure: bool
    cut: bool
    is_small: bool
