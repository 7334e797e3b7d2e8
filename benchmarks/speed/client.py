"""The least editor that can time any language server."""

import json
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self, cast

import psutil

from benchmarks.speed.bench import cpu_seconds, family

Message = dict[str, Any]

_PATIENCE_SECONDS = 600
_QUIET_SECONDS = 0.5
_LANGUAGES = {".py": "python", ".ts": "typescript", ".tsx": "typescriptreact"}


class Client:
    def __init__(self, command: Sequence[object], root: Path, env: Mapping[str, str]) -> None:
        started = time.perf_counter()
        self._process = subprocess.Popen(
            [str(word) for word in command],
            cwd=root,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.pid = self._process.pid
        self._inbox: SimpleQueue[Message] = SimpleQueue()
        self._numbers = count(1)
        self._replies: dict[int, Message] = {}
        threading.Thread(target=self._listen, daemon=True).start()
        folder = {"uri": root.as_uri(), "name": root.name}
        opening = {"rootUri": root.as_uri(), "workspaceFolders": [folder], "capabilities": {}}
        offer = self.request("initialize", {"processId": None, **opening})["capabilities"]
        self._is_pulled = "diagnosticProvider" in offer
        self.seconds_to_start = time.perf_counter() - started
        self.notify("initialized", {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in family(self.pid):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()

    def open(self, file: Path, text: str) -> None:
        file.write_text(text)
        language = _LANGUAGES[file.suffix]
        document = {"uri": file.as_uri(), "languageId": language, "version": 0, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def save(self, file: Path, text: str) -> None:
        """Type the change and save it in the same instant."""
        while not self._inbox.empty():
            self._answer(self._inbox.get())
        file.write_text(text)
        document = {"uri": file.as_uri(), "version": next(self._numbers)}
        change = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.notify("textDocument/didChange", change)
        self.notify("textDocument/didSave", {"textDocument": {"uri": file.as_uri()}})

    def await_diagnostic(
        self, file: Path, line: int, *, present: bool, seconds: float = _PATIENCE_SECONDS
    ) -> None:
        def fits(message: Message) -> bool:
            if message.get("method") != "textDocument/publishDiagnostics":
                return False
            lines = [each["range"]["start"]["line"] for each in message["params"]["diagnostics"]]
            return message["params"]["uri"] == file.as_uri() and (line in lines) == present

        if not self._is_pulled:
            self.wait_for(fits, seconds)
        elif (line in self.pull(file)) != present:
            raise RuntimeError(f"{self._process.args!r} did not report line {line + 1}")

    def pull(self, file: Path) -> list[int]:
        """The lines with diagnostics, from a server that works only when it is asked."""
        if not self._is_pulled:
            return []
        found = self.request("textDocument/diagnostic", {"textDocument": {"uri": file.as_uri()}})
        return [each["range"]["start"]["line"] for each in found["items"]]

    def settle(self, most_seconds: float) -> float:
        """When the server stopped working. CrossHair, by design, may never stop."""
        busy, used = time.perf_counter(), cpu_seconds(self.pid)
        deadline = busy + most_seconds
        while (now := time.perf_counter()) < min(deadline, busy + _QUIET_SECONDS):
            if used != (used := cpu_seconds(self.pid)):
                busy = now
            time.sleep(0.05)
        return busy

    def request(self, method: str, params: Message) -> Any:
        number = self.begin(method, params)
        reply = self.wait_for(lambda it: it.get("id") == number and "method" not in it)
        if "error" in reply:
            raise RuntimeError(f"{method} failed: {reply['error']}")
        return reply.get("result")

    def begin(self, method: str, params: Message) -> int:
        number = next(self._numbers)
        self._send({"id": number, "method": method, "params": params})
        return number

    def is_answered(self, number: int) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"{self._process.args!r} has ended")
        if error := self._replies.get(number, {}).get("error"):
            raise RuntimeError(f"request {number} failed: {error}")
        return number in self._replies

    def notify(self, method: str, params: Message) -> None:
        self._send({"method": method, "params": params})

    def wait_for(
        self, fits: Callable[[Message], bool], seconds: float = _PATIENCE_SECONDS
    ) -> Message:
        deadline = time.monotonic() + seconds
        try:
            while not fits(message := self._inbox.get(timeout=max(deadline - time.monotonic(), 0))):
                self._answer(message)
        except Empty:
            raise TimeoutError(f"{self._process.args!r} did not answer") from None
        return message

    def _answer(self, message: Message) -> None:
        if "id" in message and "method" in message:
            self._send({"id": message["id"], "result": None})

    def _send(self, message: Message) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        stream = cast(IO[bytes], self._process.stdin)
        stream.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        stream.flush()

    def _listen(self) -> None:
        stream, length = cast(IO[bytes], self._process.stdout), 0
        for line in stream:
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif not line.strip() and len(body := stream.read(length)) == length:
                message = json.loads(body)
                if "method" not in message:
                    self._replies[message["id"]] = message
                self._inbox.put(message)
