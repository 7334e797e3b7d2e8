"""Which findings to show while a check is under way, so that none blinks."""

from collections.abc import Iterator

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.reports import Replay
from provekit_lsp.server.display.view import PlacedCheck, View

Shown = Iterator[tuple[View, PlacedCheck]]


def shown(view: View, early: View | None, settled: View | None) -> Shown:
    """An early report replaces the findings on its functions' own operations, and no others.

    Only the whole file shows whose alarm a failure inside a callee is.
    """
    renewed = {function.ref for function in early.report.functions} if early else set()
    older = [(view, finding) for finding in view.findings()]
    older += _awaiting_runs(settled, view) if settled else ()
    for source, finding in older:
        if finding.report.id.calls or finding.function.ref not in renewed:
            yield source, finding
    if early:
        yield from ((early, finding) for finding in early.findings() if not finding.report.id.calls)


def _awaiting_runs(settled: View, view: View) -> Shown:
    """What a run found in code that is unchanged stands until that code has run again."""
    before = {each.ref: each.digest for each in settled.report.functions}
    unchanged = {it.ref: it for it in view.report.functions if it.digest == before.get(it.ref)}
    for finding in settled.findings():
        check, now = finding.report, unchanged.get(finding.function.ref)
        units = {node.unit for node in (*check.id.calls, check.id.node)}
        if now and not now.was_run and check.replay is Replay.REPRODUCED and units <= {*unchanged}:
            same = (each for each in now.checks if each.id == check.id)
            if not any(each.is_shown or each.verdict is Verdict.PROVEN for each in same):
                yield settled, finding
