"""Whatever happens to the workers or the files, the last result is that of a cold check."""

import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import pytest

from provekit_lsp.engine.settings.user import load_user_settings
from provekit_lsp.engine.tasks import Priority
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.results.reports import NoticeKind, Status
from tests.support.checking import Checked, check_folder, shared_analysis, write_files
from tests.support.jobs import pid as worker_pid
from tests.support.processes import survivors

PATIENCE = 120


def functions(*names, offset=0):
    return "".join(f"def {it}(n: int):\n    return 1 / (n - {offset})\n\n" for it in names)


def open_analysis(notices=None, **settings):
    user = load_user_settings({"replay": False, "jobs": 2, **settings})
    return Analysis(user, on_notice=None if notices is None else notices.append)


def cold(folder):
    shared_analysis(False).clear_cache()
    return check_folder(shared_analysis(False), folder).reports


@pytest.fixture
def faults(monkeypatch, tmp_path_factory):
    """Makes new workers faulty, and gives the file in which they log their slow proofs."""
    shared_analysis(False).run(worker_pid, Path("a.py")).result(PATIENCE)
    log = tmp_path_factory.mktemp("faults") / "log"
    log.touch()
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "support" / "faults"))
    monkeypatch.setenv("FAULTS_LOG", str(log))
    return log


@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("proof_raises", Status.ERROR, "KeyError"),
        ("proof_aborts", Status.ERROR, "worker process died"),
        ("proof_hangs", Status.TIMEOUT, "more than 3 s"),
        ("lowering_raises", Status.ERROR, "KeyError"),
        ("lowering_aborts", Status.ERROR, "worker process died"),
    ],
)
def test_a_fault_costs_one_function_and_is_not_cached(
    tmp_path, faults, monkeypatch, name, status, cause
):
    write_files(tmp_path, {"a.py": functions("first", name, "last")})
    with open_analysis(jobs=1) as analysis:
        checked = check_folder(analysis, tmp_path, timeout=3)
    assert checked.function(name).status is status
    assert [f"`{name}`" in it.message and cause in it.message for it in checked.notices] == [True]
    assert [it.witness_text for it in checked.findings] == ["first(0)", "last(0)"]
    monkeypatch.delenv("PYTHONPATH")
    with open_analysis() as analysis:
        assert check_folder(analysis, tmp_path).solved == {name}


def test_in_an_editor_a_function_that_overran_does_not_hold_up_the_next_save(tmp_path, faults):
    file, reports = tmp_path / "a.py", SimpleQueue()
    with open_analysis() as analysis:
        analysis.warm_up()
        analysis.set_overlay(file, functions("proof_hangs"))
        analysis.check([file], timeout=1).result(PATIENCE)
        analysis.set_overlay(file, functions("proof_hangs", "added"))
        analysis.check([file], timeout=600, on_report=reports.put)
        report = reports.get(timeout=PATIENCE)
    assert (report.final, [it.witness_text for it in report.checks()]) == (False, ["added(0)"])


def test_one_long_file_is_spread_over_the_workers(tmp_path, faults):
    names = [f"proof_is_slow_{n}" for n in range(60)]
    write_files(tmp_path, {"a.py": functions(*names)})
    with open_analysis() as analysis:
        checked = check_folder(analysis, tmp_path)
    workers, solved = zip(*map(str.split, faults.read_text().splitlines()), strict=True)
    assert (len(set(workers)), sorted(solved)) == (2, sorted(names))
    assert (checked.solved, checked.reports) == (set(names), cold(tmp_path))


def test_workers_killed_in_mid_proof_change_nothing(tmp_path, faults):
    write_files(tmp_path, {"a.py": functions(*(f"proof_is_slow_{n}" for n in range(20)))})
    with open_analysis() as analysis:
        task = analysis.check([tmp_path / "a.py"])
        for begun in (2, 10):
            while len(faults.read_text().splitlines()) < begun and not task.done():
                time.sleep(0.01)
            for pid in analysis.worker_pids():
                os.kill(pid, signal.SIGKILL)
        assert task.result(PATIENCE) == cold(tmp_path)


def test_a_storm_of_edits_and_cancellations_ends_in_the_cold_result(tmp_path):
    rng, file, published = random.Random(0), tmp_path / "a.py", []
    with open_analysis() as analysis:
        analysis.warm_up()
        task = analysis.check([])
        for edit in range(150):
            task.cancel()
            file.write_text(functions(*"abcdef"[: rng.randint(1, 6)], offset=edit))
            task = analysis.check([file], priority=Priority.INTERACTIVE, on_report=published.append)
            time.sleep(rng.choice([0, 0, 0.002, 0.03]))
        task.result(PATIENCE)
        pids = analysis.worker_pids()
    assert published[-1:] == cold(tmp_path)
    assert survivors(pids) == []


def test_a_branch_switch_that_changes_a_thousand_files(tmp_path):
    def branch(divisor):
        user = "from base import D\ndef f(n: int):\n    return n / D\n"
        files = {f"m{n}.py": f"# On the branch of {divisor}.\n" for n in range(990)}
        users = {f"u{n}.py": user for n in range(10)}
        return {"base.py": f"D = {divisor}\n", **files, **users}

    with open_analysis() as analysis:
        files = analysis.discover([write_files(tmp_path, branch(1))])
        overtaken = analysis.check(files)
        write_files(tmp_path, branch(0))
        overtaken.cancel()
        checked = Checked(analysis.check(files).result(PATIENCE))
    assert (len(checked.reports), len(checked.findings), checked.notices) == (1001, 10, [])


def test_files_deleted_while_being_checked_are_named(tmp_path):
    names = [f"m{n}.py" for n in range(8)]
    write_files(tmp_path, dict.fromkeys(names, functions("f")))

    def delete_all(_):
        for name in names:
            with suppress(FileNotFoundError):
                (tmp_path / name).unlink()

    with open_analysis(jobs=1) as analysis:
        checked = check_folder(analysis, tmp_path, on_report=delete_all)
    assert len(checked.findings) == 1
    assert [(it.kind, "does not exist" in it.message) for it in checked.notices] == [
        (NoticeKind.UNREADABLE, True)
    ] * 7


def test_a_damaged_cache_gives_right_answers_and_one_message(tmp_path):
    write_files(tmp_path, {"a.py": functions("f"), "b.py": functions("g")})
    with open_analysis() as analysis:
        expected = check_folder(analysis, tmp_path).reports
    (database,) = analysis.user.cache_dir.rglob("cache.db")
    database.write_bytes(database.read_bytes()[:6000])
    with open_analysis(notices := []) as analysis:
        assert check_folder(analysis, tmp_path).reports == expected
    assert [it.kind for it in notices] == [NoticeKind.ENVIRONMENT]


def test_a_function_that_the_prover_fails_on_is_still_searched(tmp_path, faults):
    write_files(tmp_path, {"a.py": functions("proof_raises")})
    with open_analysis(replay=True, trust=True) as analysis:
        checked = check_folder(analysis, tmp_path)
    assert checked.function("proof_raises").status is Status.ERROR
    assert [it.witness_text for it in checked.findings] == ["proof_raises(0)"]


def test_a_save_does_not_wait_for_long_files_to_finish(tmp_path, faults):
    long = functions(*(f"proof_is_slow_{n}" for n in range(400)))
    write_files(tmp_path, {"a.py": long, "b.py": long, "saved.py": functions("f")})
    with open_analysis() as analysis:
        analysis.warm_up()
        opened, saved = (
            analysis.check([tmp_path / name for name in names], priority=Priority.INTERACTIVE)
            for names in (["a.py", "b.py"], ["saved.py"])
        )
        assert len(Checked(saved.result(PATIENCE)).findings) == 1
        assert not opened.done()
