"""What every format is given."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from provekit_lsp.analysis.placed import Placed, placed_checks, shown_path
from provekit_lsp.analysis.positions import Location
from provekit_lsp.analysis.reports import (
    FileReport,
    Notice,
    ReportedCheck,
    Severity,
)
from provekit_lsp.ir.proofs import Verdict


@dataclass(frozen=True)
class Results:
    """`everything` asks for every check, and not only for findings."""

    reports: Sequence[FileReport]
    everything: bool = False

    def listed(self) -> Iterator[Placed]:
        for report in self.reports:
            yield from (p for p in placed_checks(report) if self.everything or p.check.is_shown)

    def notices(self) -> Iterator[tuple[str, Notice]]:
        """Each notice, with the path of its file."""
        for report in self.reports:
            for notice in report.notices:
                path = notice.location.path if notice.location else report.path
                yield shown_path(report.root / path), notice

    def checks(self) -> Iterator[ReportedCheck]:
        return (check for report in self.reports for check in report.checks())

    def verdicts(self) -> Counter[Verdict]:
        return Counter(check.verdict for check in self.checks())

    def severities(self) -> Counter[Severity]:
        return Counter(check.severity for check in self.checks())

    def has_alarms(self) -> bool:
        return any(check.is_alarm for check in self.checks())


def place(path: str, location: Location | None) -> str:
    """`path:line:column`, as editors and terminals follow it."""
    if location is None:
        return path
    return f"{path}:{location.start.line + 1}:{location.start.utf32 + 1}"


def region(location: Location) -> dict[str, int]:
    """Lines and code-point columns, counted from 1. The end column is the one after the last."""
    return {
        "startLine": location.start.line + 1,
        "startColumn": location.start.utf32 + 1,
        "endLine": location.end.line + 1,
        "endColumn": location.end.utf32 + 1,
    }


def evidence(check: ReportedCheck) -> dict[str, object]:
    """The fields that JSON and SARIF share. Those with nothing to say are left out."""
    fields: dict[str, object] = {
        "verdict": check.verdict,
        "confidence": check.confidence,
        "confidenceReason": check.confidence_reason,
        "goal": check.goal,
        "witness": check.witness_text,
        "values": dict(check.values),
        "replay": check.replay,
        "replayNote": check.replay_note,
        "steps": check.steps,
        "trimmedFrom": check.trimmed_from,
        "requires": check.requires,
        "reason": check.reason,
        "guards": list(check.guards),
        "assumptions": list(check.assumptions),
        "judgeNote": check.judge_note,
        "silenced": check.silenced,
    }
    return {name: value for name, value in fields.items() if value or value == 0}
