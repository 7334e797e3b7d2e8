"""The CSV format, which must survive being opened and saved by a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.saved_text import read_saved_text
from provekit_lsp.features.tracking.rows import Outcome, Row

VERSION = 1

_TEXT_COLUMNS = {
    "Timestamp": "timestamp",
    "Error_Message": "message",
    "Function": "function",
    "Line": "line",
    "Verdict": "verdict",
    "Confidence": "confidence",
    "Witness": "witness",
    "Judge_Note": "judge_note",
    "Key": "key",
}
_REQUIRED = ("Module", "Proof", "Status")
COLUMNS = (*_REQUIRED, "Time_Seconds", *_TEXT_COLUMNS, "Version")

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_LONGEST_CELL = 32_000
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_NUMBER = re.compile(r"(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Table:
    """`others` names the columns that the user added. `torn` is the line of a half-written row."""

    rows: Sequence[Row] = ()
    others: Sequence[str] = ()
    torn: int | None = None


def header_text(others: Sequence[str]) -> str:
    return _csv([[*COLUMNS, *map(_defused, others)]], quote_all=False)


def rows_text(rows: Iterable[Row], others: Sequence[str]) -> str:
    """Cells are quoted, or a spreadsheet that splits at semicolons could find a formula in one."""
    return _csv((map(_defused, _cells(row, others)) for row in rows), quote_all=True)


def read_table(file: Path) -> Table:
    text = read_saved_text(file)
    if not text.strip():
        return Table()
    records = _records_from_header(file, text)
    (_, header), *body = records
    columns = _column_names(file, header)
    torn = None
    if body and not text.endswith("\n") and len(body[-1][1]) < len(header):
        torn, _ = body.pop()
    rows = []
    for line, cells in body:
        if not any(map(str.strip, cells)) or cells == header:
            continue
        try:
            rows.append(_row(columns, cells))
        except ValueError as error:
            raise AnalysisError(f"{file}:{line}: {error}") from error
    return Table(rows, [name for name in columns if name and name not in COLUMNS], torn)


def _csv(records: Iterable[Iterable[str]], *, quote_all: bool) -> str:
    stream = io.StringIO()
    writer = csv.writer(
        stream, lineterminator="\n", quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    )
    writer.writerows(records)
    return stream.getvalue()


def _cells(row: Row, others: Sequence[str]) -> list[str]:
    texts = (getattr(row, attribute) for attribute in _TEXT_COLUMNS.values())
    added = (row.others.get(name, "") for name in others)
    return [row.module, row.proof, row.outcome, f"{row.seconds:.4f}", *texts, str(VERSION), *added]


def _defused(text: str) -> str:
    """A leading apostrophe makes a spreadsheet show text as it is. Reading takes it off again."""
    text = text[:_LONGEST_CELL].replace("\0", "\ufffd")
    return f"'{text}" if _needs_apostrophe(text) else text


def _needs_apostrophe(text: str) -> bool:
    return text.startswith(("\t", "\r")) or text.lstrip("' \n").startswith(_FORMULA_STARTS)


def _restored(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell[1:]) else cell


def _records_from_header(file: Path, text: str) -> list[tuple[int, list[str]]]:
    """The header, which may lie below a title, and what follows; each with its line number."""
    lines = text.split("\n")
    required = set(map(_plain, _REQUIRED))
    for above, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            if required <= set(map(_plain, line.split(delimiter))):
                return list(_records(file, "\n".join(lines[above:]), delimiter, above))
    raise AnalysisError(
        f"{file} is not a table from `provekit run`: it has no header with the columns "
        + ", ".join(_REQUIRED)
    )


def _records(file: Path, text: str, delimiter: str, above: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = above + 1
    try:
        for cells in reader:
            yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise AnalysisError(f"{file}:{line}: {error}") from error


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _column_names(file: Path, header: list[str]) -> list[str]:
    ours = {_plain(name): name for name in COLUMNS}
    names = [ours.get(_plain(cell), _restored(cell)) for cell in header]
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise AnalysisError(f"{file}: two columns are named {twice}")
    return names


def _row(columns: list[str], cells: list[str]) -> Row:
    if any(map(str.strip, cells[len(columns) :])):
        raise ValueError(f"this row has {len(cells)} cells, and the header {len(columns)}")
    values = dict.fromkeys(COLUMNS, "") | dict(zip(columns, map(_restored, cells), strict=False))
    if (version := _number(values, "Version")) > VERSION:
        raise ValueError(f"this ProveKit reads version {VERSION}, not {version:g}: upgrade it")
    for name in _REQUIRED:
        if not values[name]:
            raise ValueError(f"this row has no {name}")
    status = values["Status"].upper()
    if status not in Outcome.__members__:
        raise ValueError(f"Status is {values['Status'][:40]!r}, not one of {', '.join(Outcome)}")
    return Row(
        module=values["Module"],
        proof=values["Proof"],
        outcome=Outcome(status),
        seconds=_number(values, "Time_Seconds"),
        others={name: value for name, value in values.items() if name and name not in COLUMNS},
        **{attribute: values[name] for name, attribute in _TEXT_COLUMNS.items()},
    )


def _number(values: dict[str, str], column: str) -> float:
    """A comma is a decimal mark: no proof is given a thousand seconds and then rounded to one."""
    text = values[column].lstrip("'") or "0"
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.inf
    if math.isinf(number):
        raise ValueError(f"{column} is {text[:40]!r}, which is not a plain number")
    return number
