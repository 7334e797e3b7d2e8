"""The rules of the protocol at its start and end, and the end of every process."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.server.client import PATIENCE, RequestError
from tests.server.samples import PYTHON

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

HOVER = {"textDocument": {"uri": "file:///a.py"}, "position": {"line": 0, "character": 0}}


def error_code(client, method, params):
    with pytest.raises(RequestError) as refusal:
        client.request(method, params)
    return refusal.value.code


def test_requests_out_of_turn_are_refused_and_exit_is_clean(launch):
    client = launch()
    assert error_code(client, "textDocument/hover", HOVER) == -32002
    client.initialize([])
    assert client.request("textDocument/hover", HOVER) is None
    assert client.request("shutdown") is None
    assert error_code(client, "textDocument/hover", HOVER) == -32600
    client.notify("exit")
    assert client.process.wait(PATIENCE) == 0


def test_exit_without_shutdown_is_a_failure(launch):
    client = launch().initialize([])
    client.notify("exit")
    assert client.process.wait(PATIENCE) == 1


@pytest.mark.parametrize(
    "arguments", [[], ["a.py"], [{"uri": 1}], [{"uri": "file:///a.py", "position": {"line": -1}}]]
)
def test_a_malformed_argument_is_refused(client, arguments):
    params = {"command": "provekit.explain", "arguments": arguments}
    assert error_code(client, "workspace/executeCommand", params) == -32602


def test_a_malformed_request_is_answered(launch):
    client = launch().initialize([])
    assert error_code(client, "textDocument/hover", {"position": "here"}) == -32602
    assert error_code(client, "textDocument/formatted", {}) == -32601


def test_the_reply_to_initialize_loads_no_analysis():
    code = (
        "import sys; from provekit_lsp.server.features import create_server; create_server();"
        "print([name for name in sys.modules if name.startswith('provekit_lsp.engine')])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@needs_proc
@pytest.mark.parametrize("way", ["input ends", "editor dies", "terminated", "killed"])
def test_no_process_outlives_the_server(launch, project, way):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor:
        client = launch().initialize([project], editor=editor.pid)
        client.open(project / PYTHON.name, PYTHON.text).checked()
        slow = "".join(f"def f{n}(x: int):\n    return {n} / (x - {n})\n" for n in range(2000))
        busy = client.open(project / "busy.py", slow)
        client.wait(lambda: client.received("provekit/status", busy.uri))
        family = descendants(client.process.pid)
        assert family

        if way == "input ends":
            client.stop()
        elif way == "editor dies":
            editor.kill()
            editor.wait()
        else:
            client.process.send_signal(signal.SIGKILL if way == "killed" else signal.SIGTERM)
        client.process.wait(PATIENCE)
        editor.kill()

    deadline = time.monotonic() + PATIENCE
    while (alive := family & parents().keys()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not alive


def descendants(ancestor):
    table, found = parents(), {ancestor}
    while more := {child for child, parent in table.items() if parent in found} - found:
        found |= more
    return found - {ancestor}


def parents():
    """The parent of each living process."""
    table = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if state != "Z":
            table[int(stat.parent.name)] = int(parent)
    return table
