"""Which findings to show while a check is under way, so that none blinks."""

from collections.abc import Iterator
from functools import cache

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.ir.source import Ref
from provekit_lsp.results.reports import FunctionReport, Replay
from provekit_lsp.server.display.view import PlacedCheck, View


def shown(
    view: View, early: View | None, settled: View | None
) -> Iterator[tuple[View, PlacedCheck]]:
    """An early report replaces the findings on its functions' own operations, and no others.

    Only the whole file shows whose alarm a failure inside a callee is.
    """
    unchanged = cache(_unchanged)
    older = [(view, each) for each in view.findings()]
    if settled:
        waiting = (it for it in settled.findings() if _awaits_a_run(it, unchanged(settled, view)))
        older += ((settled, each) for each in waiting)
    renewed = {function.ref for function in early.report.functions} if early else set()
    for source, finding in older:
        is_replaced = finding.function.ref in renewed and not finding.report.id.calls
        if not (early and is_replaced) or _awaits_a_run(finding, unchanged(source, early)):
            yield source, finding
    if early:
        yield from ((early, finding) for finding in early.findings() if not finding.report.id.calls)


def _unchanged(old: View, new: View) -> dict[Ref, FunctionReport]:
    before = {each.ref: each.digest for each in old.report.functions}
    return {it.ref: it for it in new.report.functions if it.digest == before.get(it.ref)}


def _awaits_a_run(finding: PlacedCheck, unchanged: dict[Ref, FunctionReport]) -> bool:
    """What a run found in code that is unchanged stands until that code has run again."""
    check = finding.report
    if check.replay is not Replay.REPRODUCED:
        return False
    now = unchanged.get(finding.function.ref)
    ref = finding.function.ref
    on_the_way = (it.unit for it in (*check.id.calls, check.id.node) if it.unit.path == ref.path)
    if not now or now.was_run or any(each not in unchanged for each in on_the_way):
        return False
    same = (each for each in now.checks if each.id == check.id)
    return not any(each.is_shown or each.verdict is Verdict.PROVEN for each in same)
