from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.results.reports import Confidence, Replay, Severity
from provekit_lsp.results.wording import explain_check, lens_line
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
