"""The figures that regulations bound, summed over a student's courses.

Arrays have a row per course or student and a column per outcome: one for what happened, many in a simulation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradecast.nets.arrays import Floats
from gradecast.records.terms import clock, number_of, year_of

Span = Literal["all_terms", "last_term", "last_year"]
SPANS: tuple[Span, ...] = ("all_terms", "last_term", "last_year")


@dataclass(frozen=True)
class Measure:
    name: str
    span: Span = "all_terms"
    required: bool = False


@dataclass(frozen=True)
class Outcomes:
    """Courses and how they ended. `records` has `credits`, `required` and `term`; `student` is sorted."""

    records: pl.DataFrame
    student: NDArray[np.intp]
    passed: NDArray[np.bool_]
    marks: Callable[[], Floats]
    points: Callable[[], Floats]

    @classmethod
    def of(cls, records: pl.DataFrame, student: NDArray[np.intp]) -> "Outcomes":
        def column(name: str) -> Callable[[], Floats]:
            return lambda: records[name].to_numpy()[:, None]

        return cls(records, student, records["passed"].to_numpy()[:, None], column("mark"), column("point"))

    def part(self, name: str) -> Floats:
        """What each course adds to a sum."""
        credits = self.records["credits"].fill_null(0).to_numpy()[:, None]
        parts: dict[str, Callable[[], Floats]] = {
            "credits_taken": lambda: credits,
            "credits_earned": lambda: credits * self.passed,
            "credits_owed": lambda: credits * ~self.passed,
            "courses_owed": lambda: 1.0 * ~self.passed,
            "credits_marked": lambda: credits * ~np.isnan(self.marks()),
            "marks": lambda: credits * np.nan_to_num(self.marks()),
            "points": lambda: credits * np.nan_to_num(self.points()),
        }
        return parts[name]()


SUMS = ("credits_earned", "credits_owed", "courses_owed")
RATIOS = {
    "share_earned": ("credits_earned", "credits_taken"),
    "average": ("marks", "credits_marked"),
    "gpa": ("points", "credits_marked"),
}
MEASURES = (*SUMS, *RATIOS, "shortfall", "earlier_warnings")


@dataclass(frozen=True)
class Tally:
    """The measures of some students at the end of `term`. `planned` and `warnings` have a row for each.

    `sum` gives each student's total of one of `Outcomes.part`, over the courses that count for a measure.
    """

    sum: Callable[[str, Measure], Floats]
    term: str
    planned: Floats
    warnings: Floats

    @classmethod
    def of(cls, outcomes: Outcomes, term: str, planned: Floats, warnings: Floats) -> "Tally":
        return cls(cache(partial(_sum, outcomes, term, len(planned))), term, planned, warnings)

    def plus(self, outcomes: Outcomes, students: NDArray[np.intp]) -> "Tally":
        """The tally of just these students, with further courses, whose `student` counts among them."""

        def both(part: str, measure: Measure) -> Floats:
            return self.sum(part, measure)[students] + _sum(outcomes, self.term, len(students), part, measure)

        return Tally(both, self.term, self.planned[students], self.warnings[students])

    def value(self, measure: Measure) -> Floats:
        """Rounded, so that sums of tenths and thirds land exactly on a bound. NaN if undefined."""
        if measure.name == "earlier_warnings":
            return self.warnings[:, None]
        if measure.name == "shortfall":
            return (self.planned[:, None] - self.sum("credits_earned", measure)).round(9)
        if measure.name in RATIOS:
            above, below = (self.sum(part, measure) for part in RATIOS[measure.name])
            return (above / np.where(below > 0, below, np.nan)).round(9)
        return self.sum(measure.name, measure).round(9)


def _sum(outcomes: Outcomes, term: str, size: int, part: str, measure: Measure) -> Floats:
    counted = outcomes.records.select(counts_for(measure, term)).to_series().to_numpy()
    values = outcomes.part(part)
    sums = np.zeros((size, values.shape[1]))
    if counted.any():
        students, starts = np.unique(outcomes.student[counted], return_index=True)
        sums[students] = np.add.reduceat(values if counted.all() else values[counted], starts)
    return sums


def counts_for(measure: Measure, term: str) -> pl.Expr:
    """Whether a course record is within a measure's span and kind. A summer belongs to the term before it."""
    first = {
        "all_terms": "",
        "last_year": f"{year_of(term)}-1",
        "last_term": f"{year_of(term)}-{min(number_of(term), 2)}",
    }[measure.span]
    return (pl.col("term") >= first) & (pl.col("required") | (not measure.required))


def terms_studied(first_term: str, term: str) -> int:
    return int(clock(term)) - int(clock(first_term)) + 1
