"""Code that misbehaves harms nothing, delays nothing else, and is told apart by what it did.

The files, the listener and the process that it aims at are the test's own.
"""

import os
import socket
import subprocess
import sys
import time

import psutil
import pytest

from provekit_lsp.engine.settings.user import UserSettings
from provekit_lsp.ir.runs import Cause, Options, Stopped
from provekit_lsp.runs import pool
from provekit_lsp.runs.runner import ConfinedRunner
from provekit_lsp.runs.sandboxes import choice, system
from tests.support.processes import survivors
from tests.support.running import javascript, python

WAITS = "it waits for something that never happens"
confined = pytest.mark.skipif(bool(system.unavailable()), reason="the system cannot confine")


def stop_and_carry_on(code, *arguments):
    """The outcome of `bad`, after checking that the next run of the batch is not disturbed."""
    witnesses = [code.witness("bad", *arguments), code.witness("good")]
    bad, good = code.runner.run(witnesses, Options(seconds=0.2))
    assert good.outcome.result.text == "1"
    return bad.outcome


def python_with(body):
    imports = "import ctypes, os, re, socket, sqlite3, subprocess, sys, threading"
    return python(f"{imports}\ndef good(): return 1\ndef bad(x=None):\n    {body}")


@pytest.mark.parametrize(
    ("body", "cause", "detail"),
    [
        ("for _ in range(10**12): pass", Cause.TIME, "it took too many steps"),
        ("return sum(range(10**12))", Cause.CLOCK, "it ran out of time"),
        ("return re.match('(a+)+$', 'a' * 60 + 'b')", Cause.CLOCK, "it ran out of time"),
        ("threading.Event().wait()", Cause.TIME, WAITS),
        ("lock = threading.Lock(); lock.acquire(); lock.acquire()", Cause.TIME, WAITS),
        ("while True: threading.Event().wait(0.01)", Cause.TIME, WAITS),
        ("return bytearray(8 << 30)", Cause.MEMORY, "it ran out of memory"),
        ("sys.exit(0)", Cause.EXIT, "it exited the program"),
        ("os._exit(0)", Cause.EXIT, "it exited the program"),
        ("ctypes.string_at(0)", Cause.CRASH, "it crashed the interpreter"),
        ("while True: print('x' * 4096)", Cause.BLOCKED, "it wrote more than 1 MB of output"),
        ("input()", Cause.BLOCKED, "it tried to read input"),
        ("threading.Thread().start()", Cause.BLOCKED, "it tried to start a thread"),
    ],
)
def test_python_faults(body, cause, detail):
    assert stop_and_carry_on(python_with(body)) == Stopped(cause, detail)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("for (let i = 0; i < 1e12; i++);", Cause.TIME),
        ("/(a+)+$/.test('a'.repeat(60) + 'b')", Cause.CLOCK),
        ("return new Promise(() => {})", Cause.TIME),
        ("return new Uint8Array(2 ** 33 + 2 ** 52)", Cause.MEMORY),
        ("for (;;) console.log('x'.repeat(4096))", Cause.BLOCKED),
        ("process.exit(0)", Cause.EXIT),
    ],
)
def test_javascript_faults(body, cause):
    code = javascript(f"function good() {{ return 1; }}\nfunction bad() {{ {body} }}")
    assert stop_and_carry_on(code).cause is cause


@pytest.mark.parametrize(
    ("body", "operation"),
    [
        ("open(x, 'w').write('changed')", "write a file"),
        ("return open(x).read()", "read a file"),
        ("os.remove(x)", "change a file"),
        ("os.chmod(x, 0)", "change a file"),
        ("sqlite3.connect(x + '.db').execute('create table t (a)')", "open a database"),
        ("subprocess.run(['touch', x + '.new'])", "start a process"),
        ("os.system('touch ' + x + '.new')", "start a process"),
        ("try: open(x, 'w')\n    except OSError: return 0", "write a file"),
    ],
)
def test_files_and_processes_are_out_of_reach(tmp_path, body, operation):
    file = tmp_path / "kept.txt"
    file.write_text("kept")
    outcome = stop_and_carry_on(python_with(body), str(file))
    assert outcome == Stopped(Cause.BLOCKED, f"it tried to {operation}")
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "kept")


def test_the_network_is_out_of_reach():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = python_with("socket.create_connection(('127.0.0.1', x))")
        outcome = stop_and_carry_on(code, listener.getsockname()[1])
        assert outcome == Stopped(Cause.BLOCKED, "it tried to open a socket")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@confined
def test_the_kernel_refuses_what_a_c_library_would_ask_for(tmp_path):
    """Python's audit hook does not see these calls, as it would not see an extension module's."""
    file = tmp_path / "kept.txt"
    file.write_text("kept")
    code = python("""
        import ctypes, os
        def attempts(path, pid):
            c, path = ctypes.CDLL(None), path.encode()
            modes = (os.O_RDONLY, os.O_WRONLY, os.O_RDONLY | os.O_TRUNC)
            files = [*(c.open(path, mode) for mode in modes), c.unlink(path), c.chmod(path, 0)]
            others = [c.mkdir(path + b".d", 0o700), c.socket(2, 1, 0), c.fork(), c.kill(pid, 0)]
            return {*files, *others}
    """)
    assert code.result("attempts", str(file), os.getpid()) == "{-1}"
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "kept")


def test_a_definition_that_misbehaves_costs_only_its_users(tmp_path):
    code = python(
        f"""
        import os
        LOG = os.open({str(tmp_path / "log")!r}, os.O_CREAT)
        GONE = os._exit(0)
        def logs(): return LOG
        def leaves(): return GONE
        def good(): return 1
        """,
    )
    for _ in range(2):
        assert code.outcome("logs").detail == "it tried to write a file"
        assert code.outcome("leaves").cause is Cause.EXIT
        assert code.result("good") == "1"
    assert not list(tmp_path.iterdir())


def test_a_batch_gives_up_after_two_overruns():
    code = python_with("return sum(range(10**12))")
    runs = code.runner.run([code.witness("bad")] * 4, Options(seconds=0.05))
    assert [run.outcome.detail for run in runs] == [
        *["it ran out of time"] * 2,
        *["earlier inputs ran out of time"] * 2,
    ]


def test_a_run_that_waits_for_a_slow_host_is_not_taken_for_blocked(monkeypatch):
    answer = ConfinedRunner._answer

    def slowly(*arguments):
        time.sleep(0.2)
        return answer(*arguments)

    monkeypatch.setattr(ConfinedRunner, "_answer", slowly)
    code = python("def f():\n    import colorsys\n    return 1")
    [run] = code.runner.run([code.witness("f")], Options(seconds=0.2))
    assert run.outcome.result.text == "1"


def test_python_never_runs_unconfined(monkeypatch, tmp_path):
    monkeypatch.setattr(system, "unavailable", lambda: "the kernel does not offer Landlock")
    (tmp_path / "history").write_text("kept")
    source = "import readline\ndef f(path): readline.write_history_file(path)"
    refused = python(source, sandbox="system").outcome("f", str(tmp_path / "history"))
    assert refused.cause is Cause.UNCONFINED
    assert (tmp_path / "history").read_text() == "kept"
    assert choice.uses_wasm("")
    assert javascript("function f() { return 1; }").result("f") == "1"


@confined
def test_an_interpreter_needs_trust_and_a_bad_one_is_named(tmp_path):
    missing = str(tmp_path / "python")
    assert not UserSettings(interpreter=missing).run_conditions(tmp_path).interpreter
    assert UserSettings(interpreter=missing, trust=True).run_conditions(tmp_path).interpreter
    outcome = python("def f(): return 1", interpreter=missing).outcome("f")
    assert outcome.cause is Cause.NOT_LOADED and missing in outcome.detail


def test_a_guest_that_has_died_is_replaced():
    pool.close_all()
    before = set(psutil.Process().children())
    code = python("def f(): return 1")
    assert code.result("f") == "1"
    (guest,) = set(psutil.Process().children()) - before
    guest.kill()
    assert not survivors([guest.pid])
    assert code.result("f") == "1"


@confined
def test_no_child_outlives_its_host():
    program = (
        "from tests.support.running import python\n"
        "code = python('def f(n): return sum(range(n))')\n"
        "print(code.result('f', 1), flush=True)\n"
        "code.run('f', 10**13, seconds=600)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as host:
        host.stdout.readline()
        family = []
        while len(family) < 3 or sum(family[-1].cpu_times()[:2]) < 0.1:
            family = psutil.Process(host.pid).children(recursive=True)
            psutil.wait_procs(family[:1], timeout=0.05)
            family = [each for each in family if each.is_running()]
        host.kill()
    assert not survivors([each.pid for each in family])
