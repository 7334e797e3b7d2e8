"""A kill as a person reads it, and as a test."""

from collections.abc import Sequence

from provekit_lsp.features.falsify.checker import Judgement, is_refusal
from provekit_lsp.features.falsify.results import Kill
from provekit_lsp.features.falsify.versions import Version
from provekit_lsp.features.witness_tests import is_literal, tests_fix
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import Failed, Outcome, Returned
from provekit_lsp.languages.editing import Subject, TestCase, editing_of
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.results.reports import Fix
from provekit_lsp.runs.evidence.endings import ending


def describe_kill(target: Version, kill: Judgement) -> Kill:
    outcome = kill.run.outcome
    expected = kill.expected.outcome if kill.expected else None
    is_here = isinstance(outcome, Failed) and outcome.place.path == target.ref.path
    name_span = target.outline(kill.witness.function).name_span
    case = test_case(target, kill)
    return Kill(
        kill.witness,
        printer_of(target.language).witness(target.project, kill.witness),
        _told(outcome, expected),
        _told(expected, outcome) if expected else "",
        target.text,
        outcome.place.span if is_here and isinstance(outcome, Failed) else name_span,
        case,
        saving(target, [case]) if case else None,
    )


def _told(outcome: Outcome, other: Outcome | None) -> str:
    """Say how a run ended, and show the arguments if they are all that tells two runs apart."""
    if isinstance(outcome, Returned) and isinstance(other, Returned):
        if outcome.result.matches(other.result):
            return f"{ending(outcome)} and left its arguments as {outcome.arguments.text}"
        return f"returned {_from_difference(outcome.result.text, other.result.text)}"
    if isinstance(outcome, Failed) and outcome.rule is Rule.NON_TERMINATION:
        return f"never ends: it {ending(outcome)}"
    if isinstance(outcome, Failed) and outcome.rule and not outcome.exception and not outcome.claim:
        return f"failed ({outcome.rule}: {outcome.message})"
    return ending(outcome)


def _from_difference(text: str, other: str, width: int = 160) -> str:
    """As much of a long text as shows where it differs from another."""
    same = next(
        (i for i, pair in enumerate(zip(text, other, strict=False)) if len(set(pair)) > 1),
        min(len(text), len(other)),
    )
    start = max(0, same - width // 2) if max(len(text), len(other)) > width else 0
    return "…" * bool(start) + text[start : start + width] + "…" * (len(text) > start + width)


def test_case(target: Version, kill: Judgement) -> TestCase | None:
    """A test that the killed version fails and the oracle passes, if one can be written."""
    outcome, expected = kill.run.outcome, kill.expected and kill.expected.outcome
    if isinstance(expected, Returned) and is_literal(expected) and not kill.witness.then:
        is_same = isinstance(outcome, Returned) and outcome.result.matches(expected.result)
        is_endless = isinstance(outcome, Failed) and outcome.rule is Rule.NON_TERMINATION
        case = TestCase(kill.witness, "result", expected.result.text, refusable=False)
        return None if is_same or is_endless else case
    is_mended = isinstance(expected, Failed) and not is_refusal(expected)
    if is_mended or not isinstance(outcome, Failed) or outcome.rule is None:
        return None
    name = outcome.rule.replace("-", " ")
    if outcome.rule in (Rule.POSTCONDITION, Rule.INVARIANT):
        return TestCase(kill.witness, name, claims=(outcome.claim,))
    if outcome.rule is Rule.NON_EXHAUSTIVE:
        return TestCase(kill.witness, name, claims=(editing_of(target.language).result_is_present,))
    case = TestCase(kill.witness, name, crash=outcome.exception)
    return None if outcome.rule is Rule.NON_TERMINATION else case


def saving(target: Version, cases: Sequence[TestCase]) -> Fix | None:
    subject = Subject(target.project, target.sources, cases[0].witness.function, target.text)
    return tests_fix(target.language, subject, cases, "Save")
