"""The generators that need no model, and the attempts that they and a model's programs make."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from random import Random
from typing import cast

from provekit_lsp.features.falsify.checker import Checker, Judgement
from provekit_lsp.features.falsify.data import arguments_from
from provekit_lsp.features.falsify.results import DISPUTE, STANDING, Attempt, Generator, Verdict
from provekit_lsp.ir import types
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.runs import Cause, Options, Returned, Run, Runner, Script, ScriptRun, Stopped
from provekit_lsp.ir.values import Witness
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.runs.evidence.endings import ending
from provekit_lsp.runs.search import generate
from provekit_lsp.runs.search.explore import Budget, Search
from provekit_lsp.runs.search.hints import Hints
from provekit_lsp.runs.search.scalars import Scalars
from provekit_lsp.runs.search.signatures import Signatures

INPUTS_AN_ATTEMPT = 1000
_FINAL = (Cause.NOT_LOADED, Cause.UNCONFINED)
_THEIRS = 1 << 40
"""Keeps the reference's branches apart from the target's, which may have the same numbers."""
_LONGEST_INPUT = 100_000


class Hunt:
    """`kill` is the first input that kills, unshrunk. `on_inputs` is told how many were judged."""

    def __init__(
        self,
        checker: Checker,
        deadline: float = float("inf"),
        on_inputs: Callable[[int], None] = lambda _: None,
    ) -> None:
        self.checker = checker
        self.kill: Judgement | None = None
        self._target = checker.target
        self._deadline = deadline
        self._on_inputs = on_inputs

    def call(self, witness: Witness) -> str:
        return printer_of(self._target.language).witness(self._target.project, witness)

    def given(self, generator: Generator, number: int, witnesses: Sequence[Witness]) -> Attempt:
        """An attempt with inputs that were made elsewhere."""
        started = time.monotonic()
        return self._attempt(generator, number, 0, self._judge(witnesses), started)

    def searches(self, seed: int, inputs: int) -> Iterator[Attempt]:
        """Searches with one seed after another, until there is a kill or nothing more to try."""
        seen: set[str] = set()
        for number in count(1):
            judged: list[Judgement] = []
            started = time.monotonic()
            share = max(1, min(INPUTS_AN_ATTEMPT, inputs) // len(self._target.units))
            for unit in self._target.units:
                self._search(unit, seed + number - 1, share, judged)
            yield self._attempt(Generator.SEARCH, number, seed + number - 1, judged, started)
            known = len(seen)
            seen.update(repr(each.witness) for each in judged)
            inputs -= max(len(judged), INPUTS_AN_ATTEMPT // 4)
            is_stuck = all(each.verdict is Verdict.INCONCLUSIVE for each in judged)
            if self.is_over() or inputs <= 0 or len(seen) == known or is_stuck:
                return

    def _search(self, unit: Unit, seed: int, inputs: int, judged: list[Judgement]) -> None:
        target, limit = self._target, len(judged) + inputs

        def run(witnesses: Sequence[Witness]) -> list[Run]:
            wanted = [] if self.is_over() else witnesses[: limit - len(judged)]
            judgements = self._judge(wanted)
            judged.extend(judgements)
            runs = [_guidance(each) for each in judgements]
            # A final stop is how a runner tells the search to give up.
            return runs + [Run(Stopped(Cause.NOT_LOADED, ""))] * (len(witnesses) - len(runs))

        search = _SeededSearch(unit, target.signatures, cast(Runner, _Guide(run)), seed)
        search.start_from(
            printer_of(target.language).examples(target.project, target.sources, unit.ref)
        )
        search.explore(Budget(runs=2 * inputs, patience=2 * inputs))

    def written(self, number: int, program: str) -> Attempt:
        """An attempt with the input that a model's program makes."""
        made = self._target.runner.script(Script("", program, result="generate()"))
        witness, fault = self._read(made)
        if witness is None:
            failed = Counter([Verdict.GEN_FAILED])
            return Attempt(
                Generator.MODEL, number, 0, Verdict.GEN_FAILED, failed, fault, program=program
            )
        return replace(self.given(Generator.MODEL, number, [witness]), program=program)

    def _read(self, made: ScriptRun) -> tuple[Witness | None, str]:
        if not isinstance(made.outcome, Returned):
            return None, f"the program {ending(made.outcome)}"
        try:
            data = json.loads(made.data) if len(made.data) <= _LONGEST_INPUT else None
            if not isinstance(data, list):
                return None, "the program did not return a list of arguments, of a modest size"
            unit, signatures = self._target.units[0], self._target.signatures
            plain_objects = signatures.conventions.plain_objects
            arguments = arguments_from(data, signatures.of(unit.ref), plain_objects=plain_objects)
        except (ValueError, RecursionError):
            return None, "the program did not return plain data"
        return replace(self._plainest(), arguments=arguments, then=()), ""

    def _plainest(self) -> Witness:
        """A model makes only arguments, so a method gets the plainest receiver."""
        return self.maker(0).witness(self._target.units[0], theme=types.Basic.INT)

    def maker(self, seed: int) -> generate.Generator:
        """Makes random inputs of the right types, knowing nothing of the code."""
        return generate.Generator(
            self._target.signatures, Scalars(Random(seed), Hints(), bold=False)
        )

    def is_over(self) -> bool:
        return self.kill is not None or time.monotonic() > self._deadline

    def _judge(self, witnesses: Sequence[Witness]) -> list[Judgement]:
        judgements = self.checker.judge(witnesses)
        if judgements and judgements[-1].verdict is Verdict.KILL:
            self.kill = self.kill or judgements[-1]
        self._on_inputs(len(judgements))
        return judgements

    def _attempt(
        self, generator: Generator, number: int, seed: int, judged: list[Judgement], started: float
    ) -> Attempt:
        seconds = time.monotonic() - started
        if not judged:
            return Attempt(generator, number, seed, Verdict.GEN_FAILED, seconds=seconds)
        decisive = min(judged, key=_standing)
        counts = Counter(each.verdict for each in judged)
        is_shown = len(judged) == 1 or decisive.verdict in (Verdict.KILL, Verdict.UNUSABLE)
        call = self.call(decisive.witness) if is_shown else ""
        detail = f"{decisive.detail}, on {call}" if decisive.detail and call else decisive.detail
        witness = decisive.witness if is_shown else None
        return Attempt(
            generator,
            number,
            seed,
            decisive.verdict,
            counts,
            detail,
            call,
            witness,
            seconds=seconds,
        )


def _standing(judgement: Judgement) -> float:
    return 0.5 if judgement.detail.startswith(DISPUTE) else STANDING.index(judgement.verdict)


def _guidance(judgement: Judgement) -> Run:
    """The target's run, with what the reference reached and compared added to it."""
    run, theirs = judgement.run, judgement.expected
    if theirs is None:
        return run
    is_final = isinstance(theirs.outcome, Stopped) and theirs.outcome.cause in _FINAL
    return replace(
        run,
        outcome=theirs.outcome if is_final else run.outcome,
        coverage=run.coverage | {each ^ _THEIRS for each in theirs.coverage},
        operands=run.operands + theirs.operands,
    )


class _SeededSearch(Search):
    """Every other seed keeps to modest numbers, which more often meet the preconditions."""

    def __init__(self, unit: Unit, signatures: Signatures, runner: Runner, seed: int) -> None:
        super().__init__(unit, signatures, runner, bold=seed % 2 == 0)
        self._random.seed(seed)


class _Guide:
    """The runner that a search is given, so that every input it tries is judged."""

    def __init__(self, run: Callable[[Sequence[Witness]], list[Run]]) -> None:
        self._run = run

    def run(self, witnesses: Sequence[Witness], options: Options | None = None) -> list[Run]:
        return self._run(witnesses)
