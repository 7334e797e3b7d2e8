"""Run with `make benchmark-peers`.

The scoring is kinder than ProveKit's own, which must mark the very line: a tool has caught a bug
if it reports more on the buggy version than on the fixed one.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.accuracy.command import BenchmarkError
from benchmarks.accuracy.corpus import CORPUS, Pair, read_pairs
from benchmarks.peers.tools import TOOLS, Tool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, help="where the tools are installed")
    parser.add_argument("--corpus", type=Path, default=CORPUS)
    parser.add_argument("tools", nargs="*", metavar="TOOL", help=f"any of {', '.join(TOOLS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.tools) - set(TOOLS):
        parser.error(f"no such tool: {', '.join(sorted(unknown))}")
    try:
        pairs = read_pairs(arguments.corpus)
        for name in arguments.tools or TOOLS:
            print(f"{name}: {score(TOOLS[name], arguments.peers.absolute(), pairs)}", flush=True)
    except BenchmarkError as error:
        sys.exit(f"not measured: {error}")


def score(tool: Tool, peers: Path, pairs: list[Pair]) -> str:
    own = [pair for pair in pairs if pair.name.startswith(f"{tool.language}/")]
    caught = false_alarms = 0
    for pair in own:
        before, after = (_reports(tool, peers, pair, side) for side in ("before", "after"))
        caught += len(before) > len(after)
        false_alarms += bool(after)
        for report in after:
            print(f"  on the fix of {pair.name}: {report}", file=sys.stderr)
    return f"caught {caught}/{len(own)}, alarm on the fix {false_alarms}/{len(own)}"


def _reports(tool: Tool, peers: Path, pair: Pair, side: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        return tool.reports(peers, Path(shutil.copytree(pair.folder / side, Path(scratch, side))))


if __name__ == "__main__":
    main()
