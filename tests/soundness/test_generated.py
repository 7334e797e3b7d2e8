"""A quick run of the generators. `make soundness` is the long one."""

from dataclasses import replace

import pytest

from provekit_lsp.ir.proofs import Proof, Summary, Verdict
from provekit_lsp.ir.values import Arguments
from provekit_lsp.verifier.api import Comparison
from tests.soundness import (
    contract_programs,
    driver,
    projects,
    python_programs,
    sameness,
    typescript_programs,
)


def test_no_proven_python_check_fails_and_every_exact_witness_does():
    tally = driver.examine_seeds(python_programs, range(50))
    assert tally.faults == []
    assert min(tally.counts[what] for what in ("proven", "failing runs", "exact witnesses")) > 20


def test_the_driver_catches_a_prover_that_lies(monkeypatch):
    honest = driver.File.prove

    def prove(file, ref):
        proof = honest(file, ref)
        return replace(
            proof, checks=tuple(replace(it, verdict=Verdict.PROVEN) for it in proof.checks)
        )

    monkeypatch.setattr(driver.File, "prove", prove)
    faults = driver.examine_seeds(python_programs, range(10)).faults
    assert sum(fault.startswith("False proof") for fault in faults) >= 5


def test_the_driver_catches_a_false_derived_contract(monkeypatch):
    monkeypatch.setattr(
        driver.File, "prove", lambda _, ref: Proof(ref, summary=Summary((), ("result > 0",)))
    )
    program = driver.Program("f", "def f(n: int):\n    return n\n", [Arguments((0,))])
    (fault,) = driver.examine("generated.py", "", [program], driver.Tally()).faults
    assert fault.startswith("False proof of the derived contract result > 0, but f(0) fails")


def test_no_function_with_a_tick_raises_in_a_project_of_classes():
    counts, faults = projects.examine_seeds(range(25))
    assert faults == []
    assert min(counts["ticks"], counts["failures"]) > 20


def test_a_false_tick_in_a_project_is_caught(monkeypatch):
    monkeypatch.setattr(projects, "verdict_of", lambda _: Verdict.PROVEN)
    assert projects.examine_seeds(range(3))[1]


@pytest.mark.parametrize("language", ["PYTHON", "TYPESCRIPT"])
def test_no_proven_sum_order_or_claim_about_every_item_fails(language):
    tally = driver.examine_seeds(getattr(contract_programs, language), range(15))
    assert tally.faults == []
    assert min(tally.counts["proven"], tally.counts["failing runs"]) > 5


@pytest.mark.parametrize(("generator", "first"), [(python_programs, 0), (typescript_programs, 24)])
def test_no_run_tells_apart_what_is_proven_the_same(generator, first):
    tally = sameness.examine_seeds(generator, range(first, first + 10))
    assert tally.faults == []
    assert 0 < tally.counts["proven the same"] < tally.counts["pairs"]


def test_a_false_proof_of_sameness_is_caught(monkeypatch):
    monkeypatch.setattr(sameness.verifier, "compare", lambda *_: Comparison(equal=True))
    assert sameness.examine_seeds(python_programs, range(3)).faults
