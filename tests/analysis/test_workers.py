import json
import os
import signal
import subprocess
import sys
import threading
from queue import SimpleQueue

import pytest

from provekit_lsp.engine.jobs import job
from provekit_lsp.engine.settings.user import UserSettings
from provekit_lsp.engine.tasks import Priority
from provekit_lsp.engine.workers.pool import Pool
from provekit_lsp.engine.workers.process import Worker
from provekit_lsp.errors import AnalysisError, JobCrashError, JobTimeoutError
from provekit_lsp.features.analysis import Analysis
from tests.support import jobs
from tests.support.processes import survivors

PATIENCE = 60


@pytest.fixture(scope="module")
def analysis():
    with Analysis(UserSettings(cache=False, jobs=1)) as analysis:
        yield analysis


@pytest.fixture
def start(analysis, tmp_path):
    return lambda work, *given, **how: analysis.run(job(work, *given), tmp_path / "a.py", **how)


def test_a_worker_stays_warm_and_stray_output_does_not_garble_it(start):
    assert start(jobs.echo, b"x" * 10**6).result(PATIENCE) == b"x" * 10**6
    assert start(jobs.pid).result(PATIENCE) == start(jobs.pid).result(PATIENCE) != os.getpid()


@pytest.mark.skipif(sys.platform == "win32", reason="a worker's size is not read on Windows")
@pytest.mark.parametrize(("retiring_bytes", "processes"), [(1, 2), (2**40, 1)])
def test_a_worker_that_has_grown_too_large_is_replaced(retiring_bytes, processes):
    worker = Worker(retiring_bytes=retiring_bytes)
    try:
        assert len({worker.call(jobs.pid, None) for _ in range(2)}) == processes
    finally:
        worker.stop()


def test_a_worker_has_a_deep_stack(start):
    assert start(jobs.recurse, 5000).result(PATIENCE) == 5000


@pytest.mark.parametrize(
    ("job", "kind", "message"),
    [
        (jobs.refuse, AnalysisError, "^no such function$"),
        (jobs.divide_by_zero, JobCrashError, r"ZeroDivisionError at jobs.py:\d+"),
        (jobs.crash, JobCrashError, r"worker process died \(abort"),
    ],
)
def test_a_failing_job_says_why_and_the_next_one_runs(start, job, kind, message):
    with pytest.raises(kind, match=message):
        start(job).result(PATIENCE)
    assert start(jobs.echo, 1).result(PATIENCE) == 1


def test_a_deadline_kills_native_code_and_its_children(start):
    start(jobs.pid).result(PATIENCE)
    pids = []
    with pytest.raises(JobTimeoutError):
        start(jobs.hang, timeout=2, on_progress=pids.extend).result(PATIENCE)
    assert (len(pids), survivors(pids)) == (2, [])


def test_a_cancelled_job_that_listens_keeps_its_worker(start):
    ticks = SimpleQueue()
    task = start(jobs.tick, on_progress=ticks.put)
    worker = ticks.get(timeout=PATIENCE)
    assert task.cancel()
    assert start(jobs.pid).result(PATIENCE) == worker


def test_a_cancelled_job_that_does_not_listen_is_killed(start):
    ticks = SimpleQueue()
    task = start(jobs.hang, timeout=600, on_progress=ticks.put)
    pids = ticks.get(timeout=PATIENCE)
    task.cancel()
    assert survivors(pids) == []


def test_a_worker_that_died_while_idle_costs_nothing(start):
    worker = start(jobs.pid).result(PATIENCE)
    os.kill(worker, signal.SIGKILL)
    assert survivors([worker]) == []
    assert start(jobs.pid).result(PATIENCE) != worker


def test_a_worker_gets_neither_keys_nor_the_projects_modules(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-this-test")
    monkeypatch.chdir(tmp_path)
    with Analysis() as analysis:
        environment, path = analysis.run(jobs.environment, tmp_path / "a.py").result(PATIENCE)
    assert "OPENAI_API_KEY" not in environment
    assert {"", str(tmp_path)}.isdisjoint(path)


PARENT = """
import json, pathlib
from provekit_lsp.features.analysis import Analysis
tell = lambda pids: print(json.dumps(pids), flush=True)
from tests.support.jobs import hang
Analysis().run(hang, pathlib.Path("a.py"), on_progress=tell).result()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker must be able to listen")
def test_no_worker_outlives_a_killed_parent(tmp_path):
    command = [sys.executable, "-c", PARENT]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as parent:
        pids = json.loads(parent.stdout.readline())
        parent.kill()
    assert survivors(pids) == []


def test_urgent_work_goes_first_and_cancelled_work_not_at_all():
    pool, gate, order = Pool(1), threading.Event(), []
    pool.submit(lambda _: gate.wait(PATIENCE), Priority.NORMAL)
    tasks = [pool.submit(lambda _, it=it: order.append(it), it) for it in reversed(Priority)]
    tasks[1].cancel()
    gate.set()
    tasks[0].result(PATIENCE)
    pool.close()
    assert order == [Priority.INTERACTIVE, Priority.NORMAL, Priority.SPARE]


def test_background_work_leaves_a_worker_free_for_the_editor():
    pool, gate = Pool(2), threading.Event()
    pool.for_editor = True
    waiting = [pool.submit(lambda _: gate.wait(PATIENCE), Priority.BACKGROUND) for _ in range(3)]
    assert pool.submit(lambda _: "saved", Priority.INTERACTIVE).result(PATIENCE) == "saved"
    assert not any(task.done() for task in waiting)
    gate.set()
    pool.close()
