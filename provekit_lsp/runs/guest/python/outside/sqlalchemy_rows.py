"""SQLAlchemy's database: SQLite in memory, with rows made to match each query."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from . import choices, rows
from .guard import Model
from .stand_ins import Connection

_PRESENT = object()
_COMPARISONS = {"eq": "exact", "le": "lte", "ge": "gte", "lt": "lt", "gt": "gt", "in_op": "in"}


class SqlAlchemyRows:
    def __init__(self) -> None:
        self._sql = import_module("sqlalchemy")
        self._orm = import_module("sqlalchemy.orm")
        self._seeder = rows.Seeder()
        self._tables: set[Any] = set()
        self._engine = self._sql.create_engine("sqlite://", poolclass=self._sql.pool.StaticPool)
        self._sql.event.listen(self._engine, "before_execute", self._before)
        self._orm.Session.get_bind = lambda *_, **__: self._engine

    def reset(self) -> None:
        self._seeder.reset()
        if self._tables:
            self._tables.clear()
            self._engine.dispose()

    def session(self) -> Any:
        choices.touch(rows.DATABASE)
        return self._orm.Session(self._engine)

    def models(self) -> dict[tuple[str, str], Model]:
        def connect(*_: object, **__: object) -> object:
            return Connection(choices.here(), rows.DATABASE)

        return {
            ("sqlalchemy", "create_engine"): lambda *_, **__: self._engine,
            ("sqlalchemy", "create_async_engine"): connect,
        }

    def _before(self, connection: Any, statement: Any, many: Any, given: Any, _: Any) -> None:
        if self._seeder.is_busy or not isinstance(statement, self._sql.ClauseElement):
            return
        choices.touch(rows.DATABASE)
        finder = import_module("sqlalchemy.sql.util").find_tables
        found = finder(statement, check_columns=True, include_crud=True)
        tables = list(dict.fromkeys(t._deannotate() for t in found if hasattr(t, "metadata")))
        for table in tables:
            self._create(connection, table)
        inner = _innermost(statement)
        if not tables or not isinstance(inner, self._sql.Select):
            return
        probe = self._sql.select(self._sql.literal(1)).select_from(*inner.get_final_froms())
        if inner.whereclause is not None:
            probe = probe.where(inner.whereclause)

        def add(check: Callable[[], None]) -> None:
            wanted = dict(_demands(inner.whereclause, given or {}))
            with connection.begin_nested():
                for table in tables:
                    connection.execute(table.insert().values(self._row(table, wanted)))
                check()

        self._seeder.before_query(lambda: bool(connection.execute(probe, given).first()), add)

    def _create(self, connection: Any, table: Any) -> None:
        self._seeder.is_busy = True
        for each in table.metadata.tables.values():
            if each not in self._tables:
                self._tables.add(each)
                with suppress(Exception):
                    each.create(connection)
        self._seeder.is_busy = False

    def _row(self, table: Any, wanted: dict[tuple[str, str], Any]) -> dict[str, object]:
        row: dict[str, object] = {}
        for column in table.columns:
            key = table.name, column.name
            is_filled = column.default is not None or column.server_default is not None
            is_open = column.nullable and key not in wanted and not is_filled
            if is_open and rows.is_null(table.name, column.name):
                row[column.key] = None
            elif wanted.get(key, _PRESENT) is not _PRESENT:
                row[column.key] = wanted[key]
            elif column.foreign_keys:
                row[column.key] = 1
            elif column is not table.autoincrement_column and not is_filled:
                row[column.key] = self._value(column.type)
        return row

    def _value(self, of: Any) -> object:
        if getattr(of, "enums", None):
            return of.enums[0]
        try:
            return self._seeder.value(of.python_type)
        except NotImplementedError:
            return self._seeder.value(str)


def _innermost(statement: Any) -> Any:
    """`Query.count` counts the rows of a subquery."""
    sources = statement.get_final_froms() if hasattr(statement, "get_final_froms") else []
    is_wrapper = len(sources) == 1 and hasattr(getattr(sources[0], "element", None), "whereclause")
    return _innermost(sources[0].element) if is_wrapper else statement


def _demands(condition: Any, given: dict[str, Any]) -> Iterator[tuple[tuple[str, str], Any]]:
    operator = getattr(getattr(condition, "operator", None), "__name__", "")
    if operator in ("and_", "or_"):
        for part in condition.clauses[: 1 if operator == "or_" else None]:
            yield from _demands(part, given)
        return
    column = getattr(condition, "left", None)
    if getattr(column, "table", None) is None or column is None:
        return
    key, operand = (column.table.name, column.name), condition.right
    if operator in ("is_", "is_not") and type(operand).__name__ == "Null":
        yield key, None if operator == "is_" else _PRESENT
    elif operator in _COMPARISONS and hasattr(operand, "effective_value"):
        value = given.get(operand.key, operand.effective_value)
        yield key, rows.satisfying(_COMPARISONS[operator], value)
    elif type(operand).__name__ in ("True_", "False_"):
        yield key, (type(operand).__name__ == "True_") == (operator in ("is_", "eq"))
