"""Keeping a term's findings up with its records and its weeks. At most one job of each kind waits or runs."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from gradecast.web import store
from gradecast.web.forecasts.models import Release
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import Records, records_of
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.kept import digest, holding, in_force
from gradecast.web.in_term.models import Term, Upload
from gradecast.web.jobs.queue import enqueue
from gradecast.web.pages.uploads import KEPT

DRAFT, APPLIED, UNDONE = Upload.State


@dataclass(frozen=True)
class Grounds:
    """All that the findings on a term are made from."""

    term: Term
    snapshot: Snapshot
    calendar: Calendar

    @classmethod
    def of(cls, term: Term) -> "Grounds":
        return cls(term, Snapshot.latest(), Calendar.load())

    @property
    def records(self) -> Records:
        return records_of(self.snapshot)

    @property
    def week(self) -> int:
        return self.calendar.week(self.term.term)

    @property
    def earlier(self) -> list[str]:
        """The finished terms whose records can be put into weeks."""
        return [term for term in self.calendar.starts if term < self.term.term and term <= self.records.last_finished]

    @cached_property
    def uploads(self) -> list[Upload]:
        return holding(in_force(), [*self.earlier, self.term.term])

    @property
    def basis(self) -> str:
        return digest(self.uploads, self.snapshot.pk, self.calendar.starts, self.week, bool(self.term.started_by_id))

    @property
    def replay_basis(self) -> str:
        return digest(holding(self.uploads, self.earlier), self.snapshot.pk, self.calendar.starts)


def keep_up() -> None:
    """A chore. It notices a new week, and any change of the marks, the roster or the settings."""
    Upload.objects.filter(state=DRAFT, created__lt=timezone.now() - KEPT).delete()
    if grounds := queue_update():
        _queue_replay(grounds)


def queue_update(even_if_current: bool = False) -> Grounds | None:
    """None while no term is under way. A job that failed is not tried again until something has changed."""
    snapshot, calendar = Snapshot.latest(), Calendar.load()
    name = calendar.term_now(records_of(snapshot))
    if name is None:
        return None
    grounds = Grounds(term := Term.objects.get_or_create(term=name)[0], snapshot, calendar)
    wanted = term.basis or (grounds.week and holding(grounds.uploads, [name]))
    if wanted and (even_if_current or grounds.basis != term.basis):
        _queue(term, "job", "update", basis=grounds.basis)
    return grounds


def _queue_replay(grounds: Grounds) -> None:
    if grounds.term.started_by_id and grounds.replay_basis != grounds.term.replay_basis:
        _queue(grounds.term, "replay_job", "replay", replay_basis=grounds.replay_basis)


@transaction.atomic
def _queue(term: Term, field: str, task: str, **basis: str) -> None:
    job = getattr(Term.objects.select_for_update().get(pk=term.pk), field)
    if not (job and job.active):
        job = enqueue(f"in_term.{task}", None, reverse("in_term"), number=term.pk)
        Term.objects.filter(pk=term.pk).update(**{field: job}, **basis)


def confirm(upload: Upload) -> None:
    """Only the reading that `upload` was loaded with, and not one that has begun since."""
    shown = Upload.objects.filter(pk=upload.pk, state=DRAFT, job=upload.job_id).exclude(holds={})
    if shown.update(state=APPLIED, decided=timezone.now(), upload=""):
        store.remove(upload.upload)


@transaction.atomic
def undo(upload: Upload) -> None:
    """Its students no longer see a forecast that was made from it."""
    if not Upload.objects.filter(pk=upload.pk, state=APPLIED).update(state=UNDONE):
        return
    releases = Release.objects.filter(run__figures__has_key="week", run__created__gte=upload.decided)
    if upload.kind != Upload.Kind.CALENDAR and releases.exists():
        people = store.scan_table(upload.folder, "people").select(pl.col("student").unique()).collect()
        releases.filter(student__among=people["student"].to_list()).delete()
