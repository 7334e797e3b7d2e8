"""Each client gets what it declared, and nothing else."""

import copy

import pytest

from tests.server.client import FULL, RequestError, path_of
from tests.server.samples import DIVISION, PYTHON, TYPESCRIPT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_ranges_count_in_the_agreed_encoding(launch, project, encoding):
    client = launch().initialize([project], FULL | {"general": {"positionEncodings": [encoding]}})
    assert client.encoding == encoding
    texts = {
        "é 1.py": '\ufeffdef größe(n: int): s = "🙂\u2028\x0c"; return 1 / n\n',
        "é 2.ts": "/* \u2028 */\nexport const größe = (n: number) => /* 🙂 */ 1 / n;\n",
    }
    for name, text in texts.items():
        buffer = client.open(project / name, text)
        (finding,) = buffer.wait_for_codes(DIVISION)
        assert buffer.at(finding["range"]) == "1 / n"
        assert list(buffer.lenses()) == ["größe"]
        assert "Witness" in buffer.hover("1 / n")


def test_a_client_that_declares_nothing_gets_the_basics(launch, project):
    client = launch().initialize([project], {"workspace": {"applyEdit": True}})
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked()

    (finding,) = client.diagnostics(buffer.uri)
    assert set(finding) == {"range", "message", "severity", "code", "source"}
    hover = buffer.hover(PYTHON.failing)
    assert "Witness: share(" in hover
    assert "**" not in hover
    assert "command:" not in hover

    commands = buffer.actions(PYTHON.failing)
    assert all(isinstance(each["command"], str) for each in commands)
    assert not [each for each in commands if "test" in each["title"]]
    client.execute("applyFix", *commands[0]["arguments"])
    (applied,) = client.received("workspace/applyEdit")
    buffer.apply(applied["edit"]).save().wait_for_codes()

    text = client.execute("explain", {"uri": buffer.uri, "function": "rate"})
    written = client.wait_for_message("wrote").removeprefix("ProveKit wrote ")
    assert path_of(written).read_text(encoding="utf-8") == text
    unasked = [
        "provekit/status",
        "provekit/showText",
        "workspace/codeLens/refresh",
        "workspace/configuration",
        "client/registerCapability",
        "window/workDoneProgress/create",
        "window/showDocument",
    ]
    assert [method for method in unasked if client.received(method)] == []


def test_the_smt_lib_opens_in_any_client_that_shows_documents(launch, project):
    client = launch().initialize([project], {"window": {"showDocument": {"support": True}}})
    buffer = client.open(project / TYPESCRIPT.name, TYPESCRIPT.text).checked()
    (show,) = [each for each in buffer.actions(TYPESCRIPT.failing) if "SMT" in each["title"]]
    client.execute("showSmt", *show["arguments"])
    file = path_of(client.received("window/showDocument")[0]["uri"])
    assert "(check-sat" in file.read_text(encoding="utf-8")
    client.stop()
    assert not file.parent.exists()


def test_a_resolved_edit_fits_what_was_typed_meanwhile(launch, project):
    capabilities = copy.deepcopy(FULL)
    resolving = {"dataSupport": True, "resolveSupport": {"properties": ["edit"]}}
    capabilities["textDocument"]["codeAction"] |= resolving
    client = launch().initialize([project], capabilities)
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked()
    action = buffer.actions(PYTHON.failing)[0]
    assert "edit" not in action

    buffer.type("total /", "total //")
    with pytest.raises(RequestError, match="has changed"):
        client.request("codeAction/resolve", action)
    buffer.set_text("import os\n\n\n" + PYTHON.text)
    buffer.apply(client.request("codeAction/resolve", action)["edit"]).save().wait_for_codes()


def test_lenses_follow_the_settings(launch, project):
    client = launch()
    client.settings = {"lens": "findings"}
    client.initialize([project])
    client.wait(lambda: client.received("workspace/codeLens/refresh"))
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked()
    assert list(buffer.lenses()) == ["share"]

    client.configure(lens="off")
    assert buffer.lenses() == {}

    client.configure(lens="sometimes")
    client.wait_for_message(
        "provekit.lens must be one of all, notable, findings, off, not 'sometimes'"
    )
    assert buffer.lenses() == {}

    client.configure()
    assert list(buffer.lenses()) == ["share", "rate"]

    buffer.set_text("import os\n\n\ndef outside():\n    return os.getloadavg()\n").save()
    buffer.wait_for_status("outside", freshness="current", notable=False)
    assert buffer.lenses() == {}
    client.configure(lens="all")
    assert list(buffer.lenses()) == ["outside"]


def test_workspace_settings_cannot_name_an_interpreter(launch, project):
    witness = project / "ran"
    interpreter = project / "python"
    interpreter.write_text(f"#!/bin/sh\ntouch {witness}\n")
    interpreter.chmod(0o755)
    client = launch().initialize([project])
    client.configure(interpreter=str(interpreter), trust=True)
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked()
    assert "Run: reproduced" in buffer.hover(PYTHON.failing)
    assert not witness.exists()


def test_values_from_a_later_protocol_are_tolerated(launch, project):
    capabilities = {
        "workspace": {"workspaceEdit": {"resourceOperations": ["create", "copy"]}},
        "textDocument": {
            "hover": {"contentFormat": ["asciidoc", "markdown"]},
            "publishDiagnostics": {"tagSupport": {"valueSet": [1, 9]}},
            "documentSymbol": {"symbolKind": {"valueSet": [1, 99]}},
        },
    }
    client = launch().initialize([project], capabilities)
    buffer = client.open(project / PYTHON.name, PYTHON.text)
    (finding,) = buffer.wait_for_codes("division-by-zero")
    context = {"diagnostics": [finding | {"severity": 7, "tags": [9]}], "triggerKind": 5}
    params = buffer.identifier | {"range": finding["range"], "context": context}
    assert client.request("textDocument/codeAction", params)
