"""What is recorded during a term: coursework, attendance, platform events, running totals and campus records.

A moment has two columns: its date and time, and its day of term (`time` and `day`, `due` and `due_day`). A file
gives one or the other, and a calendar turns the first into the second. A term starts on day 1, and week N ends on
day 7N. `as_of` is when a snapshot was taken. Whatever a file does not say is null, `course` and `term` included.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import polars as pl

from gradecast.messages import Message

WEEK = 7
TIME = pl.Datetime("us")
# Best first. `submitted` work awaits its mark; a `blank` may be missing work, or work that is not yet set or marked.
WORK_STATUS = pl.Enum(["scored", "submitted", "excused", "missing", "blank"])
WORK_KIND = pl.Enum(["assignment", "quiz", "exam", "midterm"])
PRESENCE = pl.Enum(["present", "late", "leave", "absent"])

_WHO: dict[str, Any] = dict.fromkeys(("student", "course", "term", "section"), pl.String)
_WHEN = {"time": TIME, "day": pl.Int32}
_AS_OF = {"as_of": TIME, "as_of_day": pl.Int32}

# A row per student, item and snapshot. Only `scored` work has a `score`. A `whole_class` sheet has a cell for
# everyone, where a long table may list only what was handed in.
COURSEWORK = _WHO | {
    "item": pl.String,
    "kind": WORK_KIND,
    "status": WORK_STATUS,
    "score": pl.Float64,
    "out_of": pl.Float64,
    "weight": pl.Float64,
    "late": pl.Boolean,
    "whole_class": pl.Boolean,
    "due": TIME,
    "due_day": pl.Int32,
    "submitted": TIME,
    "submitted_day": pl.Int32,
    **_AS_OF,
}
# A row per student, lesson and snapshot.
ATTENDANCE = _WHO | {"lesson": pl.String, "presence": PRESENCE, **_WHEN, **_AS_OF}
# A row per event of a platform's log, in the platform's own words. Moodle's component is the `kind`.
EVENTS = _WHO | _WHEN | dict.fromkeys(("action", "resource", "kind"), pl.String) | {"seconds": pl.Float64}
# A row per student, measure and snapshot, counted from the start of term. The measures are those of
# `intake/words/in_term.toml`, such as `tasks_done` 12 out of 20, `video_minutes` and `attended`.
TOTALS = _WHO | {"measure": pl.String, "value": pl.Float64, "out_of": pl.Float64, **_AS_OF}
# Amounts to be added up, each of one occasion or one month.
CAMPUS = _WHO | {"measure": pl.String, "value": pl.Float64, **_WHEN, **_AS_OF}
CAMPUS_MEASURES = ("loans", "hours_online", "leave_days")
# Everyone whom a file lists. Where it gives no number, `student` is the name and `by_name` is true.
PEOPLE = _WHO | {"name": pl.String, "by_name": pl.Boolean, "dropped": pl.Boolean, "file": pl.String, **_AS_OF}

SCHEMAS: dict[str, dict[str, Any]] = {
    "coursework": COURSEWORK,
    "attendance": ATTENDANCE,
    "events": EVENTS,
    "totals": TOTALS,
    "campus": CAMPUS,
    "people": PEOPLE,
}
# Each moment's day of term, in the order in which they tell a row's term.
DAYS = {"due": "due_day", "time": "day", "submitted": "submitted_day", "as_of": "as_of_day"}
# Courses open, and work is handed in, a little before a term starts.
EARLY = timedelta(days=14)
# A date further than this into the calendar's last term belongs to a term that the calendar lacks.
LONGEST_TERM = timedelta(weeks=28)


@dataclass(frozen=True)
class InTerm:
    """Each frame follows its schema in `SCHEMAS`, and is sorted."""

    coursework: pl.DataFrame
    attendance: pl.DataFrame
    events: pl.DataFrame
    totals: pl.DataFrame
    campus: pl.DataFrame
    people: pl.DataFrame
    notes: tuple[Message, ...] = ()

    @property
    def frames(self) -> dict[str, pl.DataFrame]:
        return {name: getattr(self, name) for name in SCHEMAS}

    def each(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "InTerm":
        """With the same change made to every frame."""
        changed: dict[str, Any] = {name: change(frame) for name, frame in self.frames.items()}
        return replace(self, **changed)


def place_in_terms(rows: pl.DataFrame, calendar: pl.DataFrame | None, term: str | None = None) -> pl.DataFrame:
    """Fill in terms and days from dates. `term` is for the rows that are left without one."""
    moments = [moment for moment in DAYS if moment in rows.columns]
    if not moments:
        calendar = None
    if calendar is not None and rows["term"].null_count():
        starts = calendar.sort("start")
        dates = rows.select(pl.coalesce(moments).dt.date() + EARLY).to_series()
        terms = pl.concat([pl.Series([None], dtype=pl.String), starts["term"]]).cast(rows["term"].dtype)
        found = terms.gather(starts["start"].search_sorted(dates, "right"))
        found = found.set((dates - EARLY - LONGEST_TERM > starts["start"][-1]).fill_null(False), None)
        rows = rows.with_columns(
            term=pl.coalesce("term", pl.when(dates.is_null()).then(pl.lit(term, terms.dtype)).otherwise(found))
        )
    elif term:
        rows = rows.with_columns(pl.col("term").fill_null(term))
    if calendar is None:
        return rows
    start = pl.col("term").replace_strict(calendar["term"], calendar["start"], default=None, return_dtype=pl.Date)
    return rows.with_columns(
        pl.coalesce(DAYS[moment], (pl.col(moment).dt.date() - start).dt.total_days() + 1).cast(pl.Int32)
        for moment in moments
    )
