"""Indicators against classmates, the six traits made of them, and what to tell the learner."""

import tomllib
from pathlib import Path

import polars as pl

from gradecast.behaviour.classes import standing
from gradecast.behaviour.indicators import INDICATORS

TRAITS: dict[str, list[str]] = tomllib.loads(Path(__file__).with_name("traits.toml").read_text(encoding="utf-8"))
NEUTRAL = ("preference",)
# How time is spent says nothing of efficiency without one of these.
RESULTS = ("work_score", "tasks_share")
# A place among fewer says little, and gives the others' figures away.
FEWEST_CLASSMATES = 5
# Places from 0 to 100 that are worth a word of praise, or of advice.
STRONG, WEAK = 65, 30
# In a close class a place can be high or low over nothing, so the figure must be off the median by this share.
LEAST_GAP = 0.05


def place(value: pl.Expr) -> pl.Expr:
    """The percentage of the class that is lower, with half of those who are level."""
    return pl.when(value.count().over("class") >= FEWEST_CLASSMATES).then((standing(value) + 0.5) * 100)


def places(indicators: pl.DataFrame) -> pl.DataFrame:
    return indicators.select("row", "class", *(place(pl.col(name)) for name in INDICATORS))


def trait_indices(indicators: pl.DataFrame) -> pl.DataFrame:
    """`row` and each trait's index: the place in the class of the mean of its indicators' places."""
    means = places(indicators).with_columns(
        pl.mean_horizontal(names).round(6).alias(trait) for trait, names in TRAITS.items()
    )
    shows_results = pl.any_horizontal(pl.col(RESULTS).is_not_null())
    means = means.with_columns(efficiency=pl.when(shows_results).then("efficiency"))
    return means.select("row", *(place(pl.col(trait)).alias(trait) for trait in TRAITS))


def against_classmates(indicators: pl.DataFrame) -> pl.DataFrame:
    """A `row` per student and `indicator`, with its `value`, the `class_median` and the student's `place`."""
    value = pl.col("value")
    return pl.concat(
        indicators.select("row", "class", indicator=pl.lit(name), value=name)
        .drop_nulls("value")
        .with_columns(place=place(value))
        .with_columns(class_median=pl.when(pl.col("place").is_not_null()).then(value.median().over("class")))
        .drop("class")
        for name in INDICATORS
    ).sort("row", maintain_order=True)


def talking_points(traits: pl.DataFrame, comparisons: pl.DataFrame) -> pl.DataFrame:
    """For each `row`, at most one `strength` and one `weakness` as its `side`: a `trait`, and the `indicator` that
    shows it best, with that one's `value` and `class_median`.
    """
    pairs = [(trait, name) for trait, names in TRAITS.items() if trait not in NEUTRAL for name in names]
    evidence = comparisons.join(pl.DataFrame(pairs, ["trait", "indicator"], orient="row"), on="indicator")
    indices = traits.unpivot(list(TRAITS), index="row", variable_name="trait", value_name="index")
    evidence = evidence.join(indices, on=["row", "trait"])
    index, own, ahead = pl.col("index"), pl.col("place"), pl.col("value") - pl.col("class_median")
    least = LEAST_GAP * pl.col("class_median")
    sides = {
        "strength": evidence.filter(index >= STRONG, own >= STRONG, ahead > least).sort(
            -index, -own, "trait", "indicator"
        ),
        "weakness": evidence.filter(index <= WEAK, own <= WEAK, ahead < -least).sort(index, own, "trait", "indicator"),
    }
    return pl.concat(
        rows.unique("row", keep="first").select("row", "trait", "indicator", "value", "class_median", side=pl.lit(side))
        for side, rows in sides.items()
    ).sort("row", "side")
