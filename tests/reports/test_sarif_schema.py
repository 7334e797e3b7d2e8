import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator, validators

from tests.support.commands import GUARDED, UNGUARDED, Folder

pytestmark = pytest.mark.reports

ROOT = Path(__file__).parents[2]

EVERY_SHAPE = {
    "größe 1.py": GUARDED,
    "ignored.py": UNGUARDED.rstrip() + "  # provekit: ignore[division-by-zero] never empty\n",
    "unused.py": "x = 1  # provekit: ignore[missing-key] long gone\n",
    "syntax.py": "def f():\n    x = = 1\n",
    "binary.py": b"\0\xff\xfe\x00",
    "helper.py": """
        import vendor

        def _ratio(a: int, b: int) -> float:
            return a / b

        def percent(a: int, b: int) -> float:
            return 100 * _ratio(a, b)

        def _opaque() -> float:
            return 1 / vendor.scale()
    """,
}


def test_every_shape_of_result_is_valid_sarif(tmp_path):
    schema = json.loads((ROOT / ".tools/sarif-schema.json").read_text(encoding="utf-8"))
    validator = validators.validator_for(schema, default=Draft7Validator)(schema)
    examples = {file.name: file.read_bytes() for file in (ROOT / "examples").glob("*/*.*")}
    project = Folder(tmp_path).write({"provekit.toml": "", "old.py": UNGUARDED})
    project.provekit("baseline")
    project.write(EVERY_SHAPE | examples)

    log = json.loads(project.provekit("check", "--all", "--format", "sarif", status=1).stdout)
    validator.validate(log)

    (run,) = log["runs"]
    results = run["results"]
    assert {each["kind"] for each in results} == {"fail", "pass", "review", "open"}
    assert {s["kind"] for r in results for s in r["suppressions"]} == {
        "inSource",
        "external",
    }
    assert any("relatedLocations" in each and "codeFlows" in each for each in results)
    assert len(run["invocations"][0]["toolExecutionNotifications"]) >= 3
    rules = run["tool"]["driver"]["rules"]
    assert all(rules[each["ruleIndex"]]["id"] == each["ruleId"] for each in results)
    assert len({each["partialFingerprints"]["provekit/v1"] for each in results}) == len(results)

    results[0]["level"] = "information"
    assert not validator.is_valid(log)
