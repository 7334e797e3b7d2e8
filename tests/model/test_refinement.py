import pytest

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.reports import Confidence

PAGES = {
    "a.py": """
        import vendor

        def pages(size: int) -> int:
            return size // vendor.page_size()
    """
}
PAGES_TS = {
    "a.ts": """
        import { pageSize } from "vendor";

        export function pages(size: number): number {
          const page: number = pageSize();
          return size / page;
        }
    """
}


def assume(condition, callee="vendor.page_size"):
    return {
        "note": "Pages have a size.",
        "answer": "assume",
        "callee": callee,
        "assumption": condition,
    }


def division(checked):
    (found,) = [each for each in checked.checks if each.rule == "division-by-zero"]
    return found


@pytest.mark.parametrize(
    ("files", "reply"),
    [
        (PAGES, assume("__return__ > 0")),
        (PAGES_TS, assume("typeof result === 'number' && result > 0", "pageSize")),
    ],
)
def test_an_assumption_gives_requires_and_is_shown(reviewer, server, files, reply):
    assert division(reviewer.without_model(files)).verdict is Verdict.UNKNOWN
    server.script("refine", reply)
    refined = division(reviewer.check(files))
    assert (refined.verdict, refined.confidence) == (Verdict.REQUIRES, Confidence.LOW)
    assert reply["callee"] in refined.requires
    assert "> 0" in refined.requires


def test_a_reachable_witness_gets_a_note_and_no_alarm(reviewer, server):
    server.script("refine", assume("") | {"answer": "reachable", "note": "It can be 0."})
    found = division(reviewer.check(PAGES))
    assert (found.verdict, found.is_shown) == (Verdict.UNKNOWN, False)
    assert found.judge_note.endswith("It can be 0.")


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (assume("__return__ > 0 and __return__ < 0"), "can never hold"),
        (assume("isinstance(__return__, int) and 0.2 < __return__ < 0.8"), "contradicts"),
        (assume("5 < __return__ < 1"), "can never hold"),
        (assume("False"), "about the call's result"),
        (assume("size < 0 < __return__"), "about the call's result"),
        (assume("__return__ > 0", "vendor.other"), "no listed call"),
        (assume("__return__ > -5"), "does not settle"),
        (assume("print(__return__)"), "side effects"),
    ],
)
def test_a_bad_assumption_gains_nothing_and_uses_up_the_budget(reviewer, server, reply, why):
    server.script("refine", reply)
    assert division(reviewer.check(PAGES, refinements=2)).verdict is Verdict.UNKNOWN
    first, second = server.briefs("refine")
    assert not first["rejected"]
    assert why in second["rejected"][0]


def test_an_assumption_that_a_run_contradicts_is_refused(reviewer, server):
    source = """
        import zlib

        def bucket(size: int) -> int:
            return size // zlib.adler32(b"")
    """
    server.script("refine", assume("__return__ > 1", "zlib.adler32"))
    assert division(reviewer.check({"a.py": source})).verdict is Verdict.UNKNOWN
    assert "is false when bucket(" in server.briefs("refine")[1]["rejected"][0]
