"""Open a file, read what is proven and what breaks, fix it, and save."""

import json
import re
from urllib.parse import unquote

import pytest

from tests.server.client import FULL, Buffer, path_of, write
from tests.server.samples import BROKEN_HELPER, CALLER, DIVISION, HELPER, PYTHON


def test_open_hover_lens_fix_save_and_clear(client, project, sample):
    buffer = client.open(project / sample.name, sample.text)

    (finding,) = buffer.wait_for_codes(DIVISION)
    assert buffer.at(finding["range"]) == sample.failing
    assert (finding["source"], finding["severity"]) == ("provekit", 2)
    assert path_of(finding["codeDescription"]["href"]).read_text().startswith(f"# {DIVISION}")

    lenses = buffer.checked().lenses()
    assert re.fullmatch(r"✗ 1 violated.* · confidence high", lenses["share"]["title"])
    assert re.fullmatch(r"✓ \d+ proven.* · confidence high", lenses["rate"]["title"])

    hover = buffer.hover(sample.failing)
    assert re.search(r"Witness: `share\(-?\d+, 0\)`", hover)
    assert "Run: reproduced" in hover
    assert "Confidence: high" in hover

    fix = buffer.actions(sample.failing)[0]
    assert fix["isPreferred"]
    assert fix["diagnostics"][0]["code"] == DIVISION
    buffer.apply(fix["edit"]).save().wait_for_codes()
    buffer.wait_for_status("share", verdict="proven", freshness="current")


def test_hover_on_a_proof_names_its_guard(client, project, sample):
    buffer = client.open(project / sample.name, sample.text).checked()
    hover = buffer.hover(sample.proven)
    assert "✓ proven" in hover
    assert re.search(r"Guarded by: `.*seconds", hover)
    assert buffer.hover("if ") is None


def test_hover_on_a_name_gives_the_contract_and_the_unknowns(client, project):
    text = (
        "import config\n\n\n"
        "def _part(total: int, size: int) -> int:\n    return total // size\n\n\n"
        "def _scaled(total: int) -> float:\n    return total / int(config.read())\n"
    )
    buffer = client.open(project / "parts.py", text).checked()
    assert "Requires: `size != 0`" in buffer.hover("_part")
    assert "Unknown: line 9" in buffer.hover("_scaled")


def test_the_lens_explains_its_function(client, project, sample):
    buffer = client.open(project / sample.name, sample.text).checked()
    text = client.execute("explain", *buffer.lenses()["share"]["arguments"])
    assert text.startswith("share: 1 violated")
    assert "At: line 2" in text
    assert client.received("provekit/showText")[-1]["text"] == text


def test_the_links_of_a_hover_run(client, project, sample):
    buffer = client.open(project / "100% (né)" / sample.name, sample.text).checked()
    links = re.findall(r"\(command:provekit\.(\w+)\?([^)]+)\)", buffer.hover(sample.failing))
    shown = {name: client.execute(name, *json.loads(unquote(unquote(q)))) for name, q in links}
    assert "(check-sat" in shown["showSmt"]
    assert "share(" in shown["runWitness"]


def test_a_command_in_the_wrong_place_says_so(client, project):
    buffer = client.open(project / PYTHON.name, "import os\n\n" + PYTHON.text).checked()
    assert client.execute("explain", {"uri": buffer.uri, "position": buffer.position("os")}) is None
    client.wait_for_message("put the cursor in a function")
    client.execute("runWitness", {"uri": buffer.uri, "position": buffer.position(PYTHON.proven)})
    client.wait_for_message("no witness here")


def test_closing_a_file_clears_it(client, project):
    buffer = client.open(project / PYTHON.name, PYTHON.text)
    buffer.wait_for_codes(DIVISION)
    buffer.close()
    assert buffer.wait_for_codes() == []


def test_ignoring_a_finding_does_not_prove_its_function(client, project, sample):
    buffer = client.open(project / sample.name, sample.text).checked()
    (ignore,) = [each for each in buffer.actions(sample.failing) if "Ignore" in each["title"]]
    buffer.apply(ignore["edit"]).save().wait_for_codes()
    client.configure(lens="all")
    assert buffer.lenses()["share"]["title"].startswith("? 1 silenced")


def test_an_unused_ignore_is_faded(client, project):
    text = PYTHON.fixed.replace(PYTHON.proven, f"{PYTHON.proven}  # provekit: ignore[{DIVISION}] x")
    (notice,) = client.open(project / PYTHON.name, text).wait_for_codes("unused-ignore")
    assert (notice["severity"], notice["tags"]) == (4, [1])


def test_a_witness_becomes_a_new_test_file(client, project):
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked()
    (action,) = [each for each in buffer.actions(PYTHON.failing) if "test" in each["title"]]
    creation, filling = action["edit"]["documentChanges"]
    assert creation["kind"] == "create"
    assert filling["textDocument"] == {"uri": creation["uri"], "version": None}
    assert "share(" in filling["edits"][0]["newText"]


@pytest.mark.parametrize(
    ("name", "text", "tests", "start"),
    [
        (
            "stats.py",
            "def mean(xs: list[int]):\n    return sum(xs) / len(xs)\n\n\n"
            "def share(n: int):\n    return 1 / n\n",
            "test_stats.py",
            "from statistics import mean\n",
        ),
        (
            "stats.ts",
            "export function mean(a: number, n: number) {\n  return a / n;\n}\n"
            "export function share(n: number) {\n  return 1 / n;\n}\n",
            "stats.test.ts",
            "",
        ),
    ],
    ids=["python", "typescript"],
)
def test_a_second_witness_fits_the_unsaved_test_file(client, project, name, text, tests, start):
    write(project / tests, start)
    buffer, other = (
        client.open(project / name, text).checked(),
        client.open(project / tests).checked(),
    )
    for place in (" / ", "1 / n"):
        (action,) = [each for each in buffer.actions(place) if " test " in each["title"]]
        other.apply(action["edit"])
        assert not [each for each in buffer.actions(place) if " test " in each["title"]]
    lines = other.text.splitlines()
    once = [each for each in lines if each.startswith(("import ", "from ", "def "))]
    assert len(once) == len(set(once))
    assert sum(each.startswith(("def test", "test(")) for each in lines) == 2
    assert not start or "from stats import mean as stats_mean" in once


def test_the_test_file_opens_at_the_new_test(launch, project):
    shows = {"window": {"showDocument": {"support": True}}}
    client = launch().initialize([project], FULL | shows)
    other = client.open(project / "test_stats.py", "def test_old():\n    assert 1\n")
    buffer = client.open(project / PYTHON.name, PYTHON.text).checked()
    (action,) = [each for each in buffer.actions(PYTHON.failing) if " test " in each["title"]]
    other.apply(action["edit"])
    client.execute("showTest", *action["command"]["arguments"])
    (shown,) = client.received("window/showDocument", other.uri)
    assert shown["selection"]["start"] == other.position("def test_share")


def test_the_derived_contract_can_be_pinned(client, project):
    text = "def _part(total: int, size: int) -> int:\n    return total // size\n"
    buffer = client.open(project / "parts.py", text).checked()
    (pin,) = buffer.actions("_part", only=["refactor"])
    assert "pre: size != 0" in buffer.apply(pin["edit"]).text
    assert buffer.actions("_part", only=["source.organizeImports"]) == []


def test_a_syntax_error_costs_only_its_function(client, project):
    text = PYTHON.text.replace("return 0.0", "return 0.0 +* (")
    buffer = client.open(project / PYTHON.name, text).checked()
    assert DIVISION in [each["code"] for each in client.diagnostics(buffer.uri)]
    client.configure(lens="all")
    assert buffer.lenses()["rate"]["title"].startswith("? not checked")


def test_a_save_republishes_the_files_that_depend_on_it(client, project):
    helper = client.open(project / "helper.py", HELPER)
    caller = client.open(project / "caller.py", CALLER)
    caller.wait_for_status("part", verdict="proven")
    helper.set_text(BROKEN_HELPER).save()
    caller.wait_for_codes(DIVISION)


def test_closing_without_saving_takes_back_what_other_files_saw(client, project):
    helper = client.open(project / "helper.py", HELPER)
    caller = client.open(project / "caller.py", CALLER)
    helper.set_text(BROKEN_HELPER).checked()
    caller.wait_for_codes(DIVISION)
    helper.close()
    caller.wait_for_codes()


def test_a_failure_in_another_file_is_a_related_place(client, project):
    inner = write(project / "inner.py", "def _invert(x: int) -> float:\n    return 1 / x\n")
    text = "from inner import _invert\n\n\ndef outer(x: int) -> float:\n    return _invert(x)\n"
    (finding,) = client.open(project / "outer.py", text).wait_for_codes(DIVISION)
    places = [each["location"] for each in finding["relatedInformation"]]
    assert (inner.as_uri(), 1) in [(each["uri"], each["range"]["start"]["line"]) for each in places]


def test_an_untitled_buffer_is_checked_without_a_save(client, sample):
    buffer = Buffer(client, f"untitled:Untitled-{sample.language}", sample.language, sample.text)
    buffer.wait_for_codes(DIVISION)
    buffer.set_text(sample.fixed).wait_for_codes()


def test_a_script_without_a_suffix_is_checked(client, project):
    script = write(project / "deploy", PYTHON.text)
    assert Buffer(client, script.as_uri(), "python", PYTHON.text).wait_for_codes(DIVISION)


def test_other_languages_are_left_alone(client, project):
    buffer = Buffer(client, (project / "notes.md").as_uri(), "markdown", PYTHON.text)
    assert (buffer.type("share", "x").lenses(), buffer.hover("x"), buffer.actions("x")) == (
        {},
        None,
        [],
    )
    assert client.diagnostics(buffer.uri) is None


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_fix_keeps_the_line_ends(client, project, sample, line_end):
    buffer = client.open(project / sample.name, sample.text.replace("\n", line_end))
    (finding,) = buffer.wait_for_codes(DIVISION)
    assert buffer.at(finding["range"]) == sample.failing
    buffer.apply(buffer.actions(sample.failing)[0]["edit"]).save().wait_for_codes()
    assert set(re.findall(r"\r\n|\r|\n", buffer.text)) == {line_end}
