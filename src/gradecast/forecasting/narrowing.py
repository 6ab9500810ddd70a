"""A forecast as someone may see it who is responsible for only some of its students."""

from dataclasses import replace

import polars as pl

from gradecast.forecasting.backtest import Backtest
from gradecast.forecasting.forecast import Forecast


def narrowed(forecast: Forecast, students: pl.Series) -> Forecast:
    """Figures on whole courses and on the method stay as they are."""
    theirs = pl.col("student").is_in(students.implode())
    rows, outlook, steps = forecast.rows.filter(theirs), forecast.outlook, forecast.steps
    if steps:
        tables = {name: t.filter(theirs) if "student" in t.columns else t for name, t in steps.tables.items()}
        steps = replace(steps, tables=tables)
    return replace(
        forecast,
        rows=rows,
        reasons=forecast.reasons.filter(theirs),
        students=forecast.students.filter(theirs),
        courses=forecast.courses.join(rows, on="course", how="semi", maintain_order="left"),
        outlook=outlook and replace(outlook, chances=outlook.chances.filter(theirs)),
        backtest=forecast.backtest and anonymous_beyond(forecast.backtest, students),
        steps=steps,
    )


def anonymous_beyond(backtest: Backtest, students: pl.Series) -> Backtest:
    """Other students still count towards the scores, without their numbers."""
    student = pl.when(pl.col("student").is_in(students.implode())).then("student").otherwise(pl.lit("–"))
    return replace(backtest, rows=backtest.rows.with_columns(student))
