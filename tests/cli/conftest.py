import os
from pathlib import Path

import pytest

from tests.support.commands import Folder


@pytest.fixture
def project(tmp_path, isolated_user):
    # These projects are tiny, and a second worker would only add its start-up.
    Path(os.environ["PROVEKIT_CONFIG"]).write_text("jobs = 1\n")
    (tmp_path / "my project").mkdir()
    return Folder(tmp_path / "my project")
