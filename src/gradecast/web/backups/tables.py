"""A table as lines of JSON that read the same from SQLite and PostgreSQL."""

import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import islice
from typing import IO, Any

from django.db import connection
from django.db.models import CharField, Field, Model, TextField
from django.db.models.functions import Collate
from django.utils.duration import duration_string

from gradecast.web.backups.archive import Table

BATCH = 500
# The order of bytes, whatever the database's language.
PLAIN_ORDER = {"sqlite": "BINARY", "postgresql": "C"}


def write_table(model: type[Model], file: IO[bytes]) -> Table:
    """By primary key. The order in which rows lie may be the order in which anonymous answers were given."""
    key = model._meta.pk
    order = (
        Collate(key.attname, PLAIN_ORDER[connection.vendor]) if isinstance(key, CharField | TextField) else key.attname
    )
    table = Table(columns=sorted(_fields(model)), rows=0)
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_text).encode
    rows = model._base_manager.order_by(order).values_list(*table.columns).iterator(BATCH)
    while batch := list(islice(rows, BATCH)):
        file.write("".join(f"{encode(row)}\n" for row in batch).encode(errors="backslashreplace"))
        table.rows += len(batch)
    return table


def read_table(model: type[Model], columns: Sequence[str], lines: Iterable[bytes]) -> None:
    """Not through the ORM's own inserts, which would put the present time in a field that is set on saving."""
    fields, quote, lines = [_fields(model)[name] for name in columns], connection.ops.quote_name, iter(lines)
    names, places = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        database = cursor.db
        while batch := list(islice(lines, BATCH)):
            rows = [
                [
                    field.get_db_prep_save(field.to_python(value), database)
                    for field, value in zip(fields, row, strict=True)
                ]
                for row in map(json.loads, batch)
            ]
            cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({places})", rows)


def _fields(model: type[Model]) -> "dict[str, Field[Any, Any]]":
    return {field.attname: field for field in model._meta.local_fields if field.concrete}


def _as_text(value: object) -> str:
    """As the field's `to_python` reads it."""
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return duration_string(value) if isinstance(value, timedelta) else str(value)
