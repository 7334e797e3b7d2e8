"""How a run and a judge bear on what the solver said."""

from dataclasses import replace

import pytest

from provekit_lsp.ir.advice import Advice, Judgement
from provekit_lsp.ir.proofs import Counterexample, Rule, Verdict
from provekit_lsp.ir.values import Arguments, Witness
from provekit_lsp.languages.language import PYTHON
from provekit_lsp.runs.evidence.gather import gather
from provekit_lsp.runs.opening import open_runner
from provekit_lsp.triage.decide import Examined, decide
from provekit_lsp.verifier.api import prove_unit
from tests.evidence.proving import NothingDerived
from tests.support.checking import check
from tests.support.running import TextSources


class Division:
    """A function of `n` with one division, and a solver that may be made to err about it."""

    def __init__(self, divisor):
        self.sources = TextSources({"a.py": f"def f(n: int):\n    return 6 // ({divisor})"})
        self.project = PYTHON.front_end().open(self.sources)
        self.outline = self.project.outline("a.py").units[1]
        proof = prove_unit(self.project, PYTHON.semantics(), self.outline.ref, NothingDerived())
        (self.check,) = [each for each in proof.checks if each.id.rule is Rule.DIVISION_BY_ZERO]
        self.proof = replace(proof, checks=(self.check,), samples=())

    def example(self, n):
        return Counterexample(Witness(self.outline.ref, Arguments((n,))), exact=True)

    def blame(self, n):
        wrong = replace(self.check, verdict=Verdict.VIOLATED, counterexamples=(self.example(n),))
        self.proof = replace(self.proof, checks=(wrong,))

    def finding(self, *, run=True, doubts=False, ask_again=None):
        runner = open_runner(PYTHON, self.sources, self.project)
        found = run and gather(
            self.project, PYTHON, self.proof, runner, public=True, ask_again=ask_again
        )
        advice = Advice(judgements=(Judgement(self.check.id, "A note.", doubts),))
        examined = Examined(self.outline, self.proof, found or None, advice)
        (finding,) = decide(self.project, PYTHON, [examined])[self.outline.ref]
        return finding


def test_a_witness_that_runs_without_failing_is_not_real():
    division = Division("n * n + 1")
    division.blame(2)
    finding = division.finding()
    assert (finding.verdict, finding.severity) == ("unknown", "information")
    assert (finding.replay, finding.confidence) == ("not-reproduced", "low")
    assert finding.message.endswith("but the run returned 1.")


def test_such_a_witness_is_blocked_and_the_solver_asked_again():
    division = Division("n - 7919 * 104729")
    division.blame(2)
    asked = []

    def ask_again(check, blocked):
        asked.append([each.arguments.positional for each in blocked])
        return (division.example(7919 * 104729 if len(asked) == 2 else 3),)

    finding = division.finding(ask_again=ask_again)
    assert asked == [[(2,)], [(2,), (3,)]]
    assert (finding.witness_text, finding.replay) == ("f(829348951)", "reproduced")


@pytest.mark.parametrize(
    ("run", "expected"), [(True, ("warning", "high")), (False, ("information", "low"))]
)
def test_a_judge_lowers_only_an_unreproduced_warning(run, expected):
    finding = Division("n").finding(run=run, doubts=True)
    assert (finding.verdict, finding.severity, finding.confidence) == ("violated", *expected)
    assert finding.judge_note == "A note."


def test_the_parts_of_a_result_are_blamed_on_its_call():
    source = "import { pair } from 'a';\nexport function f() { const [x] = pair(); return x.name; }"
    (read,) = (each for each in check({"a.ts": source}).checks if each.goal == "x != null")
    assert read.reason == "the call to `pair`"
