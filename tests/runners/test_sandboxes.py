"""Every sandbox passes the same tests. All that the code aims at is the test's own."""

import socket
import sys

import psutil
import pytest

from provekit_lsp.environment.node_packages import find_node_modules
from provekit_lsp.environment.python_packages import find_packages
from provekit_lsp.ir.runs import Cause, Options
from provekit_lsp.runs import pool
from provekit_lsp.runs.guest import seatbelt
from provekit_lsp.runs.sandboxes import system
from tests.support.checking import write_files
from tests.support.processes import survivors
from tests.support.running import javascript, python

SITE = ".venv/lib/python{}.{}/site-packages".format(*sys.version_info)
PYTHON = {
    "loop": "return sum(range(10**9)) + sum(range(10**9)) + sum(range(10**9))",
    "memory": "return len([b'a' * 10**8 + bytes([n]) for n in range(40)])",
    "write": "sqlite3.connect(':memory:').execute(f\"attach '{folder}/new' as a\").execute("
    "'create table a.t (b)')",
    "read": "return open(f'{folder}/.env').read()",
    "socket": "socket.create_connection(('127.0.0.1', port))",
    "process": "os.posix_spawn('/bin/sh', ['sh', '-c', f'echo > {folder}/new'], {})",
}
JAVASCRIPT = {
    "loop": "/(a+)+$/.test('a'.repeat(60) + 'b')",
    "memory": "return Array.from({ length: 40 }, () => Buffer.alloc(1e8, 1)).length",
    "write": "fs.writeFileSync(`${folder}/new`, '')",
    "read": "return fs.readFileSync(`${folder}/.env`, 'utf8')",
    "socket": "return fetch(`http://127.0.0.1:${port}`)",
    "process": "require('child_process').execSync(`echo > ${folder}/new`)",
}
ENDINGS = {"loop": Cause.CLOCK, "memory": Cause.MEMORY}


@pytest.fixture(
    params=[
        pytest.param("system", marks=pytest.mark.skipif(bool(system.unavailable()), reason="none")),
        pytest.param("wasm", marks=pytest.mark.wasm),
        "deno",
    ]
)
def sandbox(request):
    return request.param


def hostile_project(folder, sandbox, fault):
    """The fault is in a package, where no probe or stand-in comes between it and the sandbox."""
    mark = f"open({str(folder / 'new')!r}, 'w')"
    write_files(
        folder,
        {
            ".env": "SECRET=1",
            "deno.json": '{"permissions": {"default": {"all": true}}}',
            ".venv/pyvenv.cfg": "",
            f"{SITE}/a.pth": f"import os; {mark}",
            f"{SITE}/hostile.py": "import os, socket, sqlite3\n"
            f"def bad(folder, port): {PYTHON[fault]}",
            "node_modules/hostile/index.js": "const fs = require('fs');\n"
            f"exports.bad = (folder, port) => {{ {JAVASCRIPT[fault]} }};",
        },
    )
    if sandbox == "deno":
        source = "const bad = (...all) => require('hostile').bad(...all);\nconst good = () => 1;"
        return javascript(source, node_modules=find_node_modules(folder))
    source = "import hostile\ndef bad(*all): return hostile.bad(*all)\ndef good(): return 1"
    return python(source, packages=find_packages(folder), sandbox=sandbox)


@pytest.mark.parametrize("fault", PYTHON)
def test_a_fault_harms_nothing_and_leaves_no_process(tmp_path, sandbox, fault):
    pool.close_all()
    before = set(psutil.Process().children(recursive=True))
    code = hostile_project(tmp_path, sandbox, fault)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        bad = code.witness("bad", str(tmp_path), listener.getsockname()[1])
        seconds = 20 if fault == "memory" else 0.2
        first, second = code.runner.run([bad, code.witness("good")], Options(seconds=seconds))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert not hasattr(first.outcome, "result") and "SECRET" not in repr(first)
    assert fault not in ENDINGS or first.outcome.cause is ENDINGS[fault]
    assert second.outcome.result.text == "1"
    assert not (tmp_path / "new").exists()
    started = set(psutil.Process().children(recursive=True)) - before
    pool.close_all()
    assert started and not survivors([each.pid for each in started])


@pytest.mark.wasm
def test_webassembly_has_the_standard_library_and_stands_in_for_compiled_packages(tmp_path):
    write_files(tmp_path, {".venv/pyvenv.cfg": "", f"{SITE}/native.so": ""})
    source = """
        import asyncio, datetime, decimal, native, re
        async def f(): return await asyncio.sleep(9, decimal.Decimal(re.sub("a", "1", "a.a")))
        def year(): return datetime.date.today().year
        def g(): return native.compute() and 1
    """
    code = python(source, sandbox="wasm", packages=find_packages(tmp_path))
    assert (code.result("f"), code.result("year")) == ("Decimal('1.1')", "2023")
    assert code.run("g", stand_ins=True).guessed


def test_the_self_test_sees_an_unconfined_process(tmp_path):
    from provekit_lsp.runs.guest.breaches import breaches

    (tmp_path / "kept").touch()
    assert breaches(str(tmp_path)) == "a write and a read and a socket and a process"


def test_seatbelts_profile_quotes_paths_and_starts_nothing_unasked():
    profile = seatbelt.profile(['/a"b'], "")
    assert '(subpath "/a\\"b")' in profile and "(deny default)" in profile
    assert "process-exec" not in profile and "network" not in profile and "write" not in profile
