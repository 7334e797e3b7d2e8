import pytest

from provekit_lsp.triage import table
from tests.support.checking import check


@pytest.mark.parametrize("rule", table.ALL, ids=lambda rule: rule.name)
def test_each_rule_applies_to_its_example(rule):
    checks = check(rule.example, replay=True).checks
    assert {each.is_alarm for each in checks if each.triage == rule.name} == {False}
