"""The report that people read: each finding under its source line, and then the totals."""

from functools import lru_cache

from provekit_lsp.cli.formats.results import Results, place
from provekit_lsp.cli.terminal import counted, paint, width
from provekit_lsp.features.baseline import SILENCED_BY_BASELINE
from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.not_run import not_run, sentence
from provekit_lsp.results.placed import Placed
from provekit_lsp.results.positions import Lines
from provekit_lsp.results.reports import Counts, Notice, NoticeKind, ReportedCheck, Severity, Status
from provekit_lsp.results.wording import statement

VERDICT_STYLES = {
    Verdict.PROVEN: "green",
    Verdict.VIOLATED: "red",
    Verdict.REQUIRES: "cyan",
    Verdict.UNKNOWN: "dim",
}
_SEVERITY_STYLES = {
    Severity.ERROR: "bold red",
    Severity.WARNING: "bold yellow",
    Severity.INFORMATION: "bold blue",
}
_CONTEXT_CHARACTERS = 60
_TAB = "    "

_lines_of = lru_cache(maxsize=1)(Lines)


def render(results: Results) -> str:
    lines: list[str] = []
    for placed in results.listed():
        if not placed.check.is_shown:
            lines.append(headline(placed))
            continue
        lines += [""] if lines and lines[-1] else []
        lines += [headline(placed), *excerpt(placed)]
        lines += [
            f"  {paint(f'{label}:', 'dim')} " + paint(text) for label, text in details(placed)
        ]
        lines.append("")
    lines += [
        f"{paint(place(path, notice.location), 'bold')}: {_notice(notice)}"
        for path, notice in results.notices()
    ]
    lines += [""] if lines and lines[-1] else []
    verdict, *rest = totals(results)
    lines += [paint(verdict, "bold red" if results.has_alarms() else "bold green"), *rest]
    return "\n".join(lines)


def headline(placed: Placed) -> str:
    check = placed.check
    label = f"{check.severity if check.is_shown else check.verdict}[{check.rule}]"
    silenced = f" (silenced by {check.silenced})" if check.silenced else ""
    where = paint(place(placed.path(), check.location), "bold")
    return f"{where}: {paint(label, _style(check))}: {paint(_gist(check) + silenced)}"


def excerpt(placed: Placed) -> list[str]:
    """The check's first line with the operation underlined. A long line is cut around it."""
    start, end = placed.check.location.start, placed.check.location.end
    line = _lines_of(placed.report.text).text(start.line)
    stop = end.utf32 if end.line == start.line else len(line)
    stop = min(stop, start.utf32 + 2 * _CONTEXT_CHARACTERS)
    before, marked, after = line[: start.utf32], line[start.utf32 : stop], line[stop:]
    if len(before) > _CONTEXT_CHARACTERS:
        before = "…" + before[-_CONTEXT_CHARACTERS:]
    if len(after) > _CONTEXT_CHARACTERS:
        after = after[:_CONTEXT_CHARACTERS] + "…"
    before, marked, after = (paint(part.replace("\t", _TAB)) for part in (before, marked, after))
    number = f"{start.line + 1:>5}"
    underline = " " * width(before) + paint("^" * max(width(marked), 1), _style(placed.check))
    return [
        paint(f"{number} | ", "dim") + before + marked + after,
        paint(f"{' ' * len(number)} | ", "dim") + underline,
    ]


def details(placed: Placed) -> list[tuple[str, str]]:
    """The evidence behind a finding, as labelled lines."""
    check = placed.check
    reason = f" ({check.confidence_reason.rstrip('.')})" if check.confidence_reason else ""
    labelled = [
        ("witness", check.witness_text),
        *(
            ("via", f"{place(placed.path(step.location), step.location)}: {step.message}")
            for step in check.related
        ),
        ("values", ", ".join(f"{name} = {value}" for name, value in check.values)),
        ("run", check.replay_note),
        ("confidence", check.confidence + reason),
        ("judge", check.judge_note),
    ]
    return [(label, text) for label, text in labelled if text]


def totals(results: Results) -> list[str]:
    """One line on the findings, and one on the work done."""
    severities, verdicts = results.severities(), results.verdicts()
    nouns = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFORMATION: "note"}
    found = [counted(severities[each], noun) for each, noun in nouns.items() if severities[each]]
    notices = [notice for _, notice in results.notices()]
    if unread := sum(notice.is_alarm for notice in notices):
        found.append(f"{counted(unread, 'place')} that could not be read")
    known = sum(bool(notice.silenced) for notice in notices) + sum(
        check.silenced == SILENCED_BY_BASELINE and check.withheld is Severity.NONE
        for check in results.checks()
    )
    findings = ", ".join(found) or ("No new findings" if known else "No findings")
    if known:
        findings += f" ({known:,} in the baseline)"

    counts = Counts.of(results.reports)
    work = f"{counted(counts.functions, 'function')} in {counted(results.file_count(), 'file')}"
    unchecked = sum(
        function.status is not Status.CHECKED
        for report in results.reports
        for function in report.functions
    )
    skipped = sum(not report.functions for report in results.reports)
    timeouts = sum(notice.kind is NoticeKind.TIMEOUT for notice in notices)
    remarks = {
        counted(timeouts, "timeout"): timeouts,
        f"{counts.cached:,} cached": counts.cached,
        f"{counted(unchecked, 'function')} not checked": unchecked,
        f"{counted(skipped, 'file')} not checked": skipped,
    }
    if noted := ", ".join(remark for remark, count in remarks.items() if count):
        work += f" ({noted})"
    checks = ", ".join(f"{verdicts[each]:,} {each}" for each in Verdict if verdicts[each])
    skipped_runs = filter(None, [sentence(not_run(results.reports))])
    return [f"{findings}.", f"{work}: {checks or 'nothing to prove'}.", *skipped_runs]


def _notice(notice: Notice) -> str:
    label, style = ("error", "bold red") if notice.is_alarm else ("note", "cyan")
    silenced = f" (silenced by {notice.silenced})" if notice.silenced else ""
    return f"{paint(f'{label}[{notice.kind}]', style)}: {paint(notice.message + silenced)}"


def _gist(check: ReportedCheck) -> str:
    """The message, or where that would only repeat the verdict, what is left of it."""
    if check.is_shown or check.verdict is Verdict.VIOLATED:
        return check.message
    if check.verdict is Verdict.REQUIRES and check.requires:
        return check.requires
    return f"{statement(check)} ({check.reason})" if check.reason else statement(check)


def _style(check: ReportedCheck) -> str:
    return _SEVERITY_STYLES.get(check.severity) or VERDICT_STYLES[check.verdict]
