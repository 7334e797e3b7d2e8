"""These tests use real Node and npm packages, which `make test-node` installs."""

from pathlib import Path

import pytest

from tests.support.checking import write_files
from tests.support.commands import Folder

PACKAGES = Path(__file__).parents[2] / ".tools" / "node" / "node_modules"


@pytest.fixture
def project(tmp_path):
    def make(files):
        write_files(tmp_path, {"provekit.toml": "", **files})
        (tmp_path / "node_modules").symlink_to(PACKAGES)
        return Folder(tmp_path)

    return make
