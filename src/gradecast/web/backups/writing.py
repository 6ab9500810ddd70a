"""Backing up a running site: the rows as they stood at one moment, and the folders that those rows name."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from gradecast.messages import InputError, Message
from gradecast.reports.files import check_targets, flush_names, flushed
from gradecast.web import locks, schema, store
from gradecast.web.accounts.models import School
from gradecast.web.backups.archive import MANIFEST, Manifest, entry_of
from gradecast.web.backups.tables import write_table

# Whoever held a session's key would be signed in with it.
LEFT_OUT = {"sessions.session"}
MOST_TRIES = 5
# Neither holds up anyone who writes.
ONE_MOMENT = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


def back_up(target: Path) -> Manifest:
    """Whatever happens, `target` is a whole backup or is as it was."""
    data = Path(settings.DATA_FOLDER)
    try:
        check_targets([target], ())
        if target.exists() and target.stat().st_size and not _is_backup(target):
            raise InputError(Message("backup.other_file", file=str(target)))
        with locks.alone(data, locks.BACKING_UP, Message("backup.under_way")):
            return _write_beside(target)
    except OSError as error:
        raise InputError(Message("backup.failed", file=str(target), why=error.strerror or str(error))) from None
    except Error as error:
        raise InputError(Message("backup.failed", file=str(target), why=" ".join(str(error).split()))) from None


def _is_backup(path: Path) -> bool:
    """A workbook is a ZIP file too."""
    try:
        with ZipFile(path) as archive:
            return {MANIFEST, entry_of(School._meta.label_lower)} <= set(archive.namelist())
    except BadZipFile:
        return False


def _write_beside(target: Path) -> Manifest:
    identity = School.objects.values_list("identity", flat=True).get()
    # The site's next backup writes over what a killed one has left.
    draft = target.with_name(f".gradecast-{identity[:8]}.part")
    try:
        for _ in range(MOST_TRIES):
            with flushed(draft) as file:
                manifest = _write(file, identity)
            # A folder that is gone and no longer named was removed after that moment, and a later one will do.
            if not manifest.missing or store.named_folders() >= set(manifest.missing):
                draft.replace(target)
                flush_names(target.parent)
                return manifest
    finally:
        draft.unlink(missing_ok=True)
    raise InputError(Message("backup.restless"))


def _write(file: BinaryIO, identity: str) -> Manifest:
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with _one_moment():
            made, steps, tables = timezone.now(), schema.applied_steps(), {}
            # Which fields named a folder in an older version is not known any more.
            folders = store.named_folders() if steps == schema.known_steps() else store.stored_folders()
            for model in schema.models_after(steps):
                if (name := model._meta.label_lower) not in LEFT_OUT:
                    with archive.open(entry_of(name), "w", force_zip64=True) as entry:
                        tables[name] = write_table(model, entry)
        copied = {folder: _copy(folder, archive) for folder in sorted(folders)}
        manifest = Manifest(
            version=version("gradecast"),
            made=made,
            identity=identity,
            key=settings.SECRET_KEY,
            steps=sorted(steps),
            tables=tables,
            files=[name for names in copied.values() for name in names or ()],
            missing=[folder for folder, names in copied.items() if names is None and steps == schema.known_steps()],
        )
        archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest


@contextmanager
def _one_moment() -> Iterator[None]:
    # Django's own transactions take SQLite's lock for writing.
    with connection.cursor() as cursor:
        cursor.execute(ONE_MOMENT[connection.vendor])
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _copy(folder: str, archive: ZipFile) -> list[str] | None:
    """Its files' names in the archive, which keeps no file's time. None if the folder is gone."""
    names = []
    try:
        for path in sorted(_files_in(store.place(folder))):
            entry = ZipInfo(path.relative_to(settings.DATA_FOLDER).as_posix())
            entry.compress_type = ZIP_STORED if path.suffix == ".parquet" else ZIP_DEFLATED
            with path.open("rb") as source, archive.open(entry, "w", force_zip64=True) as copy:
                shutil.copyfileobj(source, copy)
            names.append(entry.filename)
    except FileNotFoundError:
        return None
    return names if store.place(folder).exists() else None


def _files_in(folder: Path) -> Iterator[Path]:
    """Unlike `rglob`, this does not pass over a folder that it may not read."""
    for path in folder.iterdir():
        yield from _files_in(path) if path.is_dir() else [path]
