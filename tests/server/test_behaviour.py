"""The comparison with HEAD that follows a save."""

import pytest

from tests.server.client import write
from tests.server.test_falsify import commit

FEE = "def fee(cents: int) -> int:\n    return 490 if cents >= 2000 else 890\n"
CHANGED = "changed since HEAD: fee(2000) was 490, now 890"


def summary(client, buffer):
    statuses = client.received("provekit/status", buffer.uri)
    return ["", *(each["summary"] for status in statuses for each in status["functions"])][-1]


@pytest.fixture
def edited(client, project):
    file = write(project / "fees.py", FEE)
    commit(project)
    buffer = client.open(file).checked().type(">=", ">").save()
    client.wait(lambda: CHANGED in summary(client, buffer))
    return buffer


def test_a_change_informs_and_either_result_can_be_pinned(client, edited):
    assert CHANGED in edited.lenses()["fee"]["title"]
    assert client.diagnostics(edited.uri) == []
    old, new = (it["edit"]["documentChanges"][-1] for it in edited.actions("fee", ["quickfix"]))
    assert "result == 490" in old["edits"][0]["newText"]
    assert "result == 890" in new["edits"][0]["newText"]

    edited.type("cents > 2000", "2000 <= cents").save()
    client.wait(lambda: "same as HEAD (proven)" in summary(client, edited))


def test_it_follows_head(client, project, edited):
    commit(project)
    client.wait(lambda: "HEAD" not in summary(client, edited))


def test_it_can_be_turned_off(client, edited):
    client.configure(compareWithHead=False)
    client.wait(lambda: "HEAD" not in summary(client, edited))
