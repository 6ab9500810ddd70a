"""The parts of a report that come from the term so far: signals, the help that fits, stale classes, and the weeks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.behaviour.signals import STALE_DAYS
from gradecast.forecasting.backtest import Backtest
from gradecast.forecasting.week_findings import PREFIX, WeekFindings
from gradecast.messages import Message, has_wording
from gradecast.records.in_term import WEEK
from gradecast.records.transcript import Transcript
from gradecast.reports.charts import INK, RED, Chart, chart
from gradecast.reports.listing import Listing
from gradecast.reports.names import course_title, with_course, with_student
from gradecast.reports.reason_texts import reason_texts
from gradecast.reports.report import Style, Table
from gradecast.reports.words import Words

KEY = ["student", "course"]
MOST_SHOWN = 3
SHARES = ("attended_share", "fails_flagged", "flagged_failed", "first_tenth_failed", "probability_before")
STYLES: dict[str, Style] = {
    **dict.fromkeys(("help", "freshness", "mismatch"), "word"),
    **dict.fromkeys((*SHARES, "within_3", "coverage", "coverage_weakest", "fail_rate"), "percent"),
    "midterm_mean": 0,
    "auc": 3,
    "brier": 4,
}
FRESHNESS_TONE = pl.col("freshness").cast(pl.String).replace_strict({"stale": "medium", "none": "muted"}, default="")


def own_headings(frame: pl.DataFrame, words: Words) -> dict[str, str]:
    return {name: words(code) for name in frame.columns if has_wording(code := f"in_term.column_{name}")}


def _table(name: str, frame: pl.DataFrame, words: Words) -> Table:
    return Table(name, frame, STYLES, own_headings(frame, words))


def signal_texts(signals: pl.DataFrame, transcript: Transcript, words: Words) -> pl.DataFrame:
    """Add `text` to each signal."""
    reasons = signals.with_columns(reason=PREFIX + pl.col("signal"), other_course=pl.lit(None, pl.String))
    return signals.with_columns(reason_texts(reasons, transcript, words)["text"])


def with_course_named(transcript: Transcript, words: Words) -> pl.Expr:
    """A `text` about one course, for a list that shows several."""
    return words.sentence(
        "in_term.in_course", {"course": course_title(pl.col("course"), transcript), "text": pl.col("text")}
    )


def with_week_columns(rows: pl.DataFrame, found: WeekFindings, transcript: Transcript, words: Words) -> pl.DataFrame:
    """Add each forecast's `signals`, and its chance of failing before the term where that has been updated."""
    signals = (
        signal_texts(found.signals, transcript, words)
        .group_by(KEY)
        .agg(signals=pl.col("text").str.join(words.semicolon))
    )
    before = found.changes.filter("updated").drop("updated")
    return rows.join(signals, on=KEY, how="left", maintain_order="left").join(
        before, on=KEY, how="left", maintain_order="left"
    )


def week_tables(found: WeekFindings, transcript: Transcript, words: Words) -> dict[str, Table]:
    signals = signal_texts(found.signals, transcript, words)
    shown = signals.with_columns(text=with_course_named(transcript, words))
    shown = shown.group_by("student").agg(
        signals=pl.col("text").head(MOST_SHOWN).str.join(words.semicolon), more=pl.len().cast(pl.Int64) - MOST_SHOWN
    )
    more = pl.when(pl.col("more") > 0).then(
        words.sentence("in_term.more_signals", {"count": pl.col("more").cast(pl.String)})
    )
    shown = shown.select(
        "student", signals=pl.concat_str("signals", more, separator=words.semicolon, ignore_nulls=True)
    )
    students = found.students.join(shown, on="student", maintain_order="left")
    rows = with_course(signals.select(*KEY, "signal", signals="text"), transcript)
    tables = [
        _table("term_students", with_student(students, transcript), words),
        _table("term_signals", with_student(rows, transcript), words),
        _table("term_classes", with_course(found.classes, transcript), words),
        unmatched_table(found.unmatched, transcript, words),
    ]
    return {table.name: table for table in tables}


def unmatched_table(unmatched: pl.DataFrame, transcript: Transcript, words: Words) -> Table:
    return replace(_table("term_unmatched", unmatched, words), term_labels=transcript.term_labels)


def week_summary(found: WeekFindings) -> dict[str, Any]:
    states = found.classes["freshness"]
    return {
        "week": found.week,
        "learnt_from": list(found.learnt_from),
        "updated": int(found.changes["updated"].sum()),
        "students_with_signals": found.signals["student"].n_unique(),
        "classes": len(states),
        "stale_classes": int((states == "stale").sum()),
        "classes_without_records": int((states == "none").sum()),
        "unmatched": found.unmatched.height,
    }


def week_basis(found: WeekFindings, transcript: Transcript) -> Message:
    """Whether the term so far is in the probabilities."""
    if found.changes.height and not found.changes["probability_before"].count():
        students = found.changes["student"].n_unique()
        return Message("in_term.signals_only", count=found.signals["student"].n_unique(), students=students)
    if not found.progress["last_day"].count():
        return Message("in_term.nothing_yet", week=found.week)
    if not found.learnt_from:
        return Message("in_term.not_learnt", week=found.week)
    terms = [transcript.label(term) for term in found.learnt_from]
    return Message(
        "in_term.learnt",
        week=found.week,
        terms=terms,
        count=int(found.changes["updated"].sum()),
        total=found.changes.height,
    )


def week_view(found: WeekFindings, tables: Mapping[str, Table], words: Words) -> dict[str, Any]:
    """The variables of `week.html`."""
    students, classes = tables["term_students"], tables["term_classes"]
    lines = pl.col("signals").str.replace_all(words.semicolon, "\n", literal=True)
    # Under this name the stylesheet gives the column room.
    students = replace(
        students,
        frame=students.frame.with_columns(reasons=lines),
        headings={**students.headings, "reasons": students.headings["signals"]},
    )
    columns = ("student", "name", "class", "reasons", "attended_share", "missed_work", "midterm_mean", "help")
    fresh = (found.classes["freshness"] == "fresh").all()
    weeks = ("work_week", "attendance_week", "online_week")
    counts = week_summary(found)
    return {
        "title": Message("in_term.signals_title", week=found.week),
        "hint": Message("in_term.signals_hint", count=counts["students_with_signals"]),
        "students": Listing(students, columns, filters=("help", "college", "cohort", "counsellor"), page_rows=10),
        "classes_hint": Message(
            "in_term.all_fresh" if fresh else "in_term.classes_hint", weeks=STALE_DAYS // WEEK, **counts
        ),
        "classes": Listing(
            classes,
            ("course", "course_name", "section", "students", "students_with_records", *weeks, "freshness"),
            {"freshness": FRESHNESS_TONE},
            filters=["freshness"],
            page_rows=5,
        ),
        "unmatched": Listing(tables["term_unmatched"], filters=["mismatch"], page_rows=5),
    }


def weeks_table(backtest: Backtest, weeks: pl.DataFrame, words: Words) -> Table:
    table = _table("by_week", weeks, words)
    return replace(table, styles=STYLES | dict.fromkeys(("rmse", "mae"), backtest.transcript.scale.decimals + 1))


def weeks_view(weeks: pl.DataFrame, week: int, decimals: int, words: Words) -> dict[str, Any]:
    """The weeks of earlier terms, for a forecast at `week`. Its finding is of the last week that is no later."""
    tested = [number for number in weeks["week"] if number]
    styles = STYLES | {"mae": decimals + 1}
    shown = ("week", "auc", "first_tenth_failed", "fails_flagged", "flagged_failed", "mae", "coverage")
    return {
        "chart": weeks_chart(weeks, words),
        "finding": weeks_finding(weeks, max((number for number in tested if number <= week), default=tested[0])),
        "listing": Listing(Table("by_week", weeks, styles, own_headings(weeks, words)), shown),
    }


def weeks_finding(weeks: pl.DataFrame, week: int) -> Message:
    before, now = (weeks.filter(week=number).row(0, named=True) for number in (0, week))
    return Message(
        "in_term.weeks_finding",
        week=week,
        before=before["first_tenth_failed"],
        now=now["first_tenth_failed"],
        usual=now["fail_rate"],
    )


def weeks_chart(weeks: pl.DataFrame, words: Words) -> Chart:
    traces = [
        {
            "x": weeks["week"].to_list(),
            "y": weeks[name].round(4).to_list(),
            "name": words(code),
            "mode": "lines+markers",
            "line": {"color": colour, "dash": dash},
            "hovertemplate": "%{y:.1%}",
        }
        for name, code, colour, dash in (
            ("first_tenth_failed", "column.first_tenth_failed", RED, "solid"),
            ("fail_rate", "in_term.line_everyone", INK, "dot"),
        )
    ]
    axis = {"title": words("in_term.weeks_axis"), "tickvals": weeks["week"].to_list()}
    return chart(traces, axis, {"tickformat": ".0%", "rangemode": "tozero"})
