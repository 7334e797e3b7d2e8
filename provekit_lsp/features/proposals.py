"""Asks the model for repairs where none of ours mends. Workers try them, and get no key."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.jobs import Job, job
from provekit_lsp.engine.tasks import Task
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.fixes import fixes_for
from provekit_lsp.features.review.session import ModelSession
from provekit_lsp.features.review.subject import describe
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.languages.editing import MENDING
from provekit_lsp.llm.faults import ModelFault
from provekit_lsp.llm.roles.mend import MendBrief, propose_repairs
from provekit_lsp.results.reports import FileReport, Fix, ReportedCheck, Stage

Start = Callable[[Job[Any]], Task[Any]]


def with_proposals(
    model: ModelSession,
    start: Start,
    report: FileReport,
    check: ReportedCheck,
    own: Task[tuple[Fix, ...]],
) -> Task[tuple[Fix, ...]]:
    """Whatever goes wrong with the model or with its repairs, our `own` fixes stand."""
    function = next((each for each in report.functions if check in each.checks), None)
    if function is None or not (check.is_shown and check.witness) or report.stage < Stage.RUNS:
        return own
    task: Task[tuple[Fix, ...]] = Task()

    def run(work: Job[Any]) -> Any:
        task.own(step := start(work))
        return step.result()

    def consult(fixes: tuple[Fix, ...]) -> None:
        try:
            brief = run(job(_brief, function.ref, check))
            if proposed := brief and propose_repairs(model.client, brief):
                fixes = run(job(fixes_for, report, check, tuple(proposed)))
        except ModelFault as fault:
            model.report(fault)
        except (AnalysisError, CancelledError):
            pass  # A proposal may hang or crash its trial, and is then not offered.
        finally:
            task.finish(fixes)

    def go_on(fixes: Sequence[Fix]) -> None:
        if any(each.kind in MENDING for each in fixes):
            task.finish(tuple(fixes))
        else:
            threading.Thread(target=consult, args=(tuple(fixes),), daemon=True).start()

    task.follow(own, go_on)
    return task


def _brief(context: JobContext, ref: Ref, check: ReportedCheck) -> MendBrief | None:
    """None for what is never sent, such as a module's own code."""
    subject = None if ref.name == MODULE_UNIT else describe(context, ref, Advice())
    if subject is None:
        return None
    texts = (each.text for each in subject.checks if each.finding.id == check.id)
    return next((MendBrief(subject.function, each) for each in texts), None)
