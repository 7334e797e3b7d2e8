import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.commands import BROKEN_GUARD, GUARDED, UNGUARDED, Folder

CALLER = """
    from bills import divisor

    def per_head(total: int, people: int) -> int:
        return total // divisor(people)

    def unrelated(total: int, parts: int) -> int:
        return total // parts
"""
CALLEE = """
    def divisor(people: int) -> int:
        return max(people, 1)
"""


def functions_in(report):
    return [result["function"] for result in report["results"]]


def test_text_shows_the_source_and_the_witness(project):
    project.write({"stats.py": UNGUARDED, "bills.py": GUARDED})
    lines = project.provekit("check", status=1).stdout.splitlines()
    assert lines[0].startswith("stats.py:2:12: warning[division-by-zero]: mean([]) divides by zero")
    assert lines[1:4] == [
        "    2 |     return sum(scores) / len(scores)",
        "      |            ^^^^^^^^^^^^^^^^^^^^^^^^^",
        "  witness: mean([])",
    ]
    assert lines[-2:] == ["1 warning.", "2 functions in 2 files: 1 proven, 1 violated."]

    coloured = project.provekit("check", "--exit-zero", "--all", FORCE_COLOR="1").stdout
    assert "\x1b[32mproven[division-by-zero]\x1b[0m" in coloured
    assert "(2 cached)" in coloured


def test_source_text_cannot_redraw_the_terminal_and_wide_text_is_underlined_in_place(project):
    project.write({"a.py": 'def f(n: int):\n\treturn "表", 1 // n  # \x1b[2J\n'})
    output = project.provekit("check", status=1).stdout
    assert "\x1b" not in output
    assert "      |                  ^^^^^^\n" in output


def test_json_and_sarif_have_the_promised_fields(project):
    project.write({"src/my stats.py": UNGUARDED, "src/bills.py": GUARDED})
    report = project.json("check", status=1)
    assert report["version"] == 1
    assert report["summary"]["findings"] == {"error": 0, "warning": 1, "information": 0}
    assert [(r["path"], r["witness"]) for r in report["results"]] == [
        ("src/my stats.py", "mean([])")
    ]

    inside = Folder(project.path / "src")
    sarif = inside.provekit("check", "--format", "sarif", "--all", "--no-cache", status=1).stdout
    (run,) = json.loads(sarif)["runs"]
    proven, violated = run["results"]
    assert run["properties"] == {"functions": 2, "checked": 2, "cached": 0, "notRun": []}
    assert (proven["kind"], proven["level"]) == ("pass", "none")
    assert (violated["kind"], violated["level"]) == ("fail", "warning")
    assert violated["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20stats.py", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 2, "startColumn": 12, "endLine": 2, "endColumn": 37},
    }
    expected = {"verdict": "violated", "confidence": "high", "replay": "reproduced"}
    assert expected.items() <= violated["properties"].items()
    flow = violated["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["physicalLocation"]["region"]["startLine"] for step in flow] == [1, 2]


def test_github_annotations_are_escaped_and_count_from_the_checkout(project):
    project.write({"src/a,b.py": "def f(n: int):\n    return 5 % n\n"})
    inside = Folder(project.path / "src")
    done = inside.provekit("check", "--format=github", status=1, GITHUB_WORKSPACE=str(project.path))
    annotation, *totals = done.stdout.splitlines()
    assert annotation.startswith(
        "::warning title=ProveKit (division-by-zero),file=src/a%2Cb.py,line=2,endLine=2,col=12,"
    )
    assert "%0Awitness: f(0)" in annotation
    assert len(totals) == 2


def test_an_unused_ignore_comment_is_reported(project):
    project.write({"a.py": "x = 1  # provekit: ignore[missing-key] long gone\n"})
    assert "a.py:1:8: note[unused-ignore]" in project.provekit("check").stdout


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ({}, ["absent.py"], "absent.py: no such file"),
        ({"provekit.toml": "exclued = []"}, [], "Did you mean `exclude`?"),
        ({"provekit.toml": "exclude = ["}, [], "provekit.toml: not valid TOML"),
        ({}, ["--shard", "0/2"], "I from 1 to N"),
        ({}, ["--since", "main"], "is not in a git repository"),
        ({}, ["--format", "xml"], "sarif"),
    ],
)
def test_a_job_that_cannot_be_done_exits_2_and_names_the_cause(project, files, arguments, cause):
    assert cause in project.write({"a.py": GUARDED, **files}).refuses("check", *arguments)


def test_shards_share_out_every_file_once(project):
    project.write({f"m{number}.py": UNGUARDED for number in range(8)})
    shares = [
        [r["path"] for r in project.json("check", "--exit-zero", "--shard", shard)["results"]]
        for shard in ("1/2", "2/2")
    ]
    assert all(shares)
    assert sorted(shares[0] + shares[1]) == [f"m{number}.py" for number in range(8)]


def test_since_takes_changed_functions_and_their_dependants_alone(project):
    project.commit({"bills.py": CALLEE, "app.py": CALLER, "stats.py": UNGUARDED})
    project.write({"stats.py": "\n    # Only moved.\n" + UNGUARDED})
    assert functions_in(project.json("check", "--since", "HEAD")) == []

    project.write({"bills.py": CALLEE.replace("1)", "0)"), "untracked.py": BROKEN_GUARD})
    assert functions_in(project.json("check", "--since", "HEAD", status=1)) == ["per_head", "share"]
    assert "'nowhere' names no commit" in project.refuses("check", "--since", "nowhere")


def test_watch_checks_again_after_each_change_and_outlives_bad_settings(project):
    project.write({"bills.py": GUARDED})
    with project.start("check", "--watch") as watcher:
        watchdog = threading.Timer(180, watcher.kill)
        watchdog.start()

        def next_report():
            lines = []
            while "Watching" not in (line := watcher.stdout.readline()):
                assert line, lines
                lines.append(line)
            return "".join(lines)

        def save(name, text):
            project.write({"draft": text}).path.joinpath("draft").replace(project.path / name)

        try:
            assert "No findings" in next_report()
            save("bills.py", BROKEN_GUARD)
            assert "1 warning" in next_report()
            save("provekit.toml", "[rules\n")
            assert "not valid TOML" in next_report()
            save("provekit.toml", '[rules]\ndivision-by-zero = "off"\n')
            assert "No findings" in next_report()
        finally:
            watcher.send_signal(signal.SIGINT)
            status = watcher.wait()
            watchdog.cancel()
    assert status == 130


def test_explain_gives_the_guard_of_a_proof_and_its_query(project):
    project.write({"bills.py": GUARDED})
    explained = project.provekit("explain", "bills.py:4").stdout
    assert "✓ proven" in explained
    assert "Guarded by:" in explained
    assert "(check-sat" in project.provekit("explain", "bills.py:4", "--smt").stdout
    assert "has 4 lines, so no line 9" in project.refuses("explain", "bills.py:9")
    assert "expected FILE:LINE" in project.refuses("explain", "bills.py")


def test_the_examples_hold_what_their_comments_say():
    report = Folder(Path(__file__).parents[2] / "examples").json("check", status=1)
    assert {(result["function"], result["rule"]) for result in report["results"]} == {
        ("mean", "division-by-zero"),
        ("initials", "index-out-of-range"),
        ("group_price", "precondition"),
        ("Venue.refund", "invariant"),
        ("priceOf", "null-dereference"),
        ("averagePrice", "division-by-zero"),
        ("withShipping", "falsy-default"),
    }


def test_start_up_loads_no_heavy_library():
    program = "import sys, provekit_lsp.cli.app as a; a.build_app(None); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"z3", "tree_sitter", "wasmtime", "litellm", "pygls"} & set(loaded)
