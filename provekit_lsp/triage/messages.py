"""The sentences that findings are shown with."""

from collections.abc import Sequence

from provekit_lsp.ir.proofs import CheckId, CheckResult, Rule, Verdict
from provekit_lsp.ir.source import Node
from provekit_lsp.ir.values import Given
from provekit_lsp.runs.evidence.facts import Failure

_EVENT = "called"
"""What a run answers for an event handler that it calls."""
_FAILURES = {
    Rule.ASSERTION: "fails this assertion",
    Rule.PRECONDITION: "breaks a precondition",
    Rule.POSTCONDITION: "breaks a postcondition",
    Rule.INVARIANT: "breaks an invariant",
    Rule.DIVISION_BY_ZERO: "divides by zero",
    Rule.INDEX_OUT_OF_RANGE: "reads past the end",
    Rule.MISSING_KEY: "looks up a missing key",
    Rule.NULL_DEREFERENCE: "uses a missing value",
    Rule.EMPTY_SEQUENCE: "needs an item of an empty sequence",
    Rule.UNBOUND_VARIABLE: "reads a variable that was never set",
    Rule.UNPACK_MISMATCH: "unpacks the wrong number of items",
    Rule.DOMAIN_ERROR: "passes a value outside an operation's domain",
    Rule.FALSY_DEFAULT: "has its 0 or false taken for absent",
    Rule.NON_EXHAUSTIVE: "returns nothing, against the declared type",
    Rule.NON_TERMINATION: "never ends",
    Rule.MISSING_AWAIT: "uses a coroutine without awaiting it",
    Rule.TYPE_ERROR: "gives an operation values that it rejects",
    Rule.CHANGED_WHILE_ITERATING: "changes the size of what it loops over",
}


def failure_of(failure: Failure) -> str:
    """For an operation that only a run reached. Completes "f(0) ..."."""
    phrase = _FAILURES[failure.id.rule]
    absent = [pair for pair in failure.values if pair[1] in ("None", "null", "undefined")]
    if failure.id.rule is Rule.NULL_DEREFERENCE and absent:
        return "uses {}, which is {}".format(*absent[0])
    if failure.id.claim:
        return f"{phrase}: {failure.id.claim}"
    return f"{phrase}: the run {failure.ending}"


def violation(
    witness: str,
    failure: str,
    given: Sequence[Given],
    *,
    is_reproduced: bool = False,
    steps: int | None = None,
    trimmed_from: int | None = None,
) -> str:
    # The failure often names the very call, and what it gave.
    unsaid = (
        it for it in given if f"{it.call} is ".replace("'", '"') not in failure.replace("'", '"')
    )
    answers = " and ".join(_answer(each) for each in unsaid if not each.usual)
    sentences = [f"When {answers}, {witness} {failure}." if answers else f"{witness} {failure}."]
    if is_reproduced and trimmed_from:
        sentences.append(
            f"Reproduced, and trimmed from {trimmed_from} to {steps} step{'s' * (steps != 1)}."
        )
    elif is_reproduced:
        sentences.append("Reproduced.")
    return " ".join(sentences)


def _answer(given: Given) -> str:
    call = given.call.replace(" .", ".")  # A chain may have been laid out over several lines.
    is_call = call.endswith(")") and given.returns != _EVENT
    return f"{call} {'returns' if is_call else 'is'} {given.returns}"


def standing(verdict: Verdict, result: CheckResult, *, requires: str = "", reason: str = "") -> str:
    """For a check that is not violated."""
    if verdict is Verdict.PROVEN:
        return f"Proven: {result.goal}."
    if verdict is Verdict.REQUIRES:
        return f"Requires {requires}." if requires else f"Requires that {result.goal}."
    return (
        f"Unknown whether {result.goal}: {reason}." if reason else f"Unknown whether {result.goal}."
    )


def trail(check: CheckId, mark: Node) -> tuple[tuple[Node, str], ...]:
    """The calls that lead to a failure and the failure itself, apart from the marked one."""
    nodes = (*check.calls, check.node)
    labels = [f"calls {_short(node)}" for node in nodes[1:]] + ["fails here"]
    return tuple((node, label) for node, label in zip(nodes, labels, strict=True) if node != mark)


def _short(node: Node) -> str:
    return node.unit.name.partition("#")[0] or node.unit.name
