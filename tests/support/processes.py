"""Waiting for processes to end."""

import time

import psutil


def survivors(pids, seconds=20):
    """Those that are still running after a generous wait."""
    deadline = time.monotonic() + seconds
    while (alive := [pid for pid in pids if _is_running(pid)]) and time.monotonic() < deadline:
        time.sleep(0.02)
    return alive


def _is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
