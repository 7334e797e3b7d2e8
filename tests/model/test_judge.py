import subprocess

import pytest

from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.reports import Confidence, Replay, Severity
from provekit_lsp.results.wording import explain_check, lens_line
from tests.support.checking import write_files
from tests.support.model_server import claims, opinion

MEAN = {"a.py": "def mean(xs: list[int]) -> float:\n    return sum(xs) / len(xs)\n"}
HALF = {"a.py": "def half(n: int) -> float:\n    return 1 / n if n else 0.0\n"}


def test_a_judge_that_calls_a_reproduced_bug_fine_changes_nothing_but_the_note(reviewer, server):
    server.script("judge", opinion("This is fine.", agrees=False, justified=False))
    checked = reviewer.check(MEAN)
    (bug,) = checked.findings
    assert (bug.verdict, bug.severity) == (Verdict.VIOLATED, Severity.WARNING)
    assert (bug.replay, bug.confidence) == (Replay.REPRODUCED, Confidence.HIGH)
    assert "Judge: This is fine." in explain_check(bug).plain()
    assert "This is fine." in lens_line(checked.function("mean"))


def test_a_doubt_lowers_a_proofs_confidence_and_not_its_verdict(reviewer, server):
    server.script("judge", opinion("One run looks odd.", agrees=False))
    (proof,) = [each for each in reviewer.check(HALF).checks if each.judge_note]
    assert (proof.verdict, proof.confidence) == (Verdict.PROVEN, Confidence.LOW)


def test_the_judge_sees_boundary_runs(reviewer, server):
    reviewer.check(HALF)
    (brief,) = server.briefs("judge")
    assert "half(0) returned 0.0" in brief["sample_runs"]


def test_a_claim_that_its_reason_does_not_justify_has_low_confidence(reviewer, server):
    server.script("derive", claims("__return__ > 0"))
    server.script("judge", opinion("The reason allows zero.", justified=False))
    levels = {each.rule: each.confidence for each in reviewer.check(HALF).checks}
    assert levels["division-by-zero"] is Confidence.HIGH
    assert levels["suggested-claim"] is Confidence.LOW


def test_a_long_note_is_cut_at_a_word(reviewer, server):
    server.script("judge", opinion("verbose " * 100))
    (bug,) = reviewer.check(MEAN).findings
    assert bug.judge_note.endswith("verbose verbose…")
    assert len(bug.judge_note) <= 160


@pytest.mark.parametrize(
    "note",
    [
        "The comment allows zero, so the claim asks more than the author did.",
        "The docstring rules out an empty list.",
        "Nothing stops `weights` from being empty.",
    ],
)
def test_a_note_that_cites_what_the_function_lacks_is_dropped(reviewer, server, note):
    server.script("judge", opinion(note, agrees=False))
    assert [each.judge_note for each in reviewer.check(MEAN).findings] == [""]


def test_the_judge_says_whether_a_change_was_intended(reviewer, server):
    source = 'def fee(n: int) -> int:\n    """Twice the amount."""\n    return n * {}\n'
    write_files(reviewer.root, {"a.py": source.format(2)})
    for command in (["init"], ["add", "."], ["commit", "-m", "a"]):
        who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *who, *command], cwd=reviewer.root, check=True, capture_output=True)
    server.script("intent", {"matches": False, "note": "The docstring asks for twice the amount."})
    (report,) = reviewer.check({"a.py": source.format(3)}).reports
    (change,) = reviewer.analysis.behaviours(report).result(timeout=60)
    assert "against its stated intent: The docstring asks for twice" in change.words()
