import os

import pytest

from tests.server.client import Client
from tests.server.samples import PYTHON, TYPESCRIPT


@pytest.fixture(params=[PYTHON, TYPESCRIPT], ids=lambda sample: sample.language)
def sample(request):
    return request.param


@pytest.fixture
def project(tmp_path):
    """An empty project. Its marker makes it one of its own, even to a server that is shared."""
    (tmp_path / "provekit.toml").write_text("")
    return tmp_path


@pytest.fixture(scope="package")
def environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    inherited = {name: value for name, value in os.environ.items() if "PROVEKIT" not in name}
    own = {"PROVEKIT_CACHE_DIR": home / "cache", "PROVEKIT_CONFIG": home / "config.toml"}
    return inherited | {name: str(path) for name, path in own.items()}


@pytest.fixture(scope="package")
def client(environment):
    """A capable client whose server is shared, since starting one is most of a test's time."""
    client = Client(environment).initialize([])
    yield client
    client.stop()
    assert client.received("window/logMessage") == []


@pytest.fixture
def launch(environment):
    """Starts servers of the test's own, which it then initializes as it likes."""
    started = []

    def start(**variables):
        started.append(Client(environment | variables))
        return started[-1]

    yield start
    for client in started:
        client.stop()
