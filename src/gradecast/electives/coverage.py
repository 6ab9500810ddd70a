"""How far a set of courses covers a programme's outcomes.

An indicator is covered when its courses' support adds up to 1: one H or one tick, two Ms, or all of a set of
weights. An outcome's coverage is the mean of its indicators'.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl

from gradecast.electives.takings import Flags, numbered
from gradecast.nets.arrays import Floats
from gradecast.records.plans import PLAN, PlanKey, by_plan, plan_for


@dataclass(frozen=True)
class Plan:
    """One programme's matrix of one year. `support` is `(courses, indicators)`."""

    key: PlanKey
    courses: pl.Series
    indicators: pl.DataFrame
    support: Floats

    @classmethod
    def of(cls, key: PlanKey, rows: pl.DataFrame) -> "Plan":
        courses = rows["course"].unique().sort()
        indicators = rows.select("outcome", "outcome_name", "indicator").unique(
            "indicator", keep="first", maintain_order=True
        )
        support = np.zeros((len(courses), indicators.height))
        support[numbered(rows["course"], courses), numbered(rows["indicator"], indicators["indicator"])] = rows[
            "support"
        ].to_numpy()
        return cls(key, courses, indicators, support)

    @cached_property
    def outcomes(self) -> pl.DataFrame:
        """`outcome outcome_name`."""
        return self.indicators.drop("indicator").unique("outcome", keep="first", maintain_order=True)

    @cached_property
    def titles(self) -> list[str]:
        return outcome_titles(self.outcomes)

    @cached_property
    def within(self) -> Flags:
        """`(indicators, outcomes)`."""
        return np.eye(self.outcomes.height, dtype=bool)[numbered(self.indicators["outcome"], self.outcomes["outcome"])]

    @cached_property
    def shares(self) -> Floats:
        """The support, as a share of what each indicator needs: 1, or all that the plan has if that is less."""
        return np.asarray(self.support / self.support.sum(axis=0).clip(1e-9, 1))

    @cached_property
    def vectors(self) -> Floats:
        """`(courses, outcomes)`: each course's strongest support of each outcome."""
        return np.array([self.support[:, inside].max(axis=1) for inside in self.within.T]).T

    def gaps(self, done: Flags) -> Floats:
        """`(students, indicators)` still to cover, for `(students, courses)` flags."""
        return np.asarray((1 - done @ self.shares).clip(0).round(6))

    def covered(self, done: Flags) -> Floats:
        """`(students, outcomes)`, from 0 to 1."""
        return np.asarray((1 - self.gaps(done)) @ self.within / self.within.sum(axis=0))


def outcome_titles(outcomes: pl.DataFrame) -> list[str]:
    """Each outcome's number, with its name up to any explanation, if that is short."""
    name = pl.col("outcome_name").str.extract(r"^([^:：,，;；。]{1,24})(?:$|[:：,，;；。])")
    return outcomes.select(pl.concat_str("outcome", name, separator=" ", ignore_nulls=True)).to_series().to_list()


def plans_of(matrix: pl.DataFrame) -> dict[PlanKey, Plan]:
    return {key: Plan.of(key, rows) for key, rows in by_plan(matrix).items()}


def find_plan(matrix: pl.DataFrame, programme: str | None, cohort: str | None) -> Plan | None:
    """The plan that a student follows."""
    own = by_plan(matrix.filter(pl.col("programme").is_null() | pl.col("programme").eq_missing(programme)))
    key = plan_for(programme, cohort, own)
    return key and Plan.of(key, own[key])


def outcome_coverage(
    plan: Plan, passed: Collection[str], in_progress: Collection[str] = (), planned: Collection[str] = ()
) -> pl.DataFrame:
    """`outcome outcome_name passed in_progress planned missing` for one student: four shares that add up to 1."""
    codes = plan.courses.to_list()
    flags = np.array([[code in given for code in codes] for given in map(set, (passed, in_progress, planned))])
    covered = plan.covered(np.logical_or.accumulate(flags))
    steps = np.diff(covered, axis=0, prepend=0, append=1).round(6)
    return plan.outcomes.hstack(pl.DataFrame(steps.T, ["passed", "in_progress", "planned", "missing"], orient="row"))


def additions(plan: Plan, done: Collection[str]) -> pl.DataFrame:
    """`course adds_titles`: the outcomes to which each course of the plan would add, after those `done`."""
    gaps = plan.gaps(plan.courses.is_in(list(done)).to_numpy()[None])
    titles = [list(compress(plan.titles, flags)) for flags in (np.minimum(gaps, plan.shares) > 0) @ plan.within]
    return plan.courses.to_frame().with_columns(adds_titles=pl.Series(titles, dtype=pl.List(pl.String)))


def unsupported_outcomes(matrix: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """The indicators that no course on offer to their programme supports, with the `courses` of the plan that would.

    `offers` needs `course`; a `programme` or no `seats` narrows it.
    """
    offers = pl.concat([offers, pl.DataFrame(schema={"programme": pl.String, "seats": pl.Float64})], how="diagonal")
    offers = offers.filter(pl.col("seats").ne_missing(0)).select("course", open_to="programme")
    supporting = matrix.filter(pl.col("support") > 0)
    served = supporting.join(offers, on="course").filter((pl.col("open_to") == pl.col("programme")).fill_null(True))
    key = [*PLAN, "indicator"]
    return (
        matrix.group_by(*PLAN, "outcome", "outcome_name", "indicator", maintain_order=True)
        .agg(courses=pl.col("course").filter(pl.col("support") > 0))
        .join(served, on=key, how="anti", nulls_equal=True, maintain_order="left")
    )
