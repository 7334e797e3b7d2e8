"""Score the repairs for crashes: `python -m benchmarks.repairs [FOLDER...]`."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.accuracy.corpus import CORPUS
from benchmarks.repairs.jobs import Comparison, compare
from provekit_lsp.engine.jobs import job
from provekit_lsp.engine.settings.user import UserSettings
from provekit_lsp.features.analysis import Analysis, language_of
from provekit_lsp.ir.source import apply_edits
from provekit_lsp.languages.editing import FixKind

_NOT_CRASHES = (
    "postcondition", "invariant", "precondition", "assertion", "falsy-default", "example",
    "non-termination",
)  # fmt: skip
_PACKAGES = (".venv", "node_modules")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.repairs")
    parser.add_argument("folders", nargs="*", type=Path, default=[CORPUS], help="of pairs")
    parser.add_argument("--only", default="", help="the pairs whose names contain this")
    parser.add_argument("--packages", type=Path, help="a folder with .venv or node_modules")
    parser.add_argument("--all", action="store_true", help="also list the repairs that agree")
    options = parser.parse_args()
    harmful = 0
    with Analysis(UserSettings(jobs=1)) as analysis:
        for folder in options.folders:
            pairs = sorted(file.parent for file in folder.rglob("case.json"))
            if not pairs:
                parser.error(f"no pairs in {folder}")
            scores = [
                found
                for pair in pairs
                if options.only in pair.name
                and (found := _score(analysis, pair, options.packages, lists_all=options.all))
            ]
            harms = [bool(inputs) for each in scores for inputs in each.harmed]
            harmful += sum(harms)
            print(
                f"{folder}: {sum(each.agrees for each in scores)} of {len(scores)} first repairs "
                f"behave like the fix; {sum(not each.harmed for each in scores)} crashes get none. "
                f"{sum(harms)} of {len(harms)} repairs change one of "
                f"{sum(each.worked for each in scores):,} inputs that worked."
            )
    return 1 if harmful else 0


def _score(
    analysis: Analysis, pair: Path, packages: Path | None, *, lists_all: bool
) -> Comparison | None:
    """None unless the pair's first alarm with a witness is a crash."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(pair / "before", Path(scratch, "pair")))
        (root / "provekit.toml").touch()
        for name in _PACKAGES:
            if packages and (packages / name).exists():
                (root / name).symlink_to((packages / name).resolve())
        reports = analysis.check(analysis.discover([root])).result()
        alarms = [(r, c) for r in reports for c in r.checks() if c.is_alarm and c.witness]
        if not alarms or alarms[0][1].rule in _NOT_CRASHES:
            return None
        report, check = alarms[0]
        fixes = [each for each in analysis.fixes(report, check).result() if each.verified]
        # A stated precondition changes no code.
        fixes = [each for each in fixes if each.kind != FixKind.PRECONDITION]
        repairs = [{it.path: apply_edits(it.text, it.edits) for it in f.changes} for f in fixes]
        work = job(compare, check.witness, _sources(pair / "after"), repairs)
        found = analysis.run_on(report, work).result()
    if lists_all or not found.agrees:
        first = f" ({fixes[0].title})" if fixes else ""
        verdict = "agrees" if found.agrees else f"wanted {found.wanted}"
        print(f"{pair.name}: {verdict}, got {found.got}{first}", flush=True)
    for fix, inputs in zip(fixes, found.harmed, strict=True):
        if inputs:
            print(f"{pair.name}: HARM: {fix.title} changes {inputs[0]}", flush=True)
    return found


def _sources(folder: Path) -> dict[str, bytes]:
    files = (each for each in folder.rglob("*") if each.is_file() and language_of(each.name))
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in files}


if __name__ == "__main__":
    sys.exit(main())
