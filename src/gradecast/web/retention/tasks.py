"""Erasing students. Stored folders never change, so each is copied without them, and its row is given the copy."""

import json
import shutil
from collections.abc import Collection, Sequence
from typing import Any

import polars as pl
from axes.models import AccessAttempt
from django.db import transaction

from gradecast.messages import Message
from gradecast.records.terms import year_before
from gradecast.web import store
from gradecast.web.accounts.models import Access, Account, student_accounts, username_of
from gradecast.web.imports.records import Records
from gradecast.web.jobs.models import Job
from gradecast.web.jobs.queue import DONE, FAILED, RUNNING, Commit, OvertakenError, Work
from gradecast.web.retention.models import Erasure
from gradecast.web.retention.places import record_folders, student_models, student_tables

# A student with no cohort is taken to have come no later than their first term.
YEAR = r"(?:19|20)\d\d"


def cohorts_up_to(records: Records, year: int) -> list[str]:
    """Those who entered in `year` or before, except anyone with a mark or a course in the last year of the records."""
    students, terms = records.transcript.students, records.sittings().group_by("student")
    spans = terms.agg(first=pl.col("term").min(), last=pl.col("term").max())
    entered = pl.coalesce(pl.col("cohort").str.extract(YEAR, 0), pl.col("first").str.head(4)).cast(pl.Int32)
    lately = pl.col("last") > year_before(records.last_finished) if records.last_finished else pl.lit(True)
    students = students.join(spans, on="student", how="left")
    return students.filter(entered <= year, ~lately.fill_null(False))["student"].to_list()


def erase(work: Work, students: Sequence[str], up_to: str = "") -> Commit:
    folders, numbers = list(record_folders()), pl.Series(students, dtype=pl.String)
    present = store.stored_folders()
    copies: dict[str, str] = {}
    for done, (_, field, folder) in enumerate(folders):
        work.progress(Message("retention.stage_erasing"), done, len(folders))
        # An upload that is not yet confirmed may hold anyone, in any form, and is not kept.
        if field != "upload" and folder not in copies:
            copies[folder] = _copy_without(folder, numbers)

    def commit() -> None:
        if set(record_folders()) != set(folders):
            store.remove(*copies.values())
            raise OvertakenError
        for model, field, folder in folders:
            rows = model._default_manager.filter(**{field: folder})
            if folder in copies:
                rows.update(**{field: copies[folder]})
            else:
                rows.delete()
        # Folders that were replaced earlier go now too, and not at the next chores.
        gone = (present | set(copies.values())) - store.named_folders()
        _erase_rows(students)
        # Work that is under way began from the old folders, and so begins again. Ended work may quote anyone.
        Job.objects.filter(state=RUNNING).update(state=Job.State.QUEUED, attempts=0)
        Job.objects.filter(state=FAILED).update(failure=store.to_json([Message("retention.forgotten")]))
        Job.objects.filter(state__in=[DONE, FAILED]).update(params={})
        Erasure.objects.create(count=len(students), up_to=up_to, by=work.job.owner)
        transaction.on_commit(lambda: store.remove(*gone))

    return commit


def _copy_without(folder: str, students: pl.Series) -> str:
    copy, tables = store.new_folder(), set(student_tables(folder))
    store.place(copy).mkdir()
    for path in store.place(folder).glob("*"):
        if path in tables:
            others = ~pl.col("student").cast(pl.String).is_in(students.implode()).fill_null(False)
            store.save_table(copy, path.stem, store.scan_table(folder, path.stem).filter(others).collect())
        elif path.suffix == ".json":
            text = json.dumps(_without(json.loads(path.read_bytes()), set(students)))
            (store.place(copy) / path.name).write_text(text, "ascii")
        else:
            shutil.copy(path, store.place(copy))
    store.flush(copy)
    return copy


def _without(data: Any, students: Collection[str]) -> Any:
    """Findings may be keyed by student, and a preview quotes the first cells of each column."""
    if isinstance(data, list):
        return [_without(item, students) for item in data]
    if not isinstance(data, dict):
        return data
    return {
        key: [] if key == "examples" else _without(item, students) for key, item in data.items() if key not in students
    }


def _erase_rows(students: Sequence[str]) -> None:
    for model in student_models():
        model._default_manager.filter(student__among=students).delete()
    accounts = student_accounts(students).values()
    AccessAttempt.objects.filter(username__among=[account.username for account in accounts]).delete()
    Account.objects.filter(pk__among=[account.pk for account in accounts]).delete()
    gone = {*students, *map(username_of, students)}
    for entry in Access.objects.only("students").iterator():
        named = entry.students.split("\n")
        if not gone.isdisjoint(named):
            Access.objects.filter(pk=entry.pk).update(students="\n".join(one for one in named if one not in gone))
