"""The model's three attempts, against a scripted provider."""

import json

import pytest

from provekit_lsp.features.falsify.api import falsify
from provekit_lsp.features.falsify.results import Generator, Named, Request, Verdict
from tests.support.checking import shared_analysis, write_files
from tests.support.model_server import ModelServer, Status

FILES = {
    "provekit.toml": "",
    "new.py": '''
        def area(size: tuple[int, int]) -> int:
            """The area.

            pre: min(size) > 0
            """
            hidden_local = size[0] * size[1]
            return min(hidden_local, 5000)
    ''',
    "old.py": "def area(size):\n    secret = 1\n    return size[0] * size[1]",
}


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as running:
        for name, value in running.environment().items():
            monkeypatch.setenv(name, value)
        yield running


def hunt(folder, server, *bodies, **options):
    programs = [f"def generate():\n    {body}" for body in bodies]
    if programs:
        server.script("generator", *({"idea": "", "program": each} for each in programs))
    write_files(folder, FILES)
    target, reference = (Named(folder / name, "area") for name in ("new.py", "old.py"))
    request = Request(target, None, (reference,), (Generator.MODEL,), **options)
    return falsify(shared_analysis(True), request).result(timeout=120)


def test_every_attempt_counts_and_no_expected_output_is_fed_back(tmp_path, server):
    result = hunt(tmp_path, server, "return [[0, 1]]", "return [[37, 41]]", "return 1 / 0", "[]")
    verdicts = [Verdict.INVALID, Verdict.SURVIVED, Verdict.GEN_FAILED]
    assert [attempt.verdict for attempt in result.attempts] == verdicts
    briefs = server.briefs("generator")
    assert briefs[-1]["attempts"] == [
        {"verdict": "invalid", "summary": "area((0, 1))"},
        {"verdict": "survived", "summary": "area((37, 41))"},
    ]
    sent = json.dumps(briefs)
    assert "hidden_local" in sent and "secret" not in sent and str(37 * 41) not in sent


def test_a_black_box_kill_is_shrunk(tmp_path, server):
    result = hunt(tmp_path, server, "return [[9000, 9000]]", black_box=True)
    assert (result.verdict, result.kill.outcome) == (Verdict.KILL, "returned 5000")
    assert len(result.kill.call) < len("area((9000, 9000))")
    (brief,) = server.briefs("generator")
    assert (brief["signature"], brief["constraints"]) == (
        "area(size: tuple[int, int])",
        ["min(size) > 0"],
    )
    assert brief["documentation"].startswith("The area.") and "hidden_local" not in json.dumps(
        brief
    )


def test_a_program_is_confined(tmp_path, server):
    result = hunt(tmp_path, server, f"open({str(tmp_path / 'made')!r}, 'w')")
    assert result.verdict is Verdict.GEN_FAILED and "tried to write a file" in result.message
    assert not (tmp_path / "made").exists()


def test_a_failing_provider_ends_the_attempts(tmp_path, server):
    server.script("generator", Status(401))
    assert [each.verdict for each in hunt(tmp_path, server).attempts] == [Verdict.GEN_FAILED]
