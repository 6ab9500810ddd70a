"""Charts of a term to come, and of one student's terms so far."""

import polars as pl

from gradecast.records.transcript import Transcript
from gradecast.reports.charts import GREY, INK, RED, Chart, as_text, chart, hover, level_line
from gradecast.reports.names import with_student
from gradecast.reports.words import Words, figure


def spread_chart(rows: pl.DataFrame, transcript: Transcript, words: Words) -> Chart:
    """Each student's forecast in one course, lowest first, with its likely range. Those under the pass mark are red."""
    rows = with_student(rows.sort("predicted", "student"), transcript).with_row_index("place", 1)
    low, traces = pl.col("predicted") < transcript.scale.pass_mark, []
    texts = {name: figure(pl.col(name), 4) for name in ("predicted", "low", "high")}
    texts["who"] = pl.coalesce(pl.col("^name$"), "student")
    for name, some, colour, symbol in (
        ("low", rows.filter(low), RED, "star"),
        ("rest", rows.filter(~low), INK, "star-open"),
    ):
        labels = some.select(words.sentence("run.point", texts)).to_series()
        reach = {"array": list(some["high"] - some["predicted"]), "arrayminus": list(some["predicted"] - some["low"])}
        traces.append(
            {
                "x": some["place"].to_list(),
                "y": some["predicted"].to_list(),
                "mode": "markers",
                "name": words(f"run.points_{name}"),
                "marker": {"symbol": symbol, "size": 8, "color": colour},
                "error_y": {"type": "data", "color": GREY + "55", "thickness": 1, "width": 0, **reach},
                **hover(labels),
            }
        )
    x = {"title": words("backtest.stars_axis"), "showticklabels": False, "showgrid": False}
    return chart(traces, x, {"title": words.heading("grade")}, shapes=[level_line(transcript.scale.pass_mark)])


def trend_chart(sittings: pl.DataFrame, transcript: Transcript, words: Words) -> Chart | None:
    """One student's marks, and their mean in each term. `sittings` has each mark's `course_name`."""
    marks = sittings.drop_nulls("grade").filter(pl.col("attempt") != "resit").sort("term")
    if marks["term"].n_unique() < 2:
        return None
    marks = marks.with_columns(label=pl.col("term").map_elements(lambda t: as_text(transcript.label(t)), pl.String))
    means = marks.group_by("label", maintain_order=True).agg(
        pl.col("grade").mean().round(transcript.scale.decimals + 1)
    )
    mean = {"x": means["label"].to_list(), "y": means["grade"].to_list(), "line": {"color": INK}, "hoverinfo": "y"}
    traces: list[Chart] = [{**mean, "mode": "lines+markers", "name": words("student.term_mean")}]
    low = pl.col("grade") < transcript.scale.pass_mark
    for name, some, marker in (
        ("passed", marks.filter(~low), {"symbol": "circle-open", "color": GREY}),
        ("failed", marks.filter(low), {"symbol": "x", "color": RED}),
    ):
        labels = hover(f"{course} {grade:g}" for course, grade in some.select("course_name", "grade").iter_rows())
        points = {"x": some["label"].to_list(), "y": some["grade"].to_list(), "marker": marker | {"size": 8}}
        traces.append({**points, **labels, "mode": "markers", "name": words(f"student.{name}_course")})
    shapes = [level_line(transcript.scale.pass_mark)]
    return chart(traces, {"type": "category", "showgrid": False}, {"title": words.heading("grade")}, shapes=shapes)
