"""A closed file's report, packed to about a hundredth of its size until it is wanted again."""

import pickle
import zlib
from dataclasses import dataclass
from typing import Self

from provekit_lsp.results.positions import Encoding
from provekit_lsp.results.reports import FileReport
from provekit_lsp.server.display.text import Text
from provekit_lsp.server.display.view import View


@dataclass(frozen=True, slots=True)
class Shelved:
    """The bytes never leave this process."""

    findings: int
    _data: bytes
    _encoding: Encoding

    @classmethod
    def of(cls, view: View) -> Self:
        data = zlib.compress(pickle.dumps(view.report), level=1)
        return cls(sum(1 for _ in view.findings()), data, view.text.encoding)

    def report(self) -> FileReport:
        report: FileReport = pickle.loads(zlib.decompress(self._data))
        return report

    def view(self) -> View:
        report = self.report()
        return View(report, Text(report.text.decode(), self._encoding))
