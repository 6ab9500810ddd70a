"""All that is held on one student, as one JSON document."""

import json
from typing import Any

import polars as pl
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Model, QuerySet

from gradecast.web import store
from gradecast.web.accounts.models import Access, Account, student_accounts
from gradecast.web.cases.models import Event
from gradecast.web.retention.places import record_folders, student_models, student_tables

# These would let a reader in as the student, and say nothing about them.
SECRETS = {"password", "code", "path", "digest"}


def everything_on(student: str) -> bytes:
    """`database` has rows by table. `files` has the student's rows of each stored table, by what stored it."""
    found: list[QuerySet[Any]] = [model._default_manager.filter(student=student) for model in student_models()]
    found.append(Event.objects.filter(case__student=student))
    if account := student_accounts([student]).get(student):
        found += [Account.objects.filter(pk=account.pk), account.letters.all()]
    database = {_name(rows.model): [_without_secrets(row) for row in rows.order_by("pk").values()] for rows in found}
    seen = Access.objects.filter(students__contains=f"\n{student}\n").order_by("pk")
    database[_name(Access)] = [dict(row) for row in seen.values("at", "action", "page", "account__username")]
    files = []
    for model, field, folder in record_folders():
        owner = model._default_manager.filter(**{field: folder}).first()
        for path in student_tables(folder):
            rows = store.scan_table(folder, path.stem).filter(pl.col("student").cast(pl.String) == student).collect()
            if rows.height:
                files.append(
                    {"of": f"{_name(model)} {owner.pk}", "table": path.stem, "rows": json.loads(rows.write_json())}
                )
    document = {"student": student, "database": {name: rows for name, rows in database.items() if rows}, "files": files}
    return json.dumps(document, cls=DjangoJSONEncoder, ensure_ascii=False, indent=1).encode()


def _name(model: type[Model]) -> str:
    return model._meta.label_lower


def _without_secrets(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name not in SECRETS}
