"""What the search finds, and the exact witness that the user sees."""

import pytest

from provekit_lsp.results.reports import Confidence, Replay
from tests.support.checking import check

WITNESSES = {
    "an empty list": (
        "def mean(scores: list[float]):\n    return sum(scores) / len(scores)",
        "mean([])",
    ),
    "an untyped parameter": ("def lowest(values):\n    return min(values)", "lowest([])"),
    "a literal of the code": (
        """
        import zlib
        def share(plan: str, seats: int):
            if zlib.crc32(plan.encode()) == zlib.crc32(b"enterprise"):
                return 100 // seats
            return 0
        """,
        "share('enterprise', 0)",
    ),
    "a string from a regular expression": (
        r"""
        import re
        RATIO = re.compile(r"ratio=(\d+):(\d+)")
        def ratio(text: str):
            for found in RATIO.finditer(text):
                return int(found[1]) / int(found[2])
            return 1
        """,
        "ratio('ratio=0:0')",
    ),
    "a changed doctest": (
        '''
        def rate(record):
            """
            >>> rate("x|y|8|2|z")
            8.0
            """
            _, _, done, hours, _ = record.split("|")
            return int(done) / len(hours.strip())
        ''',
        "rate('||8||')",
    ),
    "a variable that is defined by itself": (
        """
        def depth(pair: tuple[int, int]):
            _, node = pair
            if not node:
                return 0
            while callable(node):
                node = node.inner
            return 1 // (pair[1] - 1)
        """,
        "depth((0, 1))",
    ),
    "a returned function": (
        """
        def scaler(total: int):
            def scale(part: int):
                return total // part
            return scale
        """,
        "scaler(0)(0)",
    ),
    "a subclass that supplies a method": (
        """
        class Shape:
            def area(self):
                raise NotImplementedError
            def density(self, mass: int):
                return mass / self.area()
        class Square(Shape):
            def __init__(self, side: int):
                self.side = side
            def area(self):
                return self.side**2
        """,
        "Square(0).density(0)",
    ),
}


@pytest.mark.parametrize(("source", "witness"), WITNESSES.values(), ids=WITNESSES)
def test_the_witness_is_the_simplest_one(source, witness):
    (finding,) = check({"a.py": source}, replay=True).findings
    assert finding.witness_text == witness
    assert (finding.replay, finding.confidence) == (Replay.REPRODUCED, Confidence.HIGH)
    assert finding.message.startswith(witness)
    assert finding.message.endswith("Reproduced.")


def test_a_call_sequence_is_the_shortest():
    source = '''
        class Tank:
            """
            inv: self._reserved <= self._level
            """
            def __init__(self) -> None:
                self._level = 0
                self._reserved = 0
            def fill(self, litres: int) -> None:
                self._level += max(litres, 0)
            def reserve(self, litres: int) -> None:
                if 0 < litres <= self._level - self._reserved:
                    self._reserved += litres
            def drain(self) -> None:
                self._level = 0
    '''
    (finding,) = check({"a.py": source}, replay=True).findings
    assert [step.name for step in finding.witness.receiver.steps] == ["fill", "reserve"]
    assert finding.steps == 3
    assert finding.witness_text.count("(1)") == 2


def test_one_list_is_passed_twice():
    source = """
        def move(source: list[int], target: list[int]):
            if source:
                target.clear()
                target.append(source.pop())
    """
    (finding,) = check({"a.py": source}, replay=True).findings
    first, second = finding.witness.arguments.positional
    assert first == second and first.name


def test_a_wrongly_typed_argument_is_no_finding():
    source = """
        export function open(store) {
          return Reflect.get(store, "driver").connect();
        }
    """
    assert not check({"a.js": source}, replay=True).findings


def test_a_failure_that_depends_on_chance_is_not_reported():
    source = """
        import random
        def draw(prizes: int):
            return prizes // int(random.random() * 1000 % 2 + (prizes == 7) * 0)
    """
    assert not check({"a.py": source}, replay=True).findings


def test_runs_that_agree_raise_the_confidence_of_a_proof():
    files = {"a.py": "def half(n: int, d: int):\n    return n // d if d else 0"}
    (alone,), (tested,) = check(files).checks, check(files, replay=True).checks
    assert (alone.confidence, alone.replay) == (Confidence.MEDIUM, Replay.NOT_RUN)
    assert (tested.confidence, tested.replay) == (Confidence.HIGH, Replay.AGREES)


def test_the_search_starts_from_the_calls_in_the_projects_tests():
    source = """
        import zlib

        def share(token: str, n: int):
            return 10 // n if zlib.crc32(token.encode()) == 1554180325 else 0
    """
    test = "from a import share\ndef test_a():\n share('secret', 1)\n share(None, 1)\n"
    files = {"a.py": source, "test_a.py": test}
    (finding,) = check(files, replay=True).findings
    assert finding.witness_text == "share('secret', 0)"
