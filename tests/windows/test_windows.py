"""ProveKit on Windows. `make test-windows` runs these under Wine."""

import json
import subprocess
import sys
import threading
from itertools import takewhile

import pytest
from deno import find_deno_bin

from tests.support.checking import write_files

pytestmark = pytest.mark.windows

FILES = {
    "provekit.toml": "",
    "größe.py": "def größe(n: int):\r\n    return 1 // n\r\n".encode(),
    "sum.ts": "export const sum = (xs: number[]) => xs.reduce((a, b) => a + b);",
}


@pytest.mark.parametrize(("path", "witness"), [("größe.py", "größe(0)"), ("sum.ts", "sum([])")])
def test_a_witness_is_reproduced_and_piped_output_is_utf8(tmp_path, path, witness):
    if path.endswith(".ts") and subprocess.run([find_deno_bin(), "eval", "1"]).returncode:
        pytest.skip("V8 does not start under Wine 8")
    command = [sys.executable, "-m", "provekit_lsp", "check", path]
    done = subprocess.run(command, cwd=write_files(tmp_path, FILES), capture_output=True)
    shown = done.stdout.decode("utf-8")
    assert done.returncode == 1, done.stderr
    assert witness in shown and "Reproduced." in shown, shown


def test_an_editor_gets_a_reproduced_finding(tmp_path):
    file = write_files(tmp_path, FILES) / "größe.py"
    command = [sys.executable, "-m", "provekit_lsp.server", "--stdio"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        limit = threading.Timer(240, server.kill)
        limit.daemon = True
        limit.start()

        def send(**message):
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            server.stdin.flush()

        def receive():
            headers = b"".join(takewhile(bytes.strip, server.stdout))
            return json.loads(server.stdout.read(int(headers.split()[1])))

        send(id=1, method="initialize", params={"rootUri": tmp_path.as_uri(), "capabilities": {}})
        assert "capabilities" in receive()["result"]
        send(method="initialized", params={})
        text = file.read_bytes().decode()
        document = {"uri": file.as_uri(), "languageId": "python", "version": 1, "text": text}
        send(method="textDocument/didOpen", params={"textDocument": document})
        shown = []
        while not any("Reproduced." in each["message"] for each in shown):
            shown = receive().get("params", {}).get("diagnostics", [])
        assert shown[0]["range"]["start"] == {"line": 1, "character": 11}
        send(id=2, method="shutdown")
        send(method="exit")
        assert server.wait(60) == 0
