"""Run every generator against the faulty versions of one case."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from random import Random

from provekit_lsp.engine.workspace import Workspaces, require_language
from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.falsify.asking import model_attempts
from provekit_lsp.features.falsify.briefs import brief_of
from provekit_lsp.features.falsify.checker import Checker
from provekit_lsp.features.falsify.hunt import INPUTS_AN_ATTEMPT, Hunt
from provekit_lsp.features.falsify.mutants import mutants
from provekit_lsp.features.falsify.results import Attempt, Generator, Verdict
from provekit_lsp.features.falsify.solver import solver_attempts
from provekit_lsp.features.falsify.suites import cover, tests_that_kill
from provekit_lsp.features.falsify.versions import Version, require_same_signatures
from provekit_lsp.features.review.session import ModelSession
from provekit_lsp.ir.program import Use
from provekit_lsp.ir.proofs import Proof, Summary
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Type
from provekit_lsp.languages.declarations import declarations_of
from provekit_lsp.runs.opening import open_runner
from provekit_lsp.verifier import api as verifier

_TOLERANCE = 1e-9
_ATTEMPTS = 3
_INPUTS_FOR_A_COPY = 100


@dataclass(frozen=True)
class Trial:
    """One generator against one faulty version.

    `killed_at` is the number of the attempt that killed, or 0. The sizes are those of the killing
    call in characters, before and after shrinking. `dollars` is None unless a model has a price.
    """

    killed_at: int
    inputs: dict[str, int]
    seconds: float
    size: int | None
    shrunk_size: int | None
    proven: bool
    dollars: float | None = None


@dataclass(frozen=True)
class Subject:
    group: str
    label: str
    trials: dict[str, Trial]


@dataclass(frozen=True)
class Case:
    """A suite of `tests` was built on half of the faulty versions. The others are `held_out`."""

    name: str
    subjects: list[Subject]
    false_kills: list[str]
    tests: int
    held_out: int
    held_out_killed: int


def measure(folder: Path, most_mutants: int, seed: int, model: ModelSession | None) -> Case:
    description = json.loads((folder / "case.json").read_text(encoding="utf-8"))
    # The call that a user would make is the one to compare: a fix may lie in the caller.
    entry = re.findall(r"(\w+)\(", description["witness"])[0]
    before, after = (
        _version(folder / side, description["file"], entry) for side in ("before", "after")
    )
    faulty = [before, *mutants(after, most_mutants, seed)]
    subjects = [
        Subject(
            "pairs" if each is before else "mutants", each.label, _trials(each, after, seed, model)
        )
        for each in faulty
    ]
    copies = [(before, before), (before, _reformatted(before))]
    false_kills = [copy.label for each, copy in copies if _is_killed(each, copy, seed)]
    Random(f"{folder.name} {seed}").shuffle(faulty)
    held_out = faulty[1::2]
    inputs = [case.witness for case in cover(after, faulty[::2], seed, _TOLERANCE).cases]
    killed = sum(
        bool(tests_that_kill(Checker(v, [after], _TOLERANCE), after, inputs)) for v in held_out
    )
    return Case(folder.name, subjects, false_kills, len(inputs), len(held_out), killed)


def _version(folder: Path, path: str, name: str) -> Version:
    workspace = Workspaces([folder]).of(folder / path)
    ref = Ref(workspace.relative(folder / path), name)
    runner = open_runner
    return Version.find(
        folder.name, require_language(folder / path), workspace.sources([ref.path]), ref, runner
    )


def _reformatted(version: Version) -> Version:
    if version.language.name == "python":
        text = b"# Reformatted.\n" + ast.unparse(ast.parse(version.text)).encode()
    else:
        text = b"// Reformatted.\n" + re.sub(rb"(?m)^( +)", rb"\n\1\1", version.text)
    return version.with_text(f"{version.label}, reformatted", text)


def _is_killed(target: Version, copy: Version, seed: int) -> bool:
    hunt = Hunt(Checker(target, [copy], _TOLERANCE))
    solver_attempts(hunt, _Derived(target).proof)
    next(hunt.searches(seed, _INPUTS_FOR_A_COPY))
    return hunt.kill is not None


def _trials(
    target: Version, right: Version, seed: int, model: ModelSession | None
) -> dict[str, Trial]:
    try:
        require_same_signatures(target, right)
    except AnalysisError:
        return {
            name: Trial(0, {}, 0.0, None, None, False)
            for name in ("solver", "search", "random 3", "random 50")
        }

    def fresh() -> Hunt:
        return Hunt(Checker(target, [right], _TOLERANCE))

    trials = {}
    hunt = fresh()
    trials["solver"] = _trial(hunt, solver_attempts(hunt, _Derived(target).proof))
    hunt = fresh()
    trials["search"] = _trial(hunt, hunt.searches(seed, _ATTEMPTS * INPUTS_AN_ATTEMPT))
    for size in (3, 50):
        hunt = fresh()
        maker = hunt.maker(seed)
        inputs = [maker.witness(maker.random.choice(target.units)) for _ in range(size)]
        trials[f"random {size}"] = _trial(hunt, [hunt.given(Generator.SEARCH, 1, inputs)])
    if model:
        hunt, spent = fresh(), model.client.usage
        brief = brief_of(target, black_box=False)
        attempts = list(model_attempts(model.client, brief, hunt.written, model.report))
        usage = model.client.usage
        dollars = None if usage.unpriced else usage.cost - spent.cost
        trials["model"] = _trial(hunt, attempts, dollars)
    return trials


def _trial(hunt: Hunt, made: Iterable[Attempt], dollars: float | None = None) -> Trial:
    attempts = list(islice(made, _ATTEMPTS))
    kill = next((each for each in attempts if each.verdict is Verdict.KILL), None)
    shrunk = hunt.checker.shrunk(hunt.kill) if kill and hunt.kill else None
    return Trial(
        killed_at=kill.number if kill else 0,
        inputs=dict(sum((each.counts for each in attempts), Counter[str]())),
        seconds=sum(each.seconds for each in attempts),
        size=len(kill.call) if kill else None,
        shrunk_size=len(hunt.call(shrunk.witness)) if shrunk else None,
        proven=any(each.proven for each in attempts),
        dollars=dollars,
    )


class _Derived:
    """Proves without a cache on disk, so that the time is the solver's own."""

    def __init__(self, version: Version) -> None:
        about = (version.project, version.language.semantics())
        self._summary = cache(partial(verifier.summarize, *about))
        self._invariants = cache(partial(verifier.infer_invariants, *about))
        self._version = version

    def declared(self, use: Use) -> Type | None:
        version = self._version
        return declarations_of(version.language).type_of(use, version.project, RunConditions())

    def summary(self, ref: Ref) -> Summary:
        return self._summary(ref)

    def invariants(self, cls: Ref) -> tuple[str, ...]:
        return self._invariants(cls)

    def proof(self, ref: Ref) -> Proof:
        return verifier.prove_unit(
            self._version.project, self._version.language.semantics(), ref, self
        )
