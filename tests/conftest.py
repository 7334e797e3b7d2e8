"""Keeps every test away from the user's own cache, settings and model."""

import os
import signal

import pytest

from tests.support.checking import close_shared

# A shell starts a background job with SIGINT ignored, and the commands under test would inherit it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated_user(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("user")
    for name in list(os.environ):
        if name.startswith("PROVEKIT_") and name != "PROVEKIT_DEBUG":
            monkeypatch.delenv(name)
    monkeypatch.setenv("PROVEKIT_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("PROVEKIT_CONFIG", str(home / "config.toml"))


@pytest.fixture(autouse=True, scope="session")
def shared_workers(tmp_path_factory):
    """Fixtures of a wider scope than a test's are set up before `isolated_user`."""
    home = tmp_path_factory.mktemp("session")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROVEKIT_CACHE_DIR", str(home / "cache"))
        patch.setenv("PROVEKIT_CONFIG", str(home / "config.toml"))
        patch.delenv("PROVEKIT_MODEL", raising=False)
        yield
    close_shared()
