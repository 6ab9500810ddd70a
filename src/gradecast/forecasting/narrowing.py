"""Findings as someone may see them who is responsible for only some of their students."""

from dataclasses import replace

import polars as pl

from gradecast.forecasting.backtest import Backtest
from gradecast.forecasting.forecast import Forecast
from gradecast.forecasting.surprises import CLASS, Surprises
from gradecast.forecasting.week_findings import WeekFindings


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
        in_term=forecast.in_term and narrowed_weeks(forecast.in_term, students),
    )


def narrowed_weeks(found: WeekFindings, students: pl.Series) -> WeekFindings:
    """With the classes that these students are in. Someone whom a file gave only by name is nobody's."""
    theirs = pl.col("student").is_in(students.implode())
    progress = found.progress.filter(theirs)
    return replace(
        found,
        progress=progress,
        signals=found.signals.filter(theirs),
        students=found.students.filter(theirs),
        classes=found.classes.join(
            progress, on=["course", "section"], how="semi", nulls_equal=True, maintain_order="left"
        ),
        unmatched=found.unmatched.filter(theirs),
        changes=found.changes.filter(theirs),
    )


def narrowed_surprises(found: Surprises, students: pl.Series, classes: pl.DataFrame) -> Surprises:
    """All the results of `students`, and anyone's in `classes`; and the classes in which those were earned."""
    taught = pl.struct(CLASS).is_in(classes.select(pl.struct(CLASS)).to_series().implode())
    theirs = pl.col("student").is_in(students.implode()) | taught
    compared = found.compared.filter(theirs)
    sat = pl.concat([compared.select(CLASS), classes.select(CLASS)])
    return replace(
        found,
        students=found.students.filter(theirs),
        classes=found.classes.join(sat, on=CLASS, how="semi", nulls_equal=True, maintain_order="left"),
        compared=compared,
        notes=(),
    )


def anonymous_beyond(backtest: Backtest, students: pl.Series) -> Backtest:
    """Other students still count towards the scores, without their numbers."""
    theirs = pl.col("student").is_in(students.implode())
    rows = backtest.rows.with_columns(pl.when(theirs).then("student").otherwise(pl.lit("–")))
    unmatched = None if backtest.unmatched is None else backtest.unmatched.filter(theirs)
    return replace(backtest, rows=rows, unmatched=unmatched)
