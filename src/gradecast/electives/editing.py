"""Changing one course of one plan's matrix."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from gradecast.records.plans import MATRIX, PLAN


def with_course_row(plan: pl.DataFrame, details: Mapping[str, Any], supports: Mapping[str, float]) -> pl.DataFrame:
    """`details` are the columns of `MATRIX` that describe the course. An indicator that `supports` lacks gets 0."""
    row = plan.select(*PLAN, "outcome", "outcome_name", "indicator").unique("indicator", maintain_order=True)
    row = row.with_columns(
        *(pl.lit(value, MATRIX[name]).alias(name) for name, value in details.items()),
        support=pl.Series([supports.get(indicator, 0) for indicator in row["indicator"]], dtype=pl.Float64),
    )
    return pl.concat([plan.remove(course=details["course"]), row], how="diagonal").sort("course", maintain_order=True)
