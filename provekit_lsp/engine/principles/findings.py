"""What the project's principles add to a file's report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from provekit_lsp.engine.checking.placing import Placer
from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.principles.uses import Use, check_uses
from provekit_lsp.engine.principles.validation import flaw_of
from provekit_lsp.engine.settings.project import Settings
from provekit_lsp.engine.workers.host import Host
from provekit_lsp.engine.workers.messages import Activity
from provekit_lsp.errors import describe_crash
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.source import MODULE_UNIT, NO_SITE, Node, Ref
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.results.reports import (
    Confidence,
    Finding,
    Notice,
    NoticeKind,
    ReportedCheck,
    Severity,
)
from provekit_lsp.rules.principles.principle import Fires, Principle


@dataclass(frozen=True)
class PrincipleFindings:
    checks: dict[Ref, tuple[ReportedCheck, ...]] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()


def principle_findings(context: JobContext, placer: Placer) -> PrincipleFindings:
    """If this fails, the rest of the report stands. A project's query can take for ever."""
    activity = Activity("principles", Ref(context.path, MODULE_UNIT))
    if failure := context.setup.failures.get(activity):
        return _not_applied(NoticeKind.TIMEOUT, failure.reason)
    try:
        with _watched(context, activity) if context.settings.registry.own else nullcontext():
            return _find(context, placer)
    except Exception as error:
        return _not_applied(NoticeKind.INTERNAL_ERROR, f"ProveKit failed: {describe_crash(error)}")


def is_on(principle: Principle, settings: Settings) -> bool:
    if principle.id in (*settings.registry.retired, *settings.principles_disabled):
        return False
    return principle.enabled or principle.id in settings.principles_enabled


@contextmanager
def _watched(context: JobContext, activity: Activity) -> Iterator[None]:
    context.link.ask(Host.begin, activity)
    try:
        yield
    finally:
        context.link.tell(Host.end)


def _not_applied(kind: NoticeKind, cause: str) -> PrincipleFindings:
    return PrincipleFindings(notices=(Notice(kind, f"Principles were not applied: {cause}."),))


def _find(context: JobContext, placer: Placer) -> PrincipleFindings:
    registry = context.settings.registry
    uses = check_uses(context, (it for it in registry.principles if is_on(it, context.settings)))
    used = {use.principle for use in uses}
    flaws = {it: flaw for it in registry.own if it in used and (flaw := flaw_of(context, it))}
    fired: dict[Outline, list[Use]] = defaultdict(list)
    for use in uses:
        if use.fires and use.principle not in flaws:
            fired[use.outline].append(use)
    checks = {
        outline.ref: placer.place_at(outline, [(use.at, _finding(context, use)) for use in found])
        for outline, found in fired.items()
    }
    notices = (
        Notice(NoticeKind.SKIPPED, f"The principle {principle.id} is not used: {flaw}.")
        for principle, flaw in flaws.items()
    )
    return PrincipleFindings(checks, tuple(notices))


def _finding(context: JobContext, use: Use) -> Finding:
    """Nothing is run for a principle, so it only informs unless the project's settings say more."""
    node = Node(use.outline.ref, NO_SITE)
    message = f"{use.message.rstrip('.')}."
    witness = use.witness if use.principle.fires is Fires.REFUTED else None
    call = "" if witness is None else printer_of(context.language).witness(context.project, witness)
    return Finding(
        id=CheckId(Rule.SUGGESTED_CLAIM, node, claim=use.claim),
        rule=use.principle.id,
        verdict=use.verdict,
        severity=Severity.INFORMATION,
        confidence=Confidence.MEDIUM,
        confidence_reason="a principle and the solver alone",
        message=f"{message} For example, {call}." if call else message,
        mark=node,
        witness=witness,
        witness_text=call,
    )
