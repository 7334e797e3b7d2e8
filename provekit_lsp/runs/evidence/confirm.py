"""Turns the runs of a search into failures: trusted, shrunk, and seen again in a fresh process."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from provekit_lsp.ir.code import Assign, Const, Local, own_parameters
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import CheckId, Proof, Rule
from provekit_lsp.ir.runs import Options, Place, Run, Runner
from provekit_lsp.ir.values import Collection, Value, Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.frontend.protocol import Project
from provekit_lsp.runs.evidence.facts import Failure
from provekit_lsp.runs.evidence.locate import Locator
from provekit_lsp.runs.evidence.refusals import OwnContainers
from provekit_lsp.runs.evidence.symptoms import FalsyDefaults, Symptom, crash_of
from provekit_lsp.runs.search.anatomy import complexity, numbers, step_count
from provekit_lsp.runs.search.answers import with_all_answers
from provekit_lsp.runs.search.explore import OPTIONS, Search, Trial
from provekit_lsp.runs.search.shrink import shrink
from provekit_lsp.runs.search.signatures import bind

_MOST_FAILURES = 8
_MOST_COMPARISONS = 12
_RUNS_TO_SHRINK_A_CALL = 128
_RUNS_TO_SHRINK_A_SEQUENCE = 1500
_MOST_FILLINGS = 4
_OF_INDEXES = (Rule.INDEX_OUT_OF_RANGE, Rule.NULL_DEREFERENCE)
_FRESH = replace(OPTIONS, fresh=True)


class Confirmer:
    def __init__(
        self, project: Project, unit: Unit, proof: Proof, search: Search, runner: Runner
    ) -> None:
        self._unit = unit
        self._proof = proof
        self._search = search
        self._runner = runner
        self._locator = Locator(project)
        self._falsy = FalsyDefaults(project, self._locator, runner)
        self._containers = OwnContainers(project, unit, self._locator)
        self._ids: dict[Symptom, CheckId | None] = {}

    def broken(self, trials: Sequence[Trial]) -> set[CheckId]:
        """The checks that these runs crash on."""
        symptoms = (symptom for trial in trials if (symptom := self._crash(trial.run)))
        return {found for symptom in symptoms if (found := self._id_of(symptom))}

    def failures(self, earlier: Sequence[Failure] = ()) -> tuple[Failure, ...]:
        """One of `earlier` that the search has met again is not shrunk or confirmed again."""
        by_symptom: dict[Symptom, list[Trial]] = defaultdict(list)
        for symptom, trial in self._symptoms():
            by_symptom[symptom].append(trial)
        known = {check.id for check in self._proof.checks}
        found: dict[CheckId, Failure] = {}
        for symptom in sorted(by_symptom, key=lambda each: self._id_of(each) not in known):
            check = self._id_of(symptom)
            if (
                check is None
                or check in found
                or (len(found) >= _MOST_FAILURES and check not in known)
            ):
                continue
            seen = {(check, symptom.ending, trial.witness) for trial in by_symptom[symptom]}
            if same := [it for it in earlier if (it.id, it.ending, it.witness) in seen]:
                found[check] = same[0]
                continue
            simplest = min((trial.witness for trial in by_symptom[symptom]), key=complexity)
            if failure := self._confirm(check, symptom, simplest):
                found[check] = failure
        return tuple(found.values())

    def _crash(self, run: Run) -> Symptom | None:
        return crash_of(self._containers.blamed(run))

    def _symptoms(self) -> Iterator[tuple[Symptom, Trial]]:
        tested: dict[Place, list[Trial]] = defaultdict(list)
        for trial in list(self._search.trials):
            if (crash := self._crash(trial.run)) and self._is_evidence(crash, trial):
                yield crash, trial
            for place in () if trial.run.guessed else trial.run.falsy:
                if place.path == self._unit.ref.path and self._falsy.node_at(place):
                    tested[place].append(trial)
        for place, trials in tested.items():
            ordinary = [t for t in trials if all(number >= 0 for number in numbers(t.witness))]
            some = ordinary[:: len(ordinary) // _MOST_COMPARISONS + 1]
            symptoms = self._falsy.compare(place, [(t.witness, t.run) for t in some], OPTIONS)
            yield from ((s, trial) for s, trial in zip(symptoms, some, strict=True) if s)

    def _is_evidence(self, symptom: Symptom, trial: Trial) -> bool:
        """What was made up for a run does not matter where the solver says that nothing does."""
        if self._search.is_trusted(trial) or self._uses_absent_default(symptom, trial):
            return True
        alone = replace(trial.witness, given=())
        return any(
            check.fails_on_every_call
            or any(it.exact and it.witness == alone for it in check.counterexamples)
            for check in self._proof.checks
            if (check.counterexamples or check.inevitable) and check.id == self._id_of(symptom)
        )

    def _uses_absent_default(self, symptom: Symptom, trial: Trial) -> bool:
        """Whether it is the function's own default of None that fails, which is no guess."""
        failed = symptom.failed
        if failed is None or failed.calls or failed.rule is not Rule.NULL_DEREFERENCE:
            return False
        signature = own_parameters(self._unit.function)
        given = bind(signature, trial.witness.arguments)
        absent = {it.name for it in signature if it.default == Const(None) and it.name not in given}
        is_assigned = any(
            isinstance(node, Assign)
            and isinstance(node.target, Local)
            and node.target.name in absent
            for node in walk(self._unit.function.body)
        )
        shown = dict(failed.values[:1])
        is_guess = trial.run.guessed and not is_assigned
        return is_guess and any(shown.get(name) in ("None", "null") for name in absent)

    def _id_of(self, symptom: Symptom) -> CheckId | None:
        if symptom not in self._ids:
            place, calls = symptom.place, symptom.failed.calls if symptom.failed else ()
            if symptom.rule is Rule.FALSY_DEFAULT and (node := self._falsy.node_at(place)):
                place = Place(place.path, self._locator.span(node))
            known = self._proof.checks
            self._ids[symptom] = self._locator.check_id(
                symptom.rule, place, calls, symptom.claim, known
            )
        return self._ids[symptom]

    def _confirm(self, check: CheckId, symptom: Symptom, found: Witness) -> Failure | None:
        length = step_count(found) or 1
        budget = (
            _RUNS_TO_SHRINK_A_SEQUENCE
            if check.rule is Rule.INVARIANT
            else _RUNS_TO_SHRINK_A_CALL * min(length, 3)
        )
        shrunk = shrink(
            found, partial(self._failing, symptom), budget, self._search.well_typed.admits
        )
        shrunk = self._filled(symptom, shrunk, budget) or shrunk
        # Earlier runs of a batch may have left a module in a state that the failure depends on.
        for witness in dict.fromkeys((shrunk, found)):
            run = self._runner.run([witness], _FRESH)[0]
            if seen := self._showing(symptom, [(witness, run)], _FRESH)[0]:
                failure = Failure(
                    check,
                    with_all_answers(witness, run),
                    seen.ending,
                    trimmed_from=length if length > (step_count(witness) or 1) else None,
                    flaky=run.unsteady and not self._recurs(symptom, witness),
                )
                if failed := seen.failed:
                    return replace(
                        failure,
                        exception=failed.exception,
                        bases=failed.bases,
                        values=failed.values,
                    )
                return failure
        return None

    def _filled(self, symptom: Symptom, shrunk: Witness, budget: int) -> Witness | None:
        """The witness with items in its empty list, if it fails as well: emptiness is no cause."""
        empty = [i for i, it in enumerate(shrunk.arguments.positional) if _is_list(it, empty=True)]
        if len(empty) != 1 or symptom.rule not in _OF_INDEXES:
            return None
        (at,), own = empty, shrunk.arguments.positional
        seen = (each.witness.arguments.positional[at : at + 1] for each in self._search.trials)
        lists = [it for it in seen if it and _is_list(it[0], empty=False)]
        filled = (
            replace(
                shrunk,
                arguments=replace(shrunk.arguments, positional=(*own[:at], *it, *own[at + 1 :])),
            )
            for it in lists[:_MOST_FILLINGS]
        )

        def is_fair(witness: Witness) -> bool:
            given = witness.arguments.positional[at : at + 1]
            is_filled = any(_is_list(each, empty=False) for each in given)
            return is_filled and self._search.well_typed.admits(witness)

        failing = self._failing(symptom, list(filled))
        if not failing:
            return None
        return shrink(
            min(failing, key=complexity), partial(self._failing, symptom), budget, is_fair
        )

    def _recurs(self, symptom: Symptom, witness: Witness) -> bool:
        for seed in (1, 2, 3):
            options = replace(_FRESH, seed=seed)
            run = self._runner.run([witness], options)[0]
            if not self._showing(symptom, [(witness, run)], options)[0]:
                return False
        return True

    def _failing(self, symptom: Symptom, candidates: Sequence[Witness]) -> list[Witness]:
        trials = [it for it in self._search.attempt(candidates) if self._is_evidence(symptom, it)]
        seen = self._showing(symptom, [(each.witness, each.run) for each in trials], OPTIONS)
        return [trial.witness for trial, found in zip(trials, seen, strict=True) if found]

    def _showing(
        self, symptom: Symptom, runs: Sequence[tuple[Witness, Run]], options: Options
    ) -> list[Symptom | None]:
        if symptom.rule is Rule.FALSY_DEFAULT:
            return self._falsy.compare(symptom.place, runs, options)
        crashes = (self._crash(run) for _, run in runs)
        return [crash if crash == symptom else None for crash in crashes]


def _is_list(value: Value, *, empty: bool) -> bool:
    return isinstance(value, Collection) and bool(value.items) is not empty
