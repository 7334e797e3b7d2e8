"""A quick run of the generators. `make soundness` is the long one."""

from dataclasses import replace

from provekit_lsp.ir.proofs import Verdict
from tests.soundness import driver, python_programs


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
