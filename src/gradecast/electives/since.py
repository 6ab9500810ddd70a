"""What is left of a student's stored list, now that their record and the offer list have moved on."""

import polars as pl

from gradecast.electives.holdings import FAILED, IN_PROGRESS
from gradecast.records.plans import prerequisite_groups


def open_courses(offers: pl.DataFrame, held: pl.DataFrame, programme: str | None, cohort: str | None) -> set[str]:
    """The `offers` of one term that a student with these holdings may take. A failed course may be taken again."""
    done = set(held.filter(pl.col("state") >= IN_PROGRESS)["course"])
    admitted = [
        (pl.col(name) == pl.lit(own, pl.String)).fill_null(True)
        for name, own in (("programme", programme), ("cohort", cohort))
    ]
    own = offers.filter(pl.col("seats").ne_missing(0), *admitted)
    barred = {
        course
        for course, text in own.select("course", "prerequisites").drop_nulls().iter_rows()
        if any(done.isdisjoint(group) for group in prerequisite_groups(text))
    }
    return set(own["course"]) - barred - settled(held)


def settled(held: pl.DataFrame) -> set[str]:
    """The courses that are passed or in progress, under this code or another."""
    return set(held.filter(pl.col("state") != FAILED)["course"])


def still_listed(rows: pl.DataFrame, held: pl.DataFrame, allowed: set[str]) -> pl.DataFrame:
    """One student's rows among the `allowed` courses, numbered afresh. A failed elective is not listed again."""
    tried = pl.col("course").is_in(held["course"].implode()) & (pl.col("kind") == "elective")
    rows = rows.filter(pl.col("course").is_in(list(allowed)), ~tried)
    return rows.with_columns(rank=pl.col("rank").rank("ordinal").over("kind"))
