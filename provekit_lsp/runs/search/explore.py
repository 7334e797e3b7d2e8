"""A seeded search that keeps the inputs which reach new code, and changes those further."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from random import Random

from provekit_lsp.ir import code, types
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import Cause, Failed, Options, Rejected, Returned, Run, Runner, Stopped
from provekit_lsp.ir.source import is_handler
from provekit_lsp.ir.values import Witness
from provekit_lsp.ir.walk import walk
from provekit_lsp.runs.search.anatomy import parts, receiver_of, with_steps
from provekit_lsp.runs.search.answers import Answers, with_usual_answers
from provekit_lsp.runs.search.edges import edges_of
from provekit_lsp.runs.search.generate import Generator, needs_receiver
from provekit_lsp.runs.search.hints import hints_for
from provekit_lsp.runs.search.mutate import Mutator
from provekit_lsp.runs.search.scalars import Scalars
from provekit_lsp.runs.search.signatures import Signatures, is_optional
from provekit_lsp.runs.search.well_typed import MADE_UP, Fit, Kind, Shape, WellTyped, is_argument

OPTIONS = Options(steps=5000, seconds=0.5, stand_ins=True, continues=True)

_ROUND = 32
_MOST_FIRST_STEPS = 8
_MOST_EDGES = 48
_LONGEST_REPEAT = 128
_MOST_ALIASED = 8
_MOST_ANSWERS = 48
_EDGES_WHEN_GUESSING = 4
_COST_OF_A_GUESS = 6
_COST_OF_A_STOP = 12
_STOPS_TO_GIVE_UP = 6
_FINAL = (Cause.NOT_LOADED, Cause.UNCONFINED)


@dataclass(frozen=True, slots=True)
class Trial:
    witness: Witness
    run: Run
    fit: Fit
    shape: Shape


@dataclass(frozen=True, slots=True)
class Budget:
    """Counted in runs, so that results do not depend on the machine.

    The search ends after `runs`, or after `patience` runs that reached nothing new.
    """

    runs: int
    patience: int


class Search:
    def __init__(self, unit: Unit, signatures: Signatures, runner: Runner, *, bold: bool) -> None:
        self.trials: list[Trial] = []
        self.well_typed = WellTyped(signatures)
        self.is_hopeless = False
        self._unit = unit
        self._runner = runner
        self._random = Random(unit.ref.name)
        self.hints = hints_for(signatures.program, unit)
        self._scalars = Scalars(self._random, self.hints, bold=bold)
        self._generator = Generator(signatures, self._scalars)
        if is_handler(unit.ref):
            self._generator.from_outside = frozenset(each.name for each in signatures.of(unit.ref))
        self._mutator = Mutator(self._generator, self.well_typed)
        self._known: dict[str, Trial | None] = {}
        self._covered: dict[bool, set[int]] = {True: set(), False: set()}
        self._parents: dict[bool, list[Witness]] = {True: [], False: []}
        self._reach: dict[Kind, set[int]] = {}
        self._unexplored: list[Iterator[Witness]] = []
        self._takes_floats = any(map(_holds_floats, (p.type for p in signatures.of(unit.ref))))
        self._unaided: dict[object, bool] = {}
        self._answers = Answers()
        self._answers_left = _MOST_ANSWERS
        self._stops = 0
        self._spent = 0
        self._spent_at_progress = 0

    def attempt(self, witnesses: Iterable[Witness]) -> list[Trial]:
        """Run the fair ones among these, unless they have been run before."""
        asked = {repr(witness): witness for witness in witnesses}
        new = []
        for key, witness in asked.items():
            if key not in self._known and not self.is_hopeless:
                self._known[key] = None
                fit, shape = self.well_typed.judge(witness)
                if fit is not Fit.WRONG:
                    new.append((key, witness, fit, shape))
        runs = self._runner.run([each[1] for each in new], OPTIONS) if new else []
        for (key, witness, fit, shape), run in zip(new, runs, strict=True):
            self._known[key] = trial = Trial(witness, run, fit, shape)
            self._learn(trial)
        return [found for key in asked if (found := self._known.get(key))]

    def start_from(self, witnesses: Iterable[Witness]) -> None:
        """Run known calls, and the plainest ones of each plausible type."""
        witnesses = list(witnesses)
        self.hints.learn(part for witness in witnesses for part in parts(witness))
        plainest = list(self._plainest())
        stepped = islice(self._generator.after_each_step(plainest[0]), _MOST_FIRST_STEPS)
        self.attempt([*witnesses, *plainest, *stepped])
        self.attempt(self._up_to_limits(plainest[0]))
        self._parents[True] += [t.witness for t in self.attempt(witnesses) if _returned(t)]
        if not self._parents[True] and needs_receiver(self._unit) and self._lacks_a_method():
            assert self._unit.owner is not None
            self._generator.find_subclasses(self._unit.owner, keeping=self._unit.ref)
            self.attempt(self._plainest())

    def _up_to_limits(self, witness: Witness) -> Iterator[Witness]:
        """Where a class states invariants, repeat each step up to the numbers in its code."""
        owner = self._unit.owner and self._generator.signatures.program.class_(self._unit.owner)
        limits = [n for n in self.hints.numbers if type(n) is int and 3 < n <= _LONGEST_REPEAT]
        for once in self._generator.after_each_step(witness) if owner and owner.invariants else ():
            receiver = receiver_of(once)
            for count in (n + more for n in limits[:2] for more in (-1, 0, 1)) if receiver else ():
                yield with_steps(once, receiver.steps * count if receiver else ())

    def _try_values_from_outside(self) -> None:
        """A parameter without a type may be a request, a session or a frame."""
        signature = self._generator.signatures.of(self._unit.ref)
        untyped = [
            each.name
            for each in signature
            if (each.guessed or each.type is types.Basic.ANY) and not is_optional(each)
        ]
        owners = {
            node.target.name
            for node in walk(self._unit.function.body)
            if isinstance(node, code.Attribute) and isinstance(node.target, code.Local)
        }
        for names in (untyped[:1], {*untyped[:1], *owners.intersection(untyped)}, untyped):
            if names and not self._parents[True]:
                self._generator.from_outside = frozenset(names)
                self.attempt(islice(self._plainest(), 2))
        if not self._parents[True]:
            self._generator.is_all_outside = True
            self.attempt(islice(self._plainest(), 1))

    def _vary_answers(self) -> None:
        while others := list(self._answers.take(min(_ROUND, self._answers_left))):
            self._answers_left -= len(others)
            self.attempt(others)

    def explore(self, budget: Budget) -> None:
        """Try other answers from outside, and other arguments."""
        self._vary_answers()
        reached = [each.run for each in self.trials if _returned(each) or each.run.asked]
        if reached and all(run.guessed for run in reached):
            # Such runs are slow, and other arguments would give no evidence in them.
            self.attempt(self._edges(_EDGES_WHEN_GUESSING))
        else:
            self._vary_arguments(budget)
            aliased = map(self._mutator.aliased, self._parents[True][-_MOST_ALIASED:])
            self.attempt(aliased if budget.patience else ())
        self._try_values_from_outside()
        self._vary_answers()

    def _vary_arguments(self, budget: Budget) -> None:
        """Try the edges of each input that reached new code, and mutations of it."""
        self.attempt(self._edges(min(_ROUND, budget.runs)))
        if budget.patience and self._parents[True]:
            emptiest = min((each.witness for each in self.trials if _returned(each)), key=_size)
            for parent in (self._parents[True][0], emptiest):
                self.attempt(islice(self._mutator.with_each_option(parent), _ROUND))
        if budget.patience == budget.runs > 0 and self._parents[True]:
            self.attempt(_with_each_small_number(self._parents[True][0]))
        self._spent_at_progress = self._spent
        is_stuck = not self._parents[True] and self._stops >= _STOPS_TO_GIVE_UP
        while not (is_stuck or self.is_hopeless) and self._spent < budget.runs:
            if self._spent - self._spent_at_progress >= budget.patience:
                break
            spent = self._spent
            edges = self._edges(_ROUND // 2)
            self.attempt([*edges, *(self._next() for _ in range(_ROUND - len(edges)))])
            self._spent = max(self._spent, spent + _ROUND // 2)

    def comes_of_an_answer(self, trial: Trial) -> bool:
        """Whether it fails for an ordinary answer, and not in that place for the usual one."""
        usual, failed = with_usual_answers(trial.witness, trial.run), trial.run.outcome
        if usual is None or not isinstance(failed, Failed):
            return False
        outcomes = (each.run.outcome for each in self.attempt([usual]))
        return any(not isinstance(it, Failed) or it.place != failed.place for it in outcomes)

    def is_trusted(self, trial: Trial) -> bool:
        """Whether the types are right: the code shows them, or like values got this far and on."""
        outcome = trial.run.outcome
        if self.comes_of_an_answer(trial):
            return True
        if trial.witness.given or (trial.run.guessed and not self._fails_unaided(trial)):
            return False
        if isinstance(outcome, Failed) and outcome.rule is Rule.TYPE_ERROR:
            return trial.fit is Fit.DECLARED and not trial.shape
        lacks_a_value = isinstance(outcome, Failed) and outcome.rule is Rule.NULL_DEREFERENCE
        # What a plain object lacks says nothing where no type told which fields it has.
        if lacks_a_value and any(kind in (MADE_UP, "object") for _, kind in trial.shape):
            return False
        if trial.fit >= Fit.GUESSED:
            return True
        way = trial.run.coverage & self._covered[True]
        return bool(self._parents[True]) and all(
            kind in self._reach and (not is_argument(kind) or way <= self._reach[kind])
            for kind in trial.shape
        )

    def _fails_unaided(self, trial: Trial) -> bool:
        """Whether it fails in the same place with no stand-ins, so that no guess is to blame."""
        failed = trial.run.outcome
        if not isinstance(failed, Failed) or failed.rule is None or trial.fit < Fit.DECLARED:
            return False
        key = (failed.place, tuple(each.call for each in trial.run.asked))
        if key not in self._unaided:
            (run,) = self._runner.run([trial.witness], replace(OPTIONS, stand_ins=False))
            again = run.outcome
            is_same = isinstance(again, Failed) and again.place == failed.place
            self._unaided[key] = is_same and not run.guessed
        return self._unaided[key]

    def _plainest(self) -> Iterator[Witness]:
        for theme in self._generator.signatures.conventions.plausible:
            yield self._generator.witness(self._unit, theme=theme)

    def _lacks_a_method(self) -> bool:
        """Whether the receiver looks like a base class that leaves the work to subclasses."""
        outcomes = [trial.run.outcome for trial in self.trials]
        name = repr(self._unit.ref.name.rpartition(".")[0])
        return any(
            isinstance(each, Failed)
            and ("NotImplemented" in each.exception or name in each.message)
            for each in outcomes
        )

    def _edges(self, count: int) -> list[Witness]:
        """Those of the latest parent come first."""
        found: list[Witness] = []
        while self._unexplored and len(found) < count:
            edge = next(self._unexplored[-1], None)
            if edge is None:
                self._unexplored.pop()
            elif repr(edge) not in self._known:
                found.append(edge)
        return found

    def _next(self) -> Witness:
        returned = bool(self._parents[True]) and self._random.random() < 0.8
        parents = self._parents[returned] or self._parents[not returned]
        if self._scalars.bold and self._takes_floats and self._random.random() < 0.5:
            return self._rounding_probe()
        if not parents or self._random.random() < 0.25:
            return self._generator.witness(self._unit)
        # Later parents reached deeper code.
        index = max(self._random.randrange(len(parents)) for _ in range(2))
        return self._mutator.mutate(parents[index])

    def _rounding_probe(self) -> Witness:
        self._scalars.style = self._random.choice(("prices", "scales"))
        witness = self._generator.witness(self._unit)
        self._scalars.style = "mixed"
        return witness

    def _learn(self, trial: Trial) -> None:
        self.trials.append(trial)
        self._spent += _COST_OF_A_GUESS if trial.run.guessed else 1
        outcome, coverage = trial.run.outcome, trial.run.coverage
        self.hints.learn(trial.run.operands)
        self._answers.learn(trial.witness, trial.run)
        if isinstance(outcome, Stopped):
            self._spent += _COST_OF_A_STOP
            self._stops += 1
            self.is_hopeless |= outcome.cause in _FINAL
            self._scalars.bold &= outcome.cause not in (Cause.TIME, Cause.CLOCK, Cause.MEMORY)
            return
        returned = _returned(trial)
        for kind in trial.shape if returned else ():
            self._reach.setdefault(kind, set()).update(coverage)
        is_first = not self._parents[returned] and not isinstance(outcome, Rejected)
        new = coverage - self._covered[returned]
        self._covered[returned] |= new
        # Negative numbers are branches taken while the receiver and arguments were built.
        is_deeper = is_first or max(new, default=-1) >= 0
        if is_deeper and (returned or not new <= self._covered[True]):
            self._spent_at_progress = self._spent
        if is_deeper or (new and (needs_receiver(self._unit) or not self._parents[True])):
            parent = _without_failing_step(trial)
            self._parents[returned].append(parent)
        if is_deeper:
            edges = islice(edges_of(parent, self.hints.marks), _MOST_EDGES)
            self._unexplored.insert(len(self._unexplored) if returned else 0, edges)


def _with_each_small_number(witness: Witness) -> Iterator[Witness]:
    """A contract may break at one count alone, which coverage gives no sign of."""
    given = witness.arguments.positional
    for at in [at for at, each in enumerate(given) if type(each) is int][:2]:
        for number in range(_LONGEST_REPEAT):
            changed = (*given[:at], number, *given[at + 1 :])
            yield replace(witness, arguments=replace(witness.arguments, positional=changed))


def _holds_floats(of: types.Type) -> bool:
    match of:
        case types.Sequence(item) | types.Map(_, item):
            return _holds_floats(item)
        case types.Union(inner) | types.Tuple(inner):
            return any(map(_holds_floats, inner))
        case types.Record(members):
            return any(_holds_floats(member.type) for member in members)
    return of is types.Basic.FLOAT


def _size(witness: Witness) -> int:
    return sum(1 + (len(part) if isinstance(part, str) else 0) for part in parts(witness))


def _returned(trial: Trial) -> bool:
    return isinstance(trial.run.outcome, Returned)


def _without_failing_step(trial: Trial) -> Witness:
    outcome, receiver = trial.run.outcome, receiver_of(trial.witness)
    if receiver and isinstance(outcome, Failed | Rejected) and outcome.step:
        return with_steps(trial.witness, receiver.steps[: outcome.step - 1])
    return trial.witness
