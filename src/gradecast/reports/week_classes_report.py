"""The term so far of one class, and of one student, as lists and charts."""

from dataclasses import replace

import polars as pl

from gradecast.behaviour.signals import fitting_help
from gradecast.behaviour.traits import NEUTRAL, TRAITS, WEAK
from gradecast.forecasting.week_classes import signal_spells, warnings_in
from gradecast.forecasting.week_findings import WeekFindings
from gradecast.lab.profiles import Profiles
from gradecast.records.transcript import Transcript
from gradecast.reports.behaviour_feedback import feedback
from gradecast.reports.charts import GREY, INK, Chart, chart
from gradecast.reports.listing import Listing
from gradecast.reports.names import course_title
from gradecast.reports.report import Style, Table
from gradecast.reports.week_report import FRESHNESS_TONE, STYLES, own_headings, signal_texts
from gradecast.reports.words import Words

FIGURES = ("attended_share", "missed_work", "midterm_mean")


def slipping(progress: pl.DataFrame, weeks: pl.DataFrame, week: int, transcript: Transcript, words: Words) -> Listing:
    """The students of one class who have a signal, from that class's rows of `ClassWeeks`."""
    signals = warnings_in(progress, transcript)
    texts = signal_texts(signals, transcript, words).group_by("student").agg(signals=pl.col("text").str.join("\n"))
    frame = fitting_help(signals, progress)
    for part in (texts, signal_spells(weeks, week), transcript.students.select("student", "name")):
        frame = frame.join(part, on="student", how="left", maintain_order="left")
    tones = {"spell": pl.when(pl.col("spell").is_in(["new", "growing"])).then(pl.lit("medium"))}
    shown = ("student", "name", "signals", "spell", "since", *FIGURES, "help")
    return Listing(_table("slipping", frame, words), shown, tones, filters=("spell", "help"))


def class_weeks(by_week: pl.DataFrame, words: Words) -> Listing:
    return Listing(_table("class_weeks", by_week, words), page_rows=30)


def class_weeks_charts(by_week: pl.DataFrame, words: Words) -> tuple[Chart | None, Chart]:
    """Attendance and handing in, where either is known; and the number of students with a signal."""
    weeks = by_week["week"].to_list()
    lines = [
        {"x": weeks, "y": by_week[name].round(3).to_list(), "name": words(f"term.line_{name}"), "connectgaps": True}
        | {"mode": "lines+markers", "line": {"color": colour, "dash": dash}, "hovertemplate": "%{y:.0%}"}
        for name, colour, dash in (("attended_share", INK, "solid"), ("handed_share", GREY, "dot"))
        if by_week[name].count()
    ]
    counts = by_week["with_signals"].to_list()
    bars = {"type": "bar", "x": weeks, "y": counts, "text": counts, "marker": {"color": GREY}, "hoverinfo": "skip"}
    across = {"title": words("in_term.column_week"), "tickvals": weeks, "showgrid": False}
    # The axis spans 30 points at least, so that one absence does not look like a collapse.
    lowest = min([0.75, *by_week["attended_share"].drop_nulls(), *by_week["handed_share"].drop_nulls()])
    shares = (
        chart(lines, across, {"tickformat": ".0%", "range": [lowest - 0.03, 1.02]}, showlegend=True) if lines else None
    )
    return shares, chart([bars], across, {"showticklabels": False, "showgrid": False, "rangemode": "nonnegative"})


def courses_so_far(found: WeekFindings, transcript: Transcript, words: Words) -> Listing:
    """One student's courses, from findings that are narrowed to them."""
    texts = signal_texts(found.signals, transcript, words).group_by("course")
    states = found.classes.select("course", "section", "latest_week", "freshness")
    frame = (
        found.progress.join(texts.agg(signals=pl.col("text").str.join("\n"), count=pl.len()), on="course", how="left")
        .join(states, on=["course", "section"], how="left", nulls_equal=True)
        .sort("count", "latest_week", "course", descending=[True, True, False], nulls_last=True)
        .with_columns(
            course_name=course_title(pl.col("course"), transcript),
            attended_share=1 - pl.col("absence_rate"),
            missed_work="work_missed",
            work_score=100 * pl.col("work_score"),
            midterm_mean=100 * pl.col("midterm_score"),
        )
    )
    shown = ("course_name", "signals", *FIGURES[:2], "work_score", FIGURES[2], "latest_week", "freshness")
    return Listing(_table("so_far", frame, words), shown, {"freshness": FRESHNESS_TONE})


def trait_listing(profiles: Profiles, transcript: Transcript, words: Words, *shown: str) -> Listing:
    """The rows that have a trait, after the `shown` columns. Any of those may be `feedback`, which comes last."""
    traits = [trait for trait in TRAITS if trait in profiles.rows.columns]
    points = profiles.points.join(profiles.rows, on="row", how="semi")
    frame = profiles.rows.with_columns(feedback(replace(profiles, points=points), words)).drop_nulls("feedback")
    frame = frame.with_columns(course_name=course_title(pl.col("course"), transcript))
    headings = {trait: words(f"value.trait_{trait}") for trait in traits}
    table = Table(
        "traits", frame, dict.fromkeys(traits, 0), headings | {"feedback": words("behaviour.column_feedback")}
    )
    tones = {trait: pl.when(pl.col(trait) <= WEAK).then(pl.lit("medium")) for trait in traits if trait not in NEUTRAL}
    first = (name for name in shown if name != "feedback")
    return Listing(table, (*first, *traits, *{"feedback"} & set(shown)), tones)


def _table(name: str, frame: pl.DataFrame, words: Words) -> Table:
    styles: dict[str, Style] = {"spell": "word", "handed_share": "percent", "work_score": 0}
    return Table(name, frame, STYLES | styles, own_headings(frame, words))
