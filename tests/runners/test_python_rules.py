"""Each rule is detected at its own operation, under every supported interpreter that is here."""

import sys
from pathlib import Path

import pytest

from provekit_lsp.ir.runs import Cause, Failed, Rejected, Stopped
from provekit_lsp.ir.source import Ref
from tests.support.running import python

PYENV = Path.home() / ".pyenv" / "versions"
OTHERS = [str(path) for minor in (9, 10, 12, 13) for path in PYENV.glob(f"3.{minor}.*/bin/python")]

FAILURES = [
    ("return 1 + 6 // (x - x) * 2", 1, "division-by-zero", "6 // (x - x)"),
    ("y = 1; y %= x", 0, "division-by-zero", "y %= x"),
    ("return [[1]][0][x] + 1", 1, "index-out-of-range", "[[1]][0][x]"),
    ("return [1 / n for n in x]", [1, 0], "division-by-zero", "1 / n"),
    ("return {'é': 1}[x]", "b", "missing-key", "{'é': 1}[x]"),
    ("return x.strip().lower()", None, "null-dereference", "x.strip"),
    ("return len(x)", None, "null-dereference", "len(x)"),
    ("return 1 if x < 2 else 0", None, "null-dereference", "x < 2"),
    ("return 1 + x.pop()", [], "empty-sequence", "x.pop()"),
    ("return max(x) + 1", [], "empty-sequence", "max(x)"),
    ("return next(iter(x))", [], "empty-sequence", "next(iter(x))"),
    ("import statistics; return statistics.mean(x)", [], "empty-sequence", "statistics.mean(x)"),
    ("return y; y = 1", 0, "unbound-variable", "y"),
    ("for i in range(99): j = i\n    j = 0; y.z; y = 1", 0, "unbound-variable", "y"),
    ("for i in range(99): j = i\n    j = 0 < y; y = 1", 0, "unbound-variable", "y"),
    ("return x.index('b')", "a", "missing-key", "x.index('b')"),
    ("a, b = x.split()", "a", "unpack-mismatch", "a, b"),
    ("import math; return math.sqrt(x)", -1, "domain-error", "math.sqrt(x)"),
    ("return range(0, 1, x)", 0, "domain-error", "range(0, 1, x)"),
    ("y = x; assert y > 0", 0, "assertion", "assert y > 0"),
    ("return int(x)", "a", None, "int(x)"),
    ("raise KeyError(x)", "a", None, "raise KeyError(x)"),
]


@pytest.mark.parametrize("interpreter", [sys.executable, *OTHERS])
def test_each_rule_is_placed_on_its_operation(interpreter):
    source = "".join(f"def f{n}(x):\n    {case[0]}\n" for n, case in enumerate(FAILURES))
    code = python(source, interpreter=interpreter)
    found = [code.failure(f"f{n}", case[1]) for n, case in enumerate(FAILURES)]
    assert found == [case[2:] for case in FAILURES]


def test_a_failure_in_a_helper_has_its_calls_and_values():
    code = python("""
        def _share(total, people):
            return total / people
        def tip(total):
            return 1 + _share(total, 0)
    """)
    failed = code.outcome("tip", 5)
    assert [code.text(call) for call in failed.calls] == ["_share(total, 0)"]
    assert failed.values == (("total", "5"), ("people", "0"))
    assert (failed.exception, failed.explicit) == ("ZeroDivisionError", False)
    assert "ArithmeticError" in failed.bases


def test_explicit_and_library_exceptions_are_told_apart():
    code = python("""
        import json
        def refuse():
            raise ValueError("no")
        def parse():
            return json.loads("{")
    """)
    refused, parsed = code.outcome("refuse"), code.outcome("parse")
    assert (refused.explicit, refused.message) == (True, "no")
    assert not parsed.explicit


CONTRACTS = '''
    import icontract

    def half(n):
        """
        pre: n >= 0
        post: __return__ * 2 == n
        """
        return n // 2

    def asserted(n):
        assert n > 0
        return n

    def caller(n):
        return half(n) + asserted(n)

    def push(items):
        """post: len(items) == len(__old__.items) + 1"""
        items += [1] * (1 + len(items))

    @icontract.require(lambda n: n > 0)
    def decorated(n):
        return n

    def sign(n: int) -> int:
        if n > 0:
            return 1

    class Wallet:
        """inv: self.cash >= 0"""
        def __init__(self, cash):
            self.cash = cash
        def spend(self, amount):
            self.cash -= amount
'''


def test_the_entrys_precondition_rejects_the_input():
    code = python(CONTRACTS)
    assert code.outcome("half", -1) == Rejected("n >= 0")
    assert code.outcome("asserted", 0) == Rejected("n > 0")
    assert code.outcome("decorated", 0) == Rejected("n > 0")
    assert code.result("decorated", 1) == "1"


def test_a_callees_precondition_fails_at_the_call():
    code = python(CONTRACTS)
    assert code.failure("caller", -2) == ("precondition", "half(n)")
    assert code.failure("caller", 0) == ("precondition", "asserted(n)")


def test_postconditions_see_the_result_and_old_values():
    code = python(CONTRACTS)
    assert code.result("half", 4) == "2"
    assert code.failure("half", 3) == ("postcondition", "__return__ * 2 == n")
    assert code.result("half", 3, contracts=False) == "1"
    assert code.result("push", []) == "None"
    assert code.failure("push", [1])[0] == "postcondition"


def test_an_invariant_names_the_step_that_broke_it():
    code = python(CONTRACTS)
    wallet = code.new("Wallet", 2, steps=[("spend", 1), ("spend", 5)])
    failed = code.outcome("Wallet.spend", 0, receiver=wallet)
    assert (failed.rule, failed.step, code.text(failed.place)) == ("invariant", 2, "spend")
    assert code.outcome("Wallet.spend", 3, receiver=code.new("Wallet", 2)).step is None
    assert code.failure("Wallet.__init__", -1) == ("invariant", "__init__")


def test_returning_none_against_the_declared_type():
    assert python(CONTRACTS).failure("sign", 0) == ("non-exhaustive", "sign")


def test_a_truth_test_can_be_read_as_a_test_for_none():
    code = python("""
        def retries(n=None):
            return n or 3
        def scale(n=None):
            if not n:
                return "unset"
            return n * 2
    """)
    for name, plain, probed in (("retries", "3", "0"), ("scale", "'unset'", "0")):
        run = code.run(name, 0)
        assert [code.text(place) for place in run.falsy] == ["n"]
        assert run.outcome.result.text == plain
        assert code.result(name, 0, absent=run.falsy[0]) == probed
        assert code.result(name, None, absent=run.falsy[0]) == plain


def test_coverage_and_operands_guide_a_search():
    code = python("def f(x):\n    return 1 if x * 2 == 84 else 0")
    miss, other_miss, hit = (code.run("f", x) for x in (1, 2, 42))
    assert miss.coverage == other_miss.coverage != hit.coverage
    assert set(miss.operands) == {2, 84}


def test_branches_taken_while_building_a_receiver_are_negative():
    code = python("class A:\n    def __init__(self): pass\n    def f(self): pass")
    signs = sorted(site < 0 for site in code.run("A.f", receiver=code.new("A")).coverage)
    assert signs == [False, True]


LOOPS = """
    def stuck(text, step):
        at = count = 0
        pieces = []
        while at < len(text):
            pieces.append(text[at : at + 2])
            count += 1
            at += step
        return count

    def swings(n):
        while n:
            n = 3 - n

    def wraps(chunks):
        lines = []
        while chunks:
            if lines:
                lines.append("")
            else:
                lines.append(chunks[-1])

    def feeds(items):
        items.extend(item + 1 for item in items)

    def recurs(at, low, high):
        return 1 if low == high else recurs(at * 2, low, (low + high) // 2)

    def overshoots(n):
        while n != 0:
            n -= 2

    def counts(n):
        while n > 0:
            n -= 1

    def fills(n):
        items = []
        while len(items) < n:
            items.append(0)

    def hides(n):
        items = iter(range(n))
        while next(items, None) is not None:
            pass

    def scales(n):
        i = 0
        while i // n == 0:
            i += 1

    def mines(n):
        i = 0
        while not str(i).startswith(str(n)):
            i += 1

    def drains(n):
        items = [0] * n
        while True:
            items.pop()

    def deep(n):
        return 0 if n == 0 else deep(n - 1)

    left = 0
    def _more():
        global left
        left += 1
        return str(left).startswith("9999999")
    def waits():
        while not _more():
            pass
"""


@pytest.mark.parametrize(
    ("call", "place", "drifts"),
    [
        (("stuck", "abc", 0), "while at < len(text)", False),
        (("swings", 1), "while n", False),
        (("wraps", ["a"]), "while chunks", False),
        (("feeds", [1]), "items.extend(item + 1 for item in items)", False),
        (("recurs", 1, 0, -1), "recurs(at * 2, low, (low + high) // 2)", False),
        (("overshoots", 1), "while n != 0", True),
    ],
)
def test_an_endless_run_is_recognised(call, place, drifts):
    code = python(LOOPS)
    failed = code.outcome(*call)
    assert isinstance(failed, Failed), failed
    assert (failed.rule, code.text(failed.place), failed.drifts) == (
        "non-termination",
        place,
        drifts,
    )


@pytest.mark.parametrize("name", ["counts", "fills", "hides", "scales", "mines", "drains", "deep"])
def test_a_long_run_proves_nothing(name):
    stopped = python(LOOPS).outcome(name, 1_000_000)
    assert isinstance(stopped, Stopped), stopped
    assert stopped.cause in (Cause.TIME, Cause.MEMORY)


def test_progress_in_a_module_variable_is_progress():
    assert python(LOOPS).outcome("waits") == Stopped(Cause.TIME, "it took too many steps")


def test_a_suggested_postcondition_is_evaluated_only_by_the_runner_that_has_it():
    source = "def less(n):\n    return n - 1"
    suggested = python(source, ensures={Ref("main.py", "less"): ["result >= 0"]})
    assert python(source).result("less", 0) == "-1"
    assert suggested.outcome("less", 0).claim == "result >= 0"
    assert python(source).result("less", 0) == "-1"


@pytest.mark.parametrize("interpreter", OTHERS)
def test_the_world_and_the_watch_work_under_other_interpreters(interpreter):
    source = """
    import asyncio, dataclasses, datetime, typing
    @dataclasses.dataclass
    class Day:
        count: typing.ClassVar[int]
        year: int
    async def today():
        await asyncio.sleep(1)
        return Day(datetime.datetime.now().year), datetime.date.today().year
    """
    code = python(source + LOOPS, interpreter=interpreter)
    assert code.result("today") == "(Day(year=2023), 2023)"
    assert code.failure("stuck", "abc", 0)[0] == "non-termination"
    assert code.failure("recurs", 1, 0, -1)[0] == "non-termination"
