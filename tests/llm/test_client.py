"""The client, through the real litellm, against a scripted server."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from provekit_lsp.llm.budget import Budget, Usage
from provekit_lsp.llm.client import ModelClient
from provekit_lsp.llm.faults import BadReply, BudgetSpent, ModelFault, Unreachable
from provekit_lsp.llm.roles.generator import Attempt, GeneratorBrief, write_generator
from provekit_lsp.llm.settings import Limits, Role
from provekit_lsp.llm.transport import Request, send
from tests.support.model_server import Hang, ModelServer, Raw, Status, Truncated

BRIEF = GeneratorBrief("python", "f", "def f(n: int)", "", ("n > 0",), None)
GOOD = {"idea": "one", "program": "def generate(): return [1]"}
KEY = "sk-test-0123456789abcdef"


class Replies(dict):
    put = dict.__setitem__


def ask(server, *answers, cache=None, **limits):
    server.script("generator", *answers)
    return write_generator(ModelClient(server.settings(**limits), cache), BRIEF)


def test_a_request_holds_the_prompt_the_brief_and_the_schema(server):
    assert ask(server, GOOD) == GOOD["program"]
    (request,) = server.received
    assert request.brief["constraints"] == ["n > 0"]
    assert request.brief["source"] is None
    schema = request.body["response_format"]["json_schema"]["schema"]
    assert schema["required"] == ["idea", "program"]


def test_a_reply_in_a_code_fence_is_read(server):
    assert ask(server, '```json\n{"idea": "", "program": "p"}\n```') == "p"


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        (Status(401), "refused the key", 1),
        (Status(403), "refused the key", 1),
        (Status(404, "no such model"), "refused the request: .*no such model", 1),
        (Status(429), r"rate limit or quota \(429\)", 3),
        (Status(500), r"failed \(500\): .*scripted failure", 3),
        ("", "sent an empty reply", 1),
        (Truncated('{"idea": "'), "was cut off", 1),
        ("Certainly!", r"malformed reply \(Invalid JSON", 1),
        ({"idea": "x"}, r"malformed reply \(program: Field required", 1),
        ({"idea": "x", "program": 3}, r"malformed reply \(program: ", 1),
        (GOOD | {"verdict": "proven"}, r"malformed reply \(verdict: ", 1),
        (Raw(b"<html>proxy</html>"), "openai/scripted", 3),
    ],
)
def test_a_fault_gives_one_line_and_only_a_paid_reply_is_cached(
    server, capfd, answer, message, requests
):
    cache = Replies()
    with pytest.raises(ModelFault, match=message) as fault:
        ask(server, answer, cache=cache)
    assert "\n" not in str(fault.value)
    assert len(server.received) == requests
    assert bool(cache) == isinstance(fault.value, BadReply)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("drip", [False, True])
def test_a_hang_ends_at_the_timeout(server, drip):
    with pytest.raises(ModelFault, match=r"did not answer within 0\.5 s"):
        ask(server, Hang(drip), timeout=0.5)


def test_a_server_that_is_gone_is_reported():
    with ModelServer() as gone:
        settings = gone.settings(retries=0)
    with pytest.raises(ModelFault, match="could not be reached"):
        write_generator(ModelClient(settings), BRIEF)


def test_a_name_without_a_provider_is_explained(server):
    with pytest.raises(ModelFault, match="Write it as provider/model"):
        write_generator(ModelClient(replace(server.settings(), name="nonesuch")), BRIEF)


def test_a_passing_fault_is_retried(server):
    assert ask(server, Status(429), Status(500), GOOD) == GOOD["program"]


def test_the_providers_wish_for_a_pause_is_read(server):
    server.script("generator", GOOD, Status(429, headers=(("Retry-After", "7"),)))
    write_generator(ModelClient(server.settings()), BRIEF)
    system = server.received[0].body["messages"][0]["content"]
    with pytest.raises(Unreachable) as fault:
        send(Request("openai/scripted", system, "{}", {}), server.settings())
    assert fault.value.retry_after == 7


def test_a_model_that_failed_is_left_alone_for_a_while(server):
    server.script("generator", Status(401))
    client = ModelClient(server.settings())
    for _ in range(3):
        with pytest.raises(ModelFault, match="refused the key"):
            write_generator(client, BRIEF)
    assert len(server.received) == 1


def test_replies_are_cached_on_all_that_they_saw(server):
    server.script("generator", GOOD)
    cache = Replies()
    client = ModelClient(server.settings(), cache)
    for brief in (BRIEF, BRIEF, replace(BRIEF, attempts=(Attempt("survived", "[1]"),))):
        write_generator(client, brief)
    assert str(client.usage) == "2 calls, 1 from the cache, 240 tokens, cost unknown"
    other = replace(server.settings(), roles=((Role.GENERATOR, "openai/other"),))
    write_generator(ModelClient(other, cache), BRIEF)
    assert [request.body["model"] for request in server.received] == [*["scripted"] * 2, "other"]


@pytest.mark.parametrize("limit", [{"max_calls": 2}, {"max_tokens": 200}, {"max_cost": 0.0006}])
def test_nothing_is_sent_once_the_budget_is_spent(server, limit):
    server.script("generator", GOOD)
    client = ModelClient(replace(server.settings(**limit), name="openai/gpt-4o"))
    write_generator(client, BRIEF)
    write_generator(client, BRIEF)
    with pytest.raises(BudgetSpent, match=next(iter(limit)).replace("_", "-")):
        write_generator(client, BRIEF)
    assert len(server.received) == 2
    assert client.usage.cost > 0


def test_the_budget_returns_after_an_hour():
    now = [0.0]
    budget = Budget(Limits(max_calls=1), lambda: now[0])
    budget.take_call()
    now[0] = 3601
    budget.take_call()
    assert budget.total == Usage(calls=2)


def test_only_so_many_calls_run_at_once(server):
    pair, running, peaks = threading.Barrier(2, timeout=30), [], []

    def answer(_):
        running.append(None)
        pair.wait()
        peaks.append(len(running))
        pair.wait()
        running.pop()
        return GOOD

    server.script("generator", answer)
    client = ModelClient(server.settings(concurrency=2))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: write_generator(client, BRIEF), range(6)))
    assert peaks == [2] * 6


def test_a_closed_client_sends_nothing(server):
    client = ModelClient(server.settings())
    client.close()
    with pytest.raises(ModelFault, match="cancelled"):
        write_generator(client, BRIEF)
    assert not server.received


def test_the_key_goes_in_the_header_and_nowhere_else(server, monkeypatch, caplog):
    monkeypatch.setenv("PROVEKIT_API_KEY", KEY)
    caplog.set_level("DEBUG")
    server.script("generator", {"idea": "", "program": f"# {KEY}"}, Status(400, f"bad {KEY}"))
    cache = Replies()
    client = ModelClient(server.settings(), cache)
    program = write_generator(client, replace(BRIEF, source=f"key = '{KEY}'"))
    with pytest.raises(ModelFault) as fault:
        write_generator(client, BRIEF)
    assert server.received[0].authorization == f"Bearer {KEY}"
    assert KEY not in f"{program} {fault.value} {cache} {server.received[0].body} {caplog.text}"


@pytest.mark.parametrize(
    "name", ["openai/x", "gpt-4.1", "litellm_proxy/x", "custom_openai/x", "groq/x", "hosted_vllm/x"]
)
def test_a_custom_server_is_sent_no_providers_key(server, monkeypatch, name):
    for variable in ("OPENAI_API_KEY", "GROQ_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    write_generator(ModelClient(replace(server.settings(), name=name)), BRIEF)
    assert server.received[0].authorization == "Bearer none"


def test_a_cut_off_reply_is_paid_for_once_until_the_cap_is_raised(server):
    cache = Replies()
    for _ in range(2):
        with pytest.raises(BadReply, match="cut off"):
            ask(server, Truncated(""), cache=cache)
    assert ask(server, GOOD, cache=cache, reply_tokens=30_000) == GOOD["program"]
    assert len(server.received) == 2


@pytest.mark.parametrize(("name", "cap"), [("o3-mini", 16_000), ("gpt-4-turbo", 4096)])
def test_the_cap_leaves_room_to_think_and_fits_the_model(server, name, cap):
    write_generator(ModelClient(replace(server.settings(), name=name)), BRIEF)
    body = server.received[0].body
    assert body["max_completion_tokens"] == cap
    assert not {"temperature", "max_tokens"} & body.keys()


def test_ollamas_truncation_is_seen(server, monkeypatch):
    sent = []
    reply = {"response": '{"idea": "', "done": True, "done_reason": "length", "eval_count": 50}

    def answer(body, _):
        sent.append(body)
        return Raw(json.dumps(reply | {"prompt_eval_count": 9}).encode())

    monkeypatch.setattr(server, "answer", answer)
    with pytest.raises(BadReply, match="cut off"):
        write_generator(
            ModelClient(replace(server.settings(reply_tokens=50), name="ollama/x")), BRIEF
        )
    (body,) = [each for each in sent if "prompt" in each]
    assert body["options"]["num_ctx"] > len(body["prompt"]) / 4 + 50
