from tests.support.model_server import MODEL, ModelServer, opinion

NOTE = "Callers do pass empty lists."
MEAN = "def mean(xs: list[int]):\n    return sum(xs) / len(xs)\n"


def test_the_judges_note_follows_the_solvers_result_into_every_view(launch, project):
    with ModelServer() as model:
        model.script("judge", opinion(NOTE))
        options = {"model": MODEL, "judgeModel": "openai/judge", "apiBase": model.api_base}
        client = launch().initialize([project], options=options)
        buffer = client.open(project / "a.py", MEAN)
        client.wait(lambda: NOTE in str(client.diagnostics(buffer.uri)))
    assert {each.body["model"] for each in model.received if each.role == "judge"} == {"judge"}
    first = client.received("textDocument/publishDiagnostics", buffer.uri)[0]["diagnostics"]
    assert NOTE not in str(first)
    assert NOTE in buffer.lenses()["mean"]["title"]
    assert NOTE.rstrip(".") in buffer.hover("/ len")
    assert "240 tokens" in str(client.wait(lambda: client.received("window/logMessage")))
