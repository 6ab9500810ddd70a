"""How good a set of forecasts was. Each function takes rows with the forecast and the actual result."""

import polars as pl

from gradecast.forecasting.lists import TALK
from gradecast.records.scale import Scale

# A forecast counts as right within this many points in 100.
TOLERANCE = 3
# The share of the list that a busy office reads.
LISTED_FIRST = 0.1
# A rate is shown for a group only if it rests on this many cases.
FEWEST_CASES = 10

_ERROR = pl.col("predicted") - pl.col("actual")
_FAILED = pl.col("failed")
COVERED = pl.when(_ERROR.is_not_null()).then(pl.col("actual").is_between(pl.col("low") - 1e-9, pl.col("high") + 1e-9))


def measures(scale: Scale) -> list[pl.Expr]:
    """Aggregations for a group of rows."""
    points = 100 / scale.span
    within = ((pl.col("predicted") * points).round() - pl.col("actual") * points).abs() <= TOLERANCE + 1e-9
    fails, passes = _FAILED.sum().cast(pl.Float64), (~_FAILED).sum().cast(pl.Float64)
    # The Mann-Whitney statistic: the chance that a fail was rated riskier than a pass.
    auc = (pl.col("fail_probability").rank().filter(_FAILED).sum() - fails * (fails + 1) / 2) / (fails * passes)
    first = _FAILED.sort_by("fail_probability", descending=True, maintain_order=True)
    weakest = pl.col("record") <= pl.col("record").quantile(0.2)
    return [
        pl.len().alias("rows"),
        (_ERROR**2).mean().sqrt().alias("rmse"),
        _ERROR.abs().mean().alias("mae"),
        within.mean().alias("within_3"),
        auc.fill_nan(None).alias("auc"),
        COVERED.mean().alias("coverage"),
        COVERED.filter(weakest).mean().alias("coverage_weakest"),
        _FAILED.mean().alias("fail_rate"),
        first.head((pl.len() * LISTED_FIRST).ceil().cast(pl.Int64)).mean().alias("first_tenth_failed"),
    ]


def talk_list(rows: pl.DataFrame) -> dict[str, float | None]:
    """How each term's list of students to talk to turned out, by who failed at least one course.

    `right` is the share of those listed who did, `caught` the share of those who did that were listed, and
    `usual` the share of all students who did.
    """
    students = rows.group_by("term", "student").agg(_FAILED.any(), listed=TALK)
    listed = pl.col("listed")
    figures = students.select(
        right=_FAILED.filter(listed).mean(), caught=listed.filter(_FAILED).mean(), usual=_FAILED.mean()
    )
    return figures.row(0, named=True)


def by_tenth(rows: pl.DataFrame) -> pl.DataFrame:
    """Forecast and observed fail rates in each tenth of the rows, from the safest."""
    ordered = rows.sort("fail_probability", maintain_order=True)
    tenths = ordered.group_by(tenth=pl.int_range(pl.len()) * 10 // pl.len() + 1, maintain_order=True)
    return tenths.agg(rows=pl.len(), expected_rate=pl.col("fail_probability").mean(), fail_rate=_FAILED.mean())


def by_band(rows: pl.DataFrame) -> pl.DataFrame:
    bands = rows.group_by("risk").agg(rows=pl.len(), fail_rate=_FAILED.mean(), fails=_FAILED.sum())
    return bands.with_columns(share_of_fails=pl.col("fails") / pl.col("fails").sum()).fill_nan(None).sort("risk")


def by_group(rows: pl.DataFrame, students: pl.DataFrame, details: tuple[str, ...]) -> pl.DataFrame:
    """For each group of students: the fails that were rated low risk, and the passes that were rated high."""

    def rate(among: pl.Expr, band: str) -> pl.Expr:
        return pl.when(among.sum() >= FEWEST_CASES).then((pl.col("risk") == band).filter(among).mean())

    groups = students.unpivot(list(details), index="student", variable_name="grouping", value_name="group")
    groups = groups.drop_nulls().filter(pl.col("group").n_unique().over("grouping") > 1)
    return (
        rows.lazy()
        .select("student", "risk", "failed")
        .join(groups.lazy(), on="student")
        .group_by("grouping", "group")
        .agg(
            rows=pl.len(),
            people=pl.col("student").n_unique(),
            missed=rate(_FAILED, "low"),
            false_alarms=rate(~_FAILED, "high"),
        )
        .filter(pl.col("people") >= FEWEST_CASES)
        .drop("people")
        .sort("grouping", "group")
        .collect()
    )
