"""Whether a real failure interrupts the user, and how loudly."""

from collections.abc import Iterable
from dataclasses import dataclass

from provekit_lsp.ir import code
from provekit_lsp.ir.proofs import CheckResult, Rule
from provekit_lsp.results.reports import Severity
from provekit_lsp.triage import table
from provekit_lsp.triage.case import Case

_PROMISES = (Rule.POSTCONDITION, Rule.INVARIANT)
_CONTRACTS = (Rule.ASSERTION, Rule.PRECONDITION)

_NOT_OF_A_DOCUMENT = ("forwarding", "chosen-key")
"""No other file has the finding, and to hand in a text is not to choose a key."""


@dataclass(frozen=True, slots=True)
class Ruling:
    """`name` is that of the rule which keeps the severity from being higher, for `reason`."""

    severity: Severity
    name: str = ""
    reason: str = ""


def rule_on(case: Case, result: CheckResult, *, is_entrance: bool = False) -> Ruling:
    """`is_entrance` says that the finding goes to the failing file, and not to the entry's."""
    rule = case.check.rule
    if rule is Rule.SUGGESTED_CLAIM:
        return Ruling(Severity.INFORMATION)
    if found := _first([table.IN_A_TEST], case):
        return found
    if rule in _PROMISES:
        return Ruling(Severity.ERROR)
    has_no_caller = case.comes_of_an_answer or case.is_route
    excuses = (it for it in table.EXCUSES if not (has_no_caller and it.name in table.OF_CALLERS))
    if result.inevitable:
        excuses = (each for each in excuses if each.name != "private-module")
    if is_entrance:
        excuses = (each for each in excuses if each.name not in _NOT_OF_A_DOCUMENT)
    excuse = _first(excuses, case) if case.flow.hops else None
    if not excuse and fails_whatever_the_input(case, always=result.always):
        return Ruling(Severity.ERROR)
    # A lone `assert False` marks what is not written yet.
    if not excuse and result.inevitable and rule is not Rule.ASSERTION:
        return Ruling(Severity.ERROR)
    if found := _first([] if case.comes_of_an_answer else [table.PRIVATE], case) or excuse:
        return found
    if rule in _CONTRACTS:
        return Ruling(Severity.ERROR)
    return _first(table.EXTREMES, case, Severity.INFORMATION) or Ruling(Severity.WARNING)


def _first(
    rules: Iterable[table.TriageRule], case: Case, severity: Severity = Severity.NONE
) -> Ruling | None:
    rule = next((each for each in rules if each.applies(case)), None)
    return Ruling(severity, rule.name, rule.reason.format(name=case.name)) if rule else None


def fails_whatever_the_input(case: Case, *, always: bool) -> bool:
    if case.flow.entry.function.role is code.Role.MODULE:
        return case.check.rule is not Rule.FALSY_DEFAULT
    is_call = bool(case.check.calls) or case.check.rule is Rule.PRECONDITION
    if not always or not is_call or not case.flow.hops:
        return False
    # `always` is about the operation, which a helper may reach for only some inputs.
    call = case.flow.hops[0]
    return case.flow.inputs.isdisjoint(case.flow.sources(call.operation, call))
