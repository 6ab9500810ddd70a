"""An upload's files, as the records to keep and an account of what was understood."""

from contextlib import chdir
from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.api.term_uploads import Corrections, Received, open_files, read_for_class, read_for_school, unknown_words
from gradecast.intake.calendar import read_calendar
from gradecast.intake.formats import Sources
from gradecast.intake.in_term import Binding
from gradecast.messages import InputError, Message
from gradecast.records.in_term import DAYS, InTerm
from gradecast.records.settings import Settings
from gradecast.records.terms import year_of
from gradecast.web import store
from gradecast.web.accounts.scope import Scope
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import TAKING, Records, records_of, settings_of
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.kept import Preview, Understood, enrolled_in
from gradecast.web.in_term.models import Upload


def read_upload(upload: Upload, corrections: Corrections, folder: str) -> dict[str, Any]:
    """Write its findings into `folder`, and give what it `holds`: nothing, if its preview has problems."""
    snapshot, holds = Snapshot.latest(), dict[str, Any]()
    records, settings = records_of(snapshot), settings_of(snapshot)
    preview = Preview(corrections, Preview.of(upload).unknown)
    # Messages then name a file as its owner does, and not by its place on the server.
    with chdir(store.place(upload.upload)):
        try:
            if upload.kind == Upload.Kind.CALENDAR:
                starts = dict(read_calendar(upload.files, settings).drop_nulls().select("term", "start").rows())
                holds = checked_starts(starts, records)
            else:
                sheets, settings, columns = open_files(upload.files, corrections, settings)
                preview = replace(preview, columns=columns)
                holds = _keep(_received(upload, sheets, records, settings), folder, upload.kind == Upload.Kind.CLASS)
        except InputError as error:
            unknown = {**preview.unknown, **unknown_words(error.problems)}
            preview = replace(preview, problems=error.problems, unknown=unknown)
    store.save(folder, "preview", preview)
    return holds


def _received(upload: Upload, sheets: Sources, records: Records, settings: Settings) -> Received:
    assert upload.as_of
    if upload.kind == Upload.Kind.CLASS:
        # Where a course has no sections, each teacher's students are a class of their own.
        binding = Binding(upload.course, upload.term, upload.section or upload.teacher or None, upload.as_of)
        return read_for_class(sheets, binding, _members(upload, records), records.transcript, settings)
    calendar, stated = Calendar.load(), Binding(upload.course or None, upload.term or None)
    known = (calendar.term_now(records), calendar.frame, enrolled_in(records), records.transcript, settings)
    return read_for_school(sheets, stated, upload.as_of, *known)


def checked_starts(starts: dict[str, Any], records: Records) -> dict[str, str]:
    """A start in the wrong year would put every record in the wrong week."""
    for term, start in starts.items():
        if not (year_of(term), 6) <= (start.year, start.month) <= (year_of(term) + 1, 9):
            raise InputError(Message("term.odd_start", term=records.transcript.label(term), start=str(start)))
    if not starts:
        raise InputError(Message("term.no_starts"))
    return {term: start.isoformat() for term, start in starts.items()}


def class_of(classes: pl.DataFrame, upload: Upload) -> pl.DataFrame:
    """The rows of `classes` that an upload is for."""
    return classes.filter(pl.col("section").fill_null("") == upload.section, term=upload.term, course=upload.course)


def _members(upload: Upload, records: Records) -> pl.DataFrame:
    mine = class_of(Scope(upload.by, records).classes, upload)
    sittings = records.sittings(TAKING, term=upload.term, course=upload.course)
    return sittings.join(mine, on=["section", "teacher"], how="semi", nulls_equal=True).unique("student")


def _keep(received: Received, folder: str, of_a_class: bool) -> dict[str, Any]:
    records, holds = received.records, dict[str, dict[str, int]]()
    for name, rows in records.frames.items():
        if rows.height:
            store.save_table(folder, name, rows)
        for term, count in rows.group_by("term").len().sort("term").rows():
            holds.setdefault(term, {})[name] = count
    items = _items(records.coursework if of_a_class else records.coursework.clear())
    store.save(folder, "understood", Understood(_summary(records), items, received.unmatched, records.notes))
    return holds


def _summary(records: InTerm) -> pl.DataFrame:
    def of(name: str, rows: pl.DataFrame) -> pl.DataFrame:
        when = pl.coalesce(moment for moment in DAYS if moment in rows.columns).dt.date()
        return rows.group_by("term").agg(
            record=pl.lit(name),
            entries=pl.len(),
            students=pl.col("student").n_unique(),
            courses=pl.col("course").drop_nulls().n_unique(),
            first_day=when.min().cast(pl.String),
            final_day=when.max().cast(pl.String),
        )

    parts = (of(name, rows) for name, rows in records.frames.items() if name != "people")
    return pl.concat(parts).sort("term", descending=True, maintain_order=True)


def _items(coursework: pl.DataFrame) -> pl.DataFrame:
    status = pl.col("status")
    items = coursework.group_by("item").agg(
        work_kind=pl.col("kind").max(),
        full_marks=pl.col("out_of").max(),
        due_on=pl.col("due").max().dt.date().cast(pl.String),
        handed_in=status.is_in(["scored", "submitted"]).sum(),
        not_in=status.is_in(["missing", "blank"]).sum(),
        excused=(status == "excused").sum(),
        mean_score=pl.col("score").mean(),
    )
    return items.sort("due_on", pl.col("item").str.len_chars(), "item", nulls_last=True).rename({"item": "work_item"})
