"""Holds inputs to the types and preconditions, runs the target and the oracle, and compares."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from provekit_lsp.features.falsify.results import DISPUTE, Verdict
from provekit_lsp.features.falsify.versions import Version
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import (
    Failed,
    Options,
    Outcome,
    Rejected,
    Returned,
    Run,
    Snapshot,
    Stopped,
)
from provekit_lsp.ir.values import Witness
from provekit_lsp.runs.evidence.endings import ending
from provekit_lsp.runs.search.shrink import shrink
from provekit_lsp.runs.search.well_typed import Fit, Shape, WellTyped

_OPTIONS = Options(steps=20_000, seconds=1.0)
_SHRINK_RUNS = 1500
_CONTRACTS = (Rule.POSTCONDITION, Rule.INVARIANT, Rule.PRECONDITION, Rule.ASSERTION)
_ACCIDENTS = ("TypeError", "AttributeError", "NameError", "OverflowError")


@dataclass(frozen=True, slots=True)
class Judgement:
    """`run` is the target's, and `expected` the first reference's."""

    witness: Witness
    verdict: Verdict
    run: Run
    expected: Run | None = None
    detail: str = ""


class Checker:
    """Without references, the oracle is the target's own contracts and the default rules.

    Unless `crashes_count`, an input on which a reference crashes is of no use, as for a test.
    """

    def __init__(
        self,
        target: Version,
        references: Sequence[Version],
        tolerance: float,
        *,
        crashes_count: bool = True,
        stand_ins: bool = False,
    ) -> None:
        self._crashes_count = crashes_count
        self.target = target
        self.references = references
        self._tolerance = tolerance
        self._well_typed = WellTyped(target.signatures)
        self._their_well_typed = [WellTyped(each.signatures) for each in references]
        shows_receiver = all(map(target.has_fields_of, references))
        self._options = replace(_OPTIONS, shows_receiver=shows_receiver, stand_ins=stand_ins)
        self._working_shapes: set[Shape] = set()

    def judge(self, witnesses: Sequence[Witness]) -> list[Judgement]:
        """A kill has been seen twice, the second time from fresh state."""
        judgements = self._judge(witnesses, self._options)
        for index, first in enumerate(judgements):
            if first.verdict is Verdict.KILL:
                judgements[index] = self._confirmed(first.witness)
                if judgements[index].verdict is Verdict.KILL:
                    return judgements[: index + 1]
        return judgements

    def kills(self, witnesses: Sequence[Witness]) -> list[Judgement]:
        """All the kills among these, unconfirmed."""
        judgements = self._judge(witnesses, self._options)
        return [each for each in judgements if each.verdict is Verdict.KILL]

    def shrunk(self, kill: Judgement) -> Judgement:
        def killing(witnesses: Sequence[Witness]) -> list[Witness]:
            return [each.witness for each in self.kills(witnesses)]

        smallest = self._confirmed(shrink(kill.witness, killing, _SHRINK_RUNS))
        return smallest if smallest.verdict is Verdict.KILL else kill

    def _confirmed(self, witness: Witness) -> Judgement:
        [alone] = self._judge([witness], self._options)
        runs = [run for run in (alone.run, alone.expected) if run]
        if alone.verdict is not Verdict.KILL or not any(run.unsteady for run in runs):
            return alone
        [again] = self._judge([witness], replace(self._options, seed=1))
        is_steady = not alone.expected or (
            again.expected and self._agree(alone.expected.outcome, again.expected.outcome)
        )
        if again.verdict is Verdict.KILL and is_steady:
            return alone
        detail = "the outcome depends on the clock or on random numbers"
        return replace(alone, verdict=Verdict.INCONCLUSIVE, detail=detail)

    def _judge(self, witnesses: Sequence[Witness], options: Options) -> list[Judgement]:
        calls = [
            [each, *(r.adopt(each, self.target) for r in self.references)] for each in witnesses
        ]
        fair = [each for each in calls if self._fits_types(each)]
        versions = (self.target, *self.references)
        columns = [
            version.runner.run([each[column] for each in fair], options)
            for column, version in enumerate(versions)
        ]
        runs = {
            id(each[0]): row for each, row in zip(fair, zip(*columns, strict=True), strict=True)
        }
        return [self._judgement(each, runs.get(id(each))) for each in witnesses]

    def _fits_types(self, calls: Sequence[Witness]) -> bool:
        pairs = zip((self._well_typed, *self._their_well_typed), calls, strict=True)
        return all(well_typed.judge(call)[0] is not Fit.WRONG for well_typed, call in pairs)

    def _judgement(self, witness: Witness, runs: Sequence[Run] | None) -> Judgement:
        if runs is None:
            misfit = Rejected(reason="the input does not fit the types")
            return Judgement(witness, Verdict.INVALID, Run(misfit), detail=misfit.reason)
        answered = {each.call for each in witness.given}
        if not all(answered <= {each.call for each in run.asked} for run in runs):
            detail = "the versions ask the outside different things"
            return Judgement(witness, Verdict.INCONCLUSIVE, runs[0], detail=detail)
        outcome, *expected = (run.outcome for run in runs)
        verdict, detail = _unfit([outcome, *expected], self.target.is_class) or (
            self._against(witness, outcome, expected)
            if expected
            else self._by_contracts(witness, outcome)
        )
        return Judgement(witness, verdict, runs[0], runs[1] if expected else None, detail)

    def _against(
        self, witness: Witness, outcome: Outcome, expected: Sequence[Outcome]
    ) -> tuple[Verdict, str]:
        is_typed = self._is_typed(witness, works=isinstance(expected[0], Returned))
        is_mended = all(map(_is_crash, expected)) and not _is_crash(outcome)
        if is_mended and is_typed and self._crashes_count:
            return Verdict.KILL, ""
        for reference, theirs in zip(self.references, expected, strict=True):
            if _is_crash(theirs):
                verdict = Verdict.UNUSABLE if is_typed else Verdict.INVALID
                return verdict, f"{reference.label} itself {ending(theirs)}"
        for reference, theirs in zip(self.references[1:], expected[1:], strict=True):
            if not self._agree(expected[0], theirs):
                first = f"{self.references[0].label} {ending(expected[0])}"
                return (
                    Verdict.UNUSABLE,
                    f"{DISPUTE}: {first}, and {reference.label} {ending(theirs)}",
                )
        return (Verdict.SURVIVED if self._agree(outcome, expected[0]) else Verdict.KILL), ""

    def _by_contracts(self, witness: Witness, outcome: Outcome) -> tuple[Verdict, str]:
        is_typed = self._is_typed(witness, works=not isinstance(outcome, Failed))
        if not isinstance(outcome, Failed):
            return Verdict.SURVIVED, ""
        unit = self.target.project.unit(witness.function)
        documented = {"*", outcome.exception, *outcome.bases}.intersection(
            unit.function.raises if unit else ()
        )
        if is_refusal(outcome) or (documented and outcome.exception):
            return Verdict.SURVIVED, ""
        if outcome.rule is None or not (is_typed or outcome.rule in _CONTRACTS):
            return Verdict.INVALID, f"the input may be of the wrong type: it {ending(outcome)}"
        return Verdict.KILL, ""

    def _is_typed(self, witness: Witness, *, works: bool) -> bool:
        """Where no types are declared, an input is well typed if one of its shape has worked."""
        fit, shape = self._well_typed.judge(witness)
        if works:
            self._working_shapes.add(shape)
        return fit is Fit.DECLARED or any(shape <= each for each in self._working_shapes)

    def _agree(self, ours: Outcome, theirs: Outcome) -> bool:
        if isinstance(ours, Returned) and isinstance(theirs, Returned):
            pairs = ((ours.result, theirs.result), (ours.arguments, theirs.arguments))
            return all(self._alike(one, other) for one, other in pairs)
        if not isinstance(ours, Failed) or not isinstance(theirs, Failed):
            return False
        # Wording may change. But a crash is no refusal, just because their classes are the same.
        is_crash = ours.rule is not None and ours.message != theirs.message
        return theirs.exception in (ours.exception, *ours.bases[:-1]) and not is_crash

    def _alike(self, ours: Snapshot, theirs: Snapshot) -> bool:
        """Instances of a class that has changed its fields differ only by what its methods do."""
        if not self._options.shows_receiver:
            owners = (each.owner for each in (self.target, *self.references))
            names = "|".join(re.escape(each.name.rpartition(".")[2]) for each in owners if each)
            if all(
                re.search(rf"\b(?:{names})(?:\(| \{{)", each.template) for each in (ours, theirs)
            ):
                return True
        return ours.matches(theirs, self._tolerance)


def is_refusal(failure: Failed) -> bool:
    """An exception that the code raises on purpose, or that a parser or a library does."""
    return failure.rule is None and (failure.explicit or failure.exception not in _ACCIDENTS)


def _is_crash(outcome: Outcome) -> bool:
    return isinstance(outcome, Failed) and not is_refusal(outcome)


def _unfit(outcomes: Sequence[Outcome], whole_class: bool) -> tuple[Verdict, str] | None:
    """A failure on the way to a receiver is not the method's, though it is the class's."""
    for outcome in outcomes:
        if isinstance(outcome, Rejected):
            return (
                Verdict.INVALID,
                f"the input breaks {outcome.claim}" if outcome.claim else outcome.reason,
            )
    for outcome in outcomes:
        if isinstance(outcome, Stopped):
            return Verdict.INCONCLUSIVE, f"the run stopped: {outcome.detail}"
        if isinstance(outcome, Failed) and outcome.step is not None and not whole_class:
            return Verdict.INVALID, f"building the receiver {ending(outcome)}"
    return None
