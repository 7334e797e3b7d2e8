"""Figures from the trials. Whatever was not measured is None."""

from collections.abc import Sequence
from random import Random
from statistics import median
from typing import Any

from benchmarks.falsify.measure import Case, Subject, Trial

TOGETHER = "solver and search"
GENERATORS = ("solver", "search", TOGETHER, "model", "random 3", "random 50")
_RESAMPLES = 2000


def figures(cases: Sequence[Case], seed: int, model: str) -> dict[str, Any]:
    """A scripted model tests the plumbing, so its trials are kept out."""
    is_scripted = "scripted" in model
    measured = [name for name in GENERATORS if name != "model" or (model and not is_scripted)]
    groups = {
        group: {
            name: _row(cases, group, name, seed) if name in measured else None
            for name in GENERATORS
        }
        for group in ("pairs", "mutants")
    }
    subjects = [(case, subject) for case in cases for subject in case.subjects]
    return {
        "seed": seed,
        "model": f"{model} (scripted: left out of the figures)" if is_scripted else model or None,
        "groups": groups,
        "suite": {
            "tests": sum(case.tests for case in cases),
            "held out": sum(case.held_out for case in cases),
            "killed": rate([(case.held_out_killed, case.held_out) for case in cases], seed),
        },
        "copies": 2 * len(cases),
        "false kills": [f"{case.name}: {label}" for case in cases for label in case.false_kills],
        "proven equal": sum(subject.trials["solver"].proven for _, subject in subjects),
        "proven equal and killed": [
            f"{case.name}: {subject.label}"
            for case, subject in subjects
            if subject.trials["solver"].proven and any(t.killed_at for t in subject.trials.values())
        ],
    }


def rate(clusters: Sequence[tuple[int, int]], seed: int) -> dict[str, float] | None:
    """Hits over totals, with a 95% interval from resampling whole cases."""
    clusters = [each for each in clusters if each[1]]
    if not clusters:
        return None

    def share(sample: Sequence[tuple[int, int]]) -> float:
        return sum(hits for hits, _ in sample) / sum(total for _, total in sample)

    random = Random(seed)
    shares = sorted(share(random.choices(clusters, k=len(clusters))) for _ in range(_RESAMPLES))
    tail = _RESAMPLES // 40
    return {"value": share(clusters), "low": shares[tail], "high": shares[-tail - 1]}


def _row(cases: Sequence[Case], group: str, name: str, seed: int) -> dict[str, Any] | None:
    clusters = [
        [_trial(each, name) for each in case.subjects if each.group == group] for case in cases
    ]
    trials = [trial for cluster in clusters for trial in cluster]
    if not trials:
        return None
    kills = [trial for trial in trials if trial.killed_at]
    inputs = sum(sum(trial.inputs.values()) for trial in trials)
    dollars = [trial.dollars for trial in trials if trial.dollars is not None]

    def within(attempts: int) -> dict[str, float] | None:
        return rate(
            [(sum(0 < t.killed_at <= attempts for t in each), len(each)) for each in clusters], seed
        )

    def share_of(verdict: str) -> float | None:
        return sum(trial.inputs.get(verdict, 0) for trial in trials) / inputs if inputs else None

    return {
        "versions": len(trials),
        "kill@1": within(1),
        "kill@3": None if name.startswith("random") else within(3),
        **{verdict: share_of(verdict) for verdict in ("invalid", "unusable", "inconclusive")},
        "inputs to a kill": median(sum(t.inputs.values()) for t in kills) if kills else None,
        "size": median(t.size or 0 for t in kills) if kills else None,
        "shrunk size": median(t.shrunk_size or 0 for t in kills) if kills else None,
        "seconds a kill": sum(t.seconds for t in trials) / len(kills) if kills else None,
        "dollars a kill": sum(dollars) / len(kills) if kills and dollars else None,
    }


def _trial(subject: Subject, name: str) -> Trial:
    if name != TOGETHER:
        return subject.trials[name]
    solver, search = subject.trials["solver"], subject.trials["search"]
    if solver.killed_at:
        return Trial(**{**vars(solver), "killed_at": min(solver.killed_at, search.killed_at or 3)})
    inputs = {
        v: solver.inputs.get(v, 0) + search.inputs.get(v, 0) for v in solver.inputs | search.inputs
    }
    return Trial(**{**vars(search), "inputs": inputs, "seconds": solver.seconds + search.seconds})
