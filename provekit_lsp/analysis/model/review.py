"""Takes each function of a checked file to the model, and reports again with its advice."""

from functools import partial
from multiprocessing.pool import ThreadPool

from provekit_lsp.analysis.errors import JobCrashError, JobTimeoutError
from provekit_lsp.analysis.model.claims import add_claims
from provekit_lsp.analysis.model.consultation import Consultation
from provekit_lsp.analysis.model.harnesses import add_harnesses
from provekit_lsp.analysis.model.judging import add_judgements
from provekit_lsp.analysis.model.refinement import add_assumptions
from provekit_lsp.analysis.model.session import ModelSession
from provekit_lsp.analysis.model.subject import describe
from provekit_lsp.analysis.model_access import ModelAccess
from provekit_lsp.analysis.reports import FileReport, Notice, NoticeKind, Status
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.source import Ref
from provekit_lsp.llm.faults import ModelFault

_STEPS = (add_claims, add_assumptions, add_harnesses, add_judgements)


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
        subject = access.run(describe, ref, Advice())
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
