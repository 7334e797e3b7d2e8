"""Between saves: results follow their lines, and the last word is always right."""

import random
import time
from pathlib import Path

from tests.server.samples import BROKEN_HELPER, CALLER, DIVISION, HELPER, PYTHON
from tests.support.checking import check


def published(buffer):
    return buffer.client.received("textDocument/publishDiagnostics", buffer.uri)


def test_results_follow_their_lines(client, project, sample):
    buffer = client.open(project / sample.name, sample.text).checked()
    before = buffer.lenses()
    buffer.set_text(f"{sample.comment} héllo\n\n\n{buffer.text}")

    client.wait(lambda: published(buffer)[-1]["version"] == buffer.version)
    (finding,) = client.diagnostics(buffer.uri)
    assert buffer.at(finding["range"]) == sample.failing
    assert buffer.lenses() == before
    assert "Witness" in buffer.hover(sample.failing)


def test_only_the_edited_function_is_stale_and_nothing_vanishes(client, project, sample):
    buffer = client.open(project / sample.name, sample.text).checked()
    seen = len(published(buffer))
    buffer.type("return total", "return 1 + total")

    buffer.wait_for_status("share", freshness="stale", verdict="violated")
    buffer.wait_for_status("rate", freshness="current")
    assert buffer.lenses()["share"]["title"].startswith("stale · was 1 violated")
    assert "Stale" in buffer.hover(sample.failing)
    assert buffer.actions(sample.failing) == []
    later = client.wait(lambda: published(buffer)[seen:])
    assert [len(each["diagnostics"]) for each in later] == [1]

    buffer.set_text(sample.text).wait_for_status("share", freshness="current")


def test_a_stale_proof_has_no_tick(client, project):
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked()
    assert "✓" not in buffer.type("<= 0", "< 0").lenses()["rate"]["title"]


def test_a_fix_fits_edits_made_elsewhere(client, project, sample):
    buffer = client.open(project / sample.name, sample.text).checked()
    buffer.set_text(f"{sample.comment} 🙂\n\n\n{buffer.text}")
    assert buffer.apply(buffer.actions(sample.failing)[0]["edit"]).save().wait_for_codes() == []


def test_a_deleted_function_loses_its_results(client, project):
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked()
    buffer.set_text(PYTHON.text[PYTHON.text.index("def rate") :]).wait_for_codes()
    assert list(buffer.lenses()) == ["rate"]


def test_checking_while_typing_keeps_results_through_half_typed_lines(launch, project):
    client = launch().initialize([project])
    buffer = client.open(project / PYTHON.name, PYTHON.fixed).checked()
    client.configure(checkWhileTyping=True)
    buffer.set_text(PYTHON.text).wait_for_codes(DIVISION)

    seen = len(published(buffer))
    buffer.type("total / people", "total / people + (")
    time.sleep(1.5)
    buffer.type("+ (", "+ (1)").wait_for_status("share", freshness="current")
    kept = [[found["code"] for found in each["diagnostics"]] for each in published(buffer)[seen:]]
    assert kept == [[DIVISION]] * len(kept)


def test_a_reloaded_file_is_checked_without_a_save(client, project):
    file = project / PYTHON.name
    buffer = client.open(file, PYTHON.text).checked()
    file.write_text(PYTHON.fixed)
    assert buffer.set_text(PYTHON.fixed).wait_for_codes() == []


def test_a_newer_save_supersedes_an_older_one(client, project):
    slow = "".join(f"def f{n}(x: int) -> float:\n    return {n} / (x - {n})\n" for n in range(300))
    buffer = client.open(project / PYTHON.name, PYTHON.fixed).checked()
    buffer.set_text(slow).save().set_text(PYTHON.text).save().checked()
    assert max(len(each["diagnostics"]) for each in published(buffer)) == 1
    assert list(buffer.lenses()) == ["share", "rate"]


def test_saving_one_function_never_takes_away_anothers_finding(client, project):
    searched = "def only_runs_find(name: str) -> str:\n    return name.split()[0] if name else ''\n"
    filler = "".join(f"def f{n}(x: int) -> int:\n    return x + {n}\n" for n in range(60))
    buffer = client.open(project / PYTHON.name, searched + filler + PYTHON.fixed).checked()
    (kept,) = client.diagnostics(buffer.uri)
    seen = len(published(buffer))

    buffer.type("people == 0", "people == 1").save().wait_for_codes(kept["code"], DIVISION)
    buffer.checked()
    assert all(kept in each["diagnostics"] for each in published(buffer)[seen:])


def test_requests_are_answered_while_the_solver_runs(launch, project, tmp_path):
    client = launch(PROVEKIT_CACHE_DIR=str(tmp_path / "cold")).initialize([project])
    ready = client.open(project / PYTHON.name, PYTHON.text).checked()
    slow = "".join(f"def f{n}(x: int) -> float:\n    return {n} / (x - {n})\n" for n in range(2000))
    busy = client.open(project / "busy.py", slow)

    begun = client.wait(lambda: client.received("$/progress"))
    client.wait(lambda: any("busy.py" in str(each) for each in client.received("$/progress")))
    assert begun[0]["value"]["kind"] == "begin"
    assert "Witness" in ready.hover(PYTHON.failing)
    assert client.received("provekit/status", busy.uri)[-1]["running"]


def test_after_a_storm_the_last_result_equals_a_cold_check(client, project):
    chance = random.Random(7)
    texts = {
        "helper.py": [HELPER, BROKEN_HELPER, "def size(:\n", ""],
        "caller.py": [CALLER, "\n\n" + CALLER, CALLER + "\n\n" + PYTHON.text, CALLER[:-9]],
    }
    buffers = {name: client.open(project / name, each[0]) for name, each in texts.items()}
    for _ in range(150):
        name = chance.choice(list(texts))
        buffer = buffers[name].set_text(chance.choice(texts[name]))
        step = chance.random()
        if step < 0.6:
            buffer.save()
        elif step < 0.7:
            buffer.close()
            buffers[name] = client.open(project / name)
        elif step < 0.9:
            asked = client.send_request("textDocument/codeLens", buffer.identifier)
            client.notify("$/cancelRequest", {"id": asked})
    # On new lines, so that no result from the middle of the storm can pass for the last one.
    final = {"caller.py": "# last\n" + texts["caller.py"][2], "helper.py": BROKEN_HELPER}
    for name, text in final.items():
        buffers[name].set_text(text).save()

    cold = [(each.location.start.line, each.message) for each in check(final, replay=True).findings]
    assert len(cold) == 2

    def shown():
        found = client.diagnostics(buffers["caller.py"].uri) or []
        return [(each["range"]["start"]["line"], each["message"]) for each in found]

    client.wait(lambda: shown() == cold)
    buffers["helper.py"].checked()
    assert shown() == cold


def test_a_long_first_check_shows_what_it_has_so_far(launch, project):
    faults = Path(__file__).parents[1] / "support" / "faults"
    client = launch(PYTHONPATH=str(faults), FAULTS_LOG=str(project / "log")).initialize([project])
    slow = [f"def proof_is_slow_{n}():\n    return {n}\n" for n in range(40)]
    buffer = client.open(project / PYTHON.name, "".join([PYTHON.text, *slow]))
    buffer.wait_for_status("proof_is_slow_39")

    statuses = client.received("provekit/status", buffer.uri)
    first = next(each["functions"] for each in statuses if each["functions"])
    assert (first[0]["name"], first[0]["verdict"]) == ("share", "violated")
    assert len(first) < len(slow)
    assert {len(each["diagnostics"]) for each in published(buffer)} == {1}


def test_no_finding_blinks_while_its_neighbours_are_solved_again(launch, project):
    faults = Path(__file__).parents[1] / "support" / "faults"
    client = launch(PYTHONPATH=str(faults), FAULTS_LOG=str(project / "log")).initialize([project])
    only_a_run_shows = "1 / len(textwrap.dedent(text))"
    text = "import textwrap\n\ndef edited(text: str):\n    return 1\n\n"
    text += f"def kept(text: str):\n    edited('a')\n    return {only_a_run_shows}\n\n"
    longer = "    return edited('a')" + " + 1" * 12 + "\n"
    text += "".join(f"def proof_is_slow_{n}():\n{longer}" for n in range(30))
    buffer = client.open(project / PYTHON.name, text).checked()
    buffer.wait_for_codes("division-by-zero")
    seen = len(published(buffer))

    buffer.set_text(text.replace("return 1\n", f"return {only_a_run_shows}\n")).save().checked()
    buffer.wait_for_codes("division-by-zero", "division-by-zero")
    counts = [len(each["diagnostics"]) for each in published(buffer)[seen:]]
    assert counts == sorted(counts) and counts[0] > 0
