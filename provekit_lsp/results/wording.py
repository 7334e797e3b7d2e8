"""The words for a result that the editor and the terminal share.

Explanations are data, not markup: each front end escapes the user's text in its own way.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from textwrap import shorten

from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.results.conditions import conditions_of
from provekit_lsp.results.remedies import remedy, remedy_for
from provekit_lsp.results.reports import FunctionReport, Related, Replay, ReportedCheck, Status

SYMBOLS = {
    Verdict.VIOLATED: "✗",
    Verdict.UNKNOWN: "?",
    Verdict.REQUIRES: "○",
    Verdict.PROVEN: "✓",
}
"""From worst to best. A function takes the first verdict that one of its checks has."""

SEPARATOR = " · "

_ROOM_FOR_CLAUSES = 50
_LONGEST_NOTE = 60

_RUNS = {
    Replay.REPRODUCED: "reproduced",
    Replay.NOT_REPRODUCED: "did not fail",
    Replay.AGREES: "sample runs agree",
    Replay.NOT_RUN: "not run",
}

_STATUSES = {
    Status.SKIPPED: "not checked",
    Status.TIMEOUT: "timed out",
    Status.ERROR: "internal error",
}


@dataclass(frozen=True, slots=True)
class Fact:
    """A labelled line: pieces of source text, to be joined by commas, and then prose."""

    label: str
    text: str = ""
    code: tuple[str, ...] = ()

    def plain(self) -> str:
        return " ".join(filter(None, [f"{self.label}:", ", ".join(self.code), self.text]))


@dataclass(frozen=True, slots=True)
class Explanation:
    headline: str
    facts: tuple[Fact, ...] = ()

    def plain(self) -> str:
        return "\n".join([self.headline, *(f"  {fact.plain()}" for fact in self.facts)])


def lens_line(function: FunctionReport, text: bytes = b"") -> str:
    """One line for a function, such as `✗ 1 violated · 2 proven · confidence high`.

    With the `text` of its file, types that it tests for are not given as requirements.
    """
    if function.status is not Status.CHECKED:
        return f"{SYMBOLS[Verdict.UNKNOWN]} {_STATUSES[function.status]}: {function.reason}"
    verdict = verdict_of(function)
    parts = _counts(function) or ["nothing to check"]
    if verdict is not Verdict.VIOLATED:
        parts += _clauses("requires", conditions_of(function, text).requires)
        parts += _clauses("ensures", _ensures(function))
        parts += _clauses("raises", function.contract.raises)
    if confidence := function.confidence:
        parts.append(f"confidence {confidence}")
    if judged := [check for check in function.checks if check.judge_note]:
        note = worst_first(judged)[0].judge_note
        parts.append(f"judge: {shorten(note, _LONGEST_NOTE, placeholder='…')}")
    line = SEPARATOR.join(parts)
    return f"{SYMBOLS[verdict]} {line}" if verdict else line


def verdict_of(function: FunctionReport) -> Verdict | None:
    """A function's verdict as a whole, or None if it has nothing to check.

    A violation that was silenced no longer alarms, but its function is not proven either.
    """
    if function.status is not Status.CHECKED or function.reason:
        return Verdict.UNKNOWN
    verdicts = {Verdict.UNKNOWN if _is_excused(c) else c.verdict for c in function.checks}
    return next((verdict for verdict in SYMBOLS if verdict in verdicts), None)


def explain_function(function: FunctionReport, text: bytes) -> Explanation:
    """The derived contract, and what would settle each unknown. `text` is that of its file."""
    contract, conditions = function.contract, conditions_of(function, text)
    gave_up = function.reason if function.status is Status.CHECKED else ""
    facts = [
        Fact("Requires", code=conditions.requires),
        Fact("Holds if", code=conditions.holds_if),
        Fact("Assumes", "; ".join(conditions.assumes)),
        Fact("Ensures", code=_ensures(function)),
        Fact("Raises", code=contract.raises),
        Fact("Invariant", code=contract.invariants),
        Fact("Effects", "changes nothing that its caller can see" if contract.pure else ""),
        Fact("Undecided", ". ".join(filter(None, [gave_up, remedy_for(gave_up)]))),
        *(Fact("Unknown", line) for line in _unknown_lines(function)),
    ]
    return Explanation(f"{function.ref.name}: {_tally(function)}", _stated(facts))


def explain_check(check: ReportedCheck, *, beside_message: bool = False) -> Explanation:
    """The witness and what its run did, or the guards and assumptions that carry a proof.

    Where the check's message is on show already, the headline gives what must hold instead.
    """
    subject = check.goal if beside_message and check.goal else statement(check)
    condition = "" if check.requires == subject else check.requires
    facts = [
        Fact("Witness", code=(check.witness_text,) if check.witness_text else ()),
        Fact(
            "Given", code=tuple(f"{it.call} = {it.returns}" for it in check.given if not it.usual)
        ),
        Fact("Values", code=tuple(f"{source} = {value}" for source, value in check.values)),
        Fact("Path", " → ".join(_step(check, related) for related in check.related)),
        Fact("Sequence", _sequence(check)),
        Fact("Holds if", code=(condition,) if condition else ()),
        Fact("Guarded by", code=check.guards),
        Fact("Assumes", "; ".join(check.assumptions)),
        Fact("Why", check.reason),
        Fact("To settle", remedy(check) if check.verdict is Verdict.UNKNOWN else ""),
        Fact("Triage rule", check.triage),
        Fact("Run", _run(check)),
        Fact("Confidence", _confidence(check)),
        Fact("Judge", check.judge_note),
        Fact("Silenced", check.silenced),
    ]
    headline = f"{SYMBOLS[check.verdict]} {check.verdict}: {subject}"
    return Explanation(headline, _stated(facts))


def statement(check: ReportedCheck) -> str:
    """What went wrong or, when nothing did, what must hold."""
    went_wrong = check.is_shown or check.verdict is Verdict.VIOLATED
    return check.message if went_wrong else check.goal or check.message


def worst_first(checks: Iterable[ReportedCheck]) -> list[ReportedCheck]:
    order = list(SYMBOLS)
    return sorted(checks, key=lambda c: (not c.is_shown, order.index(c.verdict), c.location.span))


def _is_excused(check: ReportedCheck) -> bool:
    return check.verdict is Verdict.VIOLATED and bool(check.silenced)


def _counts(function: FunctionReport) -> list[str]:
    counted = Counter("silenced" if _is_excused(c) else c.verdict.value for c in function.checks)
    words = {Verdict.REQUIRES.value: "conditional"}
    order = [Verdict.VIOLATED, "silenced", Verdict.UNKNOWN, Verdict.PROVEN, Verdict.REQUIRES]
    counts = [f"{counted[name]} {words.get(name, name)}" for name in order if counted[name]]
    return counts or (["undecided"] if function.reason else [])


def _tally(function: FunctionReport) -> str:
    if function.status is not Status.CHECKED:
        return f"{_STATUSES[function.status]}: {function.reason}"
    return ", ".join(_counts(function)) or "nothing to check"


def _ensures(function: FunctionReport) -> tuple[str, ...]:
    """Suggested claims that were proven come first, since they state an intent."""
    proven = (check.id for check in function.checks if check.verdict is Verdict.PROVEN)
    suggested = (check.claim for check in proven if check.rule is Rule.SUGGESTED_CLAIM)
    return tuple(dict.fromkeys((*suggested, *function.contract.ensures)))


def _clauses(keyword: str, conditions: tuple[str, ...]) -> list[str]:
    """A line has room for a few short conditions. The explanation has them all."""
    if not conditions:
        return []
    shown: list[str] = []
    for condition in conditions:
        if len(", ".join([*shown, condition])) <= _ROOM_FOR_CLAUSES:
            shown.append(condition)
    if len(shown) < len(conditions):
        shown.append("…")
    return [f"{keyword} {', '.join(shown)}"]


def _unknown_lines(function: FunctionReport) -> Iterator[str]:
    """Unknowns with one cause and one cure share a line."""
    groups: dict[tuple[str, str], list[ReportedCheck]] = {}
    for check in function.checks:
        if check.verdict is Verdict.UNKNOWN:
            groups.setdefault((check.reason, remedy(check)), []).append(check)
    for (reason, cure), checks in groups.items():
        lines = sorted({check.location.start.line + 1 for check in checks})
        place = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
        more = f", and {len(checks) - 1} more" if len(checks) > 1 else ""
        because = f" ({reason})" if reason else ""
        yield f"{place}, {checks[0].goal or checks[0].rule}{more}{because}. {cure}"


def _step(check: ReportedCheck, related: Related) -> str:
    place = related.location
    file = "line " if place.path == check.location.path else f"{place.path}:"
    return f"{related.message} ({file}{place.start.line + 1})"


def _sequence(check: ReportedCheck) -> str:
    if check.steps is None or (check.trimmed_from or 0) <= check.steps:
        return ""
    return f"trimmed from {check.trimmed_from} calls to {check.steps}"


def _run(check: ReportedCheck) -> str:
    """The confidence already says when sample runs agree with a proof."""
    if check.replay_note:
        return f"{_RUNS[check.replay]}. {check.replay_note}"
    return _RUNS[check.replay] if check.witness_text else ""


def _confidence(check: ReportedCheck) -> str:
    if check.verdict is Verdict.UNKNOWN and not check.is_shown:
        return ""
    reason = check.confidence_reason.rstrip(".")
    return f"{check.confidence} ({reason})" if reason else check.confidence


def _stated(facts: Iterable[Fact]) -> tuple[Fact, ...]:
    return tuple(fact for fact in facts if fact.text or fact.code)
