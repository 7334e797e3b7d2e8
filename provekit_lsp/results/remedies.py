"""What would settle an unknown, in one sentence."""

import re

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.results.reports import ReportedCheck

_OUR_FAULT = "Only a change to ProveKit would settle it, so please report it."


_BY_RULE: dict[str, str] = {
    Rule.INVALID_CONTRACT: "Rewriting the condition so that it can be read would settle it.",
    Rule.VACUOUS_PROOF: "Loosening the precondition or test that rules it out would settle it.",
    Rule.ENCODING_GAP: _OUR_FAULT,
}

# The first match wins. A reason names what the solver lost sight of, and may quote the user's code.
_BY_REASON = (
    (r"^an error in the solver|^the solver's input", _OUR_FAULT),
    (r"^the solver's budget", "A higher effort setting, or simpler arithmetic, may settle it."),
    (r"^the size of|^a loop whose effects", "Splitting up the function would settle it."),
    (r"^it failed with one clock", "Passing in the time or the random value would settle it."),
    (r"^no measure", "A counter that each step moves towards a fixed limit would settle it."),
    (r"^the type of `(\w+)`$", r"Declaring the type of \1 would settle it."),
    (r"^the default of `(\w+)`$", r"Declaring the type of \1 may settle it."),
    (r"of unknown type$", "Declaring the type of that value may settle it."),
    (
        r"^it is not modelled",
        "Declaring the types of its operands would settle it, unless ProveKit lacks that "
        "operation or library.",
    ),
)

# No test in the code can stand in for these, since each is a claim and not a hazard.
_CLAIMS = (Rule.ASSERTION, Rule.POSTCONDITION, Rule.INVARIANT, Rule.SUGGESTED_CLAIM)
_CALL = re.compile(r"the (?:call to|result of) `(.+)`")


def remedy(check: ReportedCheck) -> str:
    if known := _BY_RULE.get(check.rule) or remedy_for(check.reason):
        return known
    if check.rule == Rule.NON_EXHAUSTIVE:
        return "A last branch that returns or raises would settle it."
    if check.rule not in (*_CLAIMS, Rule.UNCHECKED, Rule.NON_TERMINATION):
        return "Testing for this just before the operation would settle it."
    if call := _CALL.fullmatch(check.reason):
        return f"A postcondition on {call[1]}, or a test of its result, may settle it."
    return "Only an input that breaks it would settle it, and Falsify hunts for one."


def remedy_for(reason: str) -> str:
    """Empty if the reason alone does not say."""
    for pattern, sentence in _BY_REASON:
        if found := re.search(pattern, reason):
            return found.expand(sentence)
    return ""
