"""Check many generated programs: `python -m tests.soundness.long_run python --programs 20000`."""

import argparse
import gc
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from unittest import mock

from tests.soundness import sameness
from tests.soundness.driver import PROGRAMS_IN_A_FILE, Tally, examine_seeds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=["python", "typescript"])
    parser.add_argument("--programs", type=int, default=20_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--proofs-only",
        action="store_true",
        help="seek no witnesses or conditions, which is faster",
    )
    parser.add_argument("--same", action="store_true", help="test proofs that two are the same")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.programs)
    batches = [
        seeds[at : at + PROGRAMS_IN_A_FILE] for at in range(0, len(seeds), PROGRAMS_IN_A_FILE)
    ]
    total = Tally()
    with ProcessPoolExecutor(options.jobs) as pool:
        for tally in pool.map(partial(examine_batch, options), batches):
            total.counts += tally.counts
            total.faults += tally.faults
            for fault in tally.faults:
                print(fault, end="\n\n", flush=True)
            done = f"{total.counts['programs']} programs, {len(total.faults)} faults"
            print(done, end="\r", file=sys.stderr)
    print(", ".join(f"{count} {what}" for what, count in total.counts.items()))
    print(f"{len(total.faults)} faults")
    return 1 if total.faults else 0


def examine_batch(options, seeds):
    gc.set_threshold(50_000, 20, 50)  # As in a worker.
    generator = import_module(f"tests.soundness.{options.language}_programs")
    if options.same:
        return sameness.examine_seeds(generator, seeds)
    if not options.proofs_only:
        return examine_seeds(generator, seeds)
    with mock.patch("provekit_lsp.verifier.prover._MOST_EXPLAINED", 0):
        return examine_seeds(generator, seeds)


if __name__ == "__main__":
    sys.exit(main())
