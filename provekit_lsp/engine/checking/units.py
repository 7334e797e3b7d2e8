"""The proof and the runs of each unit of a file. A failure costs only its own unit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from provekit_lsp.engine.cache.memo import Taken
from provekit_lsp.engine.cache.traces import Traced
from provekit_lsp.engine.checking.request import Request
from provekit_lsp.engine.context import JobContext
from provekit_lsp.engine.suggestions.plain import plain_suggestions
from provekit_lsp.engine.suggestions.round_trips import round_trips
from provekit_lsp.engine.workers.host import Host
from provekit_lsp.engine.workers.messages import Activity, Failure
from provekit_lsp.errors import describe_crash
from provekit_lsp.ir.advice import Advice
from provekit_lsp.ir.digest import digest
from provekit_lsp.ir.doubts import Doubt
from provekit_lsp.ir.program import Outline, Unit
from provekit_lsp.ir.proofs import Proof, Verdict
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.results.reports import Stage, Status
from provekit_lsp.runs.evidence import facts
from provekit_lsp.runs.evidence.facts import Evidence
from provekit_lsp.runs.search.entrances import entrances, scans
from provekit_lsp.triage.blame import blamed
from provekit_lsp.triage.decide import Examined

_NO_ADVICE = Advice()
_SIZE_OF_A_RETURN = 3
"""A function that only returns a constant or a name cannot fail."""
_MODULE_SIZE = 10_000
"""A module's own code calls much, and seldom fails."""


@dataclass
class UnitResult:
    """Filled in step by step. With a `failure`, what was found before it still stands."""

    outline: Outline
    unit: Unit | None = None
    is_read: bool = False
    advice: Advice = _NO_ADVICE
    proof: Traced[Proof] | None = None
    last_proof: Traced[Proof] | None = None
    evidence: Evidence | None = None
    doubts: tuple[Doubt, ...] = ()
    reached: tuple[facts.Failure, ...] = ()
    failure: Failure | None = None

    @property
    def may_alarm(self) -> bool:
        checks = self.proof.value.checks if self.proof and self.outline.public else ()
        return bool(self.doubts) or any(each.verdict is Verdict.VIOLATED for each in checks)

    @property
    def needs_a_run(self) -> bool:
        """Whether the solver has a failing input that it is not sure of, and no run has tried."""
        checks = self.proof.value.checks if self.proof and self.evidence is None else ()
        return any(it.counterexamples and not it.counterexamples[0].exact for it in checks)

    def examined(self) -> Examined:
        reason = self.failure.reason if self.failure else ""
        proof = self.proof.value if self.proof else Proof(self.outline.ref, gave_up=reason)
        return Examined(self.outline, proof, self.evidence, self.advice, self.doubts, self.reached)


def check_units(
    context: JobContext,
    request: Request,
    units: Sequence[Outline],
    on_unit: Callable[[list[UnitResult]], None] = lambda _: None,
) -> list[UnitResult]:
    """Check units, the likeliest to fail first, leaving to helpers those that they took first.

    `on_unit` is given the results so far.
    """
    results, done, taken = _read_all(context, request, units), [], []
    is_run = request.stage >= Stage.RUNS and context.user.replay
    if is_run and request.gradual:
        _add_known_proofs(context, results)
        _prefetch_runs(context, results)
    ordered: Iterable[UnitResult] = sorted(results, key=_doubt, reverse=True)
    if request.gradual and not request.previous and not is_run:
        ordered = _doubted_first(context, ordered)
    for result in ordered:
        if _complete(context, request, result):
            done.append(result)
            on_unit(done)
        else:
            taken.append(result)
    if taken:
        context.setup.failures.update(context.link.ask(Host.wait_for_helpers))
        for result in taken:
            _complete(context, request, result)
    if context.user.replay and request.stage is Stage.SOLVER and not request.final:
        _add_earlier_runs(context, results)
    if context.user.replay and (is_run or not request.final):
        _add_what_entrances_reach(context, request, results)
    return results


def _doubted_first(context: JobContext, results: Iterable[UnitResult]) -> Iterator[UnitResult]:
    """To read a function for evidence costs a tenth of its proof, and finds most of the alarms."""
    later = []
    for result in results:
        with suppress(Taken), _contained(result):
            _add_doubts(context, result)
        if result.doubts:
            yield result
        else:
            later.append(result)
    yield from later


def help_with_units(context: JobContext, request: Request) -> None:
    """Fill the cache from the longest function on, while another worker starts at the shortest."""
    units = context.project.outline(context.path).units
    for result in sorted(_read_all(context, request, units), key=_doubt):
        _complete(context, request, result)


def examine(context: JobContext, ref: Ref, advice: Advice) -> Examined:
    """One unit's proof and, unless replay is off, its runs."""
    outline = next(each for each in context.project.outline(ref.path).units if each.ref == ref)
    request = Request(Stage.RUNS, advice={outline.ref: advice})
    result = _read(context, request, outline)
    _complete(context, request, result)
    return result.examined()


def _read_all(context: JobContext, request: Request, units: Sequence[Outline]) -> list[UnitResult]:
    results = [_read(context, request, it) for it in units]
    read = ((it.outline.ref, it.advice.suggestions) for it in results if it.is_read)
    proof_key = context.derived.proof_key
    keys = {proof_key(ref, given): Activity("proof", ref) for ref, given in read}
    refs = (it.outline.ref for it in results if it.is_read)
    context.memo.prefetch(
        keys | {context.derived.doubts_key(it): Activity("doubts", it) for it in refs}
    )
    return results


def _read(context: JobContext, request: Request, outline: Outline) -> UnitResult:
    ref = outline.ref
    activity = Activity("reading", ref)
    result = UnitResult(outline, failure=context.setup.failures.get(activity))
    if result.failure is not None:
        return result
    if request.careful:
        context.link.ask(Host.begin, activity)
    with _contained(result):
        result.unit = context.derived.answer(("unit", ref))[0]
        if result.unit is None or result.unit.broken:
            reason = result.unit.broken if result.unit else "it could not be read"
            result.failure = Failure(Status.SKIPPED, reason)
        else:
            advice = request.advice.get(ref, _NO_ADVICE)
            result.advice = _with_signals(context, outline, result.unit, advice)
            result.is_read = True
    if request.careful:
        context.link.tell(Host.end)
    return result


def _with_signals(context: JobContext, outline: Outline, unit: Unit, advice: Advice) -> Advice:
    text = context.sources.read(outline.ref.path) or b""
    signals = plain_suggestions(context.language, text, outline, unit)
    signals += () if outline.is_test else round_trips(context.project, context.language, unit)
    if not signals:
        return advice
    stated = {claim.text for claim in signals}
    return replace(advice, claims=signals + tuple(c for c in advice.claims if c.text not in stated))


def _complete(context: JobContext, request: Request, result: UnitResult) -> bool:
    """Add the proof, and the runs if the stage has them. False if another worker is on it."""
    if not result.is_read:
        return True
    context.derived.is_after_edit = request.is_after_edit
    try:
        with _contained(result):
            _add_proof(context, result)
        with _contained(result):
            _add_doubts(context, result)
        if request.stage >= Stage.RUNS and context.user.replay and not result.outline.is_test:
            with _contained(result):
                _add_runs(context, request, result)
    except Taken:
        return False
    return True


def _add_proof(context: JobContext, result: UnitResult) -> None:
    ref = result.outline.ref
    result.failure = result.failure or context.setup.failures.get(Activity("proof", ref))
    if result.failure is None:
        result.proof = context.derived.proof(ref, result.advice.suggestions)


def _add_doubts(context: JobContext, result: UnitResult) -> None:
    is_lost = Activity("doubts", result.outline.ref) in context.setup.failures
    if result.is_read and not (result.outline.is_test or is_lost):
        result.doubts = context.derived.doubts(result.outline)


def _add_runs(context: JobContext, request: Request, result: UnitResult) -> None:
    """A function that the prover failed on is still searched."""
    outline, searches = result.outline, context.searches
    if failure := context.setup.failures.get(Activity("runs", outline.ref)):
        result.failure = result.failure or failure
        return
    proof = result.proof or Traced(result.examined().proof, (), digest(outline.ref), 0.0)
    earlier = None if request.final else searches.earlier_evidence(outline, proof)
    result.evidence = earlier or searches.evidence(outline, proof)


def _add_known_proofs(context: JobContext, results: Sequence[UnitResult]) -> None:
    """These may no longer hold, so they only say what to do first."""
    for result in (each for each in results if each.is_read):
        key = context.derived.proof_key(result.outline.ref, result.advice.suggestions)
        result.last_proof = context.memo.recall(key)


def _doubt(result: UnitResult) -> tuple[bool, bool, bool, int]:
    """With nothing else to go by, a short function is decided soonest."""
    checks = result.last_proof.value.checks if result.last_proof else ()
    size = len(result.unit.sites) if result.unit else 0
    is_module = result.outline.ref.name == MODULE_UNIT
    return (
        any(it.always for it in checks),
        any(it.counterexamples for it in checks),
        size > _SIZE_OF_A_RETURN,
        -size - _MODULE_SIZE * is_module,
    )


def _prefetch_runs(context: JobContext, results: Sequence[UnitResult]) -> None:
    proofs = ((it.outline, it.proof or it.last_proof) for it in results)
    key = context.searches.key
    context.memo.prefetch({key(it, p): Activity("runs", it.ref) for it, p in proofs if p})


def _add_earlier_runs(context: JobContext, results: Sequence[UnitResult]) -> None:
    _prefetch_runs(context, results)
    for result in results:
        if result.proof is not None:
            result.evidence = context.searches.earlier_evidence(result.outline, result.proof)


def _add_what_entrances_reach(
    context: JobContext, request: Request, results: Sequence[UnitResult]
) -> None:
    own = {each.outline.ref: each for each in results if not each.outline.is_test}
    ways_in = entrances(context.project, context.sources, context.path)
    if not (ways_in and any(each.unit and scans(each.unit) for each in own.values())):
        return
    may_be_stale = not request.final or request.stage < Stage.RUNS
    for entrance in ways_in:
        found = context.searches.behind(entrance, may_be_stale=may_be_stale)
        for failure in found.failures:
            if result := own.get(blamed(context.project, failure.id).unit):
                result.reached += (failure,)


@contextmanager
def _contained(result: UnitResult) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        result.failure = result.failure or Failure(Status.ERROR, describe_crash(error))
