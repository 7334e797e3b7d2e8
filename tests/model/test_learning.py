"""Principles that a model proposes are kept only if they validate."""

import json
import re

import pytest

from provekit_lsp.features.review.learning import learn
from provekit_lsp.llm.prompts import instructions
from provekit_lsp.llm.settings import Role
from provekit_lsp.rules.principles.registry import load_registry, retire

BUG = {"a.py": "def mean(xs: list[int]) -> float:\n    return sum(xs) / len(xs)\n"}
DRAFT = json.loads(re.search(r"```json\n(.*)\n", instructions(Role.PRINCIPLE))[1])


def proposals(reviewer, draft):
    reviewer.server.script("principle", draft)
    reports = reviewer.without_model(BUG).reports
    return list(learn(reviewer.analysis, reviewer.analysis.model().client, reports))


def test_a_valid_proposal_is_stored_and_then_fires(reviewer, server):
    (proposal,) = proposals(reviewer, DRAFT)
    assert proposal.file == reviewer.root / ".provekit/principles/negative-repeat.toml"
    assert server.briefs("principle")[0]["tree"].startswith("(binary_operator")
    checked = reviewer.without_model({"b.py": "def rule(n: int) -> str:\n    return '-' * n\n"})
    assert "negative-repeat" in [each.rule for each in checked.findings]


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ({"general": False}, "nothing general"),
        ({"id": "../../escape"}, "id must be"),
        ({"id": "division-by-zero"}, "built-in rule"),
        ({"id": "empty-catch"}, "taken or retired"),
        ({"id": "old-idea"}, "taken or retired"),
        ({"query": "(nonsense) @at"}, "a query is wrong"),
        ({"claim": "True"}, "does not fire on `before`"),
        ({"claim": "False"}, "fires on `after`"),
    ],
)
def test_any_other_is_refused(reviewer, change, refusal):
    retire(reviewer.root, "old-idea", 20, 20)
    (proposal,) = proposals(reviewer, DRAFT | change)
    assert refusal in proposal.refusal
    assert not load_registry(reviewer.root).own
