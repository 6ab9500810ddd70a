"""What the term so far adds to a counsellor's list."""

from dataclasses import replace

import polars as pl

from gradecast.reports.names import course_title
from gradecast.reports.week_report import FRESHNESS_TONE
from gradecast.reports.words import figure, percent
from gradecast.web.forecasts.kept import Worded
from gradecast.web.pages.lists import Rows

# Whatever the forecast says, a student is called for signals in this many courses: no one teacher sees that.
ALARMING_COURSES = 2


def with_term_so_far(forecast: pl.DataFrame, theirs: Worded) -> pl.DataFrame:
    """Add `so_far` in words, the `help` that fits and whether the signals are `alarming`, for first-years too."""
    found, words, transcript = theirs.forecast.in_term, theirs.words, theirs.forecast.transcript
    assert found
    signals = theirs.table("term_students").frame.select(*found.students.columns, "signals")
    stale = found.progress.join(found.classes.filter(freshness="stale"), on=["course", "section"], nulls_equal=True)
    stale = stale.group_by("student").agg(
        stale=course_title(pl.col("course"), transcript).sort().str.join(words("home.comma"))
    )
    frame = forecast.join(signals, on="student", how="full", coalesce=True).join(stale, on="student", how="left")
    figures = {
        "attended": percent(pl.col("attended_share")),
        "midterms": figure(pl.col("midterm_mean"), 0),
        "missed": pl.col("missed_work").replace(0, None).cast(pl.String),
        "stale": pl.col("stale"),
    }
    lines = (words.sentence(f"home.so_far_{name}", {"value": text}) for name, text in figures.items())
    plain = pl.col("signals").str.replace_all(words.semicolon, "\n", literal=True)
    # A forecast that has learnt from the term has it among its reasons. Any other needs the signals beside them.
    reasons = pl.coalesce(pl.when("talk").then("reasons"), plain)
    if not found.learnt_from:
        reasons = pl.concat_str(plain, "reasons", separator="\n", ignore_nulls=True).replace("", None)
    # With no forecast to say how much it matters, staying away from one course is enough.
    staying_away = (pl.col("help") == "talk") & pl.lit(not found.learnt_from)
    return frame.with_columns(
        so_far=pl.concat_str(lines, separator="\n", ignore_nulls=True).replace("", None),
        reasons=reasons,
        alarming=(pl.col("signal_courses") >= ALARMING_COURSES) | staying_away,
    )


def stale_classes(theirs: Worded) -> Rows:
    """The classes of these students in which a lack of signals says nothing."""
    found, table = theirs.forecast.in_term, theirs.table("term_classes")
    assert found
    counts = found.progress.group_by("course", "section").agg(yours=pl.len())
    frame = table.frame.filter(pl.col("freshness") != "fresh").join(counts, on=["course", "section"], nulls_equal=True)
    frame = frame.sort("freshness", "yours", "course", "section", descending=[False, True, False, False])
    shown = ("course", "course_name", "section", "yours", "latest_week", "freshness")
    table = replace(table, name="stale_classes", frame=frame)
    return Rows(table, shown, {"freshness": FRESHNESS_TONE}, filters=("freshness",), page_rows=5)
