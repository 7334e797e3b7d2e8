"""Asks a model: from the cache if possible, within the limits, and with a validated reply."""

import json
import threading
import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Protocol

from provekit_lsp.ir.digest import digest
from provekit_lsp.llm.budget import Budget, Usage
from provekit_lsp.llm.faults import BadReply, ModelFault, Unreachable
from provekit_lsp.llm.prompts import instructions
from provekit_lsp.llm.replies import R, parse
from provekit_lsp.llm.secrets import redact
from provekit_lsp.llm.settings import ModelSettings, Role
from provekit_lsp.llm.transport import Request, Response, send

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_LONGEST_BACKOFF = 30.0

# After a model has failed for good, every other function would wait for the same failure.
_REST_SECONDS = 60.0
_CUT_OFF = "\0cut off"


class ReplyCache(Protocol):
    def get(self, key: str) -> object: ...

    def put(self, key: str, value: str) -> None: ...


class ModelClient:
    """Safe to share between threads. Its calls block, so keep them off an event loop."""

    def __init__(self, settings: ModelSettings, cache: ReplyCache | None = None) -> None:
        self.settings = settings
        self._cache = cache
        self._budget = Budget(settings.limits)
        self._slots = threading.Semaphore(settings.limits.concurrency)
        self._closed = threading.Event()
        self._resting: dict[str, tuple[float, str]] = {}

    @property
    def usage(self) -> Usage:
        return self._budget.total

    def ask(self, role: Role, brief: "DataclassInstance", schema: type[R]) -> R:
        """Send the role's prompt and `brief` as JSON. Raises `ModelFault`."""
        model = self.settings.model_for(role)
        data = redact(json.dumps(asdict(brief), ensure_ascii=False, indent=1))
        request = Request(model, instructions(role), data, schema.model_json_schema())
        limit = self.settings.limits.reply_tokens
        key = f"reply:{digest(request, self.settings.api_base, limit)}"
        text = None if self._cache is None else self._cache.get(key)
        if isinstance(text, str):
            self._budget.record(Usage(cached=1))
        else:
            response = self._send(request)
            text = _CUT_OFF if response.truncated else redact(response.text)
            # A bad reply is kept too: it was paid for, and asking again would cost the same.
            if self._cache is not None:
                self._cache.put(key, text)
        if text == _CUT_OFF:
            raise BadReply(f"{model}'s reply was cut off (model.reply-tokens is {limit}).")
        return parse(model, text, schema)

    def close(self) -> None:
        """Send nothing more, and end any wait between attempts."""
        self._closed.set()

    def _send(self, request: Request) -> Response:
        with self._slots:
            until, message = self._resting.get(request.model, (0.0, ""))
            if time.monotonic() < until:
                raise Unreachable(message)
            try:
                return self._send_with_retries(request)
            except Unreachable as fault:
                self._resting[request.model] = (time.monotonic() + _REST_SECONDS, str(fault))
                raise

    def _send_with_retries(self, request: Request) -> Response:
        limits = self.settings.limits
        for attempt in range(limits.retries):
            try:
                return self._send_once(request)
            except Unreachable as fault:
                if not fault.transient:
                    raise
                pause = max(fault.retry_after, limits.backoff * 2**attempt)
                self._closed.wait(min(pause, _LONGEST_BACKOFF))
        return self._send_once(request)

    def _send_once(self, request: Request) -> Response:
        if self._closed.is_set():
            raise ModelFault("The model's work was cancelled.")
        self._budget.take_call()
        response = send(request, self.settings)
        self._budget.record(response.usage)
        return response
