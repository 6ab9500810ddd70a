"""How each student was getting on in each course by the end of a week, from what was known by then."""

import polars as pl

from gradecast.behaviour.classes import Classes, standing
from gradecast.behaviour.work_progress import work_progress
from gradecast.records.in_term import WEEK, InTerm

# Attendance and activity of late are those of this many days before the class's last record.
LATELY = 3 * WEEK
# Running totals that count effort on a platform.
EFFORT = ("tasks_done", "tasks_share", "video_minutes", "discussions", "visits", "class_points")
# The day of each kind of record's latest entry.
LAST_DAYS = ("work_day", "attendance_day", "events_day", "totals_day")


def find_progress(records: InTerm, classes: Classes) -> pl.DataFrame:
    """Each member of `classes` with their counts and indicators, which are null where nothing is recorded."""
    totals = latest_totals(records.totals, classes)
    attendance = _attendance(records.attendance, classes)
    counted = _counted_attendance(totals).join(attendance, on="row", how="anti")
    progress = classes.members
    for part in (
        work_progress(records.coursework, classes),
        pl.concat([attendance, counted], how="diagonal_relaxed"),
        _events(records.events, classes),
        _effort(totals),
    ):
        progress = progress.join(part, on="row", how="left", maintain_order="left")
    return progress.with_columns(last_day=pl.max_horizontal(LAST_DAYS))


def _attendance(attendance: pl.DataFrame, classes: Classes) -> pl.DataFrame:
    """Leave is no absence, and a lesson missed with leave is not counted at all."""
    lessons = attendance.with_columns(known=classes.known_on("day")).filter(pl.col("known") <= classes.last_day)
    lessons = classes.place(lessons)
    if lessons["as_of_day"].count():
        taken = pl.when(pl.col("as_of_day") <= classes.last_day).then("as_of_day")
        lessons = lessons.sort(taken, -pl.col("as_of_day"), maintain_order=True).unique(["row", "lesson"], keep="last")
    absent = pl.col("presence") == "absent"
    lessons = lessons.with_columns(
        # A list of absences alone does not say how many lessons there were.
        full=(pl.col("presence") == "present").any().over("class"),
        lately=pl.col("day") > pl.col("day").max().over("class") - LATELY,
    )
    counts, full, lately = pl.col("presence") != "leave", pl.col("full").first(), pl.col("lately")
    return lessons.group_by("row").agg(
        lessons=pl.when(full).then(counts.sum()),
        absences=absent.sum(),
        absence_rate=pl.when(full).then(absent.filter(counts).mean()),
        lessons_lately=pl.when(full).then((counts & lately).sum()),
        absences_lately=(absent & lately).sum(),
        absence_rate_lately=pl.when(full).then(absent.filter(counts & lately).mean()),
        absence_rate_before=pl.when(full).then(absent.filter(counts & ~lately).mean()),
        attendance_day=pl.col("known").max(),
    )


def latest_totals(totals: pl.DataFrame, classes: Classes) -> pl.DataFrame:
    """A running total says nothing about the weeks before its date."""
    totals = classes.place(totals.with_columns(known=classes.known_on()).filter(pl.col("known") <= classes.last_day))
    latest = totals.filter(pl.col("known") == pl.col("known").max().over("class", "measure"))
    return latest.sort("row", "measure", "value").unique(["row", "measure"], keep="last", maintain_order=True)


def _counted_attendance(totals: pl.DataFrame) -> pl.DataFrame:
    def of(measure: str, column: str = "value") -> pl.Expr:
        return pl.col(column).filter(pl.col("measure") == measure).first()

    lessons = pl.coalesce(of("lessons"), of("attended", "out_of")) - of("leaves").fill_null(0)
    absences = pl.coalesce(of("absences"), (lessons - of("attended")).clip(0))
    rate = pl.coalesce((absences / lessons).fill_nan(None).clip(0, 1), 1 - of("attendance_rate") / 100)
    counted = totals.group_by("row").agg(
        lessons=lessons, absences=absences, absence_rate=rate, attendance_day=pl.col("known").max()
    )
    return counted.filter(pl.coalesce("absences", "absence_rate").is_not_null())


def _events(events: pl.DataFrame, classes: Classes) -> pl.DataFrame:
    days = events.filter(pl.col("day") <= classes.last_day).select("student", "course", "term", "day").unique()
    days = classes.place(days).with_columns(events_day=pl.col("day").max().over("class"))
    lately = pl.col("day") > pl.col("events_day") - LATELY
    active = days.group_by("row", "class").agg(
        pl.col("events_day").first(), active_days=pl.len(), active_lately=lately.sum(), last_active=pl.col("day").max()
    )
    # A log that goes by names cannot show that one of two namesakes did nothing.
    silent = classes.covered(active).filter(~pl.col("namesake")).join(active, on="row", how="anti")
    active = pl.concat([active, silent.select("row", "class")], how="diagonal").with_columns(
        pl.col("active_days", "active_lately", "last_active").fill_null(0), pl.col("events_day").max().over("class")
    )
    idle = pl.col("events_day") - pl.col("last_active")
    return active.select(
        *("row", "active_days", "events_day"),
        activity_rank=standing(pl.col("active_days")),
        activity_rank_lately=standing(pl.col("active_lately")),
        idle_days=idle,
        class_idle_days=idle.median().over("class"),
    )


def _effort(totals: pl.DataFrame) -> pl.DataFrame:
    value, among = pl.col("value"), ("class", "measure")
    effort = totals.filter(pl.col("measure").is_in(EFFORT)).with_columns(
        rank=standing(value, *among), share=value / value.median().over(among).replace(0, None)
    )
    return effort.group_by("row").agg(
        effort_rank=pl.col("rank").mean(), effort_share=pl.col("share").median(), totals_day=pl.col("known").max()
    )
