"""Making a site of a backup. The files go first, and count only once one transaction has put in all the rows."""

import shutil
from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.core.management.color import no_style
from django.db import connection

from gradecast.messages import InputError, Message
from gradecast.web import locks, schema, store
from gradecast.web.backups.archive import Manifest, entry_of, read_archive
from gradecast.web.backups.tables import read_table
from gradecast.web.launch import IDENTITY, KEY, NEW_IDENTITY, opening, write_whole


def restore(source: Path, data: Path, replace: bool = False) -> Manifest:
    with read_archive(source) as (archive, manifest), opening(data):
        if set(manifest.steps) - schema.known_steps():
            raise InputError(Message("backup.newer", file=str(source), version=manifest.version))
        with locks.alone(data, locks.USING, Message("backup.in_use", folder=str(data))):
            if not replace and ((data / IDENTITY).exists() or schema.applied_steps()):
                raise InputError(Message("backup.not_empty", folder=str(data)))
            put_site(archive, manifest, data)
    return manifest


def put_site(archive: ZipFile, manifest: Manifest, data: Path) -> None:
    """If it fails, an earlier site is as it was, and its worker removes the files that no row names."""
    _put_files(archive, manifest, data)
    _put_rows(archive, manifest)
    if connection.vendor != "sqlite":
        # Were DATABASE_URL once forgotten, the site would run on these old rows, and remove every newer file.
        for old in data.glob(f"{settings.SQLITE_FILE.name}*"):
            old.replace(old.with_name(f"replaced-{old.name}"))
    write_whole(data / KEY, manifest.key)
    write_whole(data / IDENTITY, manifest.identity)
    (data / NEW_IDENTITY).unlink(missing_ok=True)


def _put_files(archive: ZipFile, manifest: Manifest, data: Path) -> None:
    """A folder that is already there has the same contents, unless they are damaged."""
    needed = sum(archive.getinfo(name).file_size for name in manifest.files if not (data / name).exists())
    if needed > store.free_bytes():
        raise InputError(Message("backup.no_room", folder=str(data), megabytes=needed // 10**6 + 1))
    draft = data / "restoring.part"
    for name in manifest.files:
        with archive.open(name) as entry, draft.open("wb") as file:
            shutil.copyfileobj(entry, file)
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(data / name)
    for folder in {name.split("/")[1] for name in manifest.files}:
        store.flush(folder)


def _put_rows(archive: ZipFile, manifest: Manifest) -> None:
    """Into the tables of the version that wrote them, which are then upgraded like any others."""
    with schema.all_or_nothing():
        schema.drop_tables()
        schema.migrate(manifest.steps)
        # On PostgreSQL this also defers again the references that a migration has made immediate.
        connection.check_constraints()
        models = [model for model in schema.models_after(manifest.steps) if model._meta.label_lower in manifest.tables]
        for model in models:
            with archive.open(entry_of(name := model._meta.label_lower)) as lines:
                read_table(model, manifest.tables[name].columns, lines)
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
        # PostgreSQL alters no table whose references are still to be checked.
        connection.check_constraints()
        if set(manifest.steps) != schema.known_steps():
            schema.migrate()
