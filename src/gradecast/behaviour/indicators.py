"""The observed indicators of each student in each course, from whichever records there are."""

from dataclasses import replace

import polars as pl

from gradecast.behaviour.classes import Classes
from gradecast.behaviour.log_indicators import log_indicators
from gradecast.behaviour.progress import find_progress, latest_totals
from gradecast.records.in_term import InTerm

OF_A_LOG = (
    *("logins", "active_days", "active_weeks", "study_minutes", "seconds_per_page", "resource_minutes"),
    *("resource_share", "media_kinds", "views", "searches", "downloads", "uploads", "questions", "posts", "reviews"),
)
INDICATORS = (*OF_A_LOG, "tasks_share", "handed_share", "on_time_share", "work_score", "attended_share")
# The running totals of a platform that exports no log, and the indicator that each adds to.
TOTALS = {
    "views": ["visits"],
    "resource_minutes": ["video_minutes"],
    "posts": ["discussions", "comments", "contributions"],
}
BATCH_ROWS = 500_000


def find_indicators(records: InTerm, classes: Classes) -> pl.DataFrame:
    """Each member of `classes` with `INDICATORS`, and the `favourite` kind of material. Shares run from 0 to 1.

    What nobody in a class is recorded as doing is null and not zero: the platform may not record it.
    """
    members, last = classes.members, classes.last_day
    batches = (batch.filter(pl.col("day") <= last) for batch in records.events.iter_slices(BATCH_ROWS))
    logged = members.hstack(log_indicators(batches, members))
    active = logged.filter(pl.col("active_days") > 0)
    # Silence says something only where the log covers the class, and of nobody who shares a name.
    counts = pl.col("row").is_in(
        pl.concat([active["row"], classes.covered(active).filter(~pl.col("namesake"))["row"]]).implode()
    )
    logged = logged.with_columns(
        pl.when(counts & (pl.col(name).max().over("class") > 0)).then(name) for name in OF_A_LOG
    )

    progress = find_progress(replace(records, events=records.events.clear()), classes)
    work_set = pl.col("work_set").replace(0, None).cast(pl.Float64)
    handed = work_set - pl.col("work_missed")
    # Without dates or a mark for lateness, nothing shows that work was on time.
    timed = (pl.col("days_late").is_not_null() | (pl.col("work_late") > 0)).any().over("class")
    progress = progress.select(
        *("row", "work_score"),
        handed_share=handed / work_set,
        on_time_share=pl.when(timed).then((handed - pl.col("work_late")).clip(0) / work_set),
        attended_share=1 - pl.col("absence_rate"),
    )
    found = logged.join(progress, on="row").join(
        _running_totals(records, classes), on="row", how="left", suffix="_total"
    )
    found = found.with_columns(pl.coalesce(name, f"{name}_total") for name in TOTALS)
    return found.select(*members.columns, pl.col(INDICATORS).cast(pl.Float64).round(4), "favourite").sort("row")


def _running_totals(records: InTerm, classes: Classes) -> pl.DataFrame:
    def of(measures: list[str], column: str = "value") -> pl.Expr:
        values = pl.col(column).filter(pl.col("measure").is_in(measures))
        return pl.when(values.count() > 0).then(values.sum())

    done = (of(["tasks_done"]) / of(["tasks_done"], "out_of")).fill_nan(None)
    return (
        latest_totals(records.totals, classes)
        .group_by("row")
        .agg(
            *(of(measures).alias(name) for name, measures in TOTALS.items()),
            tasks_share=pl.coalesce(of(["tasks_share"]) / 100, done),
        )
    )
