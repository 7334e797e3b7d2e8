"""The rows that a file's report gives."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.placed import Placed, shown_path, why_unchecked
from provekit_lsp.results.reports import (
    FileReport,
    FunctionReport,
    NoticeKind,
    ReportedCheck,
    Status,
)


class Outcome(StrEnum):
    SUCCESS = "SUCCESS"
    FAILED = "FAILED"
    TIMEOUT = "TIMEOUT"
    ERROR = "ERROR"
    UNKNOWN = "UNKNOWN"

    @property
    def is_failure(self) -> bool:
        return self not in (Outcome.SUCCESS, Outcome.UNKNOWN)


_UNCHECKED = {
    Status.TIMEOUT: Outcome.TIMEOUT,
    Status.ERROR: Outcome.ERROR,
    Status.SKIPPED: Outcome.ERROR,
}


@dataclass(frozen=True, kw_only=True)
class Row:
    """One check, or one function or file that could not be checked.

    `proof` has no position in it and is unique in its module. `key` changes with the function's
    source and with anything that its proof read. `others` holds columns that the user added.
    """

    module: str
    proof: str
    outcome: Outcome
    seconds: float = 0.0
    timestamp: str = ""
    message: str = ""
    function: str = ""
    line: str = ""
    verdict: str = ""
    confidence: str = ""
    witness: str = ""
    judge_note: str = ""
    key: str = ""
    others: Mapping[str, str] = field(default_factory=dict)


def rows_of(report: FileReport, timestamp: str) -> list[Row]:
    module = shown_path(report.file)
    blank = Row(module=module, proof="<file>", outcome=Outcome.UNKNOWN, timestamp=timestamp)
    unread = next((notice for notice in report.notices if notice.unread), None)
    if not report.functions:
        is_late = any(notice.kind is NoticeKind.TIMEOUT for notice in report.notices)
        outcome = Outcome.TIMEOUT if is_late else Outcome.ERROR if unread else Outcome.UNKNOWN
        return [replace(blank, outcome=outcome, message=why_unchecked(report))]
    rows, seen = [], Counter[str]()
    for function in report.functions:
        for row in _function_rows(blank, report, function):
            seen[row.proof] += 1
            suffix = f" #{seen[row.proof]}" if seen[row.proof] > 1 else ""
            rows.append(replace(row, proof=row.proof + suffix))
    if unread and not any(row.outcome is Outcome.ERROR for row in rows):
        rows.append(replace(blank, outcome=Outcome.ERROR, message=unread.message))
    return rows


def _function_rows(blank: Row, report: FileReport, function: FunctionReport) -> Iterator[Row]:
    name = function.ref.name
    whole = replace(
        blank,
        proof=name,
        function=name,
        line=str(function.name_location.start.line + 1),
        seconds=function.seconds,
        # The letter keeps a spreadsheet from taking the digest for a number.
        key=f"k{function.key}",
    )
    if function.status is not Status.CHECKED or (function.reason and not function.checks):
        outcome = _UNCHECKED.get(function.status, Outcome.UNKNOWN)
        yield replace(whole, outcome=outcome, message=function.reason)
    for check in function.checks:
        outcome = _outcome(check)
        yield replace(
            whole,
            proof=f"{name}: {check.rule}: {Placed(report, function, check).operation()}",
            outcome=outcome,
            # A function's checks are solved together, so they share its time.
            seconds=function.seconds / len(function.checks),
            message="" if outcome is Outcome.SUCCESS else _message(check),
            line=str(check.location.start.line + 1),
            verdict=check.verdict,
            confidence=check.confidence,
            witness=check.witness_text,
            judge_note=check.judge_note,
        )


def _outcome(check: ReportedCheck) -> Outcome:
    if check.is_alarm:
        return Outcome.FAILED
    return Outcome.SUCCESS if check.verdict is Verdict.PROVEN else Outcome.UNKNOWN


def _message(check: ReportedCheck) -> str:
    return f"{check.message} (silenced by {check.silenced})" if check.silenced else check.message
