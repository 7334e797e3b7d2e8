"""Harness synthesis: the model writes a test for a proof that no run has exercised."""

from dataclasses import replace

from provekit_lsp.engine.jobs import job
from provekit_lsp.features.review.auditing import find_rigging, project_tests, run_harness
from provekit_lsp.features.review.consultation import Consultation
from provekit_lsp.features.review.subject import Checked
from provekit_lsp.ir.advice import HarnessOutcome, HarnessRun
from provekit_lsp.llm.roles.harness import AuditBrief, HarnessBrief, audit_harness, write_harness
from provekit_lsp.llm.text import shorten


def add_harnesses(consultation: Consultation) -> None:
    subject = consultation.subject
    proven = [each for each in subject.checks if each.is_real_proof]
    claims_first = sorted(proven, key=lambda each: not each.finding.id.claim)
    checks = claims_first[: consultation.client.settings.limits.harnesses]
    if not (subject.obstacle and checks):
        return
    tests = consultation.access.run(job(project_tests, subject.ref))
    for check in checks:
        runs = (*consultation.advice.harnesses, _synthesise(consultation, check, tests))
        consultation.advice = replace(consultation.advice, harnesses=runs)


def _synthesise(consultation: Consultation, check: Checked, tests: tuple[str, ...]) -> HarnessRun:
    subject, run, check_id = consultation.subject, consultation.access.run, check.finding.id
    brief = HarnessBrief(
        subject.function, check.text, subject.obstacle, tests, consultation.lessons
    )
    harness = write_harness(consultation.client, brief)
    if not harness.testable:
        detail = f"The model found no way to test this. {shorten(harness.note)}"
        return HarnessRun(check_id, HarnessOutcome.UNTESTABLE, detail)
    if rigging := run(job(find_rigging, subject.ref, harness.code)):
        detail = f"A model's harness was not run: it {rigging}."
        return HarnessRun(check_id, HarnessOutcome.HARNESS_ERROR, detail, harness.code)
    audit = audit_harness(
        consultation.client, AuditBrief(subject.function, check.text, harness.code)
    )
    if audit.rigged:
        detail = f"A model's harness was not run: the judge found it rigged. {shorten(audit.note)}"
        return HarnessRun(check_id, HarnessOutcome.HARNESS_ERROR, detail, harness.code)
    return run(job(run_harness, subject.ref, check_id, harness.code))
