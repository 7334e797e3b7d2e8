"""One request through litellm. This is the only module that imports it, and it does so late."""

import logging
import os
import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from provekit_lsp.llm.budget import Usage
from provekit_lsp.llm.faults import Unreachable
from provekit_lsp.llm.secrets import redact
from provekit_lsp.llm.settings import ModelSettings
from provekit_lsp.llm.text import shorten

# Without these, importing litellm downloads a price list and reads any `.env` above its folder.
_QUIET_IMPORT = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}
_CHARACTERS_A_TOKEN = 3
_import_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Request:
    """Everything that the model sees."""

    model: str
    instructions: str
    data: str
    schema: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Response:
    text: str
    truncated: bool
    usage: Usage


def send(request: Request, settings: ModelSettings) -> Response:
    """Raises `Unreachable`, and never waits longer than the timeout once litellm is loaded."""
    with _import_lock:
        litellm = _load_litellm()
    timeout = settings.limits.timeout
    try:
        return _within(timeout, lambda: _complete(litellm, request, settings))
    except (queue.Empty, litellm.Timeout):
        raise Unreachable(f"{request.model} did not answer within {timeout:g} s.") from None
    # Providers' own libraries raise through litellm, so no list of classes is complete.
    except Exception as error:
        raise _explain(litellm, request.model, error) from None


@cache
def _load_litellm() -> Any:
    os.environ.update(_QUIET_IMPORT)
    import litellm

    litellm.suppress_debug_info = True
    # Its log goes to stdout and can quote a request's headers.
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logging.getLogger(name).disabled = True
    return litellm


def _within(seconds: float, work: Callable[[], Response]) -> Response:
    """litellm's timeout is per read, so a server that drips bytes would hold it for ever."""
    done: queue.SimpleQueue[Response | Exception] = queue.SimpleQueue()

    def run() -> None:
        try:
            done.put(work())
        except Exception as error:
            done.put(error)

    threading.Thread(target=run, name="provekit-model-call", daemon=True).start()
    outcome = done.get(timeout=seconds)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _complete(litellm: Any, request: Request, settings: ModelSettings) -> Response:
    cap = _reply_cap(litellm, request.model, settings)
    options: dict[str, int] = {}
    if request.model.startswith("ollama"):
        # Ollama drops the start of a prompt that does not fit its small default context.
        prompt = len(request.instructions + request.data) // _CHARACTERS_A_TOKEN
        options["num_ctx"] = 1 << (prompt + cap).bit_length()
    # No temperature is sent: reasoning models refuse 0, or loop at it.
    reply = litellm.completion(
        model=request.model,
        messages=[
            {"role": "system", "content": request.instructions},
            {"role": "user", "content": request.data},
        ],
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
        },
        api_base=settings.api_base,
        api_key=_key(settings),
        max_completion_tokens=cap,
        timeout=settings.limits.timeout,
        max_retries=0,
        drop_params=True,
        **options,
    )
    usage = _usage(litellm, reply)
    if not reply.choices:
        return Response("", truncated=False, usage=usage)
    choice = reply.choices[0]
    # For `ollama/` models litellm says "stop" whatever the server said.
    is_cut = choice.finish_reason == "length" or reply.usage.completion_tokens >= cap
    return Response(choice.message.content or "", is_cut, usage)


def _reply_cap(litellm: Any, model: str, settings: ModelSettings) -> int:
    """Thinking counts against the cap. A provider refuses one above the model's own."""
    listed = litellm.model_cost.get(model) or litellm.model_cost.get(model.partition("/")[2], {})
    cap = settings.limits.reply_tokens
    return min(cap, int(listed.get("max_output_tokens") or cap))


def _key(settings: ModelSettings) -> str | None:
    """None leaves it to litellm, which reads a provider's variable and sends it to any endpoint."""
    return os.environ.get("PROVEKIT_API_KEY") or ("none" if settings.api_base else None)


def _usage(litellm: Any, reply: Any) -> Usage:
    tokens = getattr(getattr(reply, "usage", None), "total_tokens", 0) or 0
    try:
        return Usage(tokens=tokens, cost=float(litellm.completion_cost(reply)))
    # litellm raises a plain `Exception` for a model that is not in its price list.
    except Exception:
        return Usage(tokens=tokens, unpriced=1)


def _explain(litellm: Any, model: str, error: Exception) -> Unreachable:
    status = getattr(error, "status_code", None)
    if status in (401, 403):
        return Unreachable(
            f"{model} refused the key. Set PROVEKIT_API_KEY or the provider's own variable."
        )
    if status == 429:
        message = f"{model} is over its rate limit or quota (429)."
        return Unreachable(message, transient=True, retry_after=_retry_after(error))
    if "LLM Provider NOT provided" in str(error):
        return Unreachable(f"{model} is not a model name. Write it as provider/model.")
    if isinstance(error, litellm.APIConnectionError) or "Connection error" in str(error):
        return Unreachable(f"{model} could not be reached: {_detail(error)}", transient=True)
    if isinstance(status, int) and status >= 500:
        return Unreachable(f"{model} failed ({status}): {_detail(error)}", transient=True)
    return Unreachable(f"{model} refused the request: {_detail(error)}")


def _detail(error: Exception) -> str:
    """The provider's own words, without the class names that litellm puts before them."""
    line = redact(str(error)).strip().partition("\n")[0]
    return shorten(line.rpartition("Exception - ")[2], 160)


def _retry_after(error: Exception) -> float:
    headers = getattr(error, "litellm_response_headers", None) or {}
    seconds = str(headers.get("retry-after", ""))
    return float(seconds) if seconds.isdecimal() else 0
