"""What a learner is told of their behaviour, and the chart of a class."""

import polars as pl

from gradecast.behaviour.traits import TRAITS
from gradecast.lab.profiles import Profiles
from gradecast.reports.charts import GREY, Chart, as_text, chart
from gradecast.reports.words import Words, figure, percent

SHARES = ("resource_share", "tasks_share", "handed_share", "on_time_share", "work_score", "attended_share")


def feedback(profiles: Profiles, words: Words) -> pl.Series:
    """A few sentences for each of `profiles.rows`, addressed to the student. Null where there is no trait."""
    rows, points = profiles.rows, profiles.points
    traits = [trait for trait in TRAITS if trait in rows.columns]

    def worded(column: str, entry: str) -> pl.Expr:
        codes = (rows if column in rows.columns else points)[column].drop_nulls().unique()
        texts = pl.Series([words(entry.format(code)) for code in codes], dtype=pl.String)
        return pl.col(column).replace(codes, texts)

    texts = {name: amount(pl.col(name)) for name in ("value", "class_median")}
    texts |= {
        "trait": worded("trait", "value.trait_{}").str.to_lowercase(),
        "tip": worded("indicator", "behaviour.tip_{}"),
    }
    texts |= {"indicator": worded("indicator", "value.indicator_{}").str.to_lowercase()}
    for side in ("strength", "weakness"):
        said = points.filter(side=side).select("row", words.sentence(f"behaviour.{side}", texts).alias(side))
        rows = rows.join(said, on="row", how="left", maintain_order="left")
    parts = [pl.col("strength", "weakness")]
    parts += [
        pl.when(pl.coalesce("strength", "weakness").is_null()).then(pl.lit(words("behaviour.much_like_the_class")))
    ]
    if "favourite" in rows.columns:
        parts += [words.sentence("behaviour.favourite", {"medium": worded("favourite", "behaviour.medium_{}")})]
    text = pl.concat_str(parts, separator=words("behaviour.between_sentences"), ignore_nulls=True)
    placed = pl.any_horizontal(False, *(pl.col(trait).is_not_null() for trait in traits))
    return rows.with_columns(feedback=pl.when(placed).then(text))["feedback"]


def amount(number: pl.Expr) -> pl.Expr:
    """The figure of the row's `indicator`, as text."""
    plain = pl.when(number < 10).then(figure(number, 1)).otherwise(figure(number, 0))
    return pl.when(pl.col("indicator").is_in(SHARES)).then(percent(number)).otherwise(plain)


def class_chart(rows: pl.DataFrame, indicator: str, words: Words) -> Chart:
    """How one indicator is spread over some of a result's rows."""
    values = rows[indicator].drop_nulls()
    name = as_text(words(f"value.indicator_{indicator}"))
    bars = {"type": "histogram", "x": values.sort().to_list(), "name": name, "marker": {"color": GREY}, "nbinsx": 24}
    across = {"title": name} | ({"tickformat": ".0%"} if indicator in SHARES else {})
    return chart([bars], across, {"title": words.heading("students")}, bargap=0.08)
