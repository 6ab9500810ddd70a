"""The backup's form: a ZIP file with a manifest, each table as lines of JSON, and the stored files as they are."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError

from gradecast.messages import InputError, Message

FORM, MANIFEST = 1, "manifest.json"
STORED_FILE = re.compile(r"store/[0-9a-f]{16}(/(?!\.\.?(/|$))[^/\\:]+)+")


class Table(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    """`steps` are the migrations that had made the tables. `missing` folders were named by a row, but not there."""

    form: int = FORM
    version: str
    made: datetime
    identity: str
    key: str
    steps: list[tuple[str, str]]
    tables: dict[str, Table]
    files: list[str]
    missing: list[str]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


class _Label(BaseModel):
    """What the manifest of every later form must still have."""

    form: int
    version: str


def entry_of(table: str) -> str:
    return f"tables/{table}.jsonl"


@contextmanager
def read_archive(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Only once every byte has been checked."""
    damaged = InputError(Message("backup.damaged", file=str(path)))
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(Message("records.unreadable", file=str(path), why=error.strerror)) from None
    with file:
        try:
            archive = ZipFile(file)
            label = _Label.model_validate_json(archive.read(MANIFEST))
            if label.form > FORM:
                raise InputError(Message("backup.newer", file=str(path), version=label.version))
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            whole = set(archive.namelist()) >= {*map(entry_of, manifest.tables), *manifest.files}
            if not whole or not all(map(STORED_FILE.fullmatch, manifest.files)) or archive.testzip():
                raise damaged
        except (BadZipFile, KeyError, ValidationError, zlib.error, EOFError, OSError, RuntimeError, UnicodeError):
            raise damaged from None
        yield archive, manifest
