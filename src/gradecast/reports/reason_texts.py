"""A forecast's reasons as sentences."""

import polars as pl

from gradecast.forecasting.week_findings import PREFIX
from gradecast.records.transcript import Transcript
from gradecast.reports.names import course_title
from gradecast.reports.words import Words, figure

# These quote one real mark, which must not be rounded: 59.5 is not 60.
EXACT_MARKS = ("related", "retake")


def reason_texts(reasons: pl.DataFrame, transcript: Transcript, words: Words) -> pl.DataFrame:
    """Add `text` to each reason."""
    decimals = transcript.scale.decimals
    texts = {
        "usual": figure(pl.col("usual"), decimals),
        "count": pl.col("count").cast(pl.String),
        "total": pl.col("total").cast(pl.String),
        "percent": figure(100 * pl.col("count") / pl.col("total"), 0),
        "other_course": course_title(pl.col("other_course"), transcript),
    }
    parts = [reasons.clear().with_row_index().with_columns(text=pl.lit(""))]
    for (code,), some in reasons.with_row_index().partition_by("reason", as_dict=True).items():
        mark = figure(pl.col("mark"), 2 if code in EXACT_MARKS else decimals)
        figures = {"mark": mark}
        if str(code).startswith(PREFIX):
            # These are percentages on any scale.
            figures = {"mark": figure(pl.col("mark").floor(), 0), "usual": figure(pl.col("usual"), 0)}
        parts.append(some.with_columns(text=words.sentence(f"reason.{code}", texts | figures)))
    return pl.concat(parts).sort("index").drop("index")
