"""What the models of Django and SQLAlchemy share: a real, empty database that fills on demand.

A query that would find nothing is a question. Its usual answer adds a row that matches, unless
that would change what an earlier query found. So a run sees one consistent database.
"""

from __future__ import annotations

import datetime
import decimal
import re
import uuid
from collections.abc import Callable
from typing import Any

from . import choices

DATABASE = "it tried to open a database"

_MOST_REMEMBERED = 8
_NOTHING = {"first|last|one_or_none|scalar|get": "None", "count": "0", "exists": "False"}
_NOTHING["get_or_create|update_or_create"] = "(..., True)"


class Contradiction(Exception):
    """The new row does not match, or changes what an earlier query found."""


class Seeder:
    def __init__(self) -> None:
        self.is_busy = False
        self._empty: list[Callable[[], bool]] = []
        self._serial = 0

    def reset(self) -> None:
        self.is_busy, self._empty, self._serial = False, [], 0

    def before_query(self, finds: Callable[[], bool], add: Callable[[Any], None]) -> None:
        """`add` makes a row, and then calls its argument, which raises if that must be undone."""
        if self.is_busy:
            return
        choices.touch(DATABASE)
        self.is_busy = True
        try:
            if not finds():
                self._fill(finds, add)
        except Exception:
            choices.guess(DATABASE)
        finally:
            self.is_busy = False

    def _fill(self, finds: Callable[[], bool], add: Callable[[Any], None]) -> None:
        call = choices.here()
        nothing = (text for name, text in _NOTHING.items() if re.search(rf"\.({name})\(", call))
        if choices.choose(call, "...", next(nothing, "[]")):
            self._empty = [finds, *self._empty][:_MOST_REMEMBERED]
            return
        empty = [each for each in self._empty if not each()]

        def check() -> None:
            if not finds() or any(each() for each in empty):
                raise Contradiction

        choices.guess(DATABASE)
        add(check)

    def value(self, kind: type) -> object:
        """One that no other row has."""
        self._serial += 1
        number = self._serial
        made: dict[type, object] = {
            str: f"a{number}",
            int: number,
            float: float(number),
            bool: True,
            bytes: b"a",
            dict: {},
            list: [],
            decimal.Decimal: decimal.Decimal(1),
            uuid.UUID: uuid.UUID(int=number),
            datetime.datetime: datetime.datetime(2023, 11, 1),
            datetime.date: datetime.date(2023, 11, 1),
            datetime.time: datetime.time(12),
            datetime.timedelta: datetime.timedelta(hours=1),
        }
        return made.get(kind, "a")


def is_null(owner: str, column: str) -> bool:
    """Whether the witness has a nullable column hold None."""
    return bool(choices.choose(f"{owner}.{column}", "...", "None", word=f".{column}"))


def satisfying(comparison: str, operand: Any) -> Any:
    """A value that stands in this relation, as Django names it, to an operand."""
    if comparison in ("in", "range"):
        return next(iter(operand))
    if comparison not in ("lt", "gt") or isinstance(operand, str):
        return operand
    step = datetime.timedelta(days=1) if hasattr(operand, "year") else 1
    return operand + step if comparison == "gt" else operand - step
