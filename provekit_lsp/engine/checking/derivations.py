"""Proofs, summaries and doubts, each computed only if the cache has none that still holds.

The prover and the runners are slow to import, so a job that finds everything cached never does.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from provekit_lsp.beliefs import strays
from provekit_lsp.engine.assuming import prove_assuming
from provekit_lsp.engine.cache.traces import Question, Traced, Tracer, digest_of
from provekit_lsp.engine.checking.topping_up import AFTER_EDIT
from provekit_lsp.engine.footprints import Footprints
from provekit_lsp.engine.workers.messages import Activity
from provekit_lsp.errors import describe_crash
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.doubts import Doubt
from provekit_lsp.ir.program import Outline, Use
from provekit_lsp.ir.proofs import Proof, Suggestions, Summary
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Type
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.declarations import declarations_of
from provekit_lsp.runs.evidence.masking import masked
from provekit_lsp.runs.evidence.observations import observed
from provekit_lsp.runs.search.bearing import Bearing
from provekit_lsp.runs.search.changers import changing_methods

if TYPE_CHECKING:
    from provekit_lsp.engine.context import JobContext

T = TypeVar("T")

_PROVING = ("provekit_lsp.verifier.api",)
_RUNNING = (*_PROVING, "provekit_lsp.runs.evidence.gather", "provekit_lsp.runs.opening")
_OWN_QUESTIONS = (
    *("summary", "invariants", "declared", "method", "method_names", "changers", "steps"),
    *(
        "surroundings",
        "function",
        "observed",
        "tested",
        "is_never_stored",
        "model_named",
        "stand_ins",
    ),
)


class Derivations:
    """Answers every question that a trace can hold, for one job. It is also a `Derived`."""

    def __init__(self, context: JobContext) -> None:
        self._setup = context.setup
        self._language = context.language
        self._sources = context.sources
        self._project = context.project
        self._memo = context.memo
        self._bearing = Bearing(context.project)
        self.footprints = Footprints(context.language, context.sources, context.project)
        self._conditions = context.user.run_conditions(context.root)
        self._answers: dict[Question, tuple[Any, str]] = {}
        self.hurried = False
        """Whether a wall clock cut some work short, which may then differ another time."""
        self.is_after_edit = False
        """Whether a search may be only topped up."""
        self.lost: dict[Ref, str] = {}
        """The summaries and invariants that could not be derived, and why."""

    def answer(self, question: Question) -> tuple[Any, str]:
        if question == AFTER_EDIT:
            return self.is_after_edit, str(self.is_after_edit)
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
        return changing_methods(self._project, cls)

    def steps(self, cls: Ref, target: Ref) -> tuple[tuple[str, Ref], ...]:
        return self._bearing.steps(cls, target, self.answer(("changers", cls))[0])

    def stand_ins(self, cls: Ref, keeping: Ref | None) -> tuple[Ref, ...]:
        from provekit_lsp.runs.search.class_facts import is_extended, stand_ins

        return stand_ins(self._project, cls, keeping) if is_extended(self._sources, cls) else ()

    def declared(self, use: Use) -> Type | None:
        return declarations_of(self._language).type_of(use, self._project, self._conditions)

    def is_never_stored(self, cls: Ref, name: str) -> bool:
        return strays.is_never_stored(self._project, self._sources, cls, name)

    def model_named(self, name: str) -> Ref | None:
        return strays.model_named(self._project, self._sources, name)

    def doubts(self, outline: Outline) -> tuple[Doubt, ...]:
        """The operations of a unit that are given a value which may be missing."""
        ref, own = outline.ref, self._setup.settings.outside

        def find(tracer: Tracer) -> tuple[Doubt, ...]:
            from provekit_lsp.beliefs.analysis import doubts_in

            return doubts_in(tracer, self._language, ref, own)

        return self.get(self.doubts_key(ref), Activity("doubts", ref), find).value

    def doubts_key(self, ref: Ref) -> str:
        own = self.answer(("unit", ref))[1]
        return cache_key(self._setup.salt, "doubts", ref, own, self._setup.settings.outside)

    def surroundings(self, path: str) -> str:
        return self.footprints.surroundings(path)

    def function(self, ref: Ref) -> str:
        return self.footprints.function(ref)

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

        return self.get(self.proof_key(ref, suggestions), Activity("proof", ref), prove)

    def proof_key(self, ref: Ref, suggestions: Suggestions) -> str:
        return cache_key(self._setup.salt, "proof", ref, self.answer(("unit", ref))[1], suggestions)

    def get(self, key: str, activity: Activity, compute: Callable[[Tracer], T]) -> Traced[T]:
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
        key = cache_key(self._setup.salt, activity, own)
        try:
            found = self.get(key, activity, derive)
        except Exception as error:
            self.lost[ref] = describe_crash(error)
            return nothing
        return found.value


cache_key = lru_cache(maxsize=8192)(digest)
