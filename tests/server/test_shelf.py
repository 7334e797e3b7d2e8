"""What the server keeps of a file that is not open."""

from pathlib import Path

from provekit_lsp.server.display.text import Text
from provekit_lsp.server.documents import Document
from tests.support.checking import check


def test_a_closed_file_is_packed_until_it_is_opened():
    source = "def mean(xs: list[int]):\n    return sum(xs) / len(xs)\n"
    (report,) = check({"a.py": source}).reports
    document = Document("file:///a.py", Path("a.py"), Path("a.py"))
    document.show(report, "utf-16")
    document.shelve()
    assert (document.view, document.shelved.findings) == (None, 1)

    document.edit(1, Text(f"\n{source}", "utf-16"))
    document.shelve()
    (finding,) = document.view.findings()
    assert document.view.report == report
    assert document.view.text.range(finding.span).start.line == 2
