"""Evaluate the generators on a corpus of pairs: `python -m benchmarks.falsify [CORPUS]`."""

import argparse
import json
import os
import platform
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks.falsify import page, tally
from benchmarks.falsify.measure import measure
from provekit_lsp.features.analysis import Analysis

_CORPUS = Path(__file__).parents[1] / "corpus"
_LEAST_KILLED = 0.9


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.falsify")
    parser.add_argument("corpus", nargs="?", type=Path, default=_CORPUS)
    parser.add_argument("--only", default="", help="the cases whose names contain this")
    parser.add_argument("--mutants", type=int, default=2, help="of each fixed version")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path("build/falsify"), help="a folder")
    options = parser.parse_args()
    folders = sorted(file.parent for file in options.corpus.glob("*/*/case.json"))
    folders = [folder for folder in folders if options.only in folder.name]
    if not folders:
        parser.error(f"no cases in {options.corpus}")
    with Analysis() as analysis:
        model = analysis.model()
        cases = []
        for folder in folders:
            cases.append(measure(folder, options.mutants, options.seed, model))
            print(f"{len(cases)}/{len(folders)} {folder.name}", file=sys.stderr)
    figures = tally.figures(cases, options.seed, model.client.settings.model if model else "")
    figures["machine"] = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    options.output.mkdir(parents=True, exist_ok=True)
    results = {"version": 1, **figures, "cases": [asdict(case) for case in cases]}
    (options.output / "results.json").write_text(json.dumps(results, indent=1), encoding="utf-8")
    (options.output / "report.html").write_text(page.render(figures), encoding="utf-8")
    print(page.as_markdown(figures))
    pairs = figures["groups"]["pairs"]
    killed = pairs[tally.TOGETHER]["kill@3"]["value"]
    beats_chance = killed > pairs["random 50"]["kill@1"]["value"]
    return 0 if killed >= _LEAST_KILLED and beats_chance and not figures["false kills"] else 1


if __name__ == "__main__":
    sys.exit(main())
