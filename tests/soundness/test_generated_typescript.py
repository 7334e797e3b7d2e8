"""A quick run of the TypeScript generator. `make soundness` is the long one."""

from tests.soundness import driver, typescript_programs


def test_no_proven_check_fails_and_every_exact_witness_does():
    tally = driver.examine_seeds(typescript_programs, range(75))
    assert tally.faults == []
    assert min(tally.counts[what] for what in ("proven", "failing runs", "exact witnesses")) > 10
