"""Forecast against actual, and forecast fail rates against observed ones."""

import numpy as np
import polars as pl

from gradecast.forecasting.backtest import Backtest
from gradecast.messages import Message
from gradecast.reports.charts import INK, PALE, RED, Chart, chart, hover, level_line
from gradecast.reports.names import title_of, with_student
from gradecast.reports.words import Words

MOST_STARS = 50


def stars_chart(backtest: Backtest, words: Words) -> tuple[Chart, Message] | None:
    """The largest course of the last term replayed, with its caption: evenly spaced students, by forecast."""
    transcript, rows = backtest.transcript, backtest.rows.drop_nulls(["predicted", "actual"])
    if rows.is_empty():
        return None
    term, course, size = rows.group_by("term", "course").len().sort("term", "len", "course").row(-1)
    rows = rows.filter(term=term, course=course).sort("predicted", "student")
    rows = with_student(rows[np.linspace(0, size - 1, min(size, MOST_STARS)).round().astype(int)], transcript)
    x = list(range(1, rows.height + 1))
    labels = hover(
        words("backtest.star", who=row.get("name") or row["student"], predicted=row["predicted"], actual=row["actual"])
        for row in rows.iter_rows(named=True)
    )
    edge = {"x": x, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    points = {"x": x, "mode": "markers", **labels}
    traces: list[Chart] = [
        {**edge, "y": rows["low"].to_list(), "showlegend": False},
        {
            **edge,
            "y": rows["high"].to_list(),
            "fill": "tonexty",
            "fillcolor": PALE + "99",
            "name": words("column.range"),
        },
        {
            **points,
            "y": rows["predicted"].to_list(),
            "name": words("column.predicted"),
            "marker": {"symbol": "star", "size": 9, "color": RED},
        },
        {
            **points,
            "y": rows["actual"].to_list(),
            "name": words("column.actual"),
            "marker": {"symbol": "circle-open", "size": 8, "color": INK},
        },
    ]
    figure = chart(
        traces,
        {"title": words("backtest.stars_axis"), "showticklabels": False, "showgrid": False},
        {"title": words.heading("grade")},
        shapes=[level_line(transcript.scale.pass_mark)],
    )
    return figure, Message(
        "backtest.stars_hint",
        course=title_of(course, transcript),
        term=transcript.label(term),
        shown=rows.height,
        size=size,
    )


def calibration_chart(tenths: pl.DataFrame, words: Words) -> Chart:
    traces = [
        {
            "type": "bar",
            "x": tenths["tenth"].to_list(),
            "y": tenths[name].round(4).to_list(),
            "name": words(f"backtest.bar_{name}"),
            "marker": {"color": colour},
            "hovertemplate": "%{y:.1%}",
        }
        for name, colour in (("expected_rate", RED), ("fail_rate", INK))
    ]
    return chart(traces, {"title": words("backtest.calibration_axis"), "dtick": 1}, {"tickformat": ".0%"})
