"""A small editor: it starts the real server and speaks plain JSON to it over stdio."""

import itertools
import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import unquote, urlparse

PATIENCE = 90
"""Seconds. Only a failing test waits this long, so it can be generous to a loaded machine."""

SERVER = [sys.executable, "-m", "provekit_lsp.server", "--stdio"]

FULL = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "publishDiagnostics": {
            "relatedInformation": True,
            "codeDescriptionSupport": True,
            "tagSupport": {"valueSet": [1, 2]},
        },
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}},
            "isPreferredSupport": True,
        },
    },
    "workspace": {
        "applyEdit": True,
        "configuration": True,
        "workspaceFolders": True,
        "codeLens": {"refreshSupport": True},
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "fileOperations": {"didRename": True, "didDelete": True},
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create"]},
    },
    "window": {"workDoneProgress": True},
    "experimental": {"provekit": {"status": True, "showText": True, "commandLinks": True}},
}


class RequestError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Client:
    def __init__(self, environment=None):
        self.process = subprocess.Popen(
            SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self.settings = None
        self.encoding = "utf-16"
        self._messages = []
        self._arrival = threading.Condition()
        self._writing = threading.Lock()
        self._ids = itertools.count(1)
        threading.Thread(target=self._read, daemon=True).start()

    def initialize(self, folders, capabilities=FULL, options=None, editor=None):
        params = {
            "processId": editor or os.getpid(),
            "rootUri": folders[0].as_uri() if folders else None,
            "workspaceFolders": [{"uri": each.as_uri(), "name": each.name} for each in folders],
            "capabilities": capabilities,
            "initializationOptions": {"jobs": 1, "trust": True, **(options or {})},
        }
        self.capabilities = self.request("initialize", params)["capabilities"]
        self.encoding = self.capabilities["positionEncoding"]
        self.notify("initialized", {})
        return self

    def stop(self):
        with self._writing:
            self.process.stdin.close()
        self.process.wait(PATIENCE)

    def open(self, file, text=None):
        """Open a file, after writing `text` to it if that is given."""
        if text is not None:
            write(file, text)
        language = "python" if file.suffix == ".py" else "typescript"
        return Buffer(self, file.as_uri(), language, file.read_bytes().decode())

    def request(self, method, params=None):
        return self.result(self.send_request(method, params))

    def send_request(self, method, params=None):
        number = next(self._ids)
        self._send(
            {"id": number, "method": method} | ({} if params is None else {"params": params})
        )
        return number

    def result(self, number):
        def replies():
            return [m for m in self._messages if m.get("id") == number and "method" not in m]

        (reply,) = self.wait(replies)
        if "error" in reply:
            raise RequestError(reply["error"])
        return reply["result"]

    def notify(self, method, params=None):
        self._send({"method": method} | ({} if params is None else {"params": params}))

    def execute(self, command, *arguments):
        params = {"command": f"provekit.{command}", "arguments": arguments}
        return self.request("workspace/executeCommand", params)

    def configure(self, **settings):
        self.settings = settings
        self.notify("workspace/didChangeConfiguration", {"settings": {"provekit": settings}})

    def tell_changed(self, *files, kind=2):
        changes = [{"uri": file.as_uri(), "type": kind} for file in files]
        self.notify("workspace/didChangeWatchedFiles", {"changes": changes})

    def received(self, method, uri=None):
        """The parameters of each such message so far."""
        every = [m.get("params") for m in list(self._messages) if m.get("method") == method]
        return [params for params in every if uri is None or params["uri"] == uri]

    def diagnostics(self, uri):
        published = self.received("textDocument/publishDiagnostics", uri)
        return published[-1]["diagnostics"] if published else None

    def wait_for_codes(self, uri, *codes):
        def arrived():
            found = self.diagnostics(uri)
            return found is not None and [each["code"] for each in found] == list(codes)

        self.wait(arrived)
        return self.diagnostics(uri)

    def wait_for_message(self, words):
        def matching():
            return [m for m in self.received("window/showMessage") if words in m["message"]]

        return self.wait(matching)[-1]["message"]

    def wait(self, condition):
        with self._arrival:
            value = self._arrival.wait_for(condition, PATIENCE)
        assert value, "Timed out after:\n" + "\n".join(str(m)[:600] for m in self._messages[-8:])
        return value

    def _send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._writing:
            if not self.process.stdin.closed:
                self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
                self.process.stdin.flush()

    def _read(self):
        with self.process.stdout as wire:
            while header := wire.readline():
                length = int(header.removeprefix(b"Content-Length:"))
                while wire.readline().strip():
                    pass
                self._take(json.loads(wire.read(length)))

    def _take(self, message):
        if "method" in message and "id" in message:
            answers = {
                "workspace/configuration": [self.settings],
                "workspace/applyEdit": {"applied": True},
                "window/showDocument": {"success": True},
            }
            reply = {"id": message["id"], "result": answers.get(message["method"])}
            # Not on this thread, which must keep reading while a test is blocked in a write.
            threading.Thread(target=self._send, args=(reply,), daemon=True).start()
        with self._arrival:
            self._messages.append(message)
            self._arrival.notify_all()


class Buffer:
    """An open document. Places in it are named by the text that stands there."""

    def __init__(self, client, uri, language, text):
        self.client, self.uri, self.text, self.version = client, uri, text, 1
        item = {"uri": uri, "languageId": language, "version": 1, "text": text}
        client.notify("textDocument/didOpen", {"textDocument": item})

    @property
    def identifier(self):
        return {"textDocument": {"uri": self.uri}}

    def type(self, old, new):
        assert old in self.text
        return self.set_text(self.text.replace(old, new, 1))

    def set_text(self, text):
        self.text, self.version = text, self.version + 1
        document = {"uri": self.uri, "version": self.version}
        params = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.client.notify("textDocument/didChange", params)
        return self

    def save(self):
        write(path_of(self.uri), self.text)
        self.client.notify("textDocument/didSave", self.identifier)
        return self

    def close(self):
        self.client.notify("textDocument/didClose", self.identifier)

    def checked(self):
        """Wait for the last stage of a check of the present text."""
        self.client.execute("checkFile", {"uri": self.uri})
        return self

    def wait_for_codes(self, *codes):
        return self.client.wait_for_codes(self.uri, *codes)

    def wait_for_status(self, name, **wanted):
        def matching():
            latest = self.client.received("provekit/status", self.uri)[-1:]
            functions = [f for s in latest if s["version"] == self.version for f in s["functions"]]
            return [f for f in functions if f["name"] == name and wanted.items() <= f.items()]

        return self.client.wait(matching)[0]

    def hover(self, needle):
        params = self.identifier | {"position": self.position(needle)}
        answer = self.client.request("textDocument/hover", params)
        return answer and answer["contents"]["value"]

    def lenses(self, command="provekit.explain"):
        """The lenses with a command, by the name that they stand on."""
        lenses = self.client.request("textDocument/codeLens", self.identifier)
        chosen = [lens for lens in lenses if lens["command"]["command"] == command]
        return {self.at(lens["range"]): lens["command"] for lens in chosen}

    def actions(self, needle, only=None):
        place = self.position(needle)
        context = {"diagnostics": []} | ({"only": only} if only else {})
        params = self.identifier | {"range": {"start": place, "end": place}, "context": context}
        return self.client.request("textDocument/codeAction", params)

    def apply(self, edit):
        if "changes" in edit:
            edits = edit["changes"][self.uri]
        else:
            (change,) = edit["documentChanges"]
            assert change["textDocument"] == {"uri": self.uri, "version": self.version}
            edits = change["edits"]
        text = self.text
        for each in sorted(edits, key=lambda each: self._index(each["range"]["start"]))[::-1]:
            start, end = (self._index(each["range"][side]) for side in ("start", "end"))
            text = text[:start] + each["newText"] + text[end:]
        return self.set_text(text)

    def at(self, range_):
        return self.text[self._index(range_["start"]) : self._index(range_["end"])]

    def position(self, needle):
        lines = re.split(r"\r\n|\r|\n", self.text[: self.text.index(needle)])
        return {"line": len(lines) - 1, "character": self._width(lines[-1])}

    def _index(self, position):
        starts = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", self.text))]
        start = index = starts[position["line"]]
        while self._width(self.text[start:index]) < position["character"]:
            assert index < len(self.text), position
            index += 1
        return index

    def _width(self, text):
        codec, unit = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}.get(
            self.client.encoding, ("utf-32-le", 4)
        )
        return len(text.encode(codec)) // unit


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def path_of(uri):
    return Path(unquote(urlparse(uri).path))
