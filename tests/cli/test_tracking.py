import csv
import io
import time
from dataclasses import replace

import pytest

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.tracking.rows import Outcome, Row
from provekit_lsp.features.tracking.table import header_text, read_table, rows_text
from tests.support.commands import BROKEN_GUARD, GUARDED, UNGUARDED

CSV = "provekit-proofs.csv"
LONG_AGO = "2001-01-01T00:00:00+00:00"
ROW = Row(module="größe.py", proof="f: x; y, z", outcome=Outcome.FAILED, seconds=0.25, key="k12")
TEXT = header_text([]) + rows_text([ROW], [])


def records(project):
    return list(csv.DictReader(io.StringIO(project.read(CSV))))


def resaved(delimiter=",", change=lambda cell: cell):
    stream = io.StringIO()
    rows = csv.reader(io.StringIO(TEXT))
    csv.writer(stream, delimiter=delimiter).writerows(map(change, row) for row in rows)
    return stream.getvalue()


def read(tmp_path, content):
    (tmp_path / CSV).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / CSV)


def test_list_run_summary_and_failed(project):
    project.write({"bills.py": GUARDED, "stats.py": UNGUARDED})
    listed = project.provekit("list").stdout
    assert "bills.py (1 check)\n    4  share  division-by-zero  total // people" in listed

    project.provekit("run", status=1)
    assert project.read(CSV).startswith("Module,Proof,Status,Time_Seconds,Timestamp,Error_Message,")
    assert [(row["Module"], row["Status"]) for row in records(project)] == [
        ("bills.py", "SUCCESS"),
        ("stats.py", "FAILED"),
    ]
    summary = " ".join(project.provekit("summary").stdout.split())
    assert "SUCCESS 1 FAILED 1 TIMEOUT 0 ERROR 0 UNKNOWN 0 Total 2 Success rate 50.0%" in summary
    assert "stats.py mean" in summary.partition("Slowest")[2]
    failed = project.provekit("failed").stdout
    assert "FAILED stats.py:2" in failed
    assert "witness: mean([])" in failed
    assert "bills.py" not in failed


def test_resume_keeps_a_pass_only_while_its_source_and_dependencies_stand(project):
    user = "from limits import LEAST\ndef f(n: int):\n    return 1 // max(n, LEAST)\n"
    files = {"same.py": GUARDED, "edited.py": GUARDED, "gone.py": GUARDED, "user.py": user}
    project.write({**files, "limits.py": "LEAST = 1\n"}).provekit("run")
    aged = [
        replace(row, timestamp=LONG_AGO, others={"Owner": "core"})
        for row in read_table(project.path / CSV).rows
    ]
    project.write({CSV: header_text(["Owner"]) + rows_text(aged, ["Owner"])})

    project.write({"edited.py": BROKEN_GUARD, "limits.py": "LEAST = 2\n"})
    (project.path / "gone.py").unlink()
    assert "Skipped 1 unchanged proof" in project.provekit("run", "--resume", status=1).stdout
    assert {r["Module"]: (r["Status"], r["Timestamp"] == LONG_AGO) for r in records(project)} == {
        "edited.py": ("FAILED", False),
        "gone.py": ("UNKNOWN", True),
        "same.py": ("SUCCESS", True),
        "user.py": ("SUCCESS", False),
    }
    assert {row["Owner"] for row in records(project)} == {"core"}


def test_a_killed_run_resumes_with_nothing_lost(project):
    project.write({f"m{n:03}.py": GUARDED.replace("<= 0", f"<= {n}") for n in range(80)})
    with project.start("run") as run:
        while run.poll() is None and not ((project.path / CSV).exists() and records(project)):
            time.sleep(0.02)
        run.kill()
    written = records(project)

    assert f"Skipped {len(written)} unchanged" in project.provekit("run", "--resume").stdout
    assert len(records(project)) == 80
    assert written and all(row in records(project) for row in written)


def test_a_function_past_the_timeout_is_a_timeout_row(project):
    body = "".join(f"    n = n * n // (n * n + {k})\n" for k in range(1, 150))
    project.write({"a.py": f"def slow(n: int):\n{body}"})
    project.provekit("run", "--timeout", "0.001", status=1)
    assert ("slow", "TIMEOUT") in [(row["Proof"], row["Status"]) for row in records(project)]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-n // 2", "@SUM(A1)", " =1", "\t=1", "'=1", "'a"])
def test_no_cell_can_become_a_formula_and_each_reads_back(tmp_path, text):
    content = header_text([]) + rows_text([replace(ROW, message=text)], [])
    _, cells = csv.reader(io.StringIO(content))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert read(tmp_path, content).rows[0].message == text


@pytest.mark.parametrize(
    "content",
    [
        resaved().encode("utf-8-sig"),
        resaved("\t").encode("utf-16"),
        resaved(";", lambda cell: cell.replace("0.25", "0,25")).encode("cp1252"),
        resaved(change=lambda cell: {"0.2500": "2.50E-01", "1": "1.00"}.get(cell, cell)),
        resaved(change=lambda cell: {"Time_Seconds": " time seconds"}.get(cell, cell)),
        "sep=;\r\n" + resaved(";") + ";;;\r\n",
        "Nightly proofs,,\n\n" + TEXT.replace("FAILED", "Failed").rstrip(),
    ],
    ids=["bom", "unicode-text", "german", "numbers", "header", "sep-line", "title"],
)
def test_it_reads_as_spreadsheets_save_it(tmp_path, content):
    assert read(tmp_path, content).rows == [ROW]


def test_a_last_row_that_was_cut_short_is_left_out(tmp_path):
    table = read(tmp_path, TEXT + '"b.py","g","SUCC')
    assert (table.rows, table.torn) == ([ROW], 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Name,Price\nTea,3\n", "has no header with the columns Module, Proof, Status"),
        (b"PK\x03\x04\0\0", "is not text"),
        (TEXT.replace("FAILED", "MAYBE"), ":2: Status is 'MAYBE'"),
        (TEXT.replace("0.2500", "soon"), ":2: Time_Seconds is 'soon'"),
        (TEXT.replace('"1"\n', '"2"\n'), ":2: this ProveKit reads version 1, not 2"),
        (TEXT.replace('"1"\n', '"1","x"\n'), ":2: this row has 15 cells, and the header 14"),
        (TEXT.replace("Key", "Status"), "two columns are named Status"),
    ],
)
def test_damage_is_named(tmp_path, content, cause):
    with pytest.raises(AnalysisError, match=cause):
        read(tmp_path, content)


def test_run_never_overwrites_a_file_that_is_not_its_table(project):
    project.write({"a.py": GUARDED, CSV: "Name,Price\n"})
    assert CSV in project.refuses("run")
    assert project.read(CSV) == "Name,Price\n"
    assert "`provekit run` writes it" in project.refuses("summary", "--csv", "absent.csv")


def test_no_run_loses_the_users_cells(project):
    def owners():
        rows = read_table(project.path / "provekit-proofs.csv").rows
        return {(row.module, row.others["Owner"]) for row in rows if row.others["Owner"]}

    project.write({"a.py": GUARDED, "b.py": GUARDED}).provekit("run")
    header, *rows = project.read("provekit-proofs.csv").splitlines()
    table = [f"{header},Owner", *(f"{row},ana" for row in rows), ""]
    project.write({"provekit-proofs.csv": "\n".join(table)}).provekit("run", "b.py")
    project.write({"b.py": "def share(:\n"}).provekit("run", status=1)
    project.write({"b.py": GUARDED}).provekit("run")
    assert "ERROR" not in project.read("provekit-proofs.csv")
    (project.path / "a.py").unlink()
    project.provekit("run")
    assert owners() == {("a.py", "ana"), ("b.py", "ana")}
