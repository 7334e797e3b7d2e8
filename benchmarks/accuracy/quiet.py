"""The alarm rate on mature code, where nearly every alarm is unwanted."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.accuracy.command import BenchmarkError, run_check
from provekit_lsp.languages.language import language_of

MOST_ALARMS_PER_1000_LINES = 1.0
LEAST_SHARE_REPRODUCED = 0.9

_SECONDS = 3600


def measure_quiet(paths: Sequence[Path]) -> bool:
    """Print every alarm and the rate, and say whether the targets are met."""
    lines = sum(map(_count_lines, paths))
    if not lines:
        raise BenchmarkError("the paths hold no source code")
    targets = [path.resolve() for path in paths]
    checks = [each for path in targets for each in run_check(path.parent, path.name, _SECONDS)]
    if not checks:
        raise BenchmarkError("nothing was checked, so the silence means nothing")
    alarms = [each for each in checks if each.is_alarm]
    for alarm in alarms:
        print(f"{alarm.path}:{alarm.lines.start}: {alarm.rule}: {alarm.witness}")
    for kind, is_alarm in (("alarms", True), ("silenced", False)):
        marked = {(it.path, it.lines, it.cause) for it in checks if it.is_alarm == is_alarm}
        for cause, count in Counter(cause for *_, cause in marked if cause).most_common():
            print(f"{kind} by {cause}: {count}")
    rate = 1000 * len(alarms) / lines
    reproduced = sum(alarm.is_reproduced for alarm in alarms)
    proven = sum(each.is_proven for each in checks)
    print(
        f"lines {lines}, alarms {len(alarms)} ({rate:.2f} per 1,000 lines), "
        f"reproduced {reproduced}, checks proven {proven}/{len(checks)}"
    )
    witnessed = sum(not alarm.cause for alarm in alarms)
    return rate <= MOST_ALARMS_PER_1000_LINES and reproduced >= LEAST_SHARE_REPRODUCED * witnessed


def _count_lines(path: Path) -> int:
    files = path.rglob("*") if path.is_dir() else [path]
    sources = (file for file in files if file.is_file() and language_of(file.name))
    return sum(len(file.read_bytes().splitlines()) for file in sources)
