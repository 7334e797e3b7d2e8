"""Refinement: an assumption about an unknown call can turn an unknown into `requires`."""

from dataclasses import replace

from provekit_lsp.engine.jobs import job
from provekit_lsp.features.review.assumptions import flaw_in_assumption, unknown_calls
from provekit_lsp.features.review.consultation import Consultation
from provekit_lsp.features.review.subject import Checked
from provekit_lsp.ir.advice import Judgement
from provekit_lsp.ir.proofs import CheckId, Rule, Verdict
from provekit_lsp.llm.roles.refine import RefineBrief, Refinement, refine_witness
from provekit_lsp.llm.text import shorten


def add_assumptions(consultation: Consultation) -> None:
    """Ask at most `refinements` times for a function. A rejected proposal uses one up."""
    subject = consultation.subject
    pending = [each for each in subject.checks if _is_refinable(each)]
    calls = consultation.access.run(job(unknown_calls, subject.ref)) if pending else ()
    rejected: list[str] = []
    for _ in range(consultation.client.settings.limits.refinements):
        if not (pending and calls):
            return
        check = pending[0]
        brief = RefineBrief(subject.function, check.text, calls, tuple(rejected))
        reply = refine_witness(consultation.client, brief)
        if reply.answer == "assume":
            known = reply.callee in calls
            problem = _adopt(consultation, check, reply) if known else "is about no listed call"
            if problem:
                rejected.append(f"{reply.assumption} for {reply.callee} {problem}")
                continue
        if reply.answer != "unsure" and reply.note.strip():
            _note(consultation, check.finding.id, reply)
        still_open = {it.finding.id for it in consultation.subject.checks if _is_refinable(it)}
        pending, rejected = [it for it in pending[1:] if it.finding.id in still_open], []


def _is_refinable(check: Checked) -> bool:
    finding = check.finding
    return check.is_open and finding.verdict is Verdict.UNKNOWN and finding.rule != Rule.UNCHECKED


def _adopt(consultation: Consultation, check: Checked, reply: Refinement) -> str:
    """Add the assumption to the advice, or say why not."""
    ref, text = consultation.subject.ref, reply.assumption.strip()
    if problem := consultation.access.run(job(flaw_in_assumption, ref, reply.callee, text)):
        return problem
    assumptions = (*consultation.advice.assumptions, (reply.callee, text))
    advice = replace(consultation.advice, assumptions=assumptions)
    after = consultation.try_advice(advice)
    same = (each.finding for each in after.checks if each.finding.id == check.finding.id)
    if {finding.verdict for finding in same} != {Verdict.REQUIRES}:
        return "does not settle the check, or contradicts the code"
    consultation.advice, consultation.subject = advice, after
    return ""


def _note(consultation: Consultation, check: CheckId, reply: Refinement) -> None:
    lead = "The model thinks that this can fail. " if reply.answer == "reachable" else ""
    advice = consultation.advice
    judgement = Judgement(check, shorten(lead + reply.note, 160))
    consultation.advice = replace(advice, judgements=(*advice.judgements, judgement))
