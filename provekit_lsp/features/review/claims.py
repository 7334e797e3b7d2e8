"""Derivation: the model proposes claims, and only those that the solver can decide are kept."""

import re
from dataclasses import replace

from provekit_lsp.engine.jobs import job
from provekit_lsp.features.review.consultation import Consultation
from provekit_lsp.features.review.vetting import vet_claim
from provekit_lsp.ir.advice import SuggestedClaim
from provekit_lsp.llm.roles.briefs import FunctionText
from provekit_lsp.llm.roles.claims import (
    DeriveBrief,
    Proposal,
    RepairBrief,
    derive_claims,
    repair_claim,
)
from provekit_lsp.llm.text import shorten

_WORD = re.compile(r"[^\W\d]\w*")
_QUOTED_NAME = re.compile(r"`([\w.]+)`")


def add_claims(consultation: Consultation) -> None:
    subject = consultation.subject
    brief = DeriveBrief(
        subject.function, subject.signals, subject.known, subject.callees, consultation.lessons
    )
    claims: dict[str, SuggestedClaim] = {}
    for proposal in derive_claims(consultation.client, brief):
        if _cites_what_exists(proposal, subject.function):
            text = _usable_form(consultation, proposal)
            if text and text not in subject.known:
                reason = f"A model suggested this: {shorten(proposal.reason)}"
                claims.setdefault(text, SuggestedClaim(text, reason, "model"))
    if claims:
        consultation.advice = replace(consultation.advice, claims=tuple(claims.values()))
        consultation.subject = consultation.try_advice(consultation.advice)


def _cites_what_exists(proposal: Proposal, function: FunctionText) -> bool:
    words = {function.result, *_WORD.findall(" ".join(function.source))}
    cited = _WORD.findall(" ".join([*proposal.names, *_QUOTED_NAME.findall(proposal.reason)]))
    lines_exist = all(1 <= line <= len(function.source) for line in proposal.lines)
    return bool(proposal.reason.strip() and proposal.lines) and lines_exist and words >= set(cited)


def _usable_form(consultation: Consultation, proposal: Proposal) -> str:
    """The claim as it is or after its one repair, or else an empty string."""
    subject, run = consultation.subject, consultation.access.run
    text = proposal.expression.strip()
    flaw = run(job(vet_claim, subject.ref, text))
    if flaw is None:
        return text
    if not flaw.repairable:
        return ""
    brief = RepairBrief(subject.function, text, proposal.reason, flaw.problem)
    repaired = repair_claim(consultation.client, brief)
    return repaired if repaired and run(job(vet_claim, subject.ref, repaired)) is None else ""
