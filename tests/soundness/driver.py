"""Prove generated programs, run them, and report each place where the two disagree.

A language takes part through a module with `PATH`, `PRELUDE` and `generate(random, name)`.
"""

import random
import signal
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache

from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.ir.proofs import Rule, Verdict
from provekit_lsp.ir.runs import Failed, Options, Rejected, Returned
from provekit_lsp.ir.source import Node, Ref
from provekit_lsp.ir.values import Arguments, Witness
from provekit_lsp.languages.declarations import declarations_of
from provekit_lsp.languages.language import language_of
from provekit_lsp.languages.printing import printer_of
from provekit_lsp.runs.opening import open_runner
from provekit_lsp.verifier import api as verifier
from tests.support.running import TextSources

PROGRAMS_IN_A_FILE = 25
PROOF_SECONDS = 15
OPTIONS = Options(steps=2_000, seconds=5.0)
MAY_FAIL_IN_SILENCE = (
    Rule.DIVISION_BY_ZERO,
    Rule.DOMAIN_ERROR,
    Rule.EMPTY_SEQUENCE,
    Rule.INDEX_OUT_OF_RANGE,
    Rule.NULL_DEREFERENCE,
)
NOT_SEEN_IN_ONE_RUN = (Rule.FALSY_DEFAULT, Rule.NON_TERMINATION)


@dataclass(frozen=True)
class Program:
    """`source` defines the function `name`, and any helpers under names that start with that."""

    name: str
    source: str
    inputs: list[Arguments]


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def examine_seeds(generator, seeds):
    """One program for each seed. It depends on nothing else, so a fault can be run alone."""
    tally = Tally()
    for start in range(0, len(seeds), PROGRAMS_IN_A_FILE):
        batch = seeds[start : start + PROGRAMS_IN_A_FILE]
        programs = [generator.generate(random.Random(seed), f"p{seed}") for seed in batch]
        examine(generator.PATH, generator.PRELUDE, programs, tally)
    return tally


def examine(path, prelude, programs, tally):
    file = File(path, "\n\n".join([prelude, *(program.source for program in programs)]))
    file.watch_derived_contracts(programs)
    for program in programs:
        tally.counts["programs"] += 1
        for fault in file.faults(program, tally.counts):
            tally.faults.append(f"{fault}\n{program.source}")
    return tally


class File:
    def __init__(self, path, text, effort=1.0):
        self.effort = effort
        self.path = path
        self.language = language_of(path)
        self.sources = sources = TextSources({path: text})
        self.text = sources.read(path)
        self.project = self.language.front_end().open(sources)
        self.runner = open_runner(self.language, sources, self.project)
        self.starts = {each.ref: each.span.start for each in self.project.outline(path).units}
        self.derived = Derived(self.project, self.language)
        self.proofs = {}

    def watch_derived_contracts(self, programs):
        """Have each run evaluate the postconditions that were derived, which count as proven."""
        ensures = {}
        for ref in (Ref(self.path, program.name) for program in programs):
            # `faults` meets any error again, and reports it.
            with suppress(Exception):
                ensures[ref] = self.prove(ref).summary.ensures
        project, sources = self.project, self.sources
        self.runner = open_runner(self.language, sources, project, ensures=ensures)

    def faults(self, program, counts):
        ref = Ref(self.path, program.name)
        try:
            proof = self.prove(ref)
        except Exception as error:
            yield f"The prover raised {error!r}."
            return
        counts["derived postconditions"] += len(proof.summary.ensures)
        counts["gave up"] += bool(proof.gave_up)
        counts.update(check.verdict.value for check in proof.checks)
        exact = [
            (check, each) for check in proof.checks for each in check.counterexamples if each.exact
        ]
        tried = [Witness(ref, arguments) for arguments in program.inputs] + list(proof.samples)
        witnesses = [each.witness for _, each in exact] + tried
        runs = self.runner.run(witnesses, OPTIONS)
        outcomes = [run.outcome for run in runs]
        counts["runs"] += sum(isinstance(each, Returned | Failed) for each in outcomes)
        counts["failing runs"] += sum(isinstance(each, Failed) for each in outcomes)
        counts["exact witnesses"] += len(exact)
        for (check, each), run in zip(exact, runs, strict=False):
            if not any(self.reproduces(check, it) for it in self.endings(run, [check])):
                call = self.spell(each.witness)
                yield f"False witness for {self.describe(check)}: {call} gave {run.outcome}."
        faults = {}
        for witness, run in zip(witnesses, runs, strict=True):
            for outcome in self.endings(run, proof.checks):
                if isinstance(outcome, Failed) and (fault := self.unforeseen(proof, outcome)):
                    faults.setdefault(fault, witness)
        yield from (
            f"{fault}, but {self.spell(each)} fails there." for fault, each in faults.items()
        )

    def prove(self, ref):
        if ref not in self.proofs:
            with processor_time(PROOF_SECONDS):
                self.proofs[ref] = verifier.prove_unit(
                    self.project, self.language.semantics(), ref, self.derived, effort=self.effort
                )
        return self.proofs[ref]

    def endings(self, run, checks):
        """The outcome, and each check at which JavaScript made a NaN or an infinity and went on."""
        silent = [check for check in checks if check.id.rule in MAY_FAIL_IN_SILENCE]
        found = [run.outcome]
        for place in run.absorbed:
            there = [check for check in silent if self.span(check.id.node) == place.span]
            # The run does not say which of the rules at a place it broke.
            unproven = [check for check in there if check.verdict is not Verdict.PROVEN]
            found += [Failed(check.id.rule, place) for check in unproven or there]
        return found

    def reproduces(self, check, outcome):
        if check.id.rule in NOT_SEEN_IN_ONE_RUN:
            return not isinstance(outcome, Rejected)
        return isinstance(outcome, Failed) and self.is_at(check, outcome)

    def unforeseen(self, proof, failure):
        """A failure must fall on a check that was not proven."""
        if failure.rule is None or failure.drifts or proof.gave_up:
            return ""
        if failure.claim in proof.summary.ensures:
            return f"False proof of the derived contract {failure.claim}"
        failure = self.as_broken_precondition(failure)
        if failure is None:
            return ""
        there = [check for check in proof.checks if self.is_at(check, failure)]
        if any(check.verdict is not Verdict.PROVEN for check in there):
            return ""
        if there:
            return f"False proof of {self.describe(there[0])}"
        if self.needs_no_check(proof, failure):
            return ""
        return f"No {failure.rule} check at `{self.source(failure.place.span)}`"

    def as_broken_precondition(self, failure):
        """A leading assert that cannot be evaluated is not met. None if it is the entry's own."""
        for depth, place in enumerate((*failure.calls, failure.place)):
            ref = self.owner(place)
            spans = (self.span(Node(ref, c.site)) for c in self.project.unit(ref).function.requires)
            if any(span.contains(place.span) for span in spans):
                call = failure.calls[depth - 1] if depth else None
                return call and Failed(Rule.PRECONDITION, call, failure.calls[: depth - 1])
        return failure

    def needs_no_check(self, proof, failure):
        if failure.rule is Rule.NON_TERMINATION:
            return True  # Nothing is claimed about the end of a `for` loop whose list grows.
        if "float infinity" in failure.message:
            # Only a tick rules out overflow. Single proofs list it as an assumption.
            return any(check.verdict is not Verdict.PROVEN for check in proof.checks)
        if failure.rule is Rule.UNBOUND_VARIABLE:
            # CPython may place this on a neighbouring operation, but its message has the name.
            doubted = (c for c in proof.checks if c.verdict is not Verdict.PROVEN)
            names = (
                self.source(self.span(c.id.node)) for c in doubted if c.id.rule is failure.rule
            )
            if any(f"'{name}'" in failure.message for name in names):
                return True
        # A callee that was not followed answers for its own operations.
        return self.owner(failure.place) not in (proof.unit, *proof.followed)

    def owner(self, place):
        units = reversed(self.project.outline(self.path).units)
        return next(each.ref for each in units if each.span.contains(place.span))

    def source(self, span):
        return self.text[span.start : span.end].decode()

    def is_at(self, check, failure):
        place, span = failure.place.span, self.span(check.id.node)
        return check.id.rule is failure.rule and (span.contains(place) or place.contains(span))

    def span(self, node):
        return self.project.unit(node.unit).sites[node.site].shifted(self.starts[node.unit])

    def describe(self, check):
        return f"{check.id.rule} at `{self.source(self.span(check.id.node))}`"

    def spell(self, witness):
        return printer_of(self.language).witness(self.project, witness)


@contextmanager
def processor_time(seconds):
    """A proof that would hang is a fault too, and must not stop a long run."""

    def overrun(*_):
        raise TimeoutError(f"no answer after {seconds} seconds")

    earlier = signal.signal(signal.SIGPROF, overrun)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)


class Derived:
    def __init__(self, project, language):
        self.declared = lambda use: declarations_of(language).type_of(use, project, RunConditions())
        self.summary = cache(lambda ref: verifier.summarize(project, language.semantics(), ref))
        self.invariants = cache(
            lambda cls: verifier.infer_invariants(project, language.semantics(), cls)
        )
