"""The Falsify lens, and the diagnostic that a kill leaves."""

import subprocess

import pytest

from tests.server.client import RequestError, write
from tests.server.samples import DIVISION, PYTHON

SLOW = "def count(n: int) -> int:\n    return sum(i % 7 for i in range(10**6)) + hash(str(n))\n"


def commit(project):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"]):
        subprocess.run(["git", *identity, *arguments], cwd=project, check=True, capture_output=True)


def test_a_kill_is_underlined_until_the_function_changes(client, project, sample):
    buffer = client.open(project / sample.name, sample.text).checked()
    lens = buffer.lenses("provekit.falsify")["share"]
    assert client.execute("falsify", *lens["arguments"]).startswith(
        "ProveKit found a failing input: share("
    )

    _, kill = buffer.wait_for_codes(DIVISION, "falsified")
    assert buffer.at(kill["range"]) == "share"
    buffer.set_text(f"{sample.comment} moved\n\n\n{sample.text}").save().checked()
    buffer.wait_for_codes(DIVISION, "falsified")
    buffer.set_text(sample.fixed).save().wait_for_codes()


def test_an_unsaved_refactoring_is_compared_with_a_git_ref(client, project):
    file = write(project / PYTHON.name, PYTHON.fixed)
    commit(project)
    buffer = client.open(file).checked().type("<= 0", "<= 1")
    client.execute("falsify", {"uri": buffer.uri, "function": "rate", "against": "HEAD"})

    (kill,) = buffer.wait_for_codes("falsified")
    assert "HEAD" in kill["message"]
    assert buffer.lenses()["rate"]["title"].startswith("✗ falsified")
    fixes = [it for it in buffer.actions("rate", ["quickfix"]) if "edit" in it]
    (action,) = [it for it in fixes if "Pin" not in it["title"]]
    assert "rate(" in action["edit"]["documentChanges"][-1]["edits"][0]["newText"]

    client.execute("falsify", {"uri": buffer.uri, "function": "rate", "against": "no-such-ref"})
    client.wait_for_message("no-such-ref")


def test_a_mark_can_be_dismissed(client, project):
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked()
    client.execute("falsify", {"uri": buffer.uri, "function": "share"})
    buffer.wait_for_codes(DIVISION, "falsified")
    assert "command:provekit.dismiss" in buffer.hover("share")
    assert list(buffer.lenses("provekit.dismiss")) == ["share"]

    client.execute("dismiss", *buffer.actions("share", ["quickfix"])[-1]["command"]["arguments"])
    buffer.wait_for_codes(DIVISION)
    client.execute("dismiss", {"uri": buffer.uri, "position": buffer.position("share")})
    client.wait_for_message("no mark in this file")


def test_a_commit_clears_the_mark_even_in_a_linked_work_tree(client, project, tmp_path_factory):
    write(project / PYTHON.name, PYTHON.fixed)
    commit(project)
    linked = tmp_path_factory.mktemp("linked")
    subprocess.run(["git", "worktree", "add", "--detach", linked], cwd=project, check=True)
    buffer = client.open(linked / PYTHON.name).checked().type("<= 0", "<= 1").save()
    client.execute("falsify", {"uri": buffer.uri, "function": "rate", "against": "HEAD"})
    buffer.wait_for_codes("falsified")
    commit(linked)
    assert buffer.wait_for_codes() == []


@pytest.mark.parametrize("way", ["progress", "lens", "request"])
def test_a_hunt_can_be_cancelled(client, project, way):
    buffer = client.open(project / "count.py", SLOW).checked()
    seen = len(client.received("$/progress"))
    arguments = [{"uri": buffer.uri, "function": "count"}]
    params = {"command": "provekit.falsify", "arguments": arguments}
    request = client.send_request("workspace/executeCommand", params)
    token = client.wait(lambda: client.received("$/progress")[seen:])[0]["token"]

    if way == "progress":
        client.notify("window/workDoneProgress/cancel", {"token": token})
        assert "cancelled" in client.result(request)
    elif way == "lens":
        client.execute("cancel", *buffer.lenses("provekit.cancel")["count"]["arguments"])
        assert "cancelled" in client.result(request)
        assert buffer.lenses("provekit.cancel") == {}
    else:
        client.notify("$/cancelRequest", {"id": request})
        with pytest.raises(RequestError, match="cancel"):
            client.result(request)
    client.wait(lambda: {"token": token, "value": {"kind": "end"}} in client.received("$/progress"))
    assert not [each for each in client.received("window/showMessage") if "count" in str(each)]
