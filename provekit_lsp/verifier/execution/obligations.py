"""What a run must prove. Every obligation is made here."""

from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from provekit_lsp.ir import code
from provekit_lsp.ir.procedure import Condition, Obligation
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.terms import TRUE, Term
from provekit_lsp.ir.types import Basic
from provekit_lsp.verifier.execution.state.frames import Frame
from provekit_lsp.verifier.execution.state.store import Store

ASSERTION_ERROR = "AssertionError"


@dataclass(frozen=True, slots=True)
class Hazard:
    """How to word a check. `failure` and `goal` have a `{}` for each of `about`.

    `need` is the goal as an expression, and stands in for `goal` when that is empty.
    """

    rule: Rule
    failure: str
    about: tuple[code.Expr, ...] = ()
    need: code.Expr | None = None
    goal: str = ""
    exception: str = ""
    latent: bool = False


def literally(text: str) -> str:
    """Text for a `Hazard`, in which no brace stands for an expression."""
    return text.replace("{", "{{").replace("}", "}}")


@dataclass(frozen=True, slots=True)
class Pending:
    """An obligation, and the expression that says in `frame` what it needs."""

    obligation: Obligation
    need: code.Expr | None
    frame: Frame


class Ledger:
    """The obligations of one run.

    `silent` checks make a NaN and no exception. `defaulted` maps the results of `x or y` to their
    checks, and `excused` has those whose default turned out to keep 0 out of a divisor.
    """

    def __init__(self) -> None:
        self.pending: list[Pending] = []
        self.silent: set[CheckId] = set()
        self.defaulted: dict[Term, CheckId] = {}
        self.excused: set[CheckId] = set()

    def add(
        self,
        m: Store,
        check: CheckId,
        goal: Term,
        texts: tuple[str, str],
        hopeless: str = "",
        need: code.Expr | None = None,
        *,
        assumed: bool = False,
        latent: bool = False,
    ) -> None:
        """`texts` are the goal and the failure in words."""
        state, shown = m.state, () if goal is TRUE or hopeless else _values_in_scope(m)
        place = (check, state.path, goal, state.certain)
        obligation = Obligation(
            *place, *texts, state.guesses, hopeless, shown, assumed=assumed, latent=latent
        )
        self.pending.append(Pending(obligation, need, m.frame))


class Handover(Enum):
    """How control passes to code that may look at the objects in use."""

    RAISE = "raises"
    CALLBACK = "calls back or waits"
    MAYBE = "runs code that may raise or call back"


class Plain(Enum):
    AS_PROGRAM = "It really runs, and each check is its own."
    FOR_VALUE = "Only its value is wanted. It is checked where it is defined, or never runs."


@dataclass(frozen=True, slots=True)
class AsClaim:
    """It is a contract, which is broken if any operation in it fails."""

    check: CheckId
    texts: tuple[str, str]


Purpose: TypeAlias = Plain | AsClaim
"""Why a piece of code is being evaluated, and so whose obligations its checks are."""


AS_PROGRAM, FOR_VALUE = Plain.AS_PROGRAM, Plain.FOR_VALUE


def _values_in_scope(m: Store) -> tuple[Condition, ...]:
    frame = next(frame for frame in m.frame.callers() if not frame.is_model)
    return tuple(
        Condition(name.partition("#")[0], value[0].term)
        for (number, name), value in m.state.variables.items()
        if number == frame.number
        and len(value) == 1
        and value[0].shape in (Basic.INT, Basic.FLOAT, Basic.BOOL)
        and not name.startswith("%")
    )
