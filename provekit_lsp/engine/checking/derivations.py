"""Proofs, summaries and runs, each computed only if the cache has none that still holds.

The prover and the runners are slow to import, so a job that finds everything cached never does.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from provekit_lsp.beliefs import strays
from provekit_lsp.engine.assuming import prove_assuming
from provekit_lsp.engine.cache.traces import Question, Traced, Tracer, digest_of, holds
from provekit_lsp.engine.checking.topping_up import (
    SHARE_FOR_STEPS,
    Steps,
    bears_on,
    edited_steps,
    topped_up,
)
from provekit_lsp.engine.footprints import Footprints
from provekit_lsp.engine.suggestions.trials import gather_apart
from provekit_lsp.engine.workers.host import Host
from provekit_lsp.engine.workers.messages import Activity
from provekit_lsp.errors import describe_crash
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.doubts import Doubt
from provekit_lsp.ir.program import Outline, Use
from provekit_lsp.ir.proofs import Proof, Suggestions, Summary
from provekit_lsp.ir.runs import Runner
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.types import Type
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.declarations import declarations_of
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.results.reports import Notice, NoticeKind
from provekit_lsp.runs.evidence.facts import Evidence
from provekit_lsp.runs.evidence.masking import masked
from provekit_lsp.runs.evidence.observations import observed

if TYPE_CHECKING:
    from provekit_lsp.engine.context import JobContext

T = TypeVar("T")

_PROVING = ("provekit_lsp.verifier.api",)
_RUNNING = (*_PROVING, "provekit_lsp.runs.evidence.gather", "provekit_lsp.runs.opening")
_OWN_QUESTIONS = (
    *("summary", "invariants", "declared", "method", "method_names", "changers", "stand_ins"),
    *("surroundings", "function", "observed", "tested", "is_never_stored"),
)


class Derivations:
    """Answers every question that a trace can hold, for one job. It is also a `Derived`."""

    def __init__(self, context: JobContext) -> None:
        self._link = context.link
        self._setup = context.setup
        self._language = context.language
        self._view = context.view
        self._sources = context.sources
        self._project = context.project
        self._memo = context.memo
        self._footprints = Footprints(context.language, context.sources, context.project)
        self._conditions = context.user.run_conditions(context.root)
        self._answers: dict[Question, tuple[Any, str]] = {}
        self.hurried = False
        """Whether a wall clock cut some work short, which may then differ another time."""
        self.is_provisional = False
        """Whether some search was only topped up."""
        self.lost: dict[Ref, str] = {}
        """The summaries and invariants that could not be derived, and why."""

    def answer(self, question: Question) -> tuple[Any, str]:
        known = self._answers.get(question)
        if known is None:
            name, *arguments = question
            owner = self if name in _OWN_QUESTIONS else self._project
            value = getattr(owner, name)(*arguments)
            known = self._answers[question] = (value, digest_of(value))
        return known

    def summary(self, ref: Ref) -> Summary:
        def summarize(tracer: Tracer) -> Summary:
            from provekit_lsp.verifier import api as verifier

            return verifier.summarize(tracer, self._language.semantics(), ref)

        return self._derive(Activity("summary", ref), summarize, Summary())

    def invariants(self, cls: Ref) -> tuple[str, ...]:
        def infer(tracer: Tracer) -> tuple[str, ...]:
            from provekit_lsp.verifier import api as verifier

            return verifier.infer_invariants(tracer, self._language.semantics(), cls)

        return self._derive(Activity("invariants", cls), infer, ())

    def method(self, cls: Ref, name: str) -> Ref | None:
        found = self._project.class_(cls)
        return found.method(name) if found else None

    def method_names(self, cls: Ref) -> tuple[str, ...]:
        found = self._project.class_(cls)
        return tuple(found.methods) if found else ()

    def changers(self, cls: Ref) -> tuple[tuple[str, Ref], ...]:
        from provekit_lsp.runs.search.changers import changing_methods

        return changing_methods(self._project, cls)

    def stand_ins(self, cls: Ref, keeping: Ref | None) -> tuple[Ref, ...]:
        from provekit_lsp.runs.search.class_facts import stand_ins

        return stand_ins(self._project, cls, keeping)

    def declared(self, use: Use) -> Type | None:
        return declarations_of(self._language).type_of(use, self._project, self._conditions)

    def is_never_stored(self, cls: Ref, name: str) -> bool:
        return strays.is_never_stored(self._project, self._sources, cls, name)

    def doubts(self, outline: Outline) -> tuple[Doubt, ...]:
        """The operations of a unit that are given a value which may be missing."""
        ref, own = outline.ref, self._setup.settings.outside

        def find(tracer: Tracer) -> tuple[Doubt, ...]:
            from provekit_lsp.beliefs.analysis import doubts_in

            return doubts_in(tracer, self._language, ref, own)

        return self._get(self.doubts_key(ref), Activity("doubts", ref), find).value

    def doubts_key(self, ref: Ref) -> str:
        own = self.answer(("unit", ref))[1]
        return _key(self._setup.salt, "doubts", ref, own, self._setup.settings.outside)

    def surroundings(self, path: str) -> str:
        return self._footprints.surroundings(path)

    def function(self, ref: Ref) -> str:
        return self._footprints.function(ref)

    def observed(self, ref: Ref) -> tuple[Witness, ...]:
        calls = observed(self._setup.user.cache_dir, self._setup.root, ref)
        unit = self._project.unit(ref) if calls else None
        return tuple(masked(each, unit, self._sources) for each in calls) if unit else ()

    def tested(self, ref: Ref) -> tuple[Witness, ...]:
        from provekit_lsp.runs.evidence.tested_calls import tested_calls

        return tested_calls(self._project, self._sources, ref)

    def proof(self, ref: Ref, suggestions: Suggestions) -> Traced[Proof]:
        effort = self._setup.settings.effort

        def prove(tracer: Tracer) -> Proof:
            from provekit_lsp.verifier import api as verifier

            alone = partial(
                verifier.prove_unit, tracer, self._language.semantics(), ref, tracer, effort=effort
            )
            return prove_assuming(lambda given: alone(suggestions=given), suggestions)

        return self._get(self.proof_key(ref, suggestions), Activity("proof", ref), prove)

    def evidence(
        self, outline: Outline, proof: Traced[Proof], *, is_after_edit: bool = False
    ) -> Evidence:
        key, activity = self.evidence_key(outline, proof), Activity("runs", outline.ref)
        known: Traced[Evidence] | None = self._memo.recall(key) if is_after_edit else None
        if known and (steps := edited_steps(self, self._project, known, proof.value)):
            # A later check without an edit, such as the command line's, searches in full.
            self.is_provisional = True
            if not bears_on(self._project, steps, known):
                return known.value
            top_up = partial(self._top_up, outline, proof.value, known, steps)
            return self._get(_key(key, known.stamp), activity, top_up).value

        def run(tracer: Tracer) -> Evidence:
            evidence = gather_apart(proof.value, partial(self._gather, tracer, outline))
            if evidence.unconfined:
                message = f"Python code is not being run: {evidence.obstacle}."
                self._link.tell(Host.notify, Notice(NoticeKind.ENVIRONMENT, message))
            return evidence

        return self._get(key, activity, run).value

    def _top_up(
        self, outline: Outline, proof: Proof, known: Traced[Evidence], steps: Steps, tracer: Tracer
    ) -> Evidence:
        for question, _ in known.trace:
            tracer.ask(*question)
        found = gather_apart(proof, partial(self._gather, tracer, outline, steps=steps))
        return topped_up(known.value, found, steps)

    def behind(self, entrance: Ref, *, is_after_edit: bool, may_be_stale: bool) -> Evidence:
        """One search serves all the files of a package. After an edit it is only a short one."""
        key = _key(self._setup.salt, "entrance", entrance, self._conditions)
        activity = Activity("entrance", entrance)
        self._memo.prefetch({key: activity})
        known = self._memo.recall(key)
        if may_be_stale or activity in self._setup.failures:
            self.is_provisional = True
            return known.value if known else Evidence()
        if known and is_after_edit and not holds(known.trace, self):
            self.is_provisional = True
            briefly = partial(self._enter, entrance, known.value)
            return self._get(_key(key, known.stamp), activity, briefly).value
        return self._get(key, activity, partial(self._enter, entrance, None)).value

    def _enter(self, entrance: Ref, earlier: Evidence | None, tracer: Tracer) -> Evidence:
        from provekit_lsp.runs.evidence.entering import enter

        runner, failures = self.runner(), earlier.failures if earlier else ()
        evidence = enter(
            tracer,
            self._language,
            entrance,
            runner,
            entered=partial(self._footprints.entered, runner, entrance),
            known=(*(each.witness for each in failures), *tracer.ask("tested", entrance)),
            effort=self._setup.settings.effort * (SHARE_FOR_STEPS if earlier else 1),
        )
        self._trace_runs(tracer, runner, entrance)
        return evidence

    def earlier_evidence(self, outline: Outline, proof: Traced[Proof]) -> Evidence | None:
        """What the runs last found for this very proof, though code that they ran has changed."""
        known = self._memo.recall(self.evidence_key(outline, proof))
        return None if known is None else known.value

    def runner(self, ensures: Mapping[Ref, Sequence[str]] | None = None) -> Runner:
        from provekit_lsp.runs.opening import open_runner

        if not ensures:
            return self._plain_runner()
        # A runner rereads whatever its warm processes hold, which is no dependency of this file.
        return open_runner(self._language, self._view, self._unwatched, self._conditions, ensures)

    @cached_property
    def _plain_runner(self) -> Callable[[], Runner]:
        from provekit_lsp.runs.opening import runner_maker

        return runner_maker(self._language, self._view, self._unwatched, self._conditions)

    @cached_property
    def _unwatched(self) -> Project:
        return self._language.front_end().open(self._view)

    def proof_key(self, ref: Ref, suggestions: Suggestions) -> str:
        return _key(self._setup.salt, "proof", ref, self.answer(("unit", ref))[1], suggestions)

    def evidence_key(self, outline: Outline, proof: Traced[Proof]) -> str:
        return _key(self._setup.salt, "runs", proof.stamp, outline.public, self._conditions)

    def _gather(
        self,
        tracer: Tracer,
        outline: Outline,
        proof: Proof,
        ensures: tuple[str, ...],
        steps: Steps = (),
    ) -> Evidence:
        """With `steps`, this is a short search that calls only those methods on its way."""
        from provekit_lsp.runs.evidence.gather import gather
        from provekit_lsp.runs.search.class_facts import ClassFacts
        from provekit_lsp.verifier import api as verifier

        ref, language = outline.ref, self._language
        runner = self.runner({ref: ensures} if ensures else None)
        examples = printer_of(language).examples(self._project, self._sources, ref)
        evidence = gather(
            tracer,
            language,
            proof,
            runner,
            public=outline.public,
            observed=(*tracer.ask("observed", ref), *examples),
            facts=ClassFacts(
                lambda cls: tuple(
                    it for it in tracer.ask("changers", cls) if it in (steps or [it])
                ),
                partial(tracer.ask, "stand_ins"),
            ),
            tested=partial(tracer.ask, "tested", ref),
            ask_again=partial(
                verifier.other_counterexamples, tracer, language.semantics(), ref, tracer
            ),
            effort=self._setup.settings.effort * (SHARE_FOR_STEPS if steps else 1),
        )
        if not (steps or outline.is_test or ref.name == MODULE_UNIT):
            source = (self._sources.read(ref.path) or b"")[outline.span.start : outline.span.end]
            broken = printer_of(language).broken_examples(source, ref.path, runner)
            evidence = replace(evidence, examples=broken)
        self._trace_runs(tracer, runner, ref)
        return evidence

    def _trace_runs(self, tracer: Tracer, runner: Runner, entry: Ref) -> None:
        for path in sorted({entry.path, *runner.files()}):
            tracer.ask("surroundings", path)
        for entered in self._footprints.entered(runner, entry):
            tracer.ask("function", entered)

    def _get(self, key: str, activity: Activity, compute: Callable[[Tracer], T]) -> Traced[T]:
        modules = _RUNNING if activity.kind in ("runs", "entrance") else _PROVING
        found = self._memo.get(key, self, activity, compute, modules)
        self.hurried |= not found.repeatable
        return found

    def _derive(self, activity: Activity, derive: Callable[[Tracer], T], nothing: T) -> T:
        """A callee that cannot be summarised promises nothing. Its callers are still checked."""
        ref = activity.ref
        if activity in self._setup.failures:
            self.lost[ref] = self._setup.failures[activity].reason
            return nothing
        own = self.answer(("unit" if activity.kind == "summary" else "class_", ref))[1]
        key = _key(self._setup.salt, activity, own)
        try:
            found = self._get(key, activity, derive)
        except Exception as error:
            self.lost[ref] = describe_crash(error)
            return nothing
        return found.value


_key = lru_cache(maxsize=8192)(digest)
