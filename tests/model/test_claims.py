"""Derivation: what becomes of a model's claims."""

import pytest

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.reports import Severity, Stage
from provekit_lsp.results.wording import lens_line
from tests.support.model_server import claims

SEATS = {
    "seats.py": """
        def seats_left(capacity: int, booked: int) -> int:
            # An overbooked flight shows as full.
            print("counting seats")
            return capacity - booked
    """
}
SEATS_TS = {
    "seats.ts": """
        export function seatsLeft(capacity: number, booked: number): number {
          return Math.min(capacity, booked);
        }
    """
}


def suggested(checked):
    return {c.id.claim: c for c in checked.checks if c.rule == "suggested-claim"}


def test_a_true_claim_is_proven_and_a_false_one_is_refuted(reviewer, server):
    server.script("derive", claims("__return__ + booked == capacity", "__return__ >= 0"))
    found = suggested(reviewer.check(SEATS))
    assert found["__return__ + booked == capacity"].verdict is Verdict.PROVEN
    refuted = found["__return__ >= 0"]
    assert (refuted.verdict, refuted.severity) == (Verdict.VIOLATED, Severity.INFORMATION)
    assert refuted.witness_text.startswith("seats_left(")
    assert "A model suggested this: The name says so." in refuted.message


def test_a_proven_claim_joins_the_lens(reviewer, server):
    server.script("derive", claims("result - 1 <= booked || result < 0"))
    checked = reviewer.check(SEATS_TS)
    assert server.briefs("derive")[0]["function"]["result"] == "result"
    assert [each.verdict for each in suggested(checked).values()] == [Verdict.PROVEN]
    assert "result - 1 <= booked" in lens_line(checked.function("seatsLeft"))


def test_the_brief_has_the_function_its_signals_and_its_callees_and_no_other_code(reviewer, server):
    source = """
        SECRET = "not for the model"

        def _floor(value: int) -> int:
            return max(value, 0)

        def free_count(size: int) -> int:
            # TODO: reserve one
            if size > 9:
                raise ValueError("too many")
            print("counted")
            return _floor(size)
    """
    reviewer.check({"a.py": source})
    (brief,) = [it for it in server.briefs("derive") if it["function"]["name"] == "free_count"]
    assert brief["function"]["source"][0] == "1 def free_count(size: int) -> int:"
    assert brief["signals"] == [
        "line 2, comment: # TODO: reserve one",
        'line 4, error: "too many"',
        'line 5, log: "counted"',
        "line 1, name: free_count",
        "line 1, name: size",
    ]
    assert brief["callees"][0].startswith("_floor(value) ensures")
    assert "not for the model" not in str(server.received)


@pytest.mark.parametrize(
    "reply",
    [
        claims("__return__ >= 0", lines=[40]),
        claims("__return__ >= 0", lines=[]),
        claims("__return__ >= 0", names=["invented"]),
        claims("__return__ >= 0", reason="Because `invented` says so."),
        claims("open('f').read() == str(__return__)"),
        claims("(booked := 0) < __return__"),
        claims("True"),
        claims("__return__ == __return__"),
        claims("__return__ >= 0 or __return__ < 0"),
        claims("booked >= 0"),
    ],
    ids=lambda reply: str(list(reply["claims"][0].values())),
)
def test_a_claim_that_is_badly_cited_impure_or_trivial_is_dropped(reviewer, server, reply):
    server.script("derive", reply)
    assert not suggested(reviewer.check(SEATS))
    assert server.briefs("derive")


@pytest.mark.parametrize(
    "broken",
    [
        "the result is small",
        "__return__ <= limit",
        "__return__ > 0\nimport os",
        '\'"""\' < str(__return__)',
    ],
)
def test_an_unreadable_claim_gets_one_repair(reviewer, server, broken):
    server.script("derive", claims(broken))
    server.script("repair", {"expression": "__return__ + booked == capacity"})
    assert list(suggested(reviewer.check(SEATS))) == ["__return__ + booked == capacity"]
    assert server.briefs("repair")[0]["expression"] == broken


def test_a_claim_that_cannot_be_decided_is_dropped_after_its_repair(reviewer, server):
    server.script("derive", claims("__return__ > 0"))
    server.script("repair", {"expression": "__return__ > 1"})
    source = "import vendor\n\ndef size() -> int:\n    return vendor.size()\n"
    assert not suggested(reviewer.check({"a.py": source}))
    (repair,) = server.briefs("repair")
    assert repair["problem"].startswith("could not be decided")


def test_a_false_claim_proves_nothing_in_a_caller(reviewer, server):
    source = """
        def spare(seats: int) -> int:
            return seats - 1

        def share(cost: int, seats: int) -> float:
            return cost / spare(seats)
    """
    server.script("derive", claims("__return__ > 0"))
    checked = reviewer.check({"a.py": source})
    (division,) = [each for each in checked.checks if each.rule == "division-by-zero"]
    assert (division.verdict, division.severity) == (Verdict.VIOLATED, Severity.WARNING)
    assert not any("> 0" in each for each in checked.function("spare").contract.ensures)


def test_the_solvers_result_is_shown_before_anything_is_sent(reviewer, server):
    seen = []
    reviewer.check(SEATS, on_report=lambda it: seen.append((it.stage, bool(server.received))))
    assert seen == [(Stage.SOLVER, False), (Stage.RUNS, False), (Stage.MODEL, True)]


def test_only_changed_functions_are_sent_again(reviewer, server):
    first = "def first(n: int) -> int:\n    return 10 // n\n"
    second = "def second(n: int) -> int:\n    return n + {}\n"
    reviewer.check({"a.py": f"{first}\n{second.format(1)}"})
    server.received.clear()
    reviewer.check({"a.py": f"# Moved.\n\n{first}\n{second.format(2)}"})
    assert {request.brief["function"]["name"] for request in server.received} == {"second"}


@pytest.mark.parametrize("claim", ["__return__ + booked == capacity", "__return__ >= 0"])
def test_a_proven_or_refuted_claim_can_be_pinned(reviewer, server, claim):
    server.script("derive", claims(claim))
    checked = reviewer.check(SEATS)
    fixes = reviewer.analysis.fixes(checked.reports[0], suggested(checked)[claim]).result()
    edits = [edit.text for fix in fixes for change in fix.changes for edit in change.edits]
    assert any(f"post: {claim}" in text for text in edits)
