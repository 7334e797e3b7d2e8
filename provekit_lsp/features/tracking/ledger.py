"""The table of a run in progress."""

import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from provekit_lsp.features.atomic import replace_file
from provekit_lsp.features.tracking.rows import Outcome, Row, rows_of
from provekit_lsp.features.tracking.table import Table, header_text, rows_text
from provekit_lsp.results.placed import shown_path
from provekit_lsp.results.reports import FileReport

_UNREAD = "The last run could not read this code."
_GONE = "The last run did not find this check."


class Ledger:
    """Rows by module. Each save replaces the whole file, so a kill never leaves half a row.

    A module keeps its earlier rows until its report comes in. When resuming, a row that passed is
    kept for good if its key is the same. A row with the user's cells in it is never dropped.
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
        self._modules = modules
        self._texts = {module: rows_text(rows, self._others) for module, rows in modules.items()}

    def record(self, report: FileReport) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        module = shown_path(report.file)
        unsolved = {function.ref.name for function in report.functions if function.cached}
        rows = [self._merged(row, row.function in unsolved) for row in rows_of(report, now)]
        self._recorded[module] = rows
        proofs = {row.proof for row in rows}
        left = [row for row in self._modules.get(module, ()) if row.proof not in proofs]
        if any(notice.unread for notice in report.notices):
            kept = [_unsettled(row, _UNREAD) for row in left if row.verdict or _is_annotated(row)]
        else:
            kept = _annotated(left)
        self._texts[module] = rows_text([*rows, *kept], self._others)

    def recorded(self) -> list[Row]:
        return [row for rows in self._recorded.values() for row in rows]

    def finish(self) -> None:
        """Drop the rows of files that are gone."""
        for module in self._texts.keys() - self._recorded.keys():
            if not os.path.exists(module):
                self._texts[module] = rows_text(_annotated(self._modules[module]), self._others)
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


def _is_annotated(row: Row) -> bool:
    return any(row.others.values())


def _annotated(rows: Iterable[Row]) -> list[Row]:
    return [_unsettled(row, _GONE) for row in rows if _is_annotated(row)]


def _unsettled(row: Row, why: str) -> Row:
    return replace(row, outcome=Outcome.UNKNOWN, message=why, key="", seconds=0.0)
