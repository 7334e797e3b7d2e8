"""`python -m benchmarks.fuzz [PATH...]` exits 1 if any file or mutant crashes or hangs ProveKit."""

import argparse
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from benchmarks.fuzz.jobs import try_mutants
from provekit_lsp.engine.jobs import job
from provekit_lsp.engine.settings.user import load_user_settings
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.analysis import Analysis


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fuzz")
    library = Path(sysconfig.get_path("stdlib"))
    parser.add_argument(
        "paths", nargs="*", type=Path, default=[library], help="the standard library"
    )
    parser.add_argument("--mutants", type=int, default=3, help="of each file, besides the file")
    parser.add_argument("--prove", action="store_true", help="also run the prover on each")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    user = load_user_settings({"cache": False, "replay": False, "jobs": options.jobs})
    failed = 0
    with Analysis(user) as analysis:
        files = analysis.discover(options.paths)
        for failure, case in failures(analysis, files, options.mutants, prove=options.prove):
            print(f"{case}: {failure}", flush=True)
            failed += 1
    print(f"{len(files)} files and {len(files) * options.mutants} mutants: {failed} failures")
    return 1 if failed or not files else 0


def failures(
    analysis: Analysis, files: list[Path], mutants: int, *, prove: bool
) -> Iterator[tuple[str, str]]:
    """Each failure, with its file and seed. `jobs.mutant` makes that text again."""
    begun: dict[Path, list[int]] = {file: [0] for file in files}
    work = job(try_mutants, range(mutants + 1), prove)
    for start in range(0, len(files), 16):
        tasks = {
            file: analysis.run(work, file, on_progress=begun[file].append)
            for file in files[start : start + 16]
        }
        for file, task in tasks.items():
            try:
                found = task.result()
            except AnalysisError as error:
                found = {begun[file][-1]: str(error)}
            yield from ((failure, f"{file}, seed {seed}") for seed, failure in found.items())


if __name__ == "__main__":
    sys.exit(main())
