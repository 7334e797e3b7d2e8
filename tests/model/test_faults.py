"""A model that fails gives one message and changes no verdict."""

import pytest

from tests.support.model_server import Hang, Status, Truncated

PROJECT = {
    "a.py": """
        def mean(xs: list[int]) -> float:
            return sum(xs) / len(xs)

        def half(n: int) -> float:
            return 1 / n if n else 0.0
    """,
    "b.ts": "export const first = (xs: string[]) => xs[0].length;\n",
}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Status(401), "refused the key"),
        (Status(429), "rate limit"),
        (Status(500), "failed (500)"),
        (Hang(), "did not answer"),
        ("", "empty reply"),
        (Truncated('{"claims": ['), "cut off"),
        ({"verdict": "proven"}, "malformed reply"),
    ],
)
def test_a_fault_changes_nothing(reviewer, server, answer, message):
    alone = reviewer.without_model(PROJECT).checks
    server.script_every_role(answer)
    timeout = 0.5 if isinstance(answer, Hang) else 60
    assert reviewer.check(PROJECT, timeout=timeout).checks == alone
    (notice,) = reviewer.notices
    assert message in notice.message


def test_a_spent_budget_is_one_message(reviewer, server):
    alone = reviewer.without_model(PROJECT).checks
    assert reviewer.check(PROJECT, max_calls=2).checks == alone
    (notice,) = reviewer.notices
    assert "model.max-calls is 2" in notice.message
    assert len(server.received) == reviewer.analysis.model_usage().calls == 2
