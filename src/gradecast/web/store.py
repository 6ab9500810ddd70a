"""Findings in the data folder: JSON for their figures, and a Parquet file for each of their tables.

A folder is written once, by one job, and counts only when a row of the database names it.
"""

import json
import os
import secrets
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np
import polars as pl
from django.apps import apps
from django.conf import settings

from gradecast.messages import Message
from gradecast.reports.files import flush_names

T = TypeVar("T")
# Small enough that one student's rows are found without reading the rest.
ROW_GROUP = 20_000

FOLDER_NAME = "[0-9a-f]" * 16


def new_folder() -> str:
    return secrets.token_hex(8)


def place(folder: str) -> Path:
    return Path(settings.DATA_FOLDER, "store", folder)


def remove(*folders: str) -> None:
    """A folder leaves its name in one step, so a backup that still finds it there has copied all of it."""
    for path in map(place, filter(None, folders)):
        with suppress(OSError):
            path = path.rename(place(new_folder()))
        shutil.rmtree(path, ignore_errors=True)


def stored_folders() -> set[str]:
    return {path.name for path in place("").glob(FOLDER_NAME)}


def named_folders() -> set[str]:
    """A model lists its fields that name a folder in `FOLDERS`."""
    naming = ((model, field) for model in apps.get_models() for field in getattr(model, "FOLDERS", ()))
    return {name for model, field in naming for name in model._base_manager.values_list(field, flat=True) if name}


def free_bytes() -> int:
    return shutil.disk_usage(settings.DATA_FOLDER).free


def save(folder: str, name: str, value: object) -> None:
    written: dict[int, str] = {}

    def keep(frame: pl.DataFrame) -> str:
        if id(frame) not in written:
            written[id(frame)] = f"{name}-{len(written)}"
            save_table(folder, written[id(frame)], frame)
        return written[id(frame)]

    place(folder).mkdir(parents=True, exist_ok=True)
    (place(folder) / f"{name}.json").write_text(json.dumps(to_json(value, keep)), "ascii")


def load(folder: str, name: str, kind: type[T]) -> T:
    data = json.loads((place(folder) / f"{name}.json").read_bytes())
    value: T = from_json(data, kind, cache(lambda table: scan_table(folder, table).collect()))
    return value


def save_table(folder: str, name: str, frame: pl.DataFrame) -> None:
    place(folder).mkdir(parents=True, exist_ok=True)
    frame.write_parquet(place(folder) / f"{name}.parquet", row_group_size=ROW_GROUP, compression_level=1)


def scan_table(folder: str, name: str) -> pl.LazyFrame:
    return pl.scan_parquet(place(folder) / f"{name}.parquet", glob=False, hive_partitioning=False)


def flush(folder: str) -> None:
    """Have the folder on the disk before the database names it."""
    files = [path for path in place(folder).rglob("*") if path.is_file()]
    for path in files:
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    if files:
        flush_names(place(folder))
        flush_names(place(""))


def to_json(value: object, keep: Callable[[pl.DataFrame], str] = str) -> Any:
    """Anything but a list or a plain value becomes `{kind: contents}`."""
    if isinstance(value, pl.DataFrame):
        return {"table": keep(value)}
    if isinstance(value, Message):
        return {"message": [value.code, to_json(value.params)]}
    if is_dataclass(value):
        return {type(value).__name__: {f.name: to_json(getattr(value, f.name), keep) for f in fields(value)}}
    if isinstance(value, Mapping):
        return {"mapping": {key: to_json(item, keep) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [to_json(item, keep) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def from_json(data: Any, kind: Any = Message, table: Callable[[str], object] = str) -> Any:
    """Only the dataclasses that `kind` is made of are ever built. Lists come back as tuples."""
    if isinstance(data, list):
        return tuple(from_json(item, kind, table) for item in data)
    if not isinstance(data, dict):
        return data
    ((name, contents),) = data.items()
    if name == "table":
        return table(contents)
    if name == "message":
        return Message(contents[0], **from_json(contents[1]))
    parts = {key: from_json(item, kind, table) for key, item in contents.items()}
    return parts if name == "mapping" else _dataclasses_in(kind)[name](**parts)


@cache
def _dataclasses_in(kind: Any) -> dict[str, Any]:
    found, waiting = dict[str, Any](), [kind]
    while waiting:
        hint = waiting.pop()
        if isinstance(hint, type) and is_dataclass(hint) and hint.__name__ not in found:
            found[hint.__name__] = hint
            waiting += get_type_hints(hint).values()
        waiting += get_args(hint)
    return found
