"""The command that opens the HTML report."""

import json
import re
from pathlib import Path

from tests.server.client import FULL, write
from tests.server.samples import PYTHON, TYPESCRIPT


def test_the_report_has_the_whole_workspace_and_opens_in_a_browser(launch, project):
    write(project / "src" / PYTHON.name, PYTHON.text)
    write(project / TYPESCRIPT.name, TYPESCRIPT.fixed)
    client = launch().initialize([project], FULL | {"window": {"showDocument": {"support": True}}})
    page = Path(client.execute("showReport"))

    (shown,) = client.received("window/showDocument")
    assert (shown["uri"], shown["external"]) == (page.as_uri(), True)
    data = json.loads(re.search(r'application/json">(.*?)</script>', page.read_text("utf-8"))[1])
    assert {each["path"] for each in data["files"]} == {"src/stats.py", "stats.ts"}
    assert data["totals"] == "1 finding in 2 files."
