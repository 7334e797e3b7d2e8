"""Each code block in `cases/*.md` is a test of the solver alone, with no runs.

Those in `cases/applications/` are run too, against the real frameworks.

A comment states what is reported on its line:

    # error: [rule] witness      a finding, with that witness, or that part of its message
    # proven: [rule]             there are such checks, and all are proven
    # requires: [rule] text      one is proven under this condition
    # unproven: [rule]           one is not proven, and none is a finding
    # ensures: text              on a function's first line: part of its derived contract

Any finding without a comment fails the test. A first line `# file: name` names the file, and
the blocks under one heading form one project.
"""

import re
from pathlib import Path

import pytest

from tests.support.checking import check

_SUFFIXES = {"python": "py", "ts": "ts", "js": "js", "tsx": "tsx"}
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_EXPECTATION = re.compile(
    r"(?:#|//) (error|proven|requires|unproven|ensures): (?:\[(.+?)\])? ?(.*)"
)


def _cases():
    for page in sorted(Path(__file__).with_name("cases").rglob("*.md")):
        for section in re.split(r"^## ", page.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            files = {}
            for language, source in _BLOCK.findall(section):
                named = re.match(r"(?:#|//) file: (\S+)", source)
                files[named[1] if named else f"case{len(files)}.{_SUFFIXES[language]}"] = source
            replay = page.parent.name == "applications"
            yield pytest.param(files, replay, id=f"{page.stem}: {section.splitlines()[0]}")


def _meets(kind, text, checks):
    if kind == "error":
        shown = (it for it in checks if it.is_shown)
        return any(text == it.witness_text or text in it.message for it in shown)
    if kind == "proven":
        return bool(checks) and all(it.verdict == "proven" and not it.is_shown for it in checks)
    if kind == "requires":
        return any(it.verdict == "requires" and text in ("", it.requires) for it in checks)
    return any(it.verdict != "proven" for it in checks)


@pytest.mark.parametrize(("files", "replay"), list(_cases()))
def test_case(files, replay):
    faults, expectations = [], 0
    for report in check(files, replay=replay).reports:
        for number, line in enumerate(report.text.decode().splitlines()):
            here = [it for it in report.checks() if it.location.start.line == number]
            kind, rule, text = (
                found.groups() if (found := _EXPECTATION.search(line)) else ("", "", "")
            )
            expectations += bool(kind)
            seen = [
                (it.rule, str(it.verdict), it.witness_text or it.requires or it.reason)
                for it in here
            ]
            if kind == "ensures":
                at_line = (it for it in report.functions if it.name_location.start.line == number)
                seen = [each for function in at_line for each in function.contract.ensures]
                met = text in seen
            else:
                met = not kind or _meets(kind, text, [it for it in here if it.rule == rule])
            if not met or any(it.is_shown and (kind, it.rule) != ("error", rule) for it in here):
                faults.append(f"{line.strip()}\n    got {seen}")
    assert expectations
    assert not faults, "\n".join(faults)
