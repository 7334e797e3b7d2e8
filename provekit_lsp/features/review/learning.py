"""Has the model generalise confirmed findings into principles, and keeps those that validate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.jobs import job
from provekit_lsp.engine.principles.validation import flaw_of
from provekit_lsp.errors import AnalysisError, JobTimeoutError
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.features.review.subject import describe, span_at
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.queries import queries_of
from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.faults import BadReply, ModelFault
from provekit_lsp.llm.roles.principle import Draft, PrincipleBrief, draft_principle
from provekit_lsp.llm.text import shorten
from provekit_lsp.results.placed import Placed, placed_checks
from provekit_lsp.results.reports import FileReport, Replay, ReportedCheck
from provekit_lsp.rules.principles.principle import (
    Pattern,
    Principle,
    PrincipleError,
    parse,
    render,
)
from provekit_lsp.rules.principles.registry import Registry, add

_LONGEST_TREE = 2000


@dataclass(frozen=True)
class Proposal:
    """What came of one finding: the `file` of a new principle, or else the `refusal`."""

    finding: Placed
    file: Path | None = None
    refusal: str = ""


def learn(
    analysis: Analysis, client: ModelClient, reports: Sequence[FileReport]
) -> Iterator[Proposal]:
    """One proposal for each reproduced alarm. A model that cannot be asked ends the job."""
    for each in (placed for report in reports for placed in placed_checks(report)):
        is_confirmed = each.check.is_alarm and each.check.replay is Replay.REPRODUCED
        if each.function.is_module or not is_confirmed:
            continue
        try:
            yield Proposal(each, _learn(analysis, client, each))
        except (PrincipleError, BadReply, JobTimeoutError) as refusal:
            yield Proposal(each, refusal=shorten(str(refusal)))
        except ModelFault as fault:
            raise AnalysisError(str(fault)) from None


def brief_for(context: JobContext, ref: Ref, check: ReportedCheck) -> PrincipleBrief | None:
    """A job. It gives None if the function is one that is never sent."""
    subject = describe(context, ref, Advice())
    texts = [it.text for it in subject.checks if it.finding.id == check.id] if subject else []
    if subject is None or not texts:
        return None
    source = context.sources.read(ref.path) or b""
    tree = queries_of(context.language).tree(ref.path, source, span_at(context, check.mark))
    taken = tuple(sorted(context.settings.registry.taken))
    return PrincipleBrief(subject.function, texts[0], tree[:_LONGEST_TREE], taken)


def _learn(analysis: Analysis, client: ModelClient, finding: Placed) -> Path:
    report = finding.report
    brief = analysis.run(job(brief_for, finding.function.ref, finding.check), report.file).result()
    if brief is None:
        raise PrincipleError("the function is too long to send")
    draft = draft_principle(client, brief)
    if draft is None:
        raise PrincipleError("the model saw nothing general in it")
    principle = _principle(draft, report.language)
    _require_new(principle, analysis.workspace(report.file).settings.registry)
    if flaw := analysis.run(job(flaw_of, principle), report.file).result():
        raise PrincipleError(f"{principle.id} failed validation: {flaw}")
    return add(report.root, principle)


def _principle(draft: Draft, language: str) -> Principle:
    """What is validated is what the file will say."""
    pattern = Pattern(language, draft.query, draft.claim, draft.before, draft.after)
    return parse(render(Principle(draft.id, shorten(draft.message), (pattern,), learned=True)))


def _require_new(principle: Principle, registry: Registry) -> None:
    if principle.id in registry.taken:
        raise PrincipleError(f"the id {principle.id} is taken or retired")
    (new,) = principle.patterns
    for other in registry.principles:
        if any((it.query, it.claim) == (new.query, new.claim) for it in other.patterns):
            raise PrincipleError(f"{other.id} already says this")
