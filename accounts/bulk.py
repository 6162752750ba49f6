"""Writes many rows in one statement, which is the same on SQLite and PostgreSQL.

`bulk_create` spends several times longer compiling each value than the database spends storing it.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

MAX_VALUES = 30_000
"""In one statement. SQLite takes 32,766."""

Row = TypeVar("Row", bound=Model)


def insert(model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], clash: str = "") -> list[int]:
    """Gives the ids of the rows that were written, in order. `clash` is an ON CONFLICT clause."""
    database = connections[DEFAULT_DB_ALIAS]
    fields = {field.column: field for field in model._meta.concrete_fields}
    prepares = [fields[column].get_db_prep_save for column in columns]
    start = f"INSERT INTO {model._meta.db_table} ({', '.join(map(_quoted, columns))}) VALUES "
    ids, rest = [], iter(rows)
    while part := list(islice(rest, MAX_VALUES // len(columns))):
        listed, values = [], []
        for row in part:
            places = []
            for prepare, value in zip(prepares, row, strict=True):
                # Over half the values are numbers or empty, and PostgreSQL's driver is slow for each parameter.
                if value is None or type(value) is int or value == "":
                    places.append("NULL" if value is None else "''" if value == "" else str(value))
                else:
                    places.append("%s")
                    values.append(value if type(value) is str else prepare(value, database))
            listed.append(f"({', '.join(places)})")
        with database.cursor() as cursor:
            cursor.execute(f"{start}{', '.join(listed)} {clash} RETURNING id", values)
            ids += [id for (id,) in cursor.fetchall()]
    return ids


def create(model: type[Row], rows: Sequence[Row]) -> None:
    """Store new rows, and give each its id."""
    columns = [str(field.column) for field in model._meta.concrete_fields if not field.primary_key]
    for row, id in zip(rows, insert(model, columns, map(attrgetter(*columns), rows)), strict=True):
        row.pk = id


def update(model: type[Row], rows: Sequence[Row], changed: Sequence[str]) -> None:
    """Write some columns of stored rows. The caller's lock must keep them from being deleted meanwhile."""
    database = connections[DEFAULT_DB_ALIAS]
    # A row is checked for nulls before it is found to clash, so it needs something in each column that refuses them.
    others = [each for each in model._meta.concrete_fields if not (each.null or each.column in ("id", *changed))]
    fillers = {str(each.column): "" for each in others if each.db_type(database) == "text"}
    columns = ["id", *changed, *(str(each.column) for each in others if each.column not in fillers)]
    values = ((*own, *fillers.values()) for own in map(attrgetter(*columns), rows))
    sets = ", ".join(f"{name} = excluded.{name}" for name in map(_quoted, changed))
    insert(model, [*columns, *fillers], values, f"ON CONFLICT (id) DO UPDATE SET {sets}")


def increment(model: type[Model], keys: Sequence[str], counts: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Add each row's counts to those of the row with its keys, which is made if there is none."""
    sums = ", ".join(f"{name} = {model._meta.db_table}.{name} + excluded.{name}" for name in map(_quoted, counts))
    insert(model, [*keys, *counts], rows, f"ON CONFLICT ({', '.join(map(_quoted, keys))}) DO UPDATE SET {sums}")


def _quoted(column: str) -> str:
    return f'"{column}"'
