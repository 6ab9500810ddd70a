"""Reading the office's tables, making the lists, and rating the courses."""

from collections.abc import Sequence
from contextlib import chdir
from dataclasses import replace
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from gradecast.api import electives
from gradecast.api.elective_tables import table_columns
from gradecast.intake.column_choices import IGNORE, with_choices
from gradecast.messages import InputError, Message
from gradecast.records.transcript import Transcript
from gradecast.web import store
from gradecast.web.accounts.models import Account
from gradecast.web.electives.in_force import InForce, in_force, parts_of
from gradecast.web.electives.kept import save_lists
from gradecast.web.electives.models import LISTS, OFFERED, RATINGS, Finding, Revision
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import records_of, settings_of, without_marks
from gradecast.web.imports.tasks import Preview
from gradecast.web.jobs.queue import QUEUED, Commit, Work, enqueue
from gradecast.web.pages.uploads import KEPT, save_uploads


def start_draft(kind: str, files: "Sequence[UploadedFile[bytes]]", by: Account | None) -> Revision:
    folder, names = save_uploads(files)
    return start_reading(Revision(kind=kind, files=names, upload=folder, by=by), by)


@transaction.atomic
def start_reading(draft: Revision, by: Account | None) -> Revision:
    draft.folder, draft.plans = "", []
    draft.save()
    draft.job = enqueue("electives.read", by, reverse("elective_table", args=[draft.pk]), number=draft.pk)
    draft.save()
    return draft


def confirm(draft: Revision) -> None:
    """Only what was read from the files stays."""
    upload = draft.upload
    draft.state, draft.at, draft.upload = Revision.State.APPLIED, timezone.now(), ""
    draft.save()
    transaction.on_commit(lambda: store.remove(upload))


@transaction.atomic
def start(kind: str, by: Account | None, **options: Any) -> None:
    """A job that is still waiting will see the latest of everything, so the same is not queued behind it."""
    waiting = Finding.objects.filter(kind=kind, job__state=QUEUED).select_related("job").order_by("pk").last()
    if not (waiting and waiting.job and waiting.job.params == {"number": waiting.pk, **options}):
        finding, back = Finding.objects.create(kind=kind), "electives" if kind == LISTS else "elective_ratings"
        finding.job = enqueue(f"electives.make_{kind}", by, reverse(back), number=finding.pk, **options)
        finding.save()


def refresh_ratings(by: Account | None) -> None:
    if in_force().matrices:
        start(RATINGS, by)


def read(work: Work, number: int) -> Commit:
    drafts, snapshot = Revision.objects.filter(pk=number, state=Revision.State.DRAFT, job=work.job), Snapshot.latest()
    if (draft := drafts.exclude(upload="").first()) is None:
        raise InputError(Message("import.gone"))
    work.progress(Message("forecast.stage_reading"), 0, 1)
    settings = with_choices(settings_of(snapshot), dict.fromkeys(draft.options.get("ignored", ()), IGNORE))
    columns = {**settings.columns, **draft.options.get("columns", {})}
    settings = replace(settings, columns=columns, encoding=draft.options.get("encoding", settings.encoding))
    given: dict[str, Any] = {OFFERED: in_force().curriculum, draft.kind: draft.files}
    preview, plans = Preview(), []
    try:
        transcript = _transcript(snapshot)
        # Messages then name a file as its owner does.
        with chdir(store.place(draft.upload)):
            preview = Preview(table_columns(draft.kind, draft.files, settings, transcript))
            rows = InForce(electives.read_curriculum(transcript, config=settings, **given), []).table(draft.kind)
        store.save_table(work.folder, "rows", rows)
        plans = list(parts_of(rows, draft.kind))
    except InputError as error:
        preview = replace(preview, problems=error.problems)
    store.save(work.folder, "preview", preview)
    return lambda: drafts.update(folder=work.folder, plans=plans)


def make_lists(work: Work, number: int, term: str | None = None, top: int = 10) -> Commit:
    snapshot, tables = Snapshot.latest(), in_force()
    work.progress(Message("run.stage_loading"), 0, 1)
    found = electives.recommend(
        _transcript(snapshot),
        matrix=tables.curriculum,
        offered=tables.curriculum,
        requirements=tables.curriculum,
        term=term,
        top=top,
        for_students=True,
        config=settings_of(snapshot),
        progress=work.progress,
    ).details
    save_lists(work.folder, found)
    return _keep(work, LISTS, number, snapshot=snapshot.pk, revisions=tables.revisions, term=found.term)


def make_ratings(work: Work, number: int) -> Commit:
    snapshot, tables = Snapshot.latest(), in_force()
    work.progress(Message("run.stage_loading"), 0, 1)
    found = electives.rate_courses(
        _transcript(snapshot), matrix=tables.curriculum, config=settings_of(snapshot), progress=work.progress
    ).details
    bare = replace(without_marks(found.transcript), students=found.transcript.students.clear())
    store.save(work.folder, "ratings", replace(found, transcript=bare))
    return _keep(work, RATINGS, number, snapshot=snapshot.pk, revisions=tables.revisions)


def clear_old_drafts() -> None:
    Revision.objects.filter(state=Revision.State.DRAFT, at__lt=timezone.now() - KEPT).delete()


def _transcript(snapshot: Snapshot) -> Transcript:
    """With the rosters' courses as in progress."""
    if not snapshot.folder:
        raise InputError(Message("import.marks_first"))
    records = records_of(snapshot)
    return replace(records.transcript, marks=records.sittings())


def _keep(work: Work, kind: str, number: int, **done: Any) -> Commit:
    def commit() -> None:
        Finding.objects.filter(pk=number).update(folder=work.folder, at=timezone.now(), **done)
        Finding.objects.filter(kind=kind, pk__lt=number).delete()

    return commit
