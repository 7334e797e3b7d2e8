"""Django's database: SQLite in memory, with rows made to match each query."""

from __future__ import annotations

import datetime
import decimal
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from . import choices, rows

_PRESENT = object()
_TYPES: dict[str, type] = {
    "BooleanField": bool,
    "BinaryField": bytes,
    "DateField": datetime.date,
    "DateTimeField": datetime.datetime,
    "DecimalField": decimal.Decimal,
    "DurationField": datetime.timedelta,
    "FloatField": float,
    "JSONField": dict,
    "TimeField": datetime.time,
    "UUIDField": uuid.UUID,
}
_TEXTS = {"EmailField": "{}@example.com", "URLField": "https://example.com/{}"}

Wanted = dict[str, dict[str, Any]]
"""The values that a query asks for, by table and then by column."""


class DjangoRows:
    def __init__(self) -> None:
        self._db = import_module("django.db")
        self._seeder = rows.Seeder()
        self._is_used = False
        connection = self._db.connection
        connection.disable_constraint_checking()
        self._created: set[Any] = set()
        self._create_tables()
        self._in_blank = set(self._created)
        self._blank = import_module("sqlite3").connect(":memory:")
        connection.connection.backup(self._blank)
        compilers = import_module("django.db.models.sql.compiler")
        execute = compilers.SQLCompiler.execute_sql

        def execute_sql(compiler: Any, *given: object, **named: object) -> object:
            self._is_used = True
            if type(compiler) is compilers.SQLCompiler:
                self._before(compiler.query)
            return execute(compiler, *given, **named)

        compilers.SQLCompiler.execute_sql = execute_sql
        connection.execute_wrappers.append(self._note_use)

    def _create_tables(self) -> None:
        """A model outside the usual files is defined when it is first used."""
        connection = self._db.connection
        for models in list(import_module("django.apps").apps.all_models.values()):
            for model in [each for each in models.values() if each not in self._created]:
                self._created.add(model)
                # A field that only PostgreSQL has costs its own table.
                with suppress(Exception), connection.cursor() as cursor:
                    editor = connection.schema_editor()
                    editor.deferred_sql = []
                    statement, values = editor.table_sql(model)
                    cursor.execute(statement, values or None)

    def _note_use(self, execute: Callable[..., object], *given: object) -> object:
        self._is_used = True
        choices.touch(rows.DATABASE)
        return execute(*given)

    def reset(self) -> None:
        self._seeder.reset()
        if self._is_used:
            connection = self._db.connection
            connection.connection.rollback()
            self._blank.backup(connection.connection)
            connection.needs_rollback = self._is_used = False
            self._created = set(self._in_blank)

    def any_row(self, model: Any) -> Any:
        """The first stored instance, which is made if there is none."""
        self._seeder.is_busy = True
        try:
            return self._db.models.QuerySet(model).first() or self.row(model)
        finally:
            self._seeder.is_busy = False

    def row(self, model: Any) -> Any:
        """A stored instance."""
        choices.guess(rows.DATABASE)
        self._create_tables()
        was_busy, self._seeder.is_busy = self._seeder.is_busy, True
        try:
            return self._add(model, defaultdict(dict), ())
        finally:
            self._seeder.is_busy = was_busy

    def _before(self, query: Any) -> None:
        if self._seeder.is_busy or query.model is None:
            return
        self._create_tables()
        probe = query.chain()
        probe.clear_limits()

        def add(check: Callable[[], None]) -> None:
            wanted: Wanted = defaultdict(dict)
            for column, value in _demands(probe.where):
                wanted[column.model._meta.db_table][column.attname] = value
            with import_module("django.db.transaction").atomic():
                made = self._add(probe.model, wanted, ())
                self._join(made, probe, wanted)
                check()

        self._seeder.before_query(lambda: probe.has_results("default"), add)

    def _join(self, made: Any, query: Any, wanted: Wanted) -> None:
        """Add the rows that point to the new one, where the query joins them."""
        known = {query.base_table: made}
        for alias, join in query.alias_map.items():
            relation, parent = getattr(join, "join_field", None), known.get(join.parent_alias)
            if parent is None or relation is None:
                continue
            if relation.concrete:
                known[alias] = getattr(parent, relation.name)
            elif join.join_type == "INNER JOIN" or wanted[join.table_name]:
                wanted[join.table_name][relation.field.attname] = parent.pk
                known[alias] = self._add(relation.related_model, wanted, ())

    def _add(self, model: Any, wanted: Wanted, within: tuple[Any, ...]) -> Any:
        fixed = wanted.pop(model._meta.db_table, {})
        made = model.__new__(model)
        self._db.models.Model.__init__(made)
        for field in model._meta.concrete_fields:
            value = fixed.get(field.attname, _PRESENT)
            is_open = field.null and field.attname not in fixed
            if value is None or (is_open and rows.is_null(model.__name__, field.name)):
                setattr(made, field.attname, None)
            elif field.is_relation:
                self._relate(made, field, value, wanted, (*within, model))
            elif value is not _PRESENT:
                setattr(made, field.attname, value)
            elif not getattr(field, "db_returning", False) or not field.primary_key:
                setattr(made, field.attname, self._value(field))
        if model._meta.abstract:
            return made
        made._save_table(True, model._meta.concrete_model, True, using="default")
        made._state.adding, made._state.db = False, "default"
        return made

    def _relate(
        self, made: Any, field: Any, key: Any, wanted: Wanted, within: tuple[Any, ...]
    ) -> None:
        other = field.related_model
        if isinstance(other, str) or other in within:
            setattr(made, field.attname, None if field.null else 1)
            return
        table = other._meta.db_table
        found = self._db.models.QuerySet(other)
        if key is not _PRESENT:
            found = found.filter(**{field.target_field.attname: key})
            wanted[table][field.target_field.attname] = key
        is_shared = key is not _PRESENT or not (field.unique or wanted[table])
        existing = found.first() if is_shared else None
        setattr(made, field.name, existing or self._add(other, wanted, within))

    def _value(self, field: Any) -> object:
        default = field.get_default() if field.has_default() and not field.unique else None
        listed = [default, *(value for value, _ in field.flatchoices if value != "")]
        options = [each for each in listed if each is not None]
        if options[1:]:
            call, answers = f"{field.model.__name__}.{field.name}", map(repr, options)
            return options[choices.choose(call, *answers, ordinary=False, word=f".{field.name}")]
        if options:
            return options[0]
        kind = field.get_internal_type()
        is_whole = kind.endswith(("IntegerField", "AutoField"))
        value = self._seeder.value(int if is_whole else _TYPES.get(kind, str))
        if isinstance(value, datetime.datetime) and import_module("django.conf").settings.USE_TZ:
            return value.replace(tzinfo=datetime.timezone.utc)
        text = _TEXTS.get(type(field).__name__)
        return text.format(value) if text else value


def _demands(node: Any, negated: bool = False) -> Iterator[tuple[Any, Any]]:
    """Columns with values that meet a condition. What is left out is found by the check."""
    if hasattr(node, "children"):
        children = node.children[:1] if node.connector == "OR" else node.children
        for child in children:
            yield from _demands(child, negated != node.negated)
        return
    column = getattr(getattr(node, "lhs", None), "target", None)
    if column is None or hasattr(node.rhs, "resolve_expression"):
        return
    if node.lookup_name == "isnull":
        yield column, None if node.rhs != negated else _PRESENT
    elif not negated:
        yield column, rows.satisfying(node.lookup_name, node.rhs)
