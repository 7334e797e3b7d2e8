"""What the prover found out about a unit. This is evidence: `triage` decides what is shown."""

from dataclasses import dataclass
from enum import StrEnum

from provekit_lsp.ir.source import Node, Ref
from provekit_lsp.ir.values import Witness


class Rule(StrEnum):
    ASSERTION = "assertion"
    PRECONDITION = "precondition"
    POSTCONDITION = "postcondition"
    INVARIANT = "invariant"
    DIVISION_BY_ZERO = "division-by-zero"
    INDEX_OUT_OF_RANGE = "index-out-of-range"
    MISSING_KEY = "missing-key"
    NULL_DEREFERENCE = "null-dereference"
    EMPTY_SEQUENCE = "empty-sequence"
    UNBOUND_VARIABLE = "unbound-variable"
    UNPACK_MISMATCH = "unpack-mismatch"
    DOMAIN_ERROR = "domain-error"
    FALSY_DEFAULT = "falsy-default"
    NON_EXHAUSTIVE = "non-exhaustive"
    NON_TERMINATION = "non-termination"
    TYPE_ERROR = "type-error"
    CHANGED_WHILE_ITERATING = "changed-while-iterating"
    MISSING_AWAIT = "missing-await"
    EXAMPLE = "example"
    UNCHECKED = "unchecked-operation"
    SUGGESTED_CLAIM = "suggested-claim"
    VACUOUS_PROOF = "vacuous-proof"
    ENCODING_GAP = "encoding-gap"
    INVALID_CONTRACT = "invalid-contract"


class Verdict(StrEnum):
    PROVEN = "proven"
    VIOLATED = "violated"
    REQUIRES = "requires"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class CheckId:
    """A check of an entry unit.

    `node` is the operation that may fail, and `calls` the calls that lead from the entry to it,
    outermost first. A precondition's node is the call. A postcondition's is the claim; an
    invariant's and `non-exhaustive`'s is the function's name. `claim` is the text of a contract.
    """

    rule: Rule
    node: Node
    calls: tuple[Node, ...] = ()
    claim: str = ""


@dataclass(frozen=True, slots=True)
class Counterexample:
    """An input that fails in the solver's model of the code.

    It is `exact` when the solver has shown that this input fails whatever the unknown and the
    approximate parts do. It is `extreme` when no ordinary input was found. `values` pairs source
    text with its value at the failure.
    """

    witness: Witness
    exact: bool
    extreme: bool = False
    values: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class CheckResult:
    """The solver's answer for one check.

    `VIOLATED` here only says that `counterexamples` starts with an exact one. Other verdicts may
    carry inexact ones, which are worth running. `goal` says what must hold ("len(xs) is not 0"),
    and `failure` what happens otherwise ("divides by zero: len(xs) is 0").

    `requires` is a condition on the parameters under which the check is proven. `guessed` says
    that the result rests on a guessed type. `guards` are the tests that a proof leans on.
    `always` says that every run which gets here fails, and `inevitable` that every run also gets
    here. `vacuous` marks a proof whose premises cannot hold. A `latent` failure is one that a run
    does not show, as when an exception leaves an invariant broken.
    """

    id: CheckId
    verdict: Verdict
    goal: str
    failure: str
    counterexamples: tuple[Counterexample, ...] = ()
    requires: str = ""
    guessed: bool = False
    guards: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    reason: str = ""
    always: bool = False
    inevitable: bool = False
    vacuous: bool = False
    latent: bool = False

    @property
    def fails_on_every_call(self) -> bool:
        """Then it needs no witness, which the solver may be unable to write.

        A type error does: an outside object's operators may give any type, as NumPy's `>` does.
        """
        is_sure = self.inevitable and not (self.guessed or self.latent)
        return is_sure and self.id.rule not in (Rule.ASSERTION, Rule.TYPE_ERROR)


@dataclass(frozen=True, slots=True)
class Summary:
    """What a function needs and promises, as proven conditions in the user's language.

    `ensures` holds whenever the stated preconditions do. A `pure` function changes nothing that
    its caller can see. `raises` names what it may raise on purpose, and in a `safe` one nothing
    else can fail while `requires` holds. All of this rests on `assumptions`.
    """

    requires: tuple[str, ...] = ()
    ensures: tuple[str, ...] = ()
    pure: bool = False
    raises: tuple[str, ...] = ()
    safe: bool = False
    assumptions: tuple[str, ...] = ()
    cacheable: bool = True


@dataclass(frozen=True, slots=True)
class Suggestions:
    """Claims from outside the source, in the user's language.

    Each of `ensures` is checked as a `suggested-claim`. Each of `assumptions` pairs a callee, as it
    is written at the call, with a condition on its result; a proof that uses one is `requires`.
    """

    ensures: tuple[str, ...] = ()
    assumptions: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Proof:
    """Everything the prover has to say about one unit.

    `samples` are distinct inputs within the preconditions, to test the proofs with. `followed`
    lists the callees whose every call from here was checked in full. `invariants` are those
    inferred for the receiver's class. `gave_up` says why nothing could be decided, if so.
    A proof or a summary is not `cacheable` if the clock cut a query short.
    """

    unit: Ref
    checks: tuple[CheckResult, ...] = ()
    summary: Summary = Summary()
    samples: tuple[Witness, ...] = ()
    followed: tuple[Ref, ...] = ()
    invariants: tuple[str, ...] = ()
    gave_up: str = ""
    cacheable: bool = True
