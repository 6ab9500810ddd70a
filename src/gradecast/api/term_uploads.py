"""In-term records that arrive one upload at a time: each read and matched once, and all of them put together.

What is kept has its dates and no days of term made from them, so that a calendar can be corrected afterwards.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from typing import Any

import polars as pl

from gradecast.behaviour.progress import EFFORT
from gradecast.intake.column_choices import IGNORE, FoundColumn, find_columns, with_choices
from gradecast.intake.formats import Sources, read_grids
from gradecast.intake.grid import Grid
from gradecast.intake.identifiers import codes_for_names
from gradecast.intake.in_term import Binding, Upload, read_in_term, tidied
from gradecast.intake.in_term.matching import match_students
from gradecast.messages import InputError, Message
from gradecast.records.coded import each_text
from gradecast.records.in_term import DAYS, LONGEST_TERM, SCHEMAS, TIME, InTerm
from gradecast.records.settings import Settings
from gradecast.records.transcript import SITTING, Transcript

# What makes two rows of different uploads the same record.
SAME = {
    "coursework": ("item",),
    "attendance": ("lesson",),
    "events": ("time", "day", "action", "resource", "kind"),
    "totals": ("measure",),
    "campus": ("measure", "time", "day"),
    "people": (),
}
SNAPSHOT = ("as_of", "as_of_day")
MOST_NAMED = 3
# What a person may say that a column is. The rest, from `item` on, are for a table with a row for each record.
ROLES = (IGNORE, "student", "name", "course", "term", "item", "score", "out_of", "due", "submitted", "presence", "time")
# For each problem with an unknown word, what a person may say that it means.
MEANINGS = {
    "intake.unknown_presence": ("present", "late", "leave", "absent"),
    "intake.unknown_work": ("submitted", "late", "missing", "excused"),
}


@dataclass(frozen=True)
class Corrections:
    """What a person has said of their files: the `roles` of columns, and the `meanings` of their own signs, such as △.

    `attendance` is for a sheet whose ticks or letters could also be coursework.
    """

    roles: Mapping[str, str] = field(default_factory=dict)
    meanings: Mapping[str, str] = field(default_factory=dict)
    attendance: bool = False

    def applied_to(self, grid: Grid) -> Grid:
        if self.meanings:
            texts = (grid.coded[name] for name in grid.columns)
            said = (each_text(column, lambda cells: cells.replace(dict(self.meanings))) for column in texts)
            grid = replace(grid, coded=grid.coded.with_columns(said))
        # A sheet's name is what tells the reader.
        return replace(grid, sheet=f"{grid.sheet or ''} (attendance)".strip()) if self.attendance else grid


@dataclass(frozen=True)
class Received:
    """`records` are of enrolled students alone, and `unmatched` lists everyone else in the files."""

    records: InTerm
    unmatched: pl.DataFrame


def open_files(
    files: Sources, corrections: Corrections, settings: Settings
) -> tuple[list[Grid], Settings, list[FoundColumn]]:
    """The sheets and settings to read with, and the columns that could be corrected."""
    grids, settings = read_grids(files, settings.encoding), with_choices(settings, corrections.roles)
    return [*map(corrections.applied_to, grids)], settings, find_columns(grids, ROLES, settings, "in_term")


def unknown_words(problems: Sequence[Message]) -> dict[str, Sequence[str]]:
    """Each word that these problems could not read, with what it might mean."""
    return {str(one.params["value"]): MEANINGS[one.code] for one in problems if one.code in MEANINGS}


def read_for_class(
    files: Sources, binding: Binding, members: pl.DataFrame, transcript: Transcript, settings: Settings
) -> Received:
    """One class's snapshot. `members` are its enrolments, and nobody else is kept or looked up."""
    records = read_in_term(Upload(files, binding), settings, courses=transcript.courses)
    others = transcript.courses.filter(pl.col("course") != binding.course)
    for column, known in (("term", list(transcript.term_labels)), ("course", others["course"].to_list())):
        records = _bound(records, column, getattr(binding, column), known)
    # A sheet of mid-terms may have a column for each of the students' courses.
    named = codes_for_names(records.coursework["item"], transcript.courses)
    elsewhere = named.is_in(others["course"].implode())
    left_out = [Message("term.campus_left_out")] * bool(records.campus.height)
    if elsewhere.any():
        items = records.coursework.filter(elsewhere)["item"].unique().sort().to_list()
        left_out.append(Message("term.others_left_out", names=items[:MOST_NAMED]))
    records = replace(
        records,
        coursework=records.coursework.filter(~elsewhere),
        campus=records.campus.clear(),
        notes=(*records.notes, *left_out),
    )
    records = records.each(lambda rows: rows.with_columns(section=pl.lit(binding.section, pl.String)))
    theirs = replace(transcript, students=transcript.students.join(members, on="student", how="semi"))
    received = _matched(records, theirs, members)
    stranger = pl.col("mismatch").replace("unknown_student", "not_in_class")
    return Received(tidied(received.records), received.unmatched.with_columns(stranger))


def read_for_school(
    files: Sources,
    stated: Binding,
    exported: date,
    term_now: str | None,
    calendar: pl.DataFrame,
    enrolled: pl.DataFrame,
    transcript: Transcript,
    settings: Settings,
) -> Received:
    """Records of any courses and terms. Those that name no term and have no date are of `term_now`."""
    starts = calendar if calendar.height else None
    # Without a calendar, last year's dates would be taken for this term's.
    fallback = Binding(term=term_now if calendar.height else None)
    records = read_in_term(Upload(files, stated), settings, fallback, starts, transcript.courses)
    of_a_course = (records.coursework, records.events, records.totals.filter(pl.col("measure").is_in(EFFORT)))
    if any(rows["course"].has_nulls() for rows in of_a_course):
        raise InputError(Message("term.no_course"))
    known = pl.col("term").is_in(enrolled["term"].unique().implode()).fill_null(False)
    lost = pl.concat(rows.filter(~known).select("term") for name, rows in records.frames.items() if name != "people")
    notes = [Message("in_term.outside_calendar", count=lost["term"].null_count())] if lost["term"].has_nulls() else []
    if terms := lost["term"].drop_nulls().unique().sort().to_list():
        notes.append(Message("term.no_roster", terms=[*map(transcript.label, terms)]))
    if records.people.filter(known).is_empty():
        raise InputError(*notes[-1:] if terms else [Message("term.no_term")])
    records = records.each(lambda rows: _stamped(rows, exported))
    over = calendar.filter(pl.col("start") + LONGEST_TERM < exported)["term"].implode()
    undated = (
        rows.filter(pl.col("as_of").dt.date() == exported)["term"]
        for rows in (records.coursework, records.attendance, records.totals)
    )
    if late := sorted(pl.concat(undated).to_frame().filter(pl.col("term").is_in(over))["term"].unique()):
        notes.append(Message("term.undated_past", terms=[*map(transcript.label, late)]))
    return _matched(replace(records, notes=(*records.notes, *notes)), transcript, enrolled)


def put_together(uploads: Sequence[Mapping[str, pl.LazyFrame]]) -> InTerm:
    """The frames of each upload, oldest first. A record stands as the last upload to have it has it.

    Snapshots of different days all stay, since each says how things stood in its own week.
    """
    frames: dict[str, Any] = {}
    for name, schema in SCHEMAS.items():
        parts = [upload[name].with_columns(turn=turn) for turn, upload in enumerate(uploads) if name in upload]
        rows = pl.concat(parts or [pl.LazyFrame(schema={**schema, "turn": pl.Int32})])
        turn, key = pl.col("turn"), (*SITTING, *SAME[name])
        stands = turn == turn.max().over(key)
        if name not in ("events", "campus"):
            timeless = pl.when(pl.coalesce(pl.col(SNAPSHOT).cast(pl.Int64)).is_null()).then(turn).otherwise(0)
            stands = (turn == turn.max().over(*key, *SNAPSHOT)) & (turn >= timeless.max().over(key))
        frames[name] = (rows.filter(stands) if len(parts) > 1 else rows).drop("turn").collect()
    return InTerm(**frames)


def _bound(records: InTerm, column: str, ours: str, known: Sequence[str]) -> InTerm:
    """A platform has its own name for a course. But of a file that names several, only ours is this class's."""
    named = sorted(set(records.people[column].drop_nulls()) - {ours})
    if not named:
        return records
    if ours in records.people[column]:
        records = records.each(lambda rows: rows.filter(pl.col(column) == ours))
        return replace(records, notes=(*records.notes, Message("term.others_left_out", names=named[:MOST_NAMED])))
    if len(named) > 1:
        raise InputError(Message("term.several_others", names=named[:MOST_NAMED], ours=ours))
    notes = [Message("term.names_another", name=named[0], ours=ours)] if named[0] in known else []
    return replace(records, notes=(*records.notes, *notes)).each(
        lambda rows: rows.with_columns(pl.lit(ours).alias(column))
    )


def _stamped(rows: pl.DataFrame, exported: date) -> pl.DataFrame:
    """The day of the export dates whatever has no date, and work that was not yet due.

    It dates nothing else, or a class with no new record for a month would pass for up to date.
    """
    if "as_of" not in rows.columns:
        return rows
    taken, own = pl.lit(datetime.combine(exported, time()), TIME), next(m for m in DAYS if m in rows.columns)
    open_ = (pl.col(own) > taken).fill_null(pl.col(DAYS[own]).is_null())
    if "submitted" in rows.columns:
        timed, item = pl.any_horizontal(pl.col("submitted", "submitted_day").is_not_null()), ("course", "term", "item")
        each_timed = timed.any().over(item) & (timed | (pl.col("status") != "scored")).all().over(item)
        open_ &= pl.col("due").is_not_null() | ~each_timed
    return rows.with_columns(as_of=pl.coalesce("as_of", pl.when(open_, pl.col("as_of_day").is_null()).then(taken)))


def _matched(records: InTerm, transcript: Transcript, enrolled: pl.DataFrame) -> Received:
    matched = match_students(records, transcript, enrolled)
    if not any(rows.height for name, rows in matched.records.frames.items() if name != "people"):
        people = matched.unmatched.select(pl.coalesce("student", "name")).to_series().unique(maintain_order=True)
        nobody = Message("term.nobody_matched", examples=people.head(MOST_NAMED).to_list())
        raise InputError(*([nobody] if len(people) else []), *records.notes)

    def without_days(rows: pl.DataFrame) -> pl.DataFrame:
        moments = (moment for moment in DAYS if moment in rows.columns)
        return rows.with_columns(pl.when(pl.col(moment).is_null()).then(DAYS[moment]) for moment in moments)

    return Received(matched.records.each(without_days), matched.unmatched)
