"""The uploads that are in force, their records, and what has been worked out from them."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl
from django.db.models import Q, QuerySet

from gradecast.api.term_uploads import Corrections, put_together
from gradecast.forecasting.week_classes import ClassWeeks
from gradecast.intake.column_choices import FoundColumn
from gradecast.messages import Message
from gradecast.records.in_term import InTerm, place_in_terms
from gradecast.records.transcript import SITTING
from gradecast.web import store
from gradecast.web.imports.records import Records
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.models import Upload

DRAFT = Upload.State.DRAFT


@dataclass(frozen=True)
class Preview:
    """How an upload was last read. With `problems` there is nothing to confirm.

    `unknown` has every word that any reading could not make out, with what it might mean.
    """

    corrections: Corrections = field(default_factory=Corrections)
    unknown: Mapping[str, Sequence[str]] = field(default_factory=dict)
    columns: Sequence[FoundColumn] = ()
    problems: Sequence[Message] = ()

    @classmethod
    def of(cls, upload: Upload) -> "Preview":
        return store.load(upload.folder, "preview", cls) if upload.folder and upload.state == DRAFT else cls()


@dataclass(frozen=True)
class Understood:
    """What an upload was read as. Its records are its folder's tables, by the names of `InTerm`'s frames."""

    summary: pl.DataFrame
    items: pl.DataFrame
    unmatched: pl.DataFrame
    notes: Sequence[Message]


def in_force(uploads: QuerySet[Upload] | None = None) -> list[Upload]:
    """The applied records, oldest first. Of the snapshots in one place the last stands, until it is undone."""
    applied = (Upload.objects.all() if uploads is None else uploads).filter(state=Upload.State.APPLIED)
    ordered = list(applied.exclude(kind=Upload.Kind.CALENDAR).order_by("decided", "pk"))
    last = {place_of(upload): upload for upload in ordered}
    return [upload for upload in ordered if last[place_of(upload)] is upload]


def place_of(upload: Upload) -> tuple[object, ...]:
    """A class's snapshot replaces only an earlier try at itself: a gradebook must not push out the day's attendance."""
    if upload.kind != Upload.Kind.CLASS:
        return (upload.pk,)
    kinds = frozenset(upload.holds.get(upload.term, ()))
    return (upload.term, upload.course, upload.section, upload.teacher, upload.as_of, frozenset(upload.files), kinds)


def holding(uploads: Iterable[Upload], terms: Iterable[str]) -> list[Upload]:
    wanted = set(terms)
    return [upload for upload in uploads if wanted & upload.holds.keys()]


def of_term(term: str) -> list[Upload]:
    return holding(in_force(Upload.objects.filter(Q(term=term) | Q(kind=Upload.Kind.SCHOOL))), [term])


def records_from(uploads: Sequence[Upload], terms: Sequence[str], calendar: Calendar) -> InTerm:
    """The records of these terms, with their days of term."""
    frames = [
        {
            name: store.scan_table(upload.folder, name).filter(pl.col("term").is_in(terms))
            for name in {name for counts in upload.holds.values() for name in counts}
        }
        for upload in holding(uploads, terms)
    ]
    starts = calendar.frame if calendar.starts else None
    return put_together(frames).each(lambda rows: place_in_terms(rows, starts))


def enrolled_in(records: Records, **equal: str) -> pl.DataFrame:
    """A row for each student of each course, with those who withdrew."""
    sittings = records.sittings(pl.col("attempt") != "resit", ~pl.col("status").is_in(["void", "exempt"]), **equal)
    sittings = sittings.sort(pl.col("status") == "withdrawn", maintain_order=True)
    return sittings.unique(SITTING, keep="first", maintain_order=True).select(*SITTING, "section", "status")


def digest(uploads: Iterable[Upload], *more: object) -> str:
    return hashlib.sha256(repr(([upload.pk for upload in uploads], more)).encode()).hexdigest()


@lru_cache(maxsize=2)
def class_weeks_in(folder: str) -> ClassWeeks:
    """Without its `weeks`, which are the folder's table of that name."""
    return store.load(folder, "classes", ClassWeeks)
