"""The judge's notes. They are inputs to the policy, which never lets one set a verdict."""

from dataclasses import replace

from provekit_lsp.features.review.consultation import Consultation
from provekit_lsp.features.review.grounding import is_grounded
from provekit_lsp.features.review.subject import Checked
from provekit_lsp.ir.advice import Judgement
from provekit_lsp.llm.roles.judge import JudgeBrief, judge_checks
from provekit_lsp.llm.text import shorten
from provekit_lsp.results.reports import Severity

_MOST_CHECKS = 8


def add_judgements(consultation: Consultation) -> None:
    subject, advice = consultation.subject, consultation.advice
    noted = {each.check for each in advice.judgements}
    worth_it = (it for it in subject.checks if _is_decided(it) and it.finding.id not in noted)
    checks = sorted(worth_it, key=_importance)[:_MOST_CHECKS]
    if not checks:
        return
    harness_runs = {run.check: (run.detail,) for run in advice.harnesses}
    texts = (replace(it.text, runs=harness_runs.get(it.finding.id, it.text.runs)) for it in checks)
    brief = JudgeBrief(subject.function, tuple(texts), subject.sample_runs)
    opinions = judge_checks(consultation.client, brief)
    judgements = []
    for check in checks:
        opinion = opinions.get(check.text.id)
        # A doubt lowers confidence, so the user must be able to read its reason.
        note = shorten(opinion.note, 160) if opinion else ""
        if opinion is not None and is_grounded(note, subject.function, subject.signals):
            doubts = not opinion.agrees or bool(check.text.reason and not opinion.justified)
            judgements.append(Judgement(check.finding.id, note, doubts))
    consultation.advice = replace(advice, judgements=(*advice.judgements, *judgements))


def _is_decided(check: Checked) -> bool:
    return check.finding.severity is not Severity.NONE or check.is_real_proof


def _importance(check: Checked) -> tuple[bool, bool]:
    return check.finding.severity is Severity.NONE, not check.finding.id.claim
