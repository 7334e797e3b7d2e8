"""One small program in each language, with the pieces of it that tests point at."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    name: str
    language: str
    text: str
    failing: str
    guard: str
    proven: str
    comment: str

    @property
    def fixed(self):
        return self.text.replace("return " + self.failing, self.guard + "return " + self.failing)


PYTHON = Sample(
    name="stats.py",
    language="python",
    text="""\
def share(total: int, people: int) -> float:
    return total / people


def rate(count: int, seconds: int) -> float:
    if seconds <= 0:
        return 0.0
    return count / seconds
""",
    failing="total / people",
    guard="if people == 0:\n        return 0.0\n    ",
    proven="count / seconds",
    comment="#",
)

TYPESCRIPT = Sample(
    name="stats.ts",
    language="typescript",
    text="""\
export function share(total: number, people: number): number {
  return total / people;
}

export function rate(count: number, seconds: number): number {
  if (seconds <= 0) return 0;
  return count / seconds;
}
""",
    failing="total / people",
    guard="if (people === 0) return 0;\n  ",
    proven="count / seconds",
    comment="//",
)

DIVISION = "division-by-zero"

HELPER = "def size(count: int) -> int:\n    return abs(count) + 1\n"
BROKEN_HELPER = HELPER.replace(" + 1", "")
CALLER = "from helper import size\n\n\ndef part(count: int) -> float:\n    return 1 / size(count)\n"
