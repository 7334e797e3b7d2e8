"""Applies the repairs that mend, one at a time, each to a file that has been checked anew."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis, encoding_of, normalize
from provekit_lsp.features.atomic import replace_file
from provekit_lsp.features.baseline import apply_baseline
from provekit_lsp.ir.source import apply_edits
from provekit_lsp.languages.editing import MENDING
from provekit_lsp.results.reports import FileReport, Fix, ReportedCheck, Stage

_MOST_ROUNDS = 50


@dataclass(frozen=True)
class Mended:
    """`text` is the file with the `applied` repairs. Each finding `left` comes with its offers."""

    report: FileReport
    text: bytes
    applied: list[tuple[ReportedCheck, Fix]]
    left: list[tuple[ReportedCheck, list[Fix]]]


def mend(analysis: Analysis, report: FileReport) -> Mended:
    current, applied = report, []
    left: list[tuple[ReportedCheck, list[Fix]]] = []
    for _ in range(_MOST_ROUNDS):
        left = []
        for check, offers in _offers(analysis, current):
            # Without a witness, no run has shown that a repair mends anything.
            mends = (each for each in offers if each.kind in MENDING and check.witness)
            if fix := next(mends, None):
                break
            left.append((check, offers))
        else:
            break
        applied.append((check, fix))
        analysis.set_overlay(report.file, apply_edits(current.text, fix.changes[0].edits).decode())
        (current,) = analysis.check([report.file], until=Stage.RUNS).result()
    return Mended(report, current.text, applied, left)


def _offers(analysis: Analysis, report: FileReport) -> Iterator[tuple[ReportedCheck, list[Fix]]]:
    alarms = {each.fingerprint for each in apply_baseline(report).checks() if each.is_alarm}
    for check in (each for each in report.checks() if each.fingerprint in alarms):
        yield check, [each for each in analysis.fixes(report, check).result() if each.verified]


def save(mended: Mended) -> None:
    """Only the changed lines are written anew, in the file's own encoding and line ends."""
    file = mended.report.file.resolve()
    try:
        raw = file.read_bytes()
    except OSError as error:
        raise AnalysisError(f"cannot read {file}: {error.strerror}") from error
    if normalize(mended.report.path, raw) != mended.report.text:
        raise AnalysisError(f"{file} changed while it was checked, so it was left alone")
    encoding = encoding_of(mended.report.path, raw)
    try:
        saved = _with_changes(raw.decode(encoding), mended.report.text, mended.text).encode(
            encoding
        )
    except UnicodeError:
        raise AnalysisError(f"{file} is not valid {encoding}, so it was left alone") from None
    replace_file(file, saved)


def _with_changes(saved: str, before: bytes, after: bytes) -> str:
    lines = [each.decode() for each in saved.encode().splitlines(keepends=True)]
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for kind, start, end, first, last in reversed(changes):
        if kind != "equal":
            near = next((it for it in reversed(lines[: start + 1]) if it[-1] in "\r\n"), "\n")
            ending = near[len(near.rstrip("\r\n")) :]
            lines[start:end] = [each.decode().replace("\n", ending) for each in new[first:last]]
    return "".join(lines)
