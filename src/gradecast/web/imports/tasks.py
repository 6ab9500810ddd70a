"""Reading an upload, and every change to the school's records: each makes a new snapshot, or nothing."""

from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, cast

import polars as pl
from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils import timezone

from gradecast.api.imports import Batch, Kind, add_batches, open_files, preview_changes, read_batch
from gradecast.intake.changes import CHANGES, replaced_results
from gradecast.intake.column_choices import FoundColumn, with_choices
from gradecast.intake.holdings import Differences, Holdings
from gradecast.messages import InputError, Message
from gradecast.records.settings import Settings
from gradecast.web import store
from gradecast.web.accounts.models import Account
from gradecast.web.forecasts.tasks import queue_scoring
from gradecast.web.imports.models import Import, Snapshot
from gradecast.web.imports.records import holdings_of, save_records, settings_of
from gradecast.web.jobs.models import Job
from gradecast.web.jobs.queue import Commit, OvertakenError, Work, enqueue
from gradecast.web.pages.uploads import KEPT

# Pages that were being drawn from a snapshot may still be reading its files for this long after it is replaced.
STILL_READ = timedelta(minutes=10)


@dataclass(frozen=True)
class Preview:
    """What was understood. With `problems` there is nothing to confirm."""

    columns: Sequence[FoundColumn] = ()
    problems: Sequence[Message] = ()
    notes: Sequence[Message] = ()


def start(task: str, upload: Import, by: Account | None) -> Job:
    upload.job = enqueue(f"imports.{task}", by, reverse("import", args=[upload.pk]), number=upload.pk)
    upload.save()
    return upload.job


def read(work: Work, number: int) -> Commit:
    upload, base = _draft(number), Snapshot.latest()
    kind, options, held = cast(Kind, upload.kind), dict(upload.options), holdings_of(base)
    settings = with_choices(settings_of(base), options.pop("choices", {}))
    preview, counts, term = Preview(), dict[str, int](), options.pop("term", None)
    work.progress(Message("forecast.stage_reading"), 0, 1)
    # Messages then name a file as its owner does, and not by its place on the server.
    with chdir(store.place(upload.upload)):
        try:
            sheets, columns = open_files(kind, upload.files, config=settings, encoding=options.get("encoding"))
            preview = Preview(columns)
            batch, reading = read_batch(kind, sheets, held, term=term, config=settings, **options)
            del sheets
        except InputError as error:
            preview = replace(preview, problems=error.problems)
    if not preview.problems:
        work.progress(Message("import.stage_comparing"), 0, 1)
        changes = preview_changes(held, batch, settings)
        counts = {change: changes.filter(change=change).height for change in CHANGES}
        counts |= {"rows": batch.rows.height, "replaced": replaced_results(changes)}
        notes = [reading.ledger.summary, *reading.notes] if reading else []
        preview = replace(preview, notes=[*notes, *_strangers(batch, held)])
        store.save(work.folder, "batch", batch)
        store.save_table(work.folder, "changes", changes)
        if reading:
            store.save_table(work.folder, "set_aside", reading.ledger.table.remove(outcome="kept"))
    store.save(work.folder, "preview", preview)
    drafts = Import.objects.filter(pk=number, state=Import.State.DRAFT, job=work.job)
    return lambda: drafts.update(folder=work.folder, counts=counts, compared_with=base.pk)


def apply(work: Work, number: int) -> Commit:
    upload, base = _draft(number), Snapshot.latest()
    if base.pk != upload.compared_with:
        # What was confirmed is no longer what would change.
        return read(work, number)
    work.progress(Message("import.stage_adding"), 0, 1)
    held, imports, settings = holdings_of(base), [*base.imports, number], settings_of(base)
    # With all marks undone, a register may still be waiting for the next ones.
    held = add_batches(held, [_batch(upload)], settings) if held else replayed(work, imports, settings)
    successor = _successor(work, base, held, imports=imports)

    def commit() -> None:
        successor()
        drafts = Import.objects.filter(pk=number, state=Import.State.DRAFT, job=work.job)
        if not drafts.update(state=Import.State.APPLIED, decided=timezone.now(), upload=""):
            raise InputError(Message("import.gone"))
        transaction.on_commit(lambda: store.remove(upload.upload))

    return commit


def undo(work: Work, number: int) -> Commit:
    base = Snapshot.latest()
    rest = [other for other in base.imports if other != number]
    successor = _successor(work, base, replayed(work, rest, settings_of(base)), imports=rest)

    def commit() -> None:
        successor()
        Import.objects.filter(pk=number).update(state=Import.State.UNDONE, decided=timezone.now())

    return commit


def change_settings(work: Work, **changes: Any) -> Commit:
    """`changes` are a snapshot's `settings_text`, its `regulation`, or both."""
    base = Snapshot.latest()
    before, after = settings_of(base), settings_of(Snapshot(**{**_fields(base), **changes}))
    held = holdings_of(base) if before.courses.merge == after.courses.merge else replayed(work, base.imports, after)
    return _successor(work, base, held, **changes)


def replayed(work: Work, numbers: Sequence[int], settings: Settings) -> Holdings | None:
    work.progress(Message("import.stage_adding"), 0, 1)
    uploads = Import.objects.in_bulk(numbers)
    return add_batches(None, (_batch(uploads[number]) for number in numbers), settings)


def clear_old_files() -> None:
    """An upload may hold identity-card numbers, so one that nobody confirms does not stay."""
    now = timezone.now()
    Import.objects.filter(state=Import.State.DRAFT, created__lt=now - KEPT).delete()
    replaced = Snapshot.objects.filter(created__lt=now - STILL_READ).values("follows")
    Snapshot.objects.filter(pk__in=replaced).exclude(folder="").update(folder="")


def _draft(number: int) -> Import:
    upload = Import.objects.filter(pk=number, state=Import.State.DRAFT).first()
    if upload is None:
        raise InputError(Message("import.gone"))
    return upload


def _batch(upload: Import) -> tuple[Batch, Differences]:
    return store.load(upload.folder, "batch", Batch), cast(Differences, upload.differences)


def _strangers(batch: Batch, held: Holdings | None) -> list[Message]:
    """Student numbers that are all new are more likely another column, or another school's."""
    if held is None:
        return []
    ours, known = held.known_spelling(batch.rows["student"].unique())
    new, total = int((~known).sum()), len(known)
    notes = [Message("import.all_new" if new == total else "import.new_students", count=new)] if new else []
    if batch.kind == "roster":
        stored = held.roster.filter(pl.col("term").is_in(batch.rows["term"].unique().implode()))["student"].unique()
        if others := sorted(set(stored) - set(ours)):
            notes.append(Message("import.not_on_roster", count=len(others), students=others[:5]))
    return notes


def _fields(snapshot: Snapshot) -> dict[str, Any]:
    return {name: getattr(snapshot, name) for name in ("imports", "settings_text", "regulation")}


def _successor(work: Work, base: Snapshot, held: Holdings | None, **changes: Any) -> Commit:
    snapshot = Snapshot(**{**_fields(base), **changes}, follows=base.pk, folder=work.folder if held else "")
    snapshot.simulated = any(upload.simulated for upload in Import.objects.filter(pk__in=snapshot.imports))
    if held:
        work.progress(Message("import.stage_standing"), 0, 1)
        save_records(work.folder, held, settings_of(snapshot))

    def commit() -> None:
        try:
            snapshot.save()
        except IntegrityError:
            raise OvertakenError from None
        transaction.on_commit(queue_scoring, robust=True)

    return commit
