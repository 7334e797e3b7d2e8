"""Whole files, from text to report."""

import pytest

from provekit_lsp.engine.files.decoding import MAX_FILE_BYTES
from provekit_lsp.engine.workspace import untitled_path
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.results.reports import NoticeKind, Replay, Severity, Stage, Status
from tests.support.checking import Checked, check, shared_analysis, write_files

PYTHON = "def mean(é: list[float]) -> float:\n    return len('😀') + sum(é) / len(é)\n"
TYPESCRIPT = "export function size(é?: string) {\n    return '😀' + é.length;\n}\n"
SAFE = "def half(n: int) -> int:\n    return n // 2\n"


def shown(checked):
    return [(it.rule, it.location.start.line, it.message) for it in checked.findings]


def test_a_finding_has_exact_columns_in_every_encoding():
    (finding,) = check({"a.py": PYTHON}).findings
    assert (finding.rule, finding.witness_text) == ("division-by-zero", "mean([])")
    assert (finding.location.start, finding.location.end) == ((1, 25, 23, 22), (1, 42, 38, 37))


@pytest.mark.parametrize(
    ("name", "text"), [("a.py", PYTHON), ("a.ts", TYPESCRIPT)], ids=["py", "ts"]
)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: b"\f" + text.rstrip().encode(),
        lambda text: text.replace("😀", "\u2028").encode(),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "tabs", "form-feed", "line-separator"],
)
def test_files_as_people_save_them_give_the_clean_result(name, text, save):
    clean = shown(check({name: text}, replay=True))
    assert len(clean) == 1
    assert shown(check({f"my földer/ü {name}": save(text)}, replay=True)) == clean


def test_code_with_a_coding_line_is_proven_and_run():
    text = "# coding: latin-1\ndef f(n: int):\n    return 1 // (len('é') - 1 + n)\n"
    (finding,) = check({"a.py": text.encode("latin-1")}, replay=True).findings
    assert (finding.witness_text, finding.replay) == ("f(0)", Replay.REPRODUCED)


@pytest.mark.parametrize(
    ("content", "kind", "cause"),
    [
        (b"# \xe9\n", NoticeKind.UNREADABLE, "line 1 is not valid utf-8"),
        (b"# @generated\n" + PYTHON.encode(), NoticeKind.SKIPPED, "generated"),
        (b"\n" * (MAX_FILE_BYTES + 1), NoticeKind.SKIPPED, "larger than the limit"),
    ],
    ids=["undecodable", "generated", "huge"],
)
def test_a_refused_file_is_named_and_the_rest_is_checked(content, kind, cause):
    checked = check({"bad.py": content, "good.py": "import bad\n" + PYTHON})
    (notice,) = checked.reports[0].notices
    assert (notice.kind, cause in notice.message) == (kind, True)
    assert [it.location.path for it in checked.findings] == ["good.py"]


@pytest.mark.parametrize(
    ("body", "kind", "cause"),
    [
        ("return n +* 2", NoticeKind.SYNTAX_ERROR, "syntax error"),
        ("return n" + " + 1" * 5000, NoticeKind.SKIPPED, "`bad`"),
        ("n += 1\n    " * 30_000, NoticeKind.SKIPPED, "longer than"),
        ("\n<<<<<<< a\n    n\n=======\n    -n\n>>>>>>> b", NoticeKind.SYNTAX_ERROR, "merge"),
    ],
    ids=["syntax", "nesting", "size", "merge"],
)
def test_a_refused_function_costs_only_itself(body, kind, cause):
    checked = check({"a.py": f"{PYTHON}\ndef bad(n):\n    {body}\n\n{SAFE}"})
    assert [it.rule for it in checked.findings] == ["division-by-zero"]
    assert checked.function("half").status is Status.CHECKED
    assert any(it.kind is kind and cause in it.message for it in checked.notices)


def test_huge_constants_are_not_folded():
    text = "def f():\n    return 1 / (9 ** 9 ** 9 + len('a' * 10 ** 12) + (1 << 10 ** 12))\n"
    checked = check({"a.py": text})
    assert (checked.function("f").status, checked.findings) == (Status.CHECKED, [])


def test_a_contract_that_cannot_be_read_is_marked_where_it_stands():
    (finding,) = check({"a.py": 'def f(n):\n    """\n    pre: n >\n    """\n'}).findings
    assert (finding.rule, finding.location.start.line) == ("invalid-contract", 2)


@pytest.mark.parametrize(("level", "found"), [("error", [Severity.ERROR]), ("off", [])])
def test_settings_change_a_findings_severity_and_no_proofs(level, found):
    settings = f"rules.division-by-zero = '{level}'"
    checked = check({"a.py": PYTHON + SAFE, "provekit.toml": settings})
    assert [it.severity for it in checked.findings] == found


def test_a_fingerprint_survives_moves_and_edits_and_tells_twins_apart():
    body = "    if a:\n        return 1 / n\n    return 1 / n\n"
    before = check({"a.py": f"def f(a: bool, n: int):\n{body}"}).findings
    after = check({"a.py": f"{SAFE}\ndef f(a: bool, n: int):\n    m = n + 1\n{body}"}).findings
    assert len({it.fingerprint for it in before}) == 2
    assert [it.fingerprint for it in after] == [it.fingerprint for it in before]


def test_the_solver_reports_before_the_runs(tmp_path):
    write_files(tmp_path, {"staged.py": PYTHON.replace("mean", "staged")})
    seen = []
    last = shared_analysis(True).check([tmp_path / "staged.py"], on_report=seen.append).result(60)
    assert [(it.stage, it.final) for it in seen] == [(Stage.SOLVER, False), (Stage.RUNS, True)]
    assert [Checked([it]).findings[0].replay for it in seen] == [Replay.NOT_RUN, Replay.REPRODUCED]
    assert last == seen[1:]


def test_an_untitled_buffer_is_checked_and_explained():
    with Analysis() as analysis:
        file = untitled_path("Untitled-1", ".py")
        analysis.set_overlay(file, PYTHON)
        (report,) = analysis.check([file]).result(60)
        analysis.set_overlay(file, SAFE)
        (finding,) = Checked([report]).findings
        assert "(check-sat" in analysis.smt_text(
            report, report.functions[1].ref, finding.id
        ).result(60)
        assert "ZeroDivisionError" in analysis.rerun(report, finding).result(60)


def test_other_sources_stand_in_for_the_disk(tmp_path):
    class Old:
        def read(self, path):
            return PYTHON.encode() if path == "a.py" else None

        def paths(self):
            return ["a.py"]

    write_files(tmp_path, {"a.py": SAFE})
    (report,) = shared_analysis(False).check([tmp_path / "a.py"], sources=Old()).result(60)
    assert [it.ref.name for it in report.functions] == ["<module>", "mean"]


def test_the_edited_function_of_a_long_file_is_reported_first(tmp_path):
    others = [SAFE.replace("half", f"half_{n}") for n in range(12)]
    before, after = ("".join([*others[:5], it, *others[5:]]) for it in (SAFE, PYTHON))
    file, seen = write_files(tmp_path, {"a.py": after}) / "a.py", []
    shared_analysis(False).check([file], on_report=seen.append, previous=before.encode()).result(60)
    partial, whole = seen
    assert (partial.partial, whole.partial) == (True, False)
    assert Checked([partial]).findings == Checked([whole]).findings != []
    assert len(partial.functions) <= 3 < len(whole.functions)
