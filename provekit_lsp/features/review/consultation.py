"""The means for reviewing one function."""

from dataclasses import dataclass

from provekit_lsp.engine.jobs import job
from provekit_lsp.features.review.access import ModelAccess
from provekit_lsp.features.review.subject import Subject, describe
from provekit_lsp.ir.advice import Advice
from provekit_lsp.llm.client import ModelClient


@dataclass
class Consultation:
    """Each step adds to `advice`, so what was gained before a fault is kept."""

    client: ModelClient
    access: ModelAccess
    subject: Subject
    lessons: tuple[str, ...]
    advice: Advice

    def try_advice(self, advice: Advice) -> Subject:
        """How the function would stand with other advice."""
        return self.access.run(job(describe, self.subject.ref, advice)) or self.subject
