"""Folders, files on disk, settings files and the baseline."""

import shutil
import subprocess
import sys

from tests.server.client import write
from tests.server.samples import BROKEN_HELPER, CALLER, DIVISION, HELPER, PYTHON, TYPESCRIPT

CREATED, DELETED = 1, 3


def test_a_change_on_disk_reaches_the_open_files_that_use_it(client, project):
    helper = write(project / "helper.py", HELPER)
    caller = client.open(project / "caller.py", CALLER)
    caller.wait_for_status("part", verdict="proven")

    client.tell_changed(write(helper, BROKEN_HELPER))
    caller.wait_for_status("part", verdict="violated")

    helper.unlink()
    client.tell_changed(helper, kind=DELETED)
    caller.wait_for_status("part", verdict="unknown")

    client.tell_changed(write(helper, HELPER), kind=CREATED)
    caller.wait_for_status("part", verdict="proven")


def test_the_server_asks_to_hear_of_sources_and_settings(client):
    (request,) = client.wait(lambda: client.received("client/registerCapability"))
    watchers = request["registrations"][0]["registerOptions"]["watchers"]
    patterns = " ".join(watcher["globPattern"] for watcher in watchers)
    assert all(part in patterns for part in ("py,", "tsx", "provekit.toml", ".provekit/"))


def test_broken_project_settings_are_named_once_and_can_be_mended(client, project):
    settings = write(project / "provekit.toml", "exclude = [")
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked().checked()
    said = [each for each in client.received("window/showMessage") if str(settings) in str(each)]
    assert len(said) == 1

    client.tell_changed(write(settings, ""))
    buffer.wait_for_codes(DIVISION)


def test_broken_user_settings_stop_checks_until_they_are_mended(launch, project):
    config = write(project / "config.toml", "replay = 'no'")
    client = launch(PROVEKIT_CONFIG=str(config)).initialize([project])
    buffer = client.open(project / PYTHON.name, PYTHON.text)
    assert str(config) in client.wait_for_message("replay")
    buffer.wait_for_codes()

    write(config, "replay = false")
    buffer.save().wait_for_codes(DIVISION)
    assert "Run: not run" in buffer.hover(PYTHON.failing)


def test_an_excluded_file_is_skipped_visibly_until_asked_for(client, project):
    write(project / "provekit.toml", 'exclude = ["vendor"]')
    buffer = client.open(project / "vendor" / PYTHON.name, PYTHON.text)
    (status,) = client.wait(lambda: client.received("provekit/status", buffer.uri))
    assert "excluded" in status["skipped"]
    assert buffer.checked().wait_for_codes(DIVISION)


def test_only_findings_outside_the_baseline_alarm(client, project, environment):
    buffer = client.open(project / PYTHON.name, PYTHON.text)
    buffer.wait_for_codes(DIVISION)
    command = [sys.executable, "-c", "from provekit_lsp.cli.main import main; main()", "baseline"]
    subprocess.run(command, cwd=project, env=environment, check=True, capture_output=True)
    baseline = project / ".provekit" / "baseline.jsonl"
    client.tell_changed(baseline, kind=CREATED)
    buffer.wait_for_codes()
    assert "Silenced: the baseline" in buffer.hover(PYTHON.failing)

    (new,) = buffer.type("<= 0", "< 0").save().wait_for_codes(DIVISION)
    assert buffer.at(new["range"]) == PYTHON.proven

    client.tell_changed(write(baseline, "<<<<<<< ours\n"))
    buffer.wait_for_codes(DIVISION, DIVISION)
    client.wait_for_message("merge conflict")


def test_a_checked_workspace_stays_up_to_date(launch, project):
    first = write(project / "a" / PYTHON.name, PYTHON.text)
    second = write(project / "b" / TYPESCRIPT.name, TYPESCRIPT.text)
    client = launch().initialize([project])
    assert client.execute("checkWorkspace") == "ProveKit: 2 findings in 2 files."

    buffer = client.open(first).set_text(PYTHON.fixed).checked()
    buffer.wait_for_codes()
    buffer.close()
    client.wait_for_codes(first.as_uri(), DIVISION)

    moved = first.rename(first.with_name("moved.py"))
    renames = [{"oldUri": first.as_uri(), "newUri": moved.as_uri()}]
    client.notify("workspace/didRenameFiles", {"files": renames})
    client.wait_for_codes(first.as_uri())
    client.wait_for_codes(moved.as_uri(), DIVISION)

    client.tell_changed(write(moved, PYTHON.fixed))
    client.wait_for_codes(moved.as_uri())

    shutil.rmtree(second.parent)
    client.notify("workspace/didDeleteFiles", {"files": [{"uri": second.parent.as_uri()}]})
    client.wait_for_codes(second.as_uri())


def test_folders_have_their_own_files_and_come_and_go(launch, tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    for folder, helper in ((one, BROKEN_HELPER), (two, HELPER)):
        write(folder / "helper.py", helper)
        write(folder / "caller.py", CALLER)
    third = write(tmp_path / "three" / PYTHON.name, PYTHON.text)
    client = launch().initialize([one, two])
    assert client.execute("checkWorkspace") == "ProveKit: 1 finding in 4 files."
    assert client.wait_for_codes((one / "caller.py").as_uri(), DIVISION)

    added, removed = ({"uri": each.as_uri(), "name": each.name} for each in (third.parent, one))
    event = {"added": [added], "removed": [removed]}
    client.notify("workspace/didChangeWorkspaceFolders", {"event": event})
    client.wait_for_codes((one / "caller.py").as_uri())
    client.wait_for_codes(third.as_uri(), DIVISION)


def test_a_check_of_the_workspace_can_be_cancelled(launch, project):
    for number in range(300):
        write(project / f"m{number}.py", PYTHON.text.replace("total /", f"{number} /"))
    client = launch().initialize([project])
    request = client.send_request(
        "workspace/executeCommand", {"command": "provekit.checkWorkspace"}
    )
    token = client.wait(lambda: client.received("$/progress"))[0]["token"]
    client.notify("window/workDoneProgress/cancel", {"token": token})
    assert "cancelled" in client.result(request)
    assert client.received("$/progress")[-1] == {"token": token, "value": {"kind": "end"}}


def test_results_return_after_the_cache_is_cleared(launch, project, tmp_path):
    client = launch(PROVEKIT_CACHE_DIR=str(tmp_path / "cache")).initialize([project])
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked()
    before = client.received("textDocument/publishDiagnostics")
    assert "cleared" in client.execute("clearCache")
    client.wait(lambda: len(client.received("textDocument/publishDiagnostics")) > len(before))
    assert client.diagnostics(buffer.checked().uri) == before[-1]["diagnostics"]
