"""The table of a run in progress."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from provekit_lsp.analysis.atomic import replace_file
from provekit_lsp.analysis.placed import shown_path
from provekit_lsp.analysis.reports import FileReport
from provekit_lsp.analysis.tracking.rows import Outcome, Row, rows_of
from provekit_lsp.analysis.tracking.table import Table, header_text, rows_text


class Ledger:
    """Rows by module. Each save replaces the whole file, so a kill never leaves half a row.

    A module keeps its earlier rows until its report comes in. When resuming, a row that passed is
    kept for good if its key is the same. Columns that the user added are always carried over.
    """

    def __init__(self, file: Path, earlier: Table, *, resume: bool) -> None:
        self._file = file
        self._others = earlier.others
        self._resume = resume
        self._earlier = {(row.module, row.proof): row for row in earlier.rows}
        self._recorded: dict[str, list[Row]] = {}
        self.skipped = 0
        modules: dict[str, list[Row]] = {}
        for row in self._earlier.values():
            modules.setdefault(row.module, []).append(row)
        self._texts = {module: rows_text(rows, self._others) for module, rows in modules.items()}

    def record(self, report: FileReport) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        module = shown_path(report.file)
        unsolved = {function.ref.name for function in report.functions if function.cached}
        rows = [self._merged(row, row.function in unsolved) for row in rows_of(report, now)]
        self._recorded[module] = rows
        self._texts[module] = rows_text(rows, self._others)

    def recorded(self) -> list[Row]:
        return [row for rows in self._recorded.values() for row in rows]

    def finish(self) -> None:
        """Drop what this run did not see: all of it or, when resuming, the files that are gone."""
        for module in self._texts.keys() - self._recorded.keys():
            if not (self._resume and Path(module).is_file()):
                del self._texts[module]
        self.save()

    def save(self) -> None:
        body = (text for _, text in sorted(self._texts.items()))
        replace_file(self._file, "".join([header_text(self._others), *body]))

    def _merged(self, row: Row, cached: bool) -> Row:
        old = self._earlier.get((row.module, row.proof))
        if old is None:
            return row
        passed_both = old.outcome is row.outcome is Outcome.SUCCESS
        if self._resume and cached and passed_both and old.key == row.key:
            self.skipped += 1
            row = replace(row, seconds=old.seconds, timestamp=old.timestamp)
        return replace(row, others=old.others)
