from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from provekit_lsp.engine.settings.user import UserSettings
from provekit_lsp.features.analysis import Analysis
from provekit_lsp.results.reports import NoticeKind, Stage
from tests.support.checking import check_folder, write_files
from tests.support.model_server import MODEL, ModelServer

USER = UserSettings(cache=False, trust=True, jobs=1)


@dataclass
class Reviewer:
    """Checks a project with a scripted model. `notices` are the messages of the last check."""

    server: ModelServer
    analysis: Analysis
    root: Path
    notices: list = field(default_factory=list)

    def check(self, files, *, until=Stage.MODEL, on_report=None, **limits):
        model = {"name": MODEL, "api-base": self.server.api_base, "backoff": 0}
        model |= {name.replace("_", "-"): value for name, value in limits.items()}
        self.analysis.reconfigure(replace(USER, model=model), [])
        write_files(self.root, {"provekit.toml": "", **files})
        self.notices.clear()
        checked = check_folder(self.analysis, self.root, until=until, on_report=on_report)
        told = [*self.notices, *checked.notices]
        assert not [each for each in told if each.kind is NoticeKind.INTERNAL_ERROR]
        return checked

    def without_model(self, files):
        return self.check(files, until=Stage.RUNS)


@pytest.fixture(scope="module")
def warm():
    notices = []
    with Analysis(USER, on_notice=notices.append) as analysis:
        yield analysis, notices


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def reviewer(server, warm, tmp_path):
    analysis, notices = warm
    analysis.clear_cache()
    return Reviewer(server, analysis, tmp_path, notices)
