"""Records made ready to describe, though they may name no course or term and come with no calendar."""

import math
from dataclasses import dataclass, replace

import polars as pl

from gradecast.behaviour.classes import Classes
from gradecast.intake.in_term import tidied
from gradecast.intake.in_term.matching import UNMATCHED, number_the_named
from gradecast.messages import Message
from gradecast.records.in_term import DAYS, WEEK, InTerm, place_in_terms
from gradecast.records.transcript import SITTING

# Stands for a course or a term that nothing names.
UNNAMED = ""


@dataclass(frozen=True)
class TermSoFar:
    """`students` has `student term name` for everyone who may be listed, whether or not they are in a class."""

    records: InTerm
    classes: Classes
    students: pl.DataFrame
    unmatched: pl.DataFrame
    notes: tuple[Message, ...]


def with_one_course(records: InTerm) -> InTerm:
    """Logs and coursework that name no course or term are of the only one that is named.

    Attendance, mid-terms and campus records may well be of no one course, and stay so.
    """

    def only(name: str) -> str:
        named = records.people[name].drop_nulls().unique()
        return str(named[0]) if len(named) == 1 else UNNAMED

    term, course = only("term"), pl.col("course").fill_null(only("course"))
    records = records.each(lambda rows: rows.with_columns(pl.col("term").fill_null(term)))
    midterm = pl.col("kind") == "midterm"
    taught = (records.events, records.totals, records.coursework.filter(~midterm))
    inside = pl.concat(rows.filter(pl.col("course").is_null()).select("student").unique() for rows in taught)
    theirs = pl.col("student").is_in(inside["student"].implode())
    records = replace(
        records,
        events=records.events.with_columns(course),
        totals=records.totals.with_columns(course),
        coursework=records.coursework.with_columns(course=pl.when(theirs).then(course).otherwise("course")),
        people=records.people.with_columns(course=pl.when(theirs).then(course).otherwise("course")),
    )
    return tidied(number_the_named(records)) if records.people["by_name"].n_unique() > 1 else records


def term_so_far(records: InTerm, week: int | None, finished: bool = False) -> TermSoFar:
    """Up to the end of `week`, or of the records. In a `finished` term, an undated record may be from its very end."""
    records, notes = _with_days(records, week)
    open_term = None if finished else max(records.people["term"])
    if week is None:
        week = max(1, math.ceil(_last_day(records) / WEEK))
        taken = pl.col("as_of_day").fill_null(week * WEEK)
        records = records.each(lambda rows: rows.with_columns(taken) if "as_of_day" in rows.columns else rows)
    elif _has_undated(records):
        notes.append(Message("behaviour.undated_left_out" if finished else "behaviour.undated_kept", week=week))
    # Beside a list of numbered students, a name that matches none is a teacher, a guest or one of two namesakes.
    numbered = ~pl.col("by_name")
    stranger = ~numbered.any().over(SITTING) & numbered.any().over("course", "term")
    people = records.people.filter(~stranger)
    unmatched = records.people.filter(stranger).with_columns(
        student=pl.lit(None, pl.String), mismatch=pl.lit("unknown_name")
    )
    if not people["course"].count():
        people = people.with_columns(course=pl.lit(UNNAMED))
    everyone = people.group_by(SITTING).agg(pl.col("name").filter(numbered).min())
    enrolled = everyone.drop_nulls("course").sort(SITTING)
    blank = dict.fromkeys(("section", "status"), pl.lit(None, pl.String))
    classes = Classes.of(enrolled.with_columns(**blank), replace(records, people=people), week, open_term)
    gone = enrolled.join(classes.members, on=["student", "term"], how="anti")
    students = everyone.group_by("student", "term").agg(pl.col("name").min())
    students = students.join(gone, on=["student", "term"], how="anti").sort("term", "student")
    return TermSoFar(records, classes, students, unmatched.select(UNMATCHED).unique().sort(pl.all()), tuple(notes))


def _with_days(records: InTerm, week: int | None) -> tuple[InTerm, list[Message]]:
    """Where no calendar has dated a term, it starts on the Monday before its first lesson, event or hand-in."""
    firsts = pl.concat(
        rows.filter(pl.col(day).is_null()).group_by("term").agg(start=pl.col(time).min(), rank=pl.lit(rank))
        for rank, frames in enumerate(
            [(records.events, records.attendance, records.coursework), (records.campus, records.totals, records.people)]
        )
        for rows in frames
        for time, day in DAYS.items()
        if time in rows.columns
    ).drop_nulls("start")
    if firsts.is_empty():
        return records, []
    calendar = firsts.sort("rank", "start").unique("term", keep="first").sort("term")
    calendar = calendar.select("term", pl.col("start").dt.date().dt.truncate("1w"))
    notes = [Message("behaviour.start_assumed", starts=list(map(str, calendar["start"])))] if week else []
    return records.each(lambda rows: place_in_terms(rows, calendar)), notes


def _last_day(records: InTerm) -> int:
    """A due date is no sign that its day has come."""
    days = ("day", "submitted_day", "as_of_day")
    last = (rows[name].max() for rows in records.frames.values() for name in days if name in rows.columns)
    marked = records.coursework.filter(pl.col("submitted_day").is_null(), status="scored")["due_day"].max()
    return max((day for day in (*last, marked) if isinstance(day, int)), default=1)


def _has_undated(records: InTerm) -> bool:
    parts = (records.coursework.filter(status="scored"), records.attendance, records.totals, records.campus)
    return any(rows.select(pl.coalesce(pl.col("^(.*_)?day$")).has_nulls()).item() for rows in parts)
