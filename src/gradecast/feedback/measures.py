"""Choosing what a teacher might try after each lesson."""

import polars as pl

from gradecast.feedback.forms import TOPICS, Measures
from gradecast.records.questionnaire import CLASS, LESSON, OTHER_PROBLEM, Questionnaire

# More than this would not be tried by the next lesson.
MOST_CAUSES, MEASURES_EACH = 3, 2
KEYS = (*LESSON, "turn")


def choose_measures(
    items: pl.DataFrame,
    problems: pl.DataFrame,
    topics: pl.DataFrame,
    form: Questionnaire,
    catalogue: Measures,
    net: bool,
) -> pl.DataFrame:
    """A row per lesson and `measure`, with what it is `about`. A cause that comes back gets the next measures.

    Problems come first. Flagged items add their own, except where the `net` has found what lies behind them.
    """
    offers = pl.DataFrame(
        [(about, measure.code) for measure in catalogue.measures for about in measure.about],
        {"about": pl.String, "measure": pl.String},
        orient="row",
    ).with_columns(place=pl.int_range(pl.len()).over("about"), offered=pl.len().over("about"))
    covered = set(offers["about"])

    def first_covered(*codes: str) -> str:
        return next((code for code in codes if code in covered), OTHER_PROBLEM)

    found, flagged = problems.filter("found"), items.filter("flagged").sort("mean", "item")
    of_problem = {code: first_covered(code, form.problem_in(code)) for code in found["problem"].unique()}
    of_item = {item.code: first_covered(item.code, item.problem) for item in form.items}
    if net:
        flagged = flagged.join(found, on=LESSON, how="anti", maintain_order="left")
    causes = pl.concat(
        [
            found.select(*KEYS, about=pl.col("problem").replace(of_problem)),
            flagged.select(*KEYS, about=pl.col("item").cast(pl.String).replace(of_item)),
        ]
    ).unique(maintain_order=True)
    missed = topics.filter("found").select(*KEYS, about=pl.lit(TOPICS)).unique()
    causes = pl.concat([causes.filter(pl.int_range(pl.len()).over(LESSON) < MOST_CAUSES), missed])
    causes = causes.sort(*CLASS, "turn", maintain_order=True).with_row_index("order")
    causes = causes.with_columns(times=pl.int_range(pl.len()).over(*CLASS, "about"))
    queue = (pl.col("place") - MEASURES_EACH * pl.col("times")) % pl.col("offered")
    chosen = causes.join(offers, on="about").filter(queue < MEASURES_EACH).sort("order", queue)
    return chosen.select(*LESSON, "about", "measure").unique([*LESSON, "measure"], keep="first", maintain_order=True)
