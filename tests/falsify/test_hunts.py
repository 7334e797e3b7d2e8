"""The verdicts of a hunt, through the API that the server and the command line share."""

import json
from concurrent.futures import CancelledError
from threading import Event

import pytest

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.falsify.api import build_suite, falsify
from provekit_lsp.features.falsify.results import Generator, Named, Request, Verdict
from provekit_lsp.features.falsify.suites import greedy_cover
from tests.support.checking import shared_analysis, write_files

SEARCH = (Generator.SEARCH,)

FUNCTIONS = '''
    import time

    def right(xs: list[int]) -> int:
        return max(xs, default=0)
    def same(items: list[int]) -> int:
        return sorted(items)[-1] if items else 0
    def first(xs: list[int]) -> int:
        return xs[0] if xs else 0
    def sorts(xs: list[int]) -> int:
        xs.sort()
        return xs[-1] if xs else 0
    def refuses(xs: list[int]) -> int:
        if not xs:
            raise ValueError("no items")
        return max(xs)
    def crashes(xs: list[int]) -> int:
        return max(xs)
    def broken(xs: list[int]) -> int:
        return 1 // 0
    def slow(xs: list[int]) -> int:
        return sum(1 for _ in range(10**12))
    def never(xs: list[int]) -> int:
        """pre: len(xs) < 0"""
        return 1
    def clock(xs: list[int]) -> int:
        return int(time.time())
    def later(xs: list[int]) -> int:
        return int(time.time()) + 1
    def tenth(x: float) -> float:
        return x / 10
    def times(x: float) -> float:
        return x * 0.1
    def twice(n: int) -> int:
        return n + n
    def double(n: int) -> int:
        return 2 * n
    def needle(n: int) -> int:
        return 0 if 7 * n + 3 == 864192 + 3 else 2 * n
    def half(n: int) -> int:
        """post: __return__ * 2 == n"""
        return n // 2
    class Left:
        def size(self): return 1
    class Right:
        def size(self): return 1
'''


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    files = {"provekit.toml": "", "a.py": FUNCTIONS, "b.ts": "export const one = () => 1;"}
    return write_files(tmp_path_factory.mktemp("falsify"), files) / "a.py"


def hunt(file, target, *references, **options):
    named = tuple(Named(file, name) for name in references)
    request = Request(Named(file, target), references=named, **{"inputs": 200, **options})
    return falsify(shared_analysis(True), request).result(timeout=120)


@pytest.mark.parametrize(
    ("target", "reference", "call", "outcome", "expected"),
    [
        ("first", "right", "first([0, 1])", "returned 0", "returned 1"),
        ("refuses", "right", "refuses([])", "raised ValueError: no items", "returned 0"),
        (
            "sorts",
            "right",
            "sorts([1, 0])",
            "returned 1 and left its arguments as [[0, 1]]",
            "returned 1 and left its arguments as [[1, 0]]",
        ),
    ],
)
def test_a_kill_is_shrunk_and_has_both_outcomes(file, target, reference, call, outcome, expected):
    kill = hunt(file, target, reference, generators=SEARCH).kill
    assert (kill.call, kill.outcome, kill.expected) == (call, outcome, expected)


def test_a_crash_is_not_a_refusal_of_the_same_class(file):
    kill = hunt(file, "crashes", "refuses", generators=SEARCH).kill
    assert (kill.call, kill.text[kill.span.start : kill.span.end]) == ("crashes([])", b"max(xs)")


@pytest.mark.parametrize(
    ("names", "verdict", "says"),
    [
        (("same", "right"), Verdict.SURVIVED, "agreed with a.py::right"),
        (("crashes", "crashes"), Verdict.SURVIVED, "agreed with"),
        (("times", "tenth"), Verdict.SURVIVED, "agreed with"),
        (("right", "same", "first"), Verdict.UNUSABLE, "the references disagree"),
        (("broken", "broken"), Verdict.UNUSABLE, "a.py::broken itself raised ZeroDivisionError"),
        (("slow", "right"), Verdict.INCONCLUSIVE, "too many steps"),
        (("later", "clock"), Verdict.INCONCLUSIVE, "depends on the clock"),
        (("never", "right"), Verdict.INVALID, "the input breaks len(xs) < 0"),
    ],
)
def test_what_is_no_kill(file, names, verdict, says):
    result = hunt(file, *names, generators=SEARCH, inputs=40)
    assert (result.verdict, result.kill) == (verdict, None)
    assert says in result.message


def test_floats_are_compared_within_the_tolerance(file):
    assert hunt(file, "times", "tenth", generators=SEARCH, tolerance=0.0).verdict is Verdict.KILL


def test_the_solver_proves_equality_and_finds_a_needle(file):
    assert "the solver proved" in hunt(file, "twice", "double").message
    result = hunt(file, "needle", "double", generators=(Generator.SOLVER,))
    assert result.kill.call == "needle(123456)"


def test_contracts_are_the_oracle_without_a_reference(file):
    assert hunt(file, "half").message == "half(1) broke __return__ * 2 == n."
    assert hunt(file, "crashes").kill.call == "crashes([])"
    assert hunt(file, "refuses").verdict is Verdict.SURVIVED


def test_an_attempt_can_be_made_again_from_the_log(file, tmp_path):
    log = tmp_path / "attempts.jsonl"
    hunt(file, "first", "right", generators=SEARCH, seed=7, log=log)
    first = json.loads(log.read_text())
    hunt(file, "first", "right", generators=SEARCH, seed=first["seed"], log=log)
    second = json.loads(log.read_text().splitlines()[1])
    assert (first["version"], first["seed"], first["verdict"]) == (1, 7, "kill")
    for field in ("call", "inputs", "inputHash", "targetHash", "oracleHashes"):
        assert first[field] and first[field] == second[field]


@pytest.mark.parametrize(
    ("text", "says"), [('{"version": 2}\n', "newer"), ("notes\n", "not a log")]
)
def test_a_foreign_log_is_left_alone(file, tmp_path, text, says):
    log = tmp_path / "attempts.jsonl"
    log.write_text(text)
    with pytest.raises(AnalysisError, match=says):
        hunt(file, "first", log=log)
    assert log.read_text() == text


@pytest.mark.parametrize(
    ("names", "says"),
    [
        (("rihgt",), "has no function rihgt. Did you mean right"),
        (("size",), "ambiguous. Name one of Left.size, Right.size"),
        (("right", "twice"), "no value fits the types of both xs and n"),
        (("right", "Left.size"), "only one of them is a method"),
    ],
)
def test_bad_requests_name_their_cause(file, names, says):
    with pytest.raises(AnalysisError, match=says):
        hunt(file, *names)


def test_a_hunt_reports_progress_and_can_be_cancelled(file):
    begun = Event()
    references = (Named(file, "right"),)
    request = Request(Named(file, "same"), None, references, SEARCH, inputs=10**9, seconds=600)
    task = falsify(shared_analysis(True), request, on_progress=lambda _: begun.set())
    assert begun.wait(60) and task.cancel()
    with pytest.raises(CancelledError):
        task.result()
    # There is one worker, so this could not end if the hunt had gone on.
    assert hunt(file, "first", "right", generators=SEARCH).kill


def test_a_suite_kills_every_faulty_version_with_few_tests(file):
    faulty = [Named(file, name) for name in ("first", "crashes", "refuses", "broken", "same")]
    suite = build_suite(shared_analysis(True), Request(Named(file, "right")), faulty).result(120)
    assert suite.calls == ("right([])", "right([0, 1])")
    assert (suite.killed, suite.survivors) == (4, ("a.py::same",))


def test_the_greedy_cover_takes_the_widest_input_first():
    assert greedy_cover({"a": {1}, "b": {1, 2, 3}, "c": {3, 4}, "d": set()}) == ["b", "c"]
