"""Before/after pairs: is the bug caught, and is its fix silent and proven?"""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.accuracy.command import BenchmarkError, Check, all_proven, run_check

CORPUS = Path(__file__).parent.parent / "corpus"

# These rules are broken by a function as a whole, so any of its lines may be marked.
_WITHOUT_ONE_LINE = ("postcondition", "invariant", "non-exhaustive", "non-termination")
_SECONDS = 120


@dataclass(frozen=True)
class Pair:
    """`steps` is the length of the shortest failing call sequence, for a class."""

    name: str
    folder: Path
    rule: str
    file: str
    lines: range
    steps: int | None


def read_pairs(corpus: Path = CORPUS) -> list[Pair]:
    pairs = [_read_pair(file) for file in sorted(corpus.glob("*/*/case.json"))]
    if not pairs:
        raise BenchmarkError(f"{corpus} holds no pairs")
    return pairs


def _read_pair(file: Path) -> Pair:
    try:
        case = json.loads(file.read_text(encoding="utf-8"))
        first, last = case["span"] if case["rule"] in _WITHOUT_ONE_LINE else [case["line"]] * 2
        name = f"{file.parent.parent.name}/{file.parent.name}"
        lines = range(first, last + 1)
        return Pair(name, file.parent, case["rule"], case["file"], lines, case.get("steps"))
    except (ValueError, LookupError, TypeError) as error:
        raise BenchmarkError(f"{file} cannot be read: {error!r}") from None


def score_pair(pair: Pair) -> dict[str, bool]:
    before, after = _check_copy(pair.folder / "before"), _check_copy(pair.folder / "after")
    alarms = [each for each in before if each.is_alarm and each.leads_to(pair.file, pair.lines)]
    at_the_bug = [each for each in before if each.marks(pair.file, pair.lines)]
    score = {
        "caught": bool(alarms),
        "reproduced": any(alarm.is_reproduced for alarm in alarms),
        "fix proven": all_proven(after, pair.rule),
        "false alarm": any(each.is_alarm for each in after),
        "false proof": not alarms and all_proven(at_the_bug, pair.rule),
    }
    if pair.steps is not None:
        score["shortest trace"] = any(alarm.steps == pair.steps for alarm in alarms)
    return score


def _check_copy(folder: Path) -> list[Check]:
    """In place, the pair would be checked as a part of this repository, with its settings."""
    with tempfile.TemporaryDirectory() as scratch:
        return run_check(Path(shutil.copytree(folder, Path(scratch, "pair"))), ".", _SECONDS)
