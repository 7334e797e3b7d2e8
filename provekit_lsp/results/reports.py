"""What the editor and the command line are given: frozen results, with positions.

These classes have no `slots`, because plain ones cross a pipe several times faster.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Self

from provekit_lsp.ir.proofs import CheckId, Verdict
from provekit_lsp.ir.source import MODULE_UNIT, Edit, Node, Ref
from provekit_lsp.ir.values import Given, Witness
from provekit_lsp.results.positions import Location


class Stage(IntEnum):
    """How far the work on a file has come. Each stage publishes a whole new report."""

    SOLVER = 1
    RUNS = 2
    MODEL = 3


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFORMATION = "information"
    NONE = "none"
    """Shown in lenses and hovers only."""


class Confidence(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Replay(StrEnum):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not-reproduced"
    AGREES = "agrees"
    NOT_RUN = "not-run"


class Status(StrEnum):
    """Whether a function has results at all."""

    CHECKED = "checked"
    SKIPPED = "skipped"
    """It has a syntax error, or is past a stated limit."""
    TIMEOUT = "timeout"
    ERROR = "error"
    """ProveKit itself failed."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What the policy made of one check, without positions.

    `rule` is the name that is shown, which may be a principle's. `mark` is the operation to
    underline, in the entry function's file, and `trail` the calls that lead to the failure, each
    with a label. `goal` says what must hold, and `reason` why a verdict is unknown. `witness_text`
    is the witness in the user's language, and `replay_note` what the run did or what stopped it.
    `steps` is the length of a call sequence, which had `trimmed_from` steps before it was shrunk.
    `withheld` is the severity that it would have, had a nearer function not alarmed on the same
    operation. `ways` has a hash for each source of the failing value. `triage` names the rule that
    lowered its severity. One without a witness may rest on `evidence` of the outside's `answers`.
    """

    id: CheckId
    rule: str
    verdict: Verdict
    severity: Severity
    confidence: Confidence
    message: str
    mark: Node
    trail: tuple[tuple[Node, str], ...] = ()
    confidence_reason: str = ""
    goal: str = ""
    reason: str = ""
    witness: Witness | None = None
    witness_text: str = ""
    values: tuple[tuple[str, str], ...] = ()
    replay: Replay = Replay.NOT_RUN
    replay_note: str = ""
    steps: int | None = None
    trimmed_from: int | None = None
    judge_note: str = ""
    guards: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    requires: str = ""
    withheld: Severity = Severity.NONE
    ways: tuple[str, ...] = ()
    triage: str = ""
    evidence: str = ""
    answers: tuple[Given, ...] = ()

    @property
    def operation(self) -> tuple[str, Node, str]:
        """The same for all the findings that share one alarm."""
        return self.rule, self.mark, self.id.claim


@dataclass(frozen=True)
class Related:
    location: Location
    message: str


@dataclass(frozen=True, kw_only=True)
class ReportedCheck(Finding):
    """A finding in its place.

    `fingerprint` is unique in the project, and survives moved lines and edits elsewhere in the
    function. `silenced` says what turned its severity to none: an ignore comment, for example.
    """

    location: Location
    fingerprint: str
    related: tuple[Related, ...] = ()
    silenced: str = ""

    @property
    def given(self) -> tuple[Given, ...]:
        """What the outside answered in the witness's run."""
        return self.witness.given if self.witness else self.answers

    @property
    def is_shown(self) -> bool:
        return self.severity is not Severity.NONE

    @property
    def is_alarm(self) -> bool:
        return self.severity in (Severity.ERROR, Severity.WARNING)


def is_withheld(check: ReportedCheck) -> bool:
    return check.withheld is not Severity.NONE and not check.silenced


def released(check: ReportedCheck) -> ReportedCheck:
    """A withheld finding with an alarm of its own, for when the nearer one is not shown."""
    if not is_withheld(check):
        return check
    return replace(check, severity=check.withheld, withheld=Severity.NONE)


@dataclass(frozen=True)
class Contract:
    """What was derived and proven about a function, in the user's language."""

    requires: tuple[str, ...] = ()
    ensures: tuple[str, ...] = ()
    invariants: tuple[str, ...] = ()
    pure: bool = False
    raises: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class FunctionReport:
    """One unit: a function, a method, or a module's own code.

    `reason` explains a status other than checked, or why the prover gave up. `digest` hashes the
    source without its layout, and `key` also everything that the proof read. `cached` says that
    the proof was not solved in this check, and `seconds` how long it took when it was.
    `was_run` is false if runs were off, or could not start. `not_run` says why they could not.
    """

    ref: Ref
    location: Location
    name_location: Location
    public: bool
    checks: tuple[ReportedCheck, ...] = ()
    contract: Contract = Contract()
    status: Status = Status.CHECKED
    reason: str = ""
    digest: str = ""
    key: str = ""
    was_run: bool = False
    not_run: str = ""
    cached: bool = field(default=False, compare=False)
    seconds: float = field(default=0.0, compare=False)

    @property
    def is_module(self) -> bool:
        return self.ref.name == MODULE_UNIT

    @property
    def confidence(self) -> Confidence | None:
        """The lowest among its shown findings or, failing those, among its proofs."""
        shown = [check for check in self.checks if check.is_shown]
        decided = shown or [check for check in self.checks if check.verdict is Verdict.PROVEN]
        levels = {check.confidence for check in decided}
        return next((level for level in reversed(Confidence) if level in levels), None)

    def count(self, verdict: Verdict) -> int:
        return sum(check.verdict is verdict for check in self.checks)


class NoticeKind(StrEnum):
    SYNTAX_ERROR = "syntax-error"
    UNUSED_IGNORE = "unused-ignore"
    SKIPPED = "skipped"
    UNREADABLE = "unreadable"
    TIMEOUT = "timeout"
    INTERNAL_ERROR = "internal-error"
    ENVIRONMENT = "environment"
    """About the machine and not the code: the cache, confinement or the model."""


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, and that is no verdict.

    `unread` says that code which was asked for could not be read, in `function` if that is set.
    This fails a check as a finding does, unless it is `silenced`.
    """

    kind: NoticeKind
    message: str
    location: Location | None = None
    unread: bool = False
    function: str = ""
    silenced: str = ""

    @property
    def is_alarm(self) -> bool:
        return self.unread and not self.silenced


@dataclass(frozen=True, kw_only=True)
class FileReport:
    """One file as it was checked. `text` is what the spans index; `final` means no stage follows.

    `functions` is in source order, with the module's own code first. A file that was skipped or
    could not be read has none, and a notice that says why. A `partial` report goes ahead of the
    whole one, and has only the edited functions, or those that are done so far.
    """

    root: Path
    path: str
    language: str
    text: bytes = b""
    stage: Stage = Stage.SOLVER
    final: bool = True
    partial: bool = False
    functions: tuple[FunctionReport, ...] = ()
    notices: tuple[Notice, ...] = ()

    @property
    def file(self) -> Path:
        return self.root / self.path

    def checks(self) -> Iterator[ReportedCheck]:
        return (check for function in self.functions for check in function.checks)

    def with_checks(self, change: Callable[[FunctionReport, ReportedCheck], ReportedCheck]) -> Self:
        functions = (
            replace(each, checks=tuple(change(each, check) for check in each.checks))
            for each in self.functions
        )
        return replace(self, functions=tuple(functions))

    def function_at(self, line: int) -> FunctionReport | None:
        """The innermost unit that covers a line, counted from 0."""
        around = (f for f in self.functions if f.location.start.line <= line <= f.location.end.line)
        return max(around, key=lambda f: (not f.is_module, f.location.span.start), default=None)


@dataclass(frozen=True)
class Counts:
    """Functions seen, solved in this run, and taken from the cache. Module code is not counted."""

    functions: int = 0
    checked: int = 0
    cached: int = 0

    @staticmethod
    def of(reports: Iterable[FileReport]) -> Counts:
        seen = [each for report in reports for each in report.functions if not each.is_module]
        done = [each for each in seen if each.status is Status.CHECKED]
        cached = sum(each.cached for each in done)
        return Counts(len(seen), len(done) - cached, cached)


@dataclass(frozen=True)
class FileChange:
    """Edits to one file, which fit `text`. That is None for a file that is yet to be made."""

    path: str
    text: bytes | None
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Fix:
    """A code action. `verified` says that it was applied to a copy and the finding went away.

    `shows` is the line to open its file at afterwards, counted from 0.
    """

    kind: str
    title: str
    changes: tuple[FileChange, ...]
    verified: bool = False
    preferred: bool = False
    shows: int | None = None


@dataclass(frozen=True)
class CacheInfo:
    folder: Path
    entries: int
    size: int
    limit: int
