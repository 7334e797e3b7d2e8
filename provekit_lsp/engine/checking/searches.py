"""What the runs of a unit show, and of an entrance to its package, searched only if need be."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from provekit_lsp.engine.cache.traces import Traced, Tracer
from provekit_lsp.engine.checking.derivations import cache_key
from provekit_lsp.engine.checking.topping_up import AFTER_EDIT, SHARE_FOR_STEPS, TopUp, top_up_of
from provekit_lsp.engine.suggestions.trials import gather_apart
from provekit_lsp.engine.workers.host import Host
from provekit_lsp.engine.workers.messages import Activity
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.proofs import Proof
from provekit_lsp.ir.runs import Runner
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.results.reports import Notice, NoticeKind
from provekit_lsp.runs.evidence.facts import Evidence

if TYPE_CHECKING:
    from provekit_lsp.engine.context import JobContext


class Searches:
    def __init__(self, context: JobContext) -> None:
        self._context = context
        self._derived = context.derived
        self._setup = context.setup
        self._language = context.language
        self._conditions = context.user.run_conditions(context.root)
        self.is_provisional = False
        """Whether some search was only topped up."""

    def evidence(self, outline: Outline, proof: Traced[Proof]) -> Evidence:
        key, activity = self.key(outline, proof), Activity("runs", outline.ref)
        known = self._context.memo.recall(key) or self._context.memo.latest(activity)

        def run(tracer: Tracer) -> Evidence:
            top_up = None
            if known and self._derived.is_after_edit:
                top_up = top_up_of(self._derived, self._context.project, known, proof.value)
            for question in (AFTER_EDIT, *dict(top_up.earlier.trace)) if top_up else ():
                tracer.ask(*question)
            if top_up and not top_up.share:
                return top_up.earlier.value
            evidence = gather_apart(proof.value, partial(self._gather, tracer, outline, top_up))
            if evidence.unconfined:
                message = f"Python code is not being run: {evidence.obstacle}."
                self._context.link.tell(Host.notify, Notice(NoticeKind.ENVIRONMENT, message))
            return evidence

        return self._get(key, activity, run)

    def earlier_evidence(self, outline: Outline, proof: Traced[Proof]) -> Evidence | None:
        """What the runs last found for this very proof, though code that they ran has changed."""
        known = self._context.memo.recall(self.key(outline, proof))
        return None if known is None else known.value

    def key(self, outline: Outline, proof: Traced[Proof]) -> str:
        return cache_key(self._setup.salt, "runs", proof.stamp, outline.public, self._conditions)

    def behind(self, entrance: Ref, *, may_be_stale: bool) -> Evidence:
        """One search serves all the files of a package."""
        key = cache_key(self._setup.salt, "entrance", entrance, self._conditions)
        activity = Activity("entrance", entrance)
        self._context.memo.prefetch({key: activity})
        known: Traced[Evidence] | None = self._context.memo.recall(key)
        if may_be_stale or activity in self._setup.failures:
            self.is_provisional |= not may_be_stale
            return known.value if known else Evidence()
        earlier = known.value if known and self._derived.is_after_edit else None
        return self._get(key, activity, partial(self._enter, entrance, earlier))

    def runner(self, ensures: Mapping[Ref, Sequence[str]] | None = None) -> Runner:
        from provekit_lsp.runs.opening import open_runner

        if not ensures:
            return self._plain_runner()
        view = self._context.view
        return open_runner(self._language, view, self._unwatched, self._conditions, ensures)

    @cached_property
    def _plain_runner(self) -> Callable[[], Runner]:
        from provekit_lsp.runs.opening import runner_maker

        return runner_maker(self._language, self._context.view, self._unwatched, self._conditions)

    @cached_property
    def _unwatched(self) -> Project:
        """A runner rereads whatever its warm processes hold, which is no dependency of the file."""
        return self._language.front_end().open(self._context.view)

    def _get(self, key: str, activity: Activity, run: Callable[[Tracer], Evidence]) -> Evidence:
        found = self._derived.get(key, activity, run)
        self.is_provisional |= bool(found.trace) and found.trace[0][0] == AFTER_EDIT
        return found.value

    def _enter(self, entrance: Ref, earlier: Evidence | None, tracer: Tracer) -> Evidence:
        from provekit_lsp.runs.evidence.entering import enter

        if earlier:
            tracer.ask(*AFTER_EDIT)
        runner, failures = self.runner(), earlier.failures if earlier else ()
        evidence = enter(
            tracer,
            self._language,
            entrance,
            runner,
            entered=partial(self._derived.footprints.entered, runner, entrance),
            known=(*(each.witness for each in failures), *tracer.ask("tested", entrance)),
            effort=self._setup.settings.effort * (SHARE_FOR_STEPS if earlier else 1),
        )
        self._trace_runs(tracer, runner, entrance)
        return evidence

    def _gather(
        self,
        tracer: Tracer,
        outline: Outline,
        top_up: TopUp | None,
        proof: Proof,
        ensures: tuple[str, ...],
    ) -> Evidence:
        from provekit_lsp.runs.evidence.gather import gather
        from provekit_lsp.runs.search.class_facts import ClassFacts
        from provekit_lsp.verifier import api as verifier

        ref, language, sources = outline.ref, self._language, self._context.sources
        steps = top_up.steps if top_up else ()
        runner = self.runner({ref: ensures} if ensures else None)
        examples = printer_of(language).examples(self._context.project, sources, ref)
        others = partial(verifier.other_counterexamples, tracer, language.semantics(), ref, tracer)
        evidence = gather(
            tracer,
            language,
            proof,
            runner,
            public=outline.public,
            observed=(*tracer.ask("observed", ref), *examples),
            facts=ClassFacts(
                lambda cls: tuple(
                    it for it in tracer.ask("steps", cls, ref) if it in (steps or [it])
                ),
                partial(tracer.ask, "stand_ins"),
            ),
            tested=partial(tracer.ask, "tested", ref),
            ask_again=None if top_up else others,
            earlier=top_up.earlier.value.failures if top_up else (),
            effort=self._setup.settings.effort * (top_up.share if top_up else 1),
        )
        if not (outline.is_test or ref.name == MODULE_UNIT):
            source = (sources.read(ref.path) or b"")[outline.span.start : outline.span.end]
            broken = printer_of(language).broken_examples(source, ref.path, runner)
            evidence = replace(evidence, examples=broken)
        self._trace_runs(tracer, runner, ref)
        return evidence

    def _trace_runs(self, tracer: Tracer, runner: Runner, entry: Ref) -> None:
        for path in sorted({entry.path, *runner.files()}):
            tracer.ask("surroundings", path)
        for entered in self._derived.footprints.entered(runner, entry):
            tracer.ask("function", entered)
