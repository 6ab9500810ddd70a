"""Course ratings, and whether the net can be trusted with a new course."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.electives.rating_net import FEWEST_COURSES, NET
from gradecast.electives.ratings import Ratings
from gradecast.messages import Message
from gradecast.records.plans import PLAN
from gradecast.reports.charts import GREY, INK, Chart, chart, hover
from gradecast.reports.elective_parts import elective_table, unsupported_table
from gradecast.reports.listing import Listing
from gradecast.reports.names import course_title, with_course
from gradecast.reports.report import Report, Style
from gradecast.reports.words import Words

ERRORS = ("network_rmse", "least_squares_rmse", "mean_rmse")
MOST_POINTS = 3000


def rating_report(ratings: Ratings, words: Words) -> Report:
    transcript, models = ratings.transcript, ratings.models
    year = pl.col("plan_year").cast(pl.String)
    figures = ("observed", "predicted", "rating")
    frame = ratings.courses.select(
        *("programme", "course", pl.col(figures).round(4), "basis", year, "students"),
        *(pl.col("share").round(4), pl.col("mean_mark").round(2)),
    )
    styles: dict[str, Style] = {**dict.fromkeys(figures, 2), "basis": "word", "share": "percent", "mean_mark": 1}
    courses = elective_table("course_ratings", with_course(frame, transcript), words, styles)
    checked = models.select(
        "programme", year, pl.col("courses").alias("left_out"), pl.col(ERRORS).round(4), basis="method"
    )
    checks = elective_table("rating_errors", checked, words, {**dict.fromkeys(ERRORS, 3), "basis": "word"})
    gaps = [] if ratings.unsupported is None else [unsupported_table(ratings.unsupported, transcript, words)]
    new = courses.frame.filter(pl.col("observed").is_null())
    wins, count, unrun = models.filter(method=NET).height, frame["course"].n_unique(), new["course"].n_unique()
    verdict = {0: "net_never", models.height: "net_always"}.get(wins, "net_sometimes") if models.height else "too_few"
    # Where a rating is only the mean mark, that is the first thing to know.
    warnings = [note for note in ratings.notes if note.code == "electives.no_programmes"]

    def page() -> dict[str, Any]:
        who = (*PLAN, "course", "course_name")
        fresh = Listing(
            replace(courses, name="new_course_ratings", frame=new), (*who, "rating", "basis", "predicted"), filters=PLAN
        )
        every = Listing(courses, (*who, "students", "share", "mean_mark", *figures[:2]), filters=(*PLAN, "basis"))
        drawn = rating_chart(ratings, words)
        return {
            "cards": [
                ("course_ratings", f"{count:,}", words("electives.card_rated"), words("electives.card_rated_detail")),
                ("new_course_ratings", f"{unrun:,}", words("electives.card_new"), words("electives.card_new_detail")),
                (
                    "rating_errors",
                    f"{wins} / {models.height}",
                    words("electives.card_wins"),
                    words("electives.card_wins_detail"),
                ),
            ],
            "sections": [
                (fresh, words("electives.new_hint"), words("electives.no_new")),
                (every, words("electives.ratings_hint"), ""),
                *(
                    (Listing(gap, filters=PLAN), words("electives.unsupported_hint"), words("electives.all_supported"))
                    for gap in gaps
                ),
                (Listing(checks), words("electives.errors_hint"), words("electives.too_few", fewest=FEWEST_COURSES)),
            ],
            "figures": [(drawn, words("electives.chart_ratings"), words("electives.chart_ratings_hint"))]
            * bool(models.height),
        }

    return Report(
        title=words("electives.ratings_title"),
        words=words,
        headline=[
            Message("electives.ratings_headline", courses=count, new=unrun),
            Message(f"electives.{verdict}", wins=wins, plans=models.height, fewest=FEWEST_COURSES),
            *warnings,
        ],
        notes=[note for note in ratings.notes if note not in warnings],
        summary={"courses": count, "new_courses": unrun, "plans": models.height, "plans_where_net_wins": wins},
        tables=[courses, checks, *gaps],
        template="electives.html",
        page=page,
    )


def rating_chart(ratings: Ratings, words: Words) -> Chart:
    """Each course's observed rating against that of a net which had not seen it."""
    rows = ratings.courses.drop_nulls(["observed", "predicted"])
    rows = rows.gather_every(rows.height // MOST_POINTS + 1)
    title = pl.concat_str(
        course_title(pl.col("course"), ratings.transcript), "programme", separator=" · ", ignore_nulls=True
    )
    points = {"x": rows["observed"].round(3).to_list(), "y": rows["predicted"].round(3).to_list()}
    traces = [
        {"x": [0, 1], "y": [0, 1], "mode": "lines", "line": {"color": GREY, "dash": "dot"}, "hoverinfo": "skip"},
        {
            **points,
            "mode": "markers",
            "marker": {"color": INK, "opacity": 0.45},
            **hover(rows.select(title).to_series()),
        },
    ]
    x, y = ({"title": words(f"column.elective_{name}"), "range": [0, 1]} for name in ("observed", "predicted"))
    return chart(traces, x, y, showlegend=False)
