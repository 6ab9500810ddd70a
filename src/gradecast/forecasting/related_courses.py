"""The earlier courses whose high marks go with a course's high marks, and low with low, found by Apriori."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.messages import InputError, Message
from gradecast.records.transcript import Transcript
from gradecast.rules import Baskets, frequent_itemsets

# High is a course's top third, and low its bottom third.
BAND_SHARE = 1 / 3
FEWEST_STUDENTS = 20
LEAST_SUPPORT = 0.02
# Agreement must pass what chance gives by this many standard errors. Dozens of courses are tried at once.
LEAST_ERRORS = 3
BANDS = ("high", "low")
# Ties share the middle of their ranks, so a mark that nearly everyone gets is neither high nor low.
_PLACE = ((pl.col("grade").rank() - 0.5) / pl.len()).over("course")
BAND = pl.when(_PLACE > 1 - BAND_SHARE).then(pl.lit("high")).when(_PLACE < BAND_SHARE).then(pl.lit("low"))


@dataclass(frozen=True)
class Related:
    """`courses` is sorted, strongest first."""

    transcript: Transcript
    course: str
    students: int
    courses: pl.DataFrame
    notes: tuple[Message, ...]


def find_related(transcript: Transcript, enrolments: pl.DataFrame, course: str, top: int) -> Related:
    """Among the students of `course`, for each earlier course:

    `support` is the share who were high in both or low in both; `confidence` the share of those high or low in
    the earlier course who were the same in this one; `lift` that confidence over what chance would give.
    """
    marks = enrolments.drop_nulls("grade").sort("term").unique(["student", "course"], keep="first")
    takers = marks.filter(course=course).sort("student").select("student", sat="term").with_row_index("basket")
    if takers.height < FEWEST_STUDENTS:
        raise InputError(Message("forecast.too_few_marks", course=course, count=takers.height, needed=FEWEST_STUDENTS))
    ordered = marks["term"].n_unique() > 1
    marks = marks.join(takers, on="student").filter(
        (pl.col("term") < pl.col("sat")) | (pl.col("course") == course) | (not ordered)
    )
    marks = marks.with_columns(band=BAND)

    own = marks.filter(course=course).select("basket", own="band")
    others = marks.filter(pl.col("course") != course).join(own, on="basket")
    rates = others.group_by("course").agg(
        pl.len().alias("students"),
        *((pl.col("band") == name).sum().alias(name) for name in BANDS),
        *(pl.col("own").eq_missing(name).mean().alias(f"chance_{name}") for name in BANDS),
    )
    both = _agreeing(marks.drop_nulls("band"), course, takers.height)
    agree, cases = pl.col("both_high") + pl.col("both_low"), pl.col("high") + pl.col("low")
    by_chance = pl.sum_horizontal(pl.col(name) * pl.col(f"chance_{name}") for name in BANDS)
    error = (by_chance * (1 - by_chance / cases)).sqrt()
    found = (
        rates.join(both, on="course")
        .filter(pl.col("students") >= FEWEST_STUDENTS, agree - by_chance >= LEAST_ERRORS * error)
        .filter(pl.col(f"both_{name}") > pl.col(name) * pl.col(f"chance_{name}") for name in BANDS)
        # By the lift that is left after two standard errors, so that a small class does not lead by luck.
        .sort((agree - 2 * error) / by_chance, "course", descending=[True, False])
        .select(
            "course",
            support=agree / takers.height,
            confidence=agree / cases,
            lift=agree / by_chance,
            students="students",
            high_confidence=pl.col("both_high") / pl.col("high"),
            low_confidence=pl.col("both_low") / pl.col("low"),
        )
    )
    notes = [] if ordered else [Message("forecast.related_unordered")]
    notes += [] if found.height else [Message("forecast.related_none", course=course)]
    return Related(transcript, course, takers.height, found.head(top), tuple(notes))


def _agreeing(banded: pl.DataFrame, course: str, students: int) -> pl.DataFrame:
    """`course both_high both_low`, for the courses where each of those two itemsets is frequent."""
    items = banded.select("course", "band").unique().sort("course", "band")
    numbered = banded.join(items.with_row_index("item"), on=["course", "band"])
    basket, item = (numbered[name].to_numpy().astype(np.intp) for name in ("basket", "item"))
    itemsets = frequent_itemsets(Baskets.of_pairs(basket, item, items.rows(), students), LEAST_SUPPORT, 2)
    supports = dict(itemsets)
    pairs = [
        (other, *(supports.get(frozenset({(course, band), (other, band)})) for band in BANDS))
        for other in items["course"].unique()
    ]
    schema = {"course": pl.String, "both_high": pl.Float64, "both_low": pl.Float64}
    return (
        pl.DataFrame(pairs, schema, orient="row").drop_nulls().with_columns((pl.exclude("course") * students).round())
    )
