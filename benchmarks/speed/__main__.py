"""Print the table of docs/performance.md: `python -m benchmarks.speed [PART...]`."""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

import provekit_lsp
from benchmarks.speed import batch, editor, real, runs, scaling
from benchmarks.speed.bench import Bench

PARTS = {
    "start": editor.start,
    "save": editor.save,
    "real": real.real,
    "busy": editor.busy,
    "memory": editor.memory,
    "witness": runs.witness,
    "check": batch.check,
    "jobs": batch.jobs,
    "growth": batch.growth,
    "scaling": scaling.scaling,
    "replay": batch.replay,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--peers", type=Path, default=Path(".tools/peers"), help="their venv")
    parser.add_argument("--lines", type=int, default=100_000, help="of real code to check")
    parser.add_argument("--rounds", type=int, default=20, help="of each editor measurement")
    parser.add_argument("--saves", type=int, default=2000, help="over which to watch memory")
    parser.add_argument("--file", type=Path, action="append", default=[], help="for `real`")
    options = parser.parse_args()
    given = [
        *options.parts,
        *(f"--{it} {vars(options)[it]}" for it in ("lines", "rounds", "saves")),
    ]
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if not (options.peers / "bin" / "basedpyright").exists():
        parser.error(f"the peers are not in {options.peers}; `make benchmark-speed` installs them")
    # pip has compiled the peers, so ProveKit must not be charged for compiling itself.
    compileall.compile_dir(Path(provekit_lsp.__file__).parent, quiet=1)
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores,", end=" ")
    print(f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start.")
    print('Command: `make benchmark-speed PARTS="', " ".join(given), '"`\n', sep="")
    print("| measure | ProveKit | against | ratio | target | met |\n|---|---|---|---|---|---|")
    met = True
    with tempfile.TemporaryDirectory(prefix="provekit-speed-") as scratch:
        peers = options.peers.absolute() / "bin"
        files = tuple(each.absolute() for each in options.file)
        bench = Bench(Path(scratch), peers, options.lines, options.rounds, options.saves, files)
        for part in options.parts or PARTS:
            for row in PARTS[part](bench):
                print(row, flush=True)
                met &= row.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
