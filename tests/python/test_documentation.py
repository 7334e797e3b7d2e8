"""The examples in docs/contracts.md are checked as a user's code would be."""

import re
from pathlib import Path

from tests.support.checking import check

PAGE = Path(__file__).parents[2] / "docs" / "contracts.md"


def test_every_example_is_read_and_has_no_finding():
    blocks = re.findall(r"```(python|typescript)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S)
    suffixes = {"python": "py", "typescript": "ts"}
    checked = check({f"e{n}.{suffixes[kind]}": text for n, (kind, text) in enumerate(blocks)})
    assert (checked.findings, checked.notices) == ([], [])
    claims = [
        each for each in checked.checks if each.rule in ("postcondition", "invariant", "assertion")
    ]
    assert len(claims) >= 6
    assert [each.message for each in claims if each.verdict != "proven"] == []
