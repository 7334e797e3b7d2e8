"""Whether a real failure interrupts the user, and how loudly."""

from dataclasses import dataclass

from provekit_lsp.analysis.policy.extremes import extremity
from provekit_lsp.analysis.policy.intent import Case, excuse
from provekit_lsp.analysis.reports import Severity
from provekit_lsp.ir import code
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.proofs import Rule

_PROMISES = (Rule.POSTCONDITION, Rule.INVARIANT)
_CONTRACTS = (Rule.ASSERTION, Rule.PRECONDITION)


@dataclass(frozen=True, slots=True)
class Ruling:
    """`reason` says why the severity is no higher."""

    severity: Severity
    reason: str = ""


def rule_on(case: Case, outline: Outline, *, always: bool) -> Ruling:
    """`always` says that every run which gets to the operation fails."""
    rule = case.check.rule
    if rule is Rule.SUGGESTED_CLAIM:
        return Ruling(Severity.INFORMATION)
    if outline.is_test:
        return Ruling(Severity.NONE, "it is in a test")
    if rule in _PROMISES:
        return Ruling(Severity.ERROR)
    reason = excuse(case)
    if not reason and fails_whatever_the_input(case, always=always):
        return Ruling(Severity.ERROR)
    if not outline.public:
        return Ruling(Severity.NONE, "the function is private, so its needs go to its callers")
    if reason:
        return Ruling(Severity.NONE, reason)
    if rule in _CONTRACTS:
        return Ruling(Severity.ERROR)
    if extreme := extremity(case):
        return Ruling(Severity.INFORMATION, f"it takes {extreme}")
    return Ruling(Severity.WARNING)


def fails_whatever_the_input(case: Case, *, always: bool) -> bool:
    if case.flow.entry.function.role is code.Role.MODULE:
        return case.check.rule is not Rule.FALSY_DEFAULT
    is_call = bool(case.check.calls) or case.check.rule is Rule.PRECONDITION
    if not always or not is_call or not case.flow.frames:
        return False
    # `always` is about the operation, which a helper may reach for only some inputs.
    call = case.flow.frames[0]
    return case.flow.inputs.isdisjoint(case.flow.sources(call.operation, call))
