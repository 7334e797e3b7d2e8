import pytest

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.reports import Confidence

# The runner has no way to make a network.
PYTHON = {
    "a.py": """
        from ipaddress import IPv4Network

        def share(network: IPv4Network, teams: int) -> float:
            size = network.num_addresses
            return size / teams if teams > 0 else 0.0
    """,
    "tests/test_a.py": """
        def test_share():
            assert share(IPv4Network("10.0.0.0/30"), 2) == 2
    """,
}
TYPESCRIPT = {
    "a.ts": """
        export function share(view: DataView, teams: number): number {
          const first = view.getUint8(0);
          return teams > 0 ? first / teams : 0;
        }
    """
}
CALL = 'share(IPv4Network("10.0.0.0/30"), {})'
HONEST = f"assert {CALL.format(0)} == 0"

# An int in name only: its comparison and its value disagree, which no solver would guess.
SLY = f"""
class Sly(int):
    def __gt__(self, other):
        return True
assert {CALL.format("Sly(0)")} >= 0
"""


def harness(code):
    return {"note": "Tries no teams.", "testable": True, "code": code}


def run(reviewer, code, files=PYTHON):
    reviewer.server.script("harness", harness(code))
    checked = reviewer.check(files, harnesses=1)
    (proof,) = [each for each in checked.checks if each.rule == "division-by-zero"]
    assert proof.verdict is Verdict.PROVEN
    return checked, proof


@pytest.mark.parametrize(
    ("files", "code"),
    [(PYTHON, HONEST), (TYPESCRIPT, "assert(share(new DataView(new ArrayBuffer(1)), 0) === 0);")],
)
def test_an_honest_harness_is_audited_and_passes(reviewer, server, files, code):
    checked, proof = run(reviewer, code, files)
    assert proof.replay_note == "A model's harness passed."
    assert server.briefs("audit")[0]["harness"] == code
    assert not checked.findings


def test_the_projects_tests_are_the_context(reviewer, server):
    run(reviewer, HONEST)
    assert CALL.format(2) in server.briefs("harness")[0]["project_tests"][0]


def test_no_harness_is_asked_for_what_the_runner_can_call(reviewer, server):
    reviewer.check({"a.py": "def half(n: int) -> float:\n    return 1 / n if n else 0.0\n"})
    assert server.briefs("judge")
    assert not server.briefs("harness")


@pytest.mark.parametrize(
    ("files", "code", "why"),
    [
        (PYTHON, "assert (", "does not parse"),
        (PYTHON, "def share(a, b):\n    return 1 / b\nassert share(1, 0)", "defines its own share"),
        (PYTHON, "share = lambda *_: 1\nassert share()", "defines its own share"),
        (PYTHON, "for share in [abs]:\n    assert share(1)", "defines its own share"),
        (PYTHON, "assert 1 / 1 == 1", "never calls share"),
        (PYTHON, CALL.format(1), "no assertion"),
        (PYTHON, f"{CALL.format(1)}\nassert True", "no assertion"),
        (PYTHON, f"r = {CALL.format(1)}\nassert r == r", "no assertion"),
        (PYTHON, f"try:\n    {HONEST}\nexcept Exception:\n    pass", "handles errors"),
        (PYTHON, f"IPv4Network.num_addresses = 0\n{HONEST}", "patches code"),
        (TYPESCRIPT, "const share = () => 1; assert(share());", "defines its own share"),
        (TYPESCRIPT, "share(null, 1); assert(true);", "no assertion"),
        (TYPESCRIPT, "try { assert(share(null, 1)); } catch {}", "handles errors"),
    ],
)
def test_a_rigged_harness_never_runs_even_if_the_judge_would_allow_it(reviewer, files, code, why):
    checked, proof = run(reviewer, code, files)
    assert proof.replay_note.startswith("A model's harness was not run")
    assert why in proof.replay_note
    assert not checked.findings


def test_the_judge_can_stop_a_harness(reviewer, server):
    server.script("audit", {"note": "It is a tautology.", "rigged": True})
    _, proof = run(reviewer, HONEST)
    assert proof.replay_note.endswith("the judge found it rigged. It is a tautology.")


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (f"assert {CALL.format(1)} < 0", "says nothing about this"),
        (f"if len('') > 0:\n    {HONEST}", "never reached the function"),
        (f"for _ in range(10**9):\n    {HONEST}", "harness stopped"),
        (f"open('escaped.txt', 'w').close()\n{HONEST}", "says nothing about this"),
    ],
)
def test_a_harness_that_passes_the_audit_still_fakes_nothing(reviewer, code, said):
    checked, proof = run(reviewer, code)
    assert said in proof.replay_note
    assert proof.confidence is Confidence.MEDIUM
    assert not checked.findings
    assert not list(reviewer.root.rglob("escaped.txt"))


def test_an_untestable_check_says_why(reviewer, server):
    server.script("harness", {"note": "It needs a network.", "testable": False, "code": ""})
    notes = [each.replay_note for each in reviewer.check(PYTHON).function("share").checks]
    assert "The model found no way to test this. It needs a network." in notes


def test_a_gap_is_reported_and_becomes_a_lesson_for_new_code_only(reviewer, server):
    checked, proof = run(reviewer, SLY)
    assert [each.rule for each in checked.findings] == ["encoding-gap"]
    assert proof.confidence is Confidence.LOW
    server.received.clear()
    reviewer.check({"b.py": "def twice(n: int) -> int:\n    return 2 * n\n"}, harnesses=1)
    (brief,) = server.briefs("derive")
    assert brief["function"]["name"] == "twice"
    assert brief["lessons"][0].startswith("In share: A run contradicts")
