"""The command: `python -m benchmarks.accuracy corpus|history|quiet`."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.accuracy.command import BenchmarkError, run_check
from benchmarks.accuracy.corpus import CORPUS, read_pairs, score_pair
from benchmarks.accuracy.floors import FLOORS, raise_floors, read_floors
from benchmarks.accuracy.history import MANIFEST, read_fixes, score_fix
from benchmarks.accuracy.quiet import measure_quiet
from benchmarks.accuracy.tally import FAULTS, tally
from benchmarks.accuracy.type_checkers import run_type_checker


def main(words: Sequence[str]) -> int:
    """Exit 0 if the gate holds, 1 if it does not, and 2 if nothing could be measured."""
    options = _parser().parse_args(words)
    try:
        return 0 if options.measure(options) else 1
    except BenchmarkError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy")
    sets = parser.add_subparsers(required=True, metavar="SET")
    corpus = sets.add_parser("corpus", help="before/after pairs; the gate in CI")
    corpus.add_argument("--corpus", type=Path, default=CORPUS)
    corpus.add_argument("--floors", type=Path, default=FLOORS)
    corpus.add_argument("--raise-floors", action="store_true", help="keep today's counts as floors")
    corpus.set_defaults(measure=_corpus)
    history = sets.add_parser("history", help="real fixes, from local clones")
    history.add_argument("clones", type=Path, help="a folder of clones, each named owner+name")
    history.add_argument("--manifest", type=Path, default=MANIFEST, help="the list of fixes")
    history.add_argument("--packages", type=Path, help="a folder with .venv and node_modules")
    history.add_argument("--peers", type=Path, help="score the type checkers installed here")
    history.set_defaults(measure=_history)
    for each in (corpus, history):
        each.add_argument("--only", default="", help="only cases whose name holds this; no floors")
    quiet = sets.add_parser("quiet", help="the alarm rate on mature code")
    quiet.add_argument("paths", type=Path, nargs="+")
    quiet.set_defaults(measure=lambda options: measure_quiet(options.paths))
    return parser


def _corpus(options: argparse.Namespace) -> bool:
    floors = {} if options.only else read_floors(options.floors)
    pairs = {pair.name: pair for pair in read_pairs(options.corpus) if options.only in pair.name}
    counts = tally(pairs, score_pair)
    short = [name for name, floor in floors.items() if counts[name] < floor]
    for name in short:
        print(f"{name}: {counts[name]} is under the floor of {floors[name]}")
    holds = not short and not any(counts[fault] for fault in FAULTS)
    if holds and options.raise_floors:
        raise_floors(options.floors, counts)
    return holds


def _history(options: argparse.Namespace) -> bool:
    listed = read_fixes(options.clones, options.manifest)
    fixes = {fix.name: fix for fix in listed if options.only in fix.name}
    checker = partial(run_type_checker, options.peers.resolve()) if options.peers else run_check
    counts = tally(fixes, partial(score_fix, checker=checker, packages=options.packages))
    return not any(counts[fault] for fault in FAULTS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
