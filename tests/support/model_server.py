"""A scripted stand-in for a model's provider, which speaks OpenAI's protocol on loopback.

    with ModelServer() as server:
        server.script("judge", {"opinions": []}, Status(500))
        client = ModelClient(server.settings())

Each role's answers are given in order, and the last one repeats. An answer is the reply as a dict
or as text, one of the faults below, or a function from the brief to any of those.
"""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from provekit_lsp.llm.prompts import instructions
from provekit_lsp.llm.settings import Limits, ModelSettings, Role

MODEL = "openai/scripted"

NOTHING_TO_SAY = {
    Role.DERIVE: {"claims": []},
    Role.REPAIR: {"expression": ""},
    Role.JUDGE: {"opinions": []},
    Role.REFINE: {"note": "", "answer": "unsure", "callee": "", "assumption": ""},
    Role.HARNESS: {"note": "Nothing is scripted.", "testable": False, "code": ""},
    Role.AUDIT: {"note": "It looks honest.", "rigged": False},
    Role.PRINCIPLE: {"general": False}
    | dict.fromkeys(("id", "message", "query", "claim", "before", "after"), ""),
    Role.GENERATOR: {"idea": "", "program": ""},
    Role.MEND: {"repairs": []},
}


@dataclass(frozen=True)
class Status:
    code: int
    message: str = "scripted failure"
    headers: tuple = ()


@dataclass(frozen=True)
class Truncated:
    text: str


@dataclass(frozen=True)
class Raw:
    """A body that is not a chat completion at all."""

    body: bytes


@dataclass(frozen=True)
class Hang:
    """Never finish. With `drip`, keep sending spaces so that no read times out."""

    drip: bool = False


@dataclass(frozen=True)
class Received:
    role: Role
    brief: dict
    body: dict
    authorization: str


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api_base = f"http://127.0.0.1:{self.server_port}/v1"
        self.received = []
        self.stopping = threading.Event()
        self._answers = {role: [answer] for role, answer in NOTHING_TO_SAY.items()}
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def script(self, role, *answers):
        self._answers[Role(role)] = list(answers)

    def script_every_role(self, *answers):
        for role in Role:
            self.script(role, *answers)

    def briefs(self, role):
        return [request.brief for request in self.received if request.role == role]

    def settings(self, **limits):
        return ModelSettings(MODEL, self.api_base, limits=Limits(**{"backoff": 0, **limits}))

    def environment(self):
        return {"PROVEKIT_MODEL": MODEL, "PROVEKIT_API_BASE": self.api_base}

    def answer(self, body, authorization):
        system, user = (message["content"] for message in body["messages"])
        role = next(role for role in Role if instructions(role) == system)
        brief = json.loads(user)
        with self._lock:
            self.received.append(Received(role, brief, body, authorization))
            waiting = self._answers[role]
            answer = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return answer(brief) if callable(answer) else answer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        match self.server.answer(body, self.headers.get("Authorization", "")):
            case Status(code, message, headers):
                self._send(code, json.dumps({"error": {"message": message}}).encode(), headers)
            case Raw(raw):
                self._send(200, raw)
            case Hang(drip):
                self._hang(drip)
            case Truncated(text):
                self._send(200, _completion(body["model"], text, "length"))
            case answer:
                text = answer if isinstance(answer, str) else json.dumps(answer)
                self._send(200, _completion(body["model"], text, "stop"))

    def log_message(self, *_):
        """Tests read `received` instead."""

    def _send(self, code, payload, headers=(), length=None):
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(length or len(payload)))
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def _hang(self, drip):
        if drip:
            self._send(200, b" ", length=1_000_000)
        while not self.server.stopping.wait(0.05):
            if drip:
                self.wfile.write(b" ")


def _completion(model, text, finish_reason):
    message = {"role": "assistant", "content": text}
    return json.dumps(
        {
            "id": "scripted",
            "object": "chat.completion",
            "created": 0,
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
        }
    ).encode()


def claims(*expressions, **changes):
    """A reply for `derive`, in which each claim has a well-cited reason."""
    cited = {"reason": "The name says so.", "lines": [1], "names": []} | changes
    return {"claims": [{"expression": expression, **cited} for expression in expressions]}


def opinion(note, **changes):
    """A reply for `judge` that says the same of every check."""
    said = {"note": note, "justified": True, "agrees": True} | changes
    return lambda brief: {"opinions": [{"id": each["id"], **said} for each in brief["checks"]]}
