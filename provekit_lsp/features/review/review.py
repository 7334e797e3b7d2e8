"""Takes each function of a checked file to the model, and reports again with its advice."""

import threading
from concurrent.futures import CancelledError
from functools import partial
from multiprocessing.pool import ThreadPool

from provekit_lsp.engine.jobs import job
from provekit_lsp.engine.pipeline import FileCheck
from provekit_lsp.engine.tasks import Task
from provekit_lsp.errors import JobCrashError, JobTimeoutError, describe_crash
from provekit_lsp.features.review.access import ModelAccess
from provekit_lsp.features.review.claims import add_claims
from provekit_lsp.features.review.consultation import Consultation
from provekit_lsp.features.review.harnesses import add_harnesses
from provekit_lsp.features.review.judging import add_judgements
from provekit_lsp.features.review.refinement import add_assumptions
from provekit_lsp.features.review.session import ModelSession
from provekit_lsp.features.review.subject import describe
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Ref
from provekit_lsp.llm.faults import ModelFault
from provekit_lsp.llm.secrets import redact
from provekit_lsp.results.reports import FileReport, Notice, NoticeKind, Status

_STEPS = (add_claims, add_assumptions, add_harnesses, add_judgements)


_FILES_AT_ONCE = threading.Semaphore(4)


def start_review(model: ModelSession, check: FileCheck, report: FileReport) -> Task[FileReport]:
    """Whatever goes wrong with the model, the report that was made without it stands."""
    task: Task[FileReport] = Task()

    def work() -> None:
        try:
            with _FILES_AT_ONCE:
                task.finish(report if task.done() else review(model, ModelAccess(check), report))
        except CancelledError:
            task.cancel()
        except Exception as error:
            message = redact(f"The model's review failed: {describe_crash(error)}.")
            model.notify(Notice(NoticeKind.INTERNAL_ERROR, message))
            task.finish(report)

    threading.Thread(target=work, daemon=True).start()
    return task


def review(model: ModelSession, access: ModelAccess, report: FileReport) -> FileReport:
    """An unchanged function makes the same requests, so the cache answers them all."""
    _learn(model, report)
    checked = (it for it in report.functions if it.status is Status.CHECKED and not it.is_module)
    # The budget may run out, so findings go first.
    refs = [it.ref for it in sorted(checked, key=lambda it: not any(c.is_shown for c in it.checks))]
    # Unlike an executor's threads, these do not hold up the process's exit while a call hangs.
    with ThreadPool(model.client.settings.limits.concurrency) as threads:
        results = threads.map(partial(_advise, model, access), refs, chunksize=1)
    advice = {ref: found for ref, found in zip(refs, results, strict=True) if found != Advice()}
    if not advice:
        return report
    reviewed = access.recheck(advice)
    _learn(model, reviewed)
    return reviewed


def _advise(model: ModelSession, access: ModelAccess, ref: Ref) -> Advice:
    try:
        subject = access.run(job(describe, ref, Advice()))
        if subject is None:
            return Advice()
        lessons = model.lessons_for(access.root, subject.function)
        consultation = Consultation(model.client, access, subject, lessons, Advice())
        for step in _STEPS:
            try:
                if not access.cancelled():
                    step(consultation)
            except ModelFault as fault:
                if not access.cancelled():
                    model.report(fault)
    except (JobCrashError, JobTimeoutError) as error:
        message = (
            f"The model's advice on `{ref.name}` could not be checked, and is unused: {error}."
        )
        model.notify(Notice(NoticeKind.INTERNAL_ERROR, message))
        return Advice()
    return consultation.advice


def _learn(model: ModelSession, report: FileReport) -> None:
    gaps = [
        f"In {function.ref.name}: {check.message}"
        for function in report.functions
        for check in function.checks
        if check.rule == Rule.ENCODING_GAP
    ]
    model.learn(report.root, report.language, gaps)
