"""A model's repairs pass the same trials as ours, or are not offered."""

import pytest

from provekit_lsp.languages.editing import FixKind
from tests.support.model_server import Status

DAYS = """
    NAMES = ["Mon", "Tue", "Wed"]


    def tomorrow(day: int) -> str:
        assert 0 <= day <= 2
        return NAMES[day + 1]
"""
OLD = "NAMES[day + 1]"
RIGHT = "NAMES[(day + 1) % 3]"


def offers(reviewer, source=DAYS):
    checked = reviewer.without_model({"a.py": source})
    return reviewer.analysis.fixes(checked.reports[0], checked.findings[0]).result(timeout=120)


def proposing(*replacements):
    return {"repairs": [{"old": old, "new": new} for old, new in replacements]}


def test_the_first_proposal_that_passes_is_preferred(reviewer):
    reviewer.server.script("mend", proposing((OLD, "NAMES[day]"), (OLD, RIGHT)))
    first, *others = offers(reviewer)
    assert first.preferred
    assert first.title.startswith(f"From the model: change {OLD} to {RIGHT} (verified")
    assert FixKind.RAISE in [each.kind for each in others]
    (brief,) = reviewer.server.briefs("mend")
    assert brief["check"]["witness"] == "tomorrow(2)"


@pytest.mark.parametrize(
    "reply",
    [
        proposing((OLD, OLD + "  # provekit: ignore[index-out-of-range] fine"), (OLD, "NAMES[")),
        proposing(("day <= 2", "day <= 1"), ('"Wed"]', '"Wed", "Thu"]'), ("day", "0")),
        Status(401),
    ],
    ids=["silences or breaks", "refuses or strays", "fails"],
)
def test_our_own_repairs_stand_when_the_model_is_no_help(reviewer, reply):
    reviewer.server.script("mend", reply)
    kinds = [each.kind for each in offers(reviewer)]
    assert reviewer.server.briefs("mend")
    assert FixKind.RAISE in kinds
    assert FixKind.PROPOSED not in kinds


def test_the_model_is_not_asked_once_a_repair_mends(reviewer):
    assert offers(reviewer, "def f(xs: list[int]):\n    return xs[len(xs)]")[0].kind is FixKind.MEND
    assert not reviewer.server.received
