"""The demo's tables, next term's lists, and some students' plans."""

from pathlib import Path

import polars as pl
from django.core.files.uploadedfile import SimpleUploadedFile

from gradecast.demo.electives import ElectiveFiles
from gradecast.messages import InputError, Language, say
from gradecast.web import store
from gradecast.web.accounts.models import OFFICE, Account
from gradecast.web.electives import tasks
from gradecast.web.electives.models import LISTS, MATRIX, OFFERED, REQUIREMENTS, Finding, StudyPlan
from gradecast.web.imports.tasks import Preview
from gradecast.web.jobs.queue import run_next

# One student in so many has ticked their first elective and the required courses that are due.
PLANNERS = 3


def fill(folder: Path, lang: Language) -> None:
    """`folder` has the simulated exports."""
    files, office = ElectiveFiles.inside(folder), Account.objects.filter(role=OFFICE).first()
    for kind in (OFFERED, MATRIX, REQUIREMENTS):
        name = f"simulated-{say(f'electives.demo_{kind}', lang)}.csv"
        draft = tasks.start_draft(kind, [SimpleUploadedFile(name, getattr(files, kind).read_bytes())], office)
        _work()
        draft.refresh_from_db()
        if not draft.plans:
            raise InputError(*store.load(draft.folder, "preview", Preview).problems)
        tasks.confirm(draft)
    tasks.start(LISTS, office)
    tasks.refresh_ratings(office)
    _work()
    lists = Finding.done(LISTS)
    assert lists
    rows = store.scan_table(lists.folder, "rows").filter((pl.col("rank") == 1) | (pl.col("kind") == "required"))
    plans = rows.group_by("student").agg(pl.col("course").sort()).sort("student").collect().gather_every(PLANNERS)
    StudyPlan.objects.bulk_create(StudyPlan(student=student, courses=courses) for student, courses in plans.rows())


def _work() -> None:
    while run_next("demo"):
        pass
