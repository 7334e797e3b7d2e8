"""Made-up data for pandas and NumPy, with the columns that the code names."""

from __future__ import annotations

import re
from typing import Any

from . import choices
from .guard import Model

_ROWS = 40
_MOST_COLUMNS = 40
_NAME = re.compile(r"""["']([A-Za-z_][\w -]{0,30})["']""")
_READERS = "csv table excel parquet json feather pickle sql sql_query sql_table"


def numbers() -> list[float]:
    """Small and of both signs, as returns, errors and changes are."""
    choices.touch("it needs data")
    choices.current.made_data = True
    return [((index * 7) % 11 - 4) / 100 or 0.005 for index in range(_ROWS)]


def series(pandas: Any) -> Any:
    return pandas.Series(numbers(), pandas.date_range("2023-12-01", periods=_ROWS), name="a")


def frame(pandas: Any, code: str, *, all_text: bool = False) -> Any:
    def column(name: str) -> Any:
        used = rf"""["']{re.escape(name)}["']\]"""
        if re.search(rf"{used}\.dt\.", code):
            return pandas.date_range("2023-12-01", periods=_ROWS)
        is_text = all_text or re.search(rf"""{used}(\.str\.| *[=!]= *["'])""", code)
        return ["ab"[index % 2] for index in range(_ROWS)] if is_text else values

    values = numbers()
    names = list(dict.fromkeys(_NAME.findall(code)))[:_MOST_COLUMNS] or ["a", "b"]
    return pandas.DataFrame({name: column(name) for name in names})


def pandas_models(pandas: Any) -> dict[tuple[str, str], Model]:
    def read(*_: object, **named: object) -> object:
        found = choices.project_frame()
        code = found[0].source.text.decode(errors="replace") if found else ""
        return frame(pandas, code, all_text=named.get("dtype") is str)

    return {("pandas", f"read_{name}"): read for name in _READERS.split()}


def numpy_models(numpy: Any) -> dict[tuple[str, str], Model]:
    def read(*_: object, **__: object) -> object:
        return numpy.array(numbers())

    return {("numpy", name): read for name in ("fromfile", "loadtxt", "genfromtxt", "load")}
