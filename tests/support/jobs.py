"""Jobs that misbehave, for tests of the workers. A worker imports them from here."""

import ctypes
import os
import subprocess
import sys
import time

from provekit_lsp.errors import AnalysisError


def echo(_, value):
    print("noise on stdout", flush=True)
    return value


def pid(_):
    return os.getpid()


def environment(_):
    return dict(os.environ), sys.path


def recurse(_, depth):
    """Through native code, which uses the C stack."""
    return 1 + max([depth - 1], key=lambda less: recurse(_, less)) if depth else 0


def refuse(_):
    raise AnalysisError("no such function")


def divide_by_zero(_):
    return 1 / 0


def crash(_):
    os.abort()


def tick(context):
    while True:
        context.progress(os.getpid())
        time.sleep(0.01)


def hang(context):
    """Start a child, then stay in native code that keeps the interpreter's lock."""
    child = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    context.progress((os.getpid(), child.pid))
    ctypes.PyDLL(None).sleep(600)
