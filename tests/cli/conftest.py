import pytest

from tests.support.commands import Folder


@pytest.fixture
def project(tmp_path):
    (tmp_path / "my project").mkdir()
    return Folder(tmp_path / "my project")
