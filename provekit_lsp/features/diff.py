"""What became of each proof between two versions of a project.

Functions and checks are paired by what they say and never by where they stand, so code that moved,
within a file or to another, is no change.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeVar

from provekit_lsp.features.changes import Versions
from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.behaviour import Behaviour
from provekit_lsp.results.placed import Placed, why_unchecked
from provekit_lsp.results.positions import Location
from provekit_lsp.results.reports import (
    Contract,
    FileReport,
    FunctionReport,
    Notice,
    ReportedCheck,
    Status,
    released,
)

T = TypeVar("T")


class Kind(StrEnum):
    REGRESSED = "regressed"
    NEW = "new"
    FIXED = "fixed"
    REMOVED = "removed"


@dataclass(frozen=True)
class Change:
    """`placed` is the check as it is now or, if it was removed, as it was."""

    kind: Kind
    placed: Placed
    earlier_verdict: Verdict | None = None

    @property
    def is_regression(self) -> bool:
        """A proof was lost, or an alarm appeared. One that the user has silenced does not count."""
        check = self.placed.check
        if self.kind is Kind.REGRESSED:
            return not check.silenced
        return self.kind is Kind.NEW and _alarms(check)


@dataclass(frozen=True)
class Function:
    report: FileReport
    function: FunctionReport

    def checks(self) -> list[Placed]:
        return [Placed(self.report, self.function, check) for check in self.function.checks]


@dataclass(frozen=True)
class ContractChange:
    """Clauses such as `requires size > 0`, which the function has lost or gained."""

    owner: Function
    removed: tuple[str, ...]
    added: tuple[str, ...]


@dataclass(frozen=True)
class Unchecked:
    """A function that has no results on one side. `lost` counts the proofs that it had before."""

    owner: Function
    reason: str
    lost: int


@dataclass(frozen=True)
class ProofDiff:
    changes: list[Change]
    contracts: list[ContractChange]
    unchecked: list[Unchecked]
    unread: list[tuple[FileReport, Notice]]
    """What could be read before, or is new, and cannot be read now."""
    behaviour: list[tuple[FileReport, Behaviour]] = field(default_factory=list)

    @property
    def has_regression(self) -> bool:
        lost = bool(self.unread) or any(each.lost for each in self.unchecked)
        return lost or any(change.is_regression for change in self.changes)

    def of_kind(self, kind: Kind) -> list[Change]:
        return [change for change in self.changes if change.kind is kind]


def diff_proofs(versions: Versions) -> ProofDiff:
    known = {(r.file, n.kind, n.function) for r in versions.before for n in r.notices}
    unread = [
        (report, notice)
        for report in versions.after
        for notice in report.notices
        if notice.is_alarm and (report.file, notice.kind, notice.function) not in known
    ]
    diff = ProofDiff([], [], [], unread)
    skipped = {report.file: report for report in versions.after if not report.functions}
    functions = _pair(_functions(versions.before), _functions(versions.after), _FUNCTION_KEYS)
    for old, new in functions:
        if old and not new and old.report.file in skipped:
            reason = why_unchecked(skipped[old.report.file])
            if lost := _proofs_in(old):
                diff.unchecked.append(Unchecked(old, reason, lost))
        elif new and new.function.status is not Status.CHECKED:
            if not old or old.function.status is Status.CHECKED:
                diff.unchecked.append(Unchecked(new, new.function.reason, _proofs_in(old)))
        else:
            checks = _pair(old.checks() if old else [], new.checks() if new else [], _CHECK_KEYS)
            diff.changes.extend(filter(None, (_change(*pair) for pair in checks)))
            if old and new and (change := _contract_change(old, new)):
                diff.contracts.append(change)
    diff.changes.sort(key=lambda each: (each.placed.report.file, each.placed.check.location.span))
    return diff


def _functions(reports: Sequence[FileReport]) -> list[Function]:
    return [Function(report, function) for report in reports for function in report.functions]


def _proofs_in(owner: Function | None) -> int:
    return owner.function.count(Verdict.PROVEN) if owner else 0


def _change(old: Placed | None, new: Placed | None) -> Change | None:
    """Checks that were open and stay open, `requires` and `unknown`, are left out."""
    before, after = _standing(old), _standing(new)
    if old and new:
        if before == after:
            has_new_way = _alarms(new.check) and not set(new.check.ways) <= set(old.check.ways)
            return Change(Kind.NEW, new) if has_new_way else None
        return Change(Kind.FIXED if after > before else Kind.REGRESSED, new, old.check.verdict)
    if new and after != _OPEN:
        return Change(Kind.NEW, new)
    if old and before != _OPEN:
        return Change(Kind.REMOVED, old)
    return None


_FAILING, _OPEN, _PROVEN = range(3)


def _alarms(check: ReportedCheck) -> bool:
    return released(check).is_alarm


def _standing(placed: Placed | None) -> int:
    if placed is None:
        return _OPEN
    check = placed.check
    if _alarms(check) or (check.silenced and check.verdict is Verdict.VIOLATED):
        return _FAILING
    return _PROVEN if check.verdict is Verdict.PROVEN else _OPEN


def _contract_change(old: Function, new: Function) -> ContractChange | None:
    before, after = _clauses(old.function.contract), _clauses(new.function.contract)
    removed = tuple(clause for clause in before if clause not in after)
    added = tuple(clause for clause in after if clause not in before)
    comparable = old.function.status is Status.CHECKED
    return ContractChange(new, removed, added) if comparable and (removed or added) else None


def _clauses(contract: Contract) -> list[str]:
    return [
        *(f"requires {text}" for text in contract.requires),
        *(f"ensures {text}" for text in contract.ensures),
        *(f"raises {name}" for name in contract.raises),
        *(f"invariant {text}" for text in contract.invariants),
    ]


def _pair(
    old: Sequence[T], new: Sequence[T], keys: Sequence[Callable[[T], Hashable]]
) -> Iterator[tuple[T | None, T | None]]:
    """Pair by the first key, then what is left by the second, and so on. Equals pair in order."""
    for key in keys:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, item in enumerate(old):
            waiting[key(item)].append(index)
        taken, unpaired = set(), []
        for item in new:
            if candidates := waiting.get(key(item)):
                taken.add(candidates[0])
                yield old[candidates.popleft()], item
            else:
                unpaired.append(item)
        old, new = [item for index, item in enumerate(old) if index not in taken], unpaired
    yield from ((item, None) for item in old)
    yield from ((None, item) for item in new)


def _text(report: FileReport, location: Location) -> bytes:
    return b"".join(report.text[location.span.start : location.span.end].split())


def _name(owner: Function) -> str:
    """Without the `#2` of a later definition, which changes when definitions move."""
    name, _, number = owner.function.ref.name.rpartition("#")
    return name if number.isdigit() else owner.function.ref.name


def _nameless_text(owner: Function) -> bytes:
    name = _text(owner.report, owner.function.name_location)
    text = _text(owner.report, owner.function.location)
    return text if owner.function.is_module else text.replace(name, b"", 1)


def _operation(placed: Placed) -> Hashable:
    check = placed.check
    return check.rule, check.id.claim, check.goal, _text(placed.report, check.location)


_FUNCTION_KEYS: tuple[Callable[[Function], Hashable], ...] = (
    lambda each: (each.report.file, _name(each), _nameless_text(each)),
    lambda each: (each.report.file, _name(each)),
    lambda each: (_name(each), _nameless_text(each)),
    _nameless_text,
    lambda each: (_name(each), each.report.language),
)
_CHECK_KEYS: tuple[Callable[[Placed], Hashable], ...] = (
    lambda each: (_operation(each), _standing(each)),
    _operation,
    lambda each: (each.check.rule, each.check.id.claim, _standing(each)),
    lambda each: (each.check.rule, each.check.id.claim),
)
