"""Use an installed ProveKit as a user would: `python try_installed.py EXAMPLES`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import provekit_lsp
from provekit_lsp.llm.prompts import instructions
from provekit_lsp.llm.settings import Role

SCRIPTS = Path(sys.executable).parent


def main(examples):
    assert Path(provekit_lsp.__file__).is_relative_to(sys.prefix), "this is not an installed copy"
    assert all(instructions(role) for role in Role)

    report = json.loads(provekit("check", "--format", "json", examples, status=1))
    reproduced = [each for each in report["results"] if each["replay"] == "reproduced"]
    assert {Path(each["path"]).suffix for each in reproduced} == {".py", ".ts"}, report
    assert report["summary"]["verdicts"]["proven"] and not report["notices"], report

    assert "ZeroDivisionError" in provekit("rules", "division-by-zero")
    assert "empty-catch" in provekit("principles")
    provekit("report", "--html", "report.html", examples)
    provekit("doctor")
    for command in ([SCRIPTS / "provekit-lsp", "--stdio"], [SCRIPTS / "provekit", "lsp"]):
        assert "codeLensProvider" in capabilities(command)


def provekit(*arguments, status=0):
    done = subprocess.run([SCRIPTS / "provekit", *arguments], capture_output=True, text=True)
    assert done.returncode == status, (arguments, done.returncode, done.stdout, done.stderr)
    return done.stdout


def capabilities(command):
    params = {"processId": None, "rootUri": None, "capabilities": {}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        server.stdin.flush()
        length = int(server.stdout.readline().partition(b":")[2])
        while server.stdout.readline().strip():
            pass
        return json.loads(server.stdout.read(length))["result"]["capabilities"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["PROVEKIT_CACHE_DIR"] = cache
        main(sys.argv[1])
