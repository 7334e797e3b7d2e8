"""What every format is given."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from provekit_lsp.features.analysis import absolute, is_repository
from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.not_run import not_run
from provekit_lsp.results.placed import Placed, placed_checks, shown_path
from provekit_lsp.results.positions import Location
from provekit_lsp.results.reports import FileReport, Notice, ReportedCheck, Severity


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

    def not_run(self) -> list[dict[str, object]]:
        return [asdict(each) for each in not_run(self.reports)]

    def file_count(self) -> int:
        return sum(bool(report.language) for report in self.reports)

    def has_alarms(self) -> bool:
        unread = any(notice.is_alarm for _, notice in self.notices())
        return unread or any(check.is_alarm for check in self.checks())


def place(path: str, location: Location | None) -> str:
    """`path:line:column`, as editors and terminals follow it."""
    if location is None:
        return path
    return f"{path}:{location.start.line + 1}:{location.start.utf32 + 1}"


@cache
def checkout_top(here: Path) -> Path:
    """Where a code host counts paths from, whatever a step's working directory is."""
    named = Path(os.environ.get("GITHUB_WORKSPACE") or here).resolve()
    repository = next(filter(is_repository, (here, *here.parents)), None)
    return repository or (named if here.is_relative_to(named) else here)


def from_checkout(path: str) -> str:
    file, top = absolute(Path(path)), checkout_top(Path.cwd())
    return file.relative_to(top).as_posix() if file.is_relative_to(top) else file.as_posix()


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
        "given": [{"call": each.call, "returns": each.returns} for each in check.given],
        "values": dict(check.values),
        "replay": check.replay,
        "replayNote": check.replay_note,
        "steps": check.steps,
        "trimmedFrom": check.trimmed_from,
        "requires": check.requires,
        "reason": check.reason,
        "triage": check.triage,
        "evidence": check.evidence,
        "guards": list(check.guards),
        "assumptions": list(check.assumptions),
        "judgeNote": check.judge_note,
        "silenced": check.silenced,
    }
    return {name: value for name, value in fields.items() if value or value == 0}
