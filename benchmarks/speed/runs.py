"""What it costs to run one witness."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median

from benchmarks.speed.bench import Bench, Row, duration
from provekit_lsp.ir.runs import Failed
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments, Collection, Witness
from provekit_lsp.languages.language import PYTHON, TYPESCRIPT, Language
from provekit_lsp.runs.opening import open_runner

_SOURCES = {
    PYTHON: b"def mean(xs: list[float]):\n    return sum(xs) / len(xs)\n",
    TYPESCRIPT: b"export const mean = (xs: number[]) => xs.reduce((a, b) => a + b, 0) / xs.length;",
}


@dataclass(frozen=True)
class _OneFile:
    path: str
    text: bytes

    def read(self, path: str) -> bytes | None:
        return self.text if path == self.path else None

    def paths(self) -> list[str]:
        return [self.path]


def witness(bench: Bench) -> Iterator[Row]:
    """Each replay is a batch of its own."""
    bare = _median_seconds(lambda: subprocess.run([sys.executable, "-I", "-c", ""]), bench.rounds)
    for language, name in ((PYTHON, "Python"), (TYPESCRIPT, "TypeScript")):
        ours = _median_seconds(_replayer(language), 10 * bench.rounds)
        against = f"starting a bare Python {duration(bare)}"
        yield Row(f"Warm replay, {name}", duration(ours), against, ours / bare, at_most=0.5)


def _replayer(language: Language) -> Callable[[], None]:
    sources = _OneFile(f"mean{language.suffixes[0]}", _SOURCES[language])
    runner = open_runner(language, sources, language.front_end().open(sources))
    call = Witness(Ref(sources.path, "mean"), Arguments((Collection("list", ()),)))

    def replay() -> None:
        if not isinstance(outcome := runner.run([call])[0].outcome, Failed):
            raise RuntimeError(f"mean([]) did not fail: {outcome}")

    return replay


def _median_seconds(action: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return median(times)
