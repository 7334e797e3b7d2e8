"""Adds the judge's opinion to each change in behaviour. The change is shown either way."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace

from provekit_lsp.engine.tasks import Task
from provekit_lsp.errors import JobCrashError, JobTimeoutError
from provekit_lsp.features.review.grounding import is_grounded
from provekit_lsp.features.review.session import ModelSession
from provekit_lsp.features.review.subject import Subject
from provekit_lsp.ir.source import Ref
from provekit_lsp.llm.faults import ModelFault
from provekit_lsp.llm.roles.intent import IntentBrief, judge_change
from provekit_lsp.llm.text import shorten
from provekit_lsp.results.behaviour import Behaviour, Outcome

Behaviours = tuple[Behaviour, ...]
Describe = Callable[[Ref], Task[Subject | None]]


def with_opinions(
    model: ModelSession, comparison: Task[Behaviours], describe: Describe
) -> Task[Behaviours]:
    task: Task[Behaviours] = Task()

    def work(found: Behaviours) -> None:
        try:
            task.finish(tuple(_judged(model, each, describe) for each in found))
        finally:
            task.finish(found)

    # A call to a model must not hold up the thread that ended the comparison.
    task.follow(
        comparison, lambda it: threading.Thread(target=work, args=[it], daemon=True).start()
    )
    return task


def _judged(model: ModelSession, change: Behaviour, describe: Describe) -> Behaviour:
    if change.outcome is not Outcome.CHANGED or change.opinion or change.call is None:
        return change
    try:
        subject = describe(change.call.function).result()
        if subject is None or not subject.signals:
            return change
        brief = IntentBrief(
            subject.function, subject.signals, change.witness, change.before, change.after
        )
        opinion = judge_change(model.client, brief)
    except ModelFault as fault:
        model.report(fault)
        return change
    except (JobCrashError, JobTimeoutError, CancelledError):
        return change
    note = shorten(opinion.note, 160)
    if opinion.matches is None or not is_grounded(note, subject.function, subject.signals):
        return change
    view = "as intended" if opinion.matches else "against its stated intent"
    return replace(change, opinion=f"the judge finds this {view}: {note}")
