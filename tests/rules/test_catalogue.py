from pathlib import Path

import pytest

from provekit_lsp.ir.proofs import Rule
from provekit_lsp.rules.catalogue import entries, entry, find
from provekit_lsp.rules.manual import manual_page
from tests.support.checking import check

FILES = {"python": "example.py", "typescript": "example.ts"}

every_example = pytest.mark.parametrize(
    ("rule", "example"),
    [
        pytest.param(each.rule, example, id=f"{each.rule}-{example.language}")
        for each in entries()
        for example in each.examples
    ],
)


@every_example
def test_the_failing_example_is_reported_by_its_rule_alone(rule, example):
    findings = check({FILES[example.language]: example.failing}, replay=True).findings
    assert {finding.rule for finding in findings} == {rule}


@every_example
def test_the_fixed_example_is_silent(rule, example):
    checked = check({FILES[example.language]: example.fixed}, replay=True)
    assert [finding.message for finding in checked.findings] == []
    assert checked.notices == []


def test_every_rule_that_code_can_break_has_an_example():
    without = [each.rule for each in entries() if not each.examples]
    assert without == [Rule.UNCHECKED, Rule.ENCODING_GAP]


def test_a_principle_has_no_entry():
    assert find("missing-key") is entry(Rule.MISSING_KEY)
    assert find("empty-catch") is None


def test_the_manual_is_current():
    manual = Path(__file__).parents[2] / "docs" / "rules.md"
    assert manual.read_text(encoding="utf-8") == manual_page(), "run `make docs`"
