"""Everywhere that a student's records lie.

No app needs to be named here: a model's field `student` and a stored table's column `student` hold their number.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
from django.apps import apps
from django.db.models import Model

from gradecast.web import store


def own_models() -> list[type[Model]]:
    return [model for model in apps.get_models() if model.__module__.startswith("gradecast.")]


def student_models() -> list[type[Model]]:
    return [model for model in own_models() if any(field.name == "student" for field in model._meta.concrete_fields)]


def record_folders() -> Iterator[tuple[Any, str, str]]:
    """Each model and field that names a folder, with that folder. The lab's tables are their owners' own affair."""
    for model in own_models():
        for field in getattr(model, "FOLDERS", ()) if model._meta.app_label != "lab" else ():
            folders = model._default_manager.exclude(**{field: ""}).values_list(field, flat=True).distinct()
            yield from ((model, field, folder) for folder in folders)


def student_tables(folder: str) -> Iterator[Path]:
    return (path for path in sorted(store.place(folder).glob("*.parquet")) if "student" in pl.read_parquet_schema(path))
