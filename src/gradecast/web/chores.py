"""What a worker does every half minute."""

import logging
import sqlite3
from contextlib import closing, suppress
from datetime import timedelta

from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

from gradecast.web import CHORES, store
from gradecast.web.jobs.models import Job

# A folder that no row names is left alone for this long: an upload may be on its way to one.
GRACE = timedelta(hours=1)


def do_chores() -> None:
    for chore in CHORES:
        try:
            import_string(f"gradecast.web.{chore}")()
        except Exception:
            # On a full disk, the chores after it may be the ones that make room.
            logging.getLogger(__name__).exception(f"the chore {chore} failed")
            connection.close()


def clear_sessions() -> None:
    Session.objects.filter(expire_date__lt=timezone.now()).delete()


def remove_unnamed_folders() -> None:
    cutoff, old = (timezone.now() - GRACE).timestamp(), set()
    for folder in store.stored_folders():
        # Another worker may be removing it.
        with suppress(FileNotFoundError):
            if store.place(folder).stat().st_mtime < cutoff:
                old.add(folder)
    # Running jobs are read first: one that ends meanwhile has then already handed its folder to a row.
    in_use = set(Job.objects.filter(state=Job.State.RUNNING).values_list("folder", flat=True))
    store.remove(*(old - in_use - store.named_folders()))


def empty_write_ahead_log() -> None:
    """SQLite overwrites a deleted row in its own file only at a checkpoint, and keeps older pages in its log."""
    if connection.vendor != "sqlite":
        return
    # Without a time-out: waiting for a reader, such as a backup, would hold up everyone who writes.
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
